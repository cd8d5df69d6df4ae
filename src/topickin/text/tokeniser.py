"""Text to tokens, by a model's settings. Training and queries share it.

Python sees each text and each distinct piece of text. Only NumPy and Polars see each token.
"""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, groupby

import numpy as np

from topickin.text.chinese import HAN, HAN_RUN, mark_words, simplified
from topickin.text.cleaning import MARKS, clean, normalise_phrase
from topickin.text.phrases import PhraseJoiner
from topickin.text.settings import TextSettings
from topickin.text.tokens import BREAK, TokenStream, numbered

LETTER = rf"[^\W_{HAN}]"
"""A letter or digit of a script that has spaces between its words."""

_FIRST_IDEOGRAPH = "\u3400"  # a lone letter from any script before this one is in no topic
_LONGEST_WORD = 50
_CHARACTERS_AT_ONCE, _LEAST_CHARACTERS_FOR_POLARS = 2**14, 2**19
_OTHER_SIGN = re.compile(rf"[^\x00-\x7f\u4e00-\u9fff\w{MARKS}]")

# White space becomes a NUL, which parts words. Other ASCII signs become \1, which also ends a clause.
# A \2 parts the texts that are marked together, so it stays.
_INNER_SIGNS, _SPACES = b"-+#.&\2", b" \t\r\n\0"
_OUTER_SIGNS = bytes(c for c in range(128) if not chr(c).isalnum() and c not in _INNER_SIGNS + _SPACES)
_MARK_SIGNS = bytes.maketrans(_SPACES + _OUTER_SIGNS, bytes(len(_SPACES)) + b"\1" * len(_OUTER_SIGNS))
_ANY_SIGN = re.compile(r"[-+#.&]")
_PARTICLES = "(?:a[nst]|b[ey]|do|go|i[fnst]|m[ey]|no|o[fnr]|so|to|u[ps])"
_WORD_OR_SIGN = re.compile(
    rf"""( [a-z]++\+\+ (?![+a-z]) | [cfj]\# (?!\w)                         # c++, c#
         | (?:[a-z]\.){{1,8}} [a-z] \b \.?                                 # u.s.
         | [a-z]{{1,2}} & [a-z]{{1,2}} \b                                  # at&t
         | (?<!-) (?!{_PARTICLES}-) [a-z]{{1,2}} - \w++ (?!-)              # wi-fi, x-ray
         | (?<!-) [a-z]++ - (?!{_PARTICLES}\b) \w{{1,2}} \b (?!-)          # sci-fi, covid-19
         | [^-+#.&]++ (?: (?<=\d) \. \d++ [a-z]*+ )*+ )                    # plain words, 3.14
       | (?<=\w) - (?=\w) ()                                               # as a space
       | .""",
    re.VERBOSE,
)


