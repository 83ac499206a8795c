"""What a search of teams, students or drafts finds. What it lists may be approved together, so it is exact."""

import re
from collections.abc import Iterable
from functools import lru_cache

from teamlens.course.names import fold, name_words


@lru_cache(maxsize=20_000)
def _spaced(text: str) -> str:
    return re.sub(r"\W+", " ", f" {fold(text)} ")


class Query:
    """A phrase, whatever its case and accents.

    The whole name of a team or a student finds only what bears that name. Any other phrase must stand in one name or
    text, from the start of a word. Its last word may be unfinished, unless it is a number.

    >>> Query("team 2", ["Team 2", "Team 20"]).finds(["Team 20"], ["They did as Team 2 did."])
    False
    """

    def __init__(self, typed: str, names: Iterable[str]) -> None:
        self._everything, self._words, phrase = not typed.strip(), name_words(typed), _spaced(typed)
        self._is_name = not self._everything and any(name_words(name) == self._words for name in names)
        self._phrase = phrase if phrase.strip()[-1:].isdecimal() else phrase.rstrip()

    def finds(self, names: Iterable[str], texts: Iterable[str] = ()) -> bool:
        if self._everything:
            return True
        if self._is_name:
            return any(name_words(name) == self._words for name in names)
        return bool(self._phrase) and any(self._phrase in _spaced(text) for text in (*names, *texts))
