"""Fold names and words, so that two spellings of one compare equal."""

import re
import unicodedata
from functools import lru_cache

_PLAIN_LETTERS = str.maketrans({"ø": "o", "đ": "d", "ð": "d", "ł": "l", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
_UNSPOKEN = re.compile("['’‘ʻʼ`\u0300-\u036f]")


def fold(text: str) -> str:
    """Remove case, accents and apostrophes: "Łukasz O'Néill" becomes "lukasz oneill"."""
    return _UNSPOKEN.sub("", unicodedata.normalize("NFKD", text).casefold()).translate(_PLAIN_LETTERS)


@lru_cache(maxsize=20_000)
def name_words(name: str) -> tuple[str, ...]:
    """Split a name into its folded words, without punctuation."""
    return tuple(_folded_words(name[:200]))


def word_stems(text: str, letters: int = 6) -> set[str]:
    """Cut a text's folded words of four letters or more short, so that "record" and "Recording" are one."""
    return {word[:letters] for word in _folded_words(text) if len(word) > 3}


def _folded_words(text: str) -> list[str]:
    return "".join(c if unicodedata.category(c)[0] in "LMN" else " " for c in fold(text)).split()
