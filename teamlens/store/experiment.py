"""A controlled experiment's record: which kinds of feedback each team was drawn to get."""

from collections.abc import Iterable
from enum import StrEnum

from pydantic import BaseModel

from teamlens.course.text import natural_key
from teamlens.store.database import Table


class Arm(StrEnum):
    NONE = "none"
    TEAM = "team"
    INDIVIDUAL = "individual"
    BOTH = "both"

    def gets(self, level: str) -> bool:
        """Say whether this arm gets messages of a level, `team` or `individual`."""
        return self in (level, Arm.BOTH)


ARM_TITLES = {
    Arm.NONE: "no feedback",
    Arm.TEAM: "team feedback only",
    Arm.INDIVIDUAL: "individual feedback only",
    Arm.BOTH: "both kinds of feedback",
}


class Draw(BaseModel):
    at: str
    by: str
    teams: dict[str, Arm]


class Assignment(BaseModel):
    seed: int
    arms: list[Arm]
    draws: list[Draw] = []
    """The first, then one for each time that more teams were added. None ever changes."""
    renamed: dict[str, str] = {}
    """A team's later name, and the one that it was drawn under."""
    salt: str
    members: dict[str, str] = {}
    """The team that each student was first assigned with, by a salted hash, so that the record holds no name."""
    ended: str = ""
    """When every team became free to get feedback again."""

    @property
    def teams(self) -> dict[str, Arm]:
        return {team: arm for draw in self.draws for team, arm in draw.teams.items()}

    def drawn_as(self, team: str) -> str:
        return self.renamed.get(team, team)

    def arm(self, team: str) -> Arm | None:
        """Return a team's arm, or None if it appeared after the last draw."""
        team = self.drawn_as(team)
        return next((draw.teams[team] for draw in self.draws if team in draw.teams), None)

    def withholds(self, team: str, level: str) -> str:
        """Say why the team may get no message of this level, if it may not."""
        if (arm := self.arm(team)) is None:
            return f"{team} is not in the experiment yet, and gets nothing until `teamlens experiment assign` adds it."
        return "" if arm.gets(level) else f"The experiment assigns {team} to {ARM_TITLES[arm]}."


class Experiment(Table):
    """The stored assignment. It is read each time, so that an open review or board follows a new one."""

    def assignment(self) -> Assignment | None:
        return self._db.record(Assignment, "SELECT record FROM experiment")

    def save(self, assignment: Assignment) -> None:
        self._db.query("REPLACE INTO experiment VALUES (1, ?)", assignment.model_dump_json())

    def running(self) -> Assignment | None:
        """Return the assignment unless it has ended, without its members: only the analysis needs those."""
        assignment = self._db.record(Assignment, "SELECT json_remove(record, '$.members') FROM experiment")
        return assignment if assignment and not assignment.ended else None

    def withholds(self, team: str, level: str) -> str:
        assignment = self.running()
        return assignment.withholds(team, level) if assignment else ""

    def explain(self, teams: Iterable[str]) -> list[str]:
        """Say who gets which drafts and why, if an experiment is running."""
        if not (assignment := self.running()):
            return []
        by_arm: dict[Arm | None, list[str]] = {}
        for team in sorted(set(teams), key=natural_key):
            by_arm.setdefault(assignment.arm(team), []).append(team)
        lines = ["An experiment is running, so each team's arm decides its drafts, and --level does not."]
        lines += [f"Assigned to {ARM_TITLES[arm]}: {', '.join(by_arm[arm])}." for arm in Arm if arm in by_arm]
        if late := by_arm.get(None):
            lines.append(f"In no arm yet, so no drafts: {', '.join(late)}. Add them with `teamlens experiment assign`.")
        return lines
