"""Unicode normalisation, and the removal of markup and addresses. Every pattern takes linear time."""

import html
import re
import unicodedata

MARKS = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark)[0] == "M")
"""Accents and vowel signs: part of a word, though `\\w` does not match them."""

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200c\u200d\u2060\ufeff"))
_UNSPACED = re.compile(f"[{''.join(map(chr, _INVISIBLE))}{MARKS}][{MARKS}]*+")
_ENTITY = re.compile(r"&(?:amp;)?(#?[0-9A-Za-z]{1,10};)")
_MARKUP = re.compile(
    r"""<(?: (script|style)\b (?:(?!<script|<style).)*? </\1>
           | !-- (?:(?!<!--).)*? -->
           | [!?][a-z][^<>]*+ >
           | /?[a-z][a-z0-9:-]*+ (?:\s[^<>=]{1,40}=[^<>]*+)? \s*+ /?> )""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_FORUM_MARKUP = re.compile(r"\[/?(?:h\d|url|img|color|size|font|quote|list|code)(?:=[^\[\]]*+)?\]")
_PATH = r"[a-z0-9._~:/?#@!$&*+;=%-]*+"
_ENDING = r"\.(?:com|net|org|edu|gov|cn|io)(?![a-z0-9])"
_DOMAIN_HINT = re.compile(_ENDING)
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
    # Python sorts a pile of accents in quadratic time, and no script piles up thirty.
    text = _UNSPACED.sub(lambda marks: marks[0][:30].translate(_INVISIBLE), text)
    return unicodedata.normalize("NFC", unicodedata.normalize("NFKD", text).casefold())


def normalise_phrase(phrase: str) -> str:
    """A tag or a listed word, with single spaces."""
    return " ".join(normalise(phrase).replace("\0", " ").split())


def clean(text: str) -> str:
    """Normalised text without HTML, forum markup, URLs or e-mail addresses."""
    text = _without_tags(normalise(_ENTITY.sub(_decode_entity, text)))
    return _ADDRESS.sub(" ", text) if _may_hold_address(text) else text


def without_markup(text: str) -> str:
    """The text as a reader would see it: entities decoded, and no HTML or forum markup."""
    return _without_tags(_ENTITY.sub(_decode_entity, text))


def _without_tags(text: str) -> str:
    text = _MARKUP.sub(" ", text) if "<" in text else text
    return _FORUM_MARKUP.sub(" ", text) if "[" in text else text


def _may_hold_address(text: str) -> bool:
    """A quick test that spares most text the slow pattern."""
    return "@" in text or "://" in text or "www." in text or _DOMAIN_HINT.search(text) is not None


def _decode_entity(entity: re.Match[str]) -> str:
    return html.unescape(f"&{entity[1]}")
