"""Whose lines and events count, and for which team."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.roster import Student
from teamlens.course.text import count
from teamlens.course.utterances import Role
from teamlens.intake import people
from teamlens.intake.names import Directory, is_bot, title_role
from teamlens.readers.activity.log import CO_AUTHORS
from teamlens.readers.formats import Reader, naming
from teamlens.readers.rosters import Roster
from teamlens.readers.source import on_disk


def listing(names: Sequence[str]) -> str:
    shown = ", ".join(f'"{name[:40]}"' for name in names[:5])
    return shown + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


class Students:
    """The roster, with the staff and opt-outs of the settings. With neither, everyone is a student."""

    def __init__(self, roster: list[Student], notes: list[str]) -> None:
        self.notes, self._directory = notes, Directory(roster)
        self.has_teams = any(person.team for person in roster)
        self._counts = cache(self._is_student)

    @classmethod
    def read(cls, path: Path | None, settings: ReadingSettings, notes: list[str]) -> "Students":
        rosters = []
        if path:
            with naming(path):
                rosters = [c for c in Reader(settings).read(on_disk(path), as_roster=True) if isinstance(c, Roster)]
                if not rosters:
                    raise TeamLensError("It is not a roster. Give a table with the columns name and team.")
        roster = people.merge(rosters)
        people.apply_settings(roster, settings)
        return cls(roster, notes)

    def talk(self, talk: pd.DataFrame) -> pd.DataFrame:
        kept = [self._counts(team, speaker, "") for team, speaker in zip(talk["team"], talk["speaker"], strict=True)]
        return self._keep(talk, kept, "line")

    def events(self, events: pd.DataFrame, addresses: dict[str, str]) -> pd.DataFrame:
        """Keep the students' events, with the roster's team where a row has none.

        A joint event goes if any of its people does.
        """
        teams = {actor: self._team(actor) for actor in events.loc[events["team"] == "", "actor"].unique()}
        rows = list(zip(events["team"], events["actor"], events["co_authors"], strict=True))
        kept = [
            all(self._counts(team, name, addresses.get(name, "")) for name in (actor, *others.split(CO_AUTHORS)))
            for team, actor, others in rows
        ]
        placed = pd.Series([team or teams[actor] for team, actor, _ in rows], events.index, str)
        return self._keep(events.assign(team=placed), kept, "event")

    def _keep(self, table: pd.DataFrame, kept: list[bool], noun: str) -> pd.DataFrame:
        if not all(kept):
            self.notes.append(f"{count(kept.count(False), noun)} of staff or of students who opted out: left out.")
        return table[pd.Series(kept, table.index, bool)].reset_index(drop=True)

    def _team(self, name: str) -> str:
        """Find someone's team. Only a whole name, address or id is sure across the course."""
        teams = {self._directory.people[at].team for at in self._directory.match(name).full}
        return (teams.pop() or "") if len(teams) == 1 else ""

    def _is_student(self, team: str, name: str, address: str) -> bool:
        """Tell whether a name counts: not if the name may be that of someone who opted out."""
        match = self._directory.match(name)
        sure = self._directory.match(address).full or match.full
        found = [self._directory.people[at] for at in sure or match.partial]
        found = [p for p in found if sure or not team or (p.team or team).casefold() == team.casefold()]
        if not found:
            return not (is_bot(name) or title_role(name) == Role.STAFF)
        return not any(person.opted_out for person in found) and any(person.role != Role.STAFF for person in found)
