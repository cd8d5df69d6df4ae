"""One spelling for each character, and no markup or addresses. Every pattern takes linear time."""

import html
import re
import unicodedata

MARKS = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark)[0] == "M")
"""Accents and vowel signs: part of a word, though `\\w` does not match them."""

# Normalising sorts a pile of accents in quadratic time, and no script piles up thirty.
_INVISIBLE = re.compile(f"[\u00ad\u200c\u200d\u2060\ufeff]|[{MARKS}]{{30,}}")
_ENTITY = re.compile(r"&(?:amp;)?(#?[0-9A-Za-z]{1,10};)")
_MARKUP = re.compile(
    r"""<(?: (script|style)\b (?:(?!<script|<style).)*? </\1>
           | !-- (?:(?!<!--).)*? -->
           | [!?][a-z][^<>]*+ >
           | /?[a-z][a-z0-9:-]*+ (?:\s[^<>=]{1,40}=[^<>]*+)? \s*+ /?> )""",
    re.VERBOSE | re.DOTALL,
)
_FORUM_MARKUP = re.compile(r"\[/?(?:h\d|url|img|color|size|font|quote|list|code)(?:=[^\[\]]*+)?\]")
_PATH = r"[a-z0-9._~:/?#@!$&*+;=%-]*+"
_ENDING = r"\.(?:com|net|org|edu|gov|cn|io)(?![a-z0-9])"
_ADDRESS_HINT = re.compile(rf"://|@|www\.|{_ENDING}")
_ADDRESS = re.compile(
    rf"""(?:https?|ftp)://{_PATH}
       | (?<![a-z0-9]) www\.{_PATH}
       | (?<![a-z0-9._%+-]) (?: [a-z0-9._%+-]++ @ [a-z0-9-]++ (?:\.[a-z0-9-]++)++
                              | [a-z]++://{_PATH}
                              | [a-z0-9.-]{{1,100}}{_ENDING} (?:[/?:.]{_PATH})? )""",
    re.VERBOSE,
)


def normalise(text: str) -> str:
    """NFKC with case folding: `ＳＰＡ`, `SPA` and `spa` are one word."""
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", _INVISIBLE.sub("", text)).casefold())


def normalise_phrase(phrase: str) -> str:
    """A tag or a listed word, with single spaces."""
    return " ".join(normalise(phrase).replace("\0", " ").split())


def clean(text: str) -> str:
    """Normalised text without HTML, forum markup, URLs or e-mail addresses."""
    text = normalise(_ENTITY.sub(_decode_entity, text))
    text = _FORUM_MARKUP.sub(" ", _MARKUP.sub(" ", text))
    return _ADDRESS.sub(" ", text) if _ADDRESS_HINT.search(text) else text


def _decode_entity(entity: re.Match[str]) -> str:
    return html.unescape(f"&{entity[1]}")