class Tokeniser:
    def __init__(self, settings: TextSettings) -> None:
        self._settings = settings
        self._dropped = {"", *settings.stop_words}
        self._chinese_words = tuple(word for word in settings.dictionary if HAN_RUN.fullmatch(word))
        self._listed = set(settings.dictionary).difference(self._chinese_words)
        self._has_spaced_words = any(" " in word for word in self._listed)
        self._listed_pattern = _any_of(self._listed)
        self._latin_pattern = _any_of([word for word in self._listed if not HAN_RUN.search(word)])
        self._joiner = PhraseJoiner(settings.phrases)

    def tokenise(self, texts: Sequence[str]) -> TokenStream:
        """The words of the texts, with phrases joined and without stop words. Numbers are still there."""
        stream = self._joiner.join(self.split(texts))
        return stream.keep(np.array([self._is_kept(word) for word in stream.words])[stream.numbers])

    def words(self, texts: Sequence[str]) -> list[list[str]]:
        """`tokenise`, as a list of words for each text."""
        stream = self.tokenise(texts)
        lists: list[list[str]] = [[] for _ in texts]
        for row, number in zip(stream.rows.tolist(), stream.numbers.tolist(), strict=True):
            lists[row].append(stream.words[number])
        return lists

    def split(self, texts: Sequence[str]) -> TokenStream:
        """Every word of the texts, and the breaks between their clauses."""
        is_tags = self._settings.separator is not None
        marked = map(self._mark_tags, texts) if is_tags else self._mark_in_groups(texts)
        pieces, numbers, rows = stream = _pieces([text + "\0" for text in marked])
        if is_tags:
            return stream
        parts = [[piece] if piece.isalnum() else self._split_signs(piece) for piece in pieces]
        words, part_numbers = numbered(chain.from_iterable(parts))
        sizes = np.fromiter(map(len, parts), np.int32)
        repeats = sizes[numbers]
        places = (sizes.cumsum(dtype=np.int32)[numbers] - repeats.cumsum(dtype=np.int32)).repeat(repeats)
        places += np.arange(len(places), dtype=np.int32)
        stream = TokenStream(words, part_numbers[places], rows.repeat(repeats))
        is_word = stream.numbers != BREAK
        return stream.keep(is_word | np.roll(is_word, 1))  # one break is as good as several

    def is_topical(self, word: str) -> bool:
        """Whether a word may be in a topic. Numbers and lone letters can only be searched for."""
        if self._settings.separator is not None or word in self._listed:
            return True
        return (len(word) > 1 or word >= _FIRST_IDEOGRAPH) and (word.isalpha() or any(map(str.isalpha, word)))

    def spelling(self, word: str) -> str:
        """A word or a tag as the vocabulary would spell it, but for its inflection."""
        return self._simplified(normalise_phrase(word))

    def _is_kept(self, word: str) -> bool:
        return word not in self._dropped and (
            len(word) <= _LONGEST_WORD or word in self._listed or self._settings.separator is not None
        )

    def _simplified(self, text: str) -> str:
        return simplified(text) if self._settings.rules > 1 else text

    def _mark_tags(self, text: str) -> str:
        return "\0".join(map(self.spelling, text.split(self._settings.separator)))

    def _mark_in_groups(self, texts: Sequence[str]) -> Iterator[str]:
        """`_mark_prose` for each text. Short ones go together, as its calls would cost more than its work."""
        cleaned = [clean(text).replace("\2", "\1") for text in texts]
        ends = accumulate(map(len, cleaned))
        for _, group in groupby(cleaned, lambda _: next(ends) // _CHARACTERS_AT_ONCE):
            yield from self._mark_prose("\2".join(group)).split("\2")

    def _mark_prose(self, text: str) -> str:
        """A cleaned text with a NUL between pieces, and an empty piece at each break."""
        is_chinese = not text.isascii() and HAN_RUN.search(text) is not None
        text = self._simplified(text) if is_chinese else text
        pattern = self._listed_pattern if is_chinese else self._latin_pattern
        if pattern is None:
            return self._mark_plain(text, is_chinese)
        parts = pattern.split(" ".join(text.split()) if self._has_spaced_words else text)
        parts[::2] = [self._mark_plain(part, is_chinese) for part in parts[::2]]
        return "\0".join(parts)

    def _mark_plain(self, text: str, is_chinese: bool) -> str:
        text = text.encode(errors="replace").translate(_MARK_SIGNS).replace(b"\1", b"\0\0").decode()
        text = text if text.isascii() else _OTHER_SIGN.sub("\0\0", text)
        return mark_words(text, self._chinese_words) if is_chinese else text

    def _split_signs(self, piece: str) -> list[str]:
        """The words of a piece that may hold signs, and an empty word for each break."""
        if not piece or piece in self._listed:
            return [piece]
        if piece[-1] == "." and piece[:-1].isalnum():  # most often, just the end of a sentence
            return [piece[:-1], ""]
        if self._settings.rules == 1:
            return _ANY_SIGN.split(piece)
        return [match[1] or "" for match in _WORD_OR_SIGN.finditer(piece) if match[2] is None]


@lru_cache(maxsize=16)
def tokeniser_for(settings: TextSettings) -> Tokeniser:
    return Tokeniser(settings)


def _pieces(marked: list[str]) -> TokenStream:
    """The texts split at their NULs. Polars is several times as fast, but a query must not load it."""
    if sum(map(len, marked)) < _LEAST_CHARACTERS_FOR_POLARS:
        sizes = np.array([text.count("\0") + 1 for text in marked], int)
        words, numbers = numbered(chain.from_iterable(text.split("\0") for text in marked))
    else:
        import polars as pl

        lists = pl.Series(marked).str.split("\0")
        sizes, pieces = lists.list.len().to_numpy(), lists.explode(empty_as_null=False)
        words = list(dict.fromkeys(["", *pieces.unique(maintain_order=True).to_list()]))
        numbers = pieces.cast(pl.Enum(words)).to_physical().to_numpy().astype(np.int32)
    return TokenStream(words, numbers, np.arange(len(marked), dtype=np.int32).repeat(sizes))


def _any_of(words: Collection[str]) -> re.Pattern[str] | None:
    """Matches dictionary words such as `b站` and `tower defense`, longest first, and never mid-word."""

    def whole(word: str) -> str:
        # With a plain character first, `re` skips quickly over the text in between.
        start = f"(?<!{LETTER}.)" if re.match(LETTER, word) else ""
        end = f"(?!{LETTER})" if re.match(LETTER, word[-1]) else ""
        return f"{re.escape(word[0])}{start}{re.escape(word[1:])}{end}"

    longest_first = sorted(words, key=lambda word: (-len(word), word))
    return re.compile(f"({'|'.join(map(whole, longest_first))})") if words else None
