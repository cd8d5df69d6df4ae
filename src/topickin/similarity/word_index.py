"""The index of every word in the items' texts, names and packages, also those that the topics leave out."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import chain, compress, islice
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from topickin.data.arrays import count_ids, starts_after, starts_of
from topickin.data.corpus import Corpus, ItemTable, user_token_count
from topickin.data.id_map import IdMap
from topickin.similarity.postings import Postings, Query, saturated
from topickin.text.chinese import HAN_RUN, MIXED_WORDS
from topickin.text.cleaning import normalise_phrase
from topickin.text.inflections import stem_of
from topickin.text.settings import CURRENT_RULES, TextSettings
from topickin.text.terms import halves, inner_words, terms_of
from topickin.text.tokeniser import Tokeniser
from topickin.text.tokens import numbered
from topickin.text.word_lists import built_in_stop_words

_PART_WEIGHT = 0.5
"""What a compound word of a query counts as a whole, and what each of its parts counts."""
_RELATIVE_WEIGHT = 0.7
_MOST_LONGER_WORDS, _MOST_QUERY_WORDS = 20, 1_000


class ParsedQuery(NamedTuple):
    query: Query
    words: list[str]
    """The query's words and parts of words that some item holds."""
    unknown: list[str]
    is_one_word: bool
    """Whether the query is a single term, so that a full match is a literal one."""
    has_stop_words: bool
    has_fragments: bool
    """Whether it has a lone character, a number or an unknown word, as a name that was cut apart does."""


class _Field(NamedTuple):
    """Tokens with a vocabulary of their own."""

    words: list[str]
    indptr: np.ndarray
    tokens: np.ndarray


