"""Knows again the teams that a model learned from, under any name, from hashes of what they said or did."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from teamlens.course.names import name_words

_DISTINCTIVE = 8
"""A line, or a run of three, needs this many words to tell one team from another."""
_LEAST_MARKS, _LEAST_SHARE = 3, 0.1


def marks(texts: Sequence[str]) -> set[int]:
    """Hash each line, and each three in a row, that is long enough. Case and punctuation do not count."""
    lines = [list(name_words(text[:500])) for text in texts]
    runs = ([*a, *b, *c] for a, b, c in zip(lines, lines[1:], lines[2:], strict=False))
    return {zlib.crc32(ascii(words).encode()) for words in (*lines, *runs) if len(words) >= _DISTINCTIVE}


def team_marks(lines: pd.DataFrame) -> dict[str, set[int]]:
    return {str(team): marks(texts.tolist()) for team, texts in lines.groupby("team", sort=False)["text"]}


def team_key(name: str) -> str:
    """Hash a team's name, so that a model that is passed on does not hold it."""
    return f"{zlib.crc32(ascii(name.casefold()).encode()):08x}"


@dataclass(frozen=True)
class SeenTeams:
    """The smallest hashes of each team, in order, under the team's key."""

    hashes: Mapping[str, Sequence[int]]

    @classmethod
    def of(cls, teams: Mapping[str, Iterable[int]], most: int = 2000) -> "SeenTeams":
        """Keep up to `most` hashes of each team. What several teams have tells none of them apart."""
        times = Counter(mark for own in teams.values() for mark in own)
        return cls({team: sorted(mark for mark in own if times[mark] == 1)[:most] for team, own in teams.items()})

    def find(self, teams: Mapping[str, set[int]]) -> dict[str, set[str]]:
        """Find, for each of these teams, the keys of the seen teams with which it shares enough hashes."""
        owners = {mark: team for team, own in self.hashes.items() for mark in own}
        found = defaultdict(set)
        for team, own in teams.items():
            for seen, shared in Counter(owners[mark] for mark in own if mark in owners).items():
                kept = self.hashes[seen]
                comparable = min(len(kept), sum(mark <= kept[-1] for mark in own))
                if shared >= max(_LEAST_MARKS, _LEAST_SHARE * comparable):
                    found[team].add(seen)
        return dict(found)

    def folds(self, teams: Mapping[str, set[int]], fold_of: Mapping[str, int]) -> dict[str, int | None]:
        """Find the fold that left out each of these teams that was seen; None if no one fold did.

        A team is also known by its name, which covers its other meetings. If that is another class's team, it is only
        scored by a model of slightly fewer teams.
        """
        found: dict[str, int | None] = {team: fold_of[team_key(team)] for team in teams if team_key(team) in fold_of}
        for team, seen in self.find(teams).items():
            folds = {fold_of.get(key) for key in seen}
            found[team] = folds.pop() if len(folds) == 1 else None
        return found