class WordIndex:
    def __init__(self, corpus: Corpus) -> None:
        prose = [m.text for m in corpus.modalities if m.text is not None and m.text.separator is None]
        plain = TextSettings(dictionary=tuple(sorted(MIXED_WORDS)), rules=CURRENT_RULES, stem=True)
        # A name may be nothing but stop words, so they are indexed there.
        self._tokenisers = [Tokeniser(replace(settings, stop_words=())) for settings in prose or [plain]]
        self._stop_words = set(prose[0].stop_words) if prose else built_in_stop_words()
        self._stem = all(settings.stem or settings.rules == 1 for settings in prose)

        sources = [] if corpus.is_log else [corpus, corpus.left_out]
        texts = [_text_field(source, corpus) for source in sources if source is not None]
        names = self._name_fields(corpus.items)
        words, numbers = numbered(chain.from_iterable(field.words for field in texts + names))
        self._words = set(words)
        terms, word_terms = self._word_terms(words)
        bags, first = [], 0
        for field in texts + names:
            own, first = numbers[first : first + len(field.words)], first + len(field.words)
            bags.append(_counts(field.indptr, own[field.tokens], len(words)))
        groups = [group for group in (bags[: len(texts)], bags[len(texts) :]) if group]
        sums = [sum(group[1:], group[0]) for group in groups]
        self.postings = Postings([saturated(bag @ word_terms, bag.sum(axis=1)) for bag in sums])
        self._terms = {terms[term]: term for term in np.flatnonzero(self.postings.holders).tolist()}
        self._relatives: dict[str, list[int]] = {}
        for term, number in self._terms.items():
            if (stem := stem_of(term)) != term:
                self._relatives.setdefault(stem, []).append(number)

    def parse(self, text: str) -> ParsedQuery:
        """The terms to look for, with their weights."""
        whole = normalise_phrase(text)
        cuts = [tokeniser.words([text])[0][:_MOST_QUERY_WORDS] for tokeniser in self._tokenisers]
        counts = Counter[str]()
        for words in cuts:
            counts |= Counter([word for word in words if word not in self._stop_words] or words)
        weights: defaultdict[int, float] = defaultdict(float)
        found: list[str] = []
        required, unknown = set(), []
        for word, count in counts.items():
            matches, needed = self._matches(word)
            for term, weight in self._term_weights(matches).items():
                weights[term] += weight * count
            found += matches
            if word in cuts[0]:
                required.update(self._numbers(needed))
                unknown += [word] * (not matches)
        is_one_word = len(cuts[0]) == 1 and all(self._numbers(cuts[0]))
        if cuts[0] != [whole] and (term := self._numbers([whole])[0]):  # a package, or a tag of several words
            weights[term], required, unknown, is_one_word = 1.0, {term}, [], True
        query = Query(
            np.array(list(weights), np.int64),
            np.array(list(weights.values()), np.float32),
            np.array([term in required for term in weights], bool),
        )
        has_stop_words = not self._stop_words.isdisjoint(cuts[0])
        has_fragments = bool(unknown) or any(len(word) == 1 or word.isdigit() for word in cuts[0])
        return ParsedQuery(query, found, unknown, is_one_word, has_stop_words, has_fragments)

    def _matches(self, word: str) -> tuple[dict[str, float], list[str]]:
        """The weighted words that stand for a word of the query, and those of them that a full match holds.

        A known word counts with its parts. An unknown one falls back to them, or to words that hold it.
        """
        parts = self._known(part for part in inner_words(word, self._words) if part not in self._stop_words)
        if self._known([word]):
            matches = dict.fromkeys([word, *parts], _PART_WEIGHT if parts else 1.0)
            return matches, parts if " " in word and parts else [word]
        parts = parts or next((list(two) for two in halves(word) if len(self._known(two)) == 2), [])
        longer = self._longer_words(word)
        has_relatives = stem_of(terms_of([word], self._stem)[0]) in self._relatives
        return dict.fromkeys([word] * has_relatives + longer + parts, 1.0), longer[:1] or parts

    def _term_weights(self, words: dict[str, float]) -> dict[int, float]:
        """Each word's term and its relatives, as `elasticity` for `elastic`, which never outweigh it."""
        weights, idf = {}, self.postings.idf
        for term, weight in zip(terms_of(list(words), self._stem), words.values(), strict=True):
            own = self._terms.get(term, 0)
            for other in self._relatives.get(stem_of(term), ()):
                weights[other] = weight * _RELATIVE_WEIGHT * min(1, idf[own] / idf[other])
            if own:
                weights[own] = weight
        return weights

    def _numbers(self, words: list[str]) -> list[int]:
        """The number of each word's term, or 0 if no item holds it."""
        return [self._terms.get(term, 0) for term in terms_of(words, self._stem)]

    def _known(self, words: Iterable[str]) -> list[str]:
        listed = list(words)
        return list(compress(listed, self._numbers(listed)))

    def _longer_words(self, word: str) -> list[str]:
        """Chinese words that hold this one, shortest first: 淘宝网 for 淘宝."""
        if not HAN_RUN.search(word) or word not in self._chinese_text:
            return []
        longer = islice((other for other in self._chinese_words if word in other), _MOST_LONGER_WORDS)
        return self._known(longer)

    @cached_property
    def _chinese_words(self) -> list[str]:
        return sorted(filter(HAN_RUN.search, self._words), key=lambda word: (len(word), word))

    @cached_property
    def _chinese_text(self) -> str:
        return " ".join(self._chinese_words)

    def _word_terms(self, words: list[str]) -> tuple[list[str], Any]:
        """The terms, and words x terms: each word is indexed under its own term and those of its parts."""
        lists = [[word, *inner_words(word, self._words)] for word in words]
        lists[0] = []
        terms, numbers = numbered(terms_of(list(chain.from_iterable(lists)), self._stem))
        return terms, _counts(starts_of(np.array(list(map(len, lists)))), numbers, len(terms))

    def _name_fields(self, items: ItemTable) -> list[_Field]:
        fields = []
        if items.names is not None:
            fields.append(self._cut(_own_names(items.names, items.texts), len(items.names)))
        if items.packages is not None:
            packages = [package.lower() for package in items.packages]
            fields.append(
                self._cut({at: p.replace(".", " ") for at, p in enumerate(packages)}, len(packages))
            )
            fields.append(_Field(packages, np.arange(len(packages) + 1), np.arange(len(packages))))
        return [field for field in fields if len(field.tokens)]

    def _cut(self, texts: dict[int, str], items: int) -> _Field:
        stream = self._tokenisers[0].tokenise(list(texts.values()))
        rows = np.array(list(texts), np.int64)[stream.rows]
        return _Field(stream.words, starts_of(count_ids(rows, items)), stream.numbers)


def _text_field(source: Corpus, corpus: Corpus) -> _Field:
    """The tokens of `source`, which is the corpus or its left-out words. Users are not indexed."""
    words: list[str] = []
    for own, modality in zip(source.modalities, corpus.modalities, strict=True):
        if modality.role == "users":
            words += [""] * len(own.vocabulary)
        else:
            words += own.vocabulary if modality.text else map(normalise_phrase, own.vocabulary)
    is_word = source.words >= user_token_count(source)
    return _Field(words, starts_after(source.indptr, is_word), source.words[is_word])


def _own_names(names: IdMap, texts: IdMap | None) -> dict[int, str]:
    """The names by item. Where names are just the openings of the texts, only the exceptions."""
    if names == texts:
        return {}
    if texts is not None:
        pairs = zip(names.packed.split(b"\0"), texts.packed.split(b"\0"), strict=True)
        own = [item for item, (name, text) in enumerate(pairs) if not text.startswith(name)]
        if 2 * len(own) < len(names):
            return dict(zip(own, names.take(np.array(own, int)), strict=True))
    return dict(enumerate(names))


def _counts(indptr: np.ndarray, columns: np.ndarray, width: int) -> Any:
    """A 1 for each of `columns`. A sum or a product adds up those that repeat in a row."""
    return csr_array((np.ones(len(columns), np.float32), columns, indptr), (len(indptr) - 1, width))
