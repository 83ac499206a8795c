"""From a folder to the units, features and outcomes that models are fitted to and applied to."""

import shutil
import weakref
import zlib
from functools import cached_property
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pandas as pd

from teamlens.classifiers.seen import team_marks
from teamlens.coding.codebook import CodebookSource, read_codebook
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.text import count
from teamlens.quality.alignment import align
from teamlens.quality.blocks import Block, Sample
from teamlens.quality.folder import QualitySource, as_folder, read_folder
from teamlens.quality.log_features import log_blocks
from teamlens.quality.outcomes import Target
from teamlens.quality.talk_features import LineScores, talk_blocks
from teamlens.quality.units import Units, cut


class QualityData:
    """A folder, read and aligned once. What the user should know of it goes to `progress`, each thing once."""

    def __init__(
        self,
        source: QualitySource,
        offset: float,
        submit: str,
        progress: Progress,
        keep_long: bool = False,
        classifier: str | Path | None = None,
        codebook: CodebookSource | None = None,
    ) -> None:
        self.submit, self.progress, self.keep_long = submit, progress, keep_long
        self.classifier = str(Path(classifier).expanduser().absolute()) if classifier else ""
        self.codebook = None if codebook is None else read_codebook(codebook)
        scratch = Path(mkdtemp())
        weakref.finalize(self, shutil.rmtree, scratch)
        self.data = read_folder(as_folder(source, scratch), self.codebook)
        self.aligned = align(self.data, offset)
        self.notes: list[str] = []
        self._units: dict[str, Units] = {}
        self._blocks: dict[str, list[Block]] = {}
        self.note(*self.data.notes)
        if offset:
            self.note(f"The log's times were moved by {offset:+g} seconds.")

    def note(self, *notes: str) -> None:
        for note in notes:
            if note not in self.notes:
                self.notes.append(note)
                self.progress.say(note)

    def units(self, per: str) -> Units:
        if per not in self._units:
            self._units[per] = cut(self.aligned, per, self.submit)
            if self.aligned.fault:
                self.note(f"{self.aligned.fault} Each is used as a whole, which needs no alignment.")
        return self._units[per]

    def blocks(self, per: str) -> list[Block]:
        if per not in self._blocks:
            units = self.units(per)
            size = len(units.table)
            self._blocks[per] = log_blocks(units.events, size) if len(units.events) else []
            self._blocks[per] += talk_blocks(units.talk, size, self.reading) if len(units.talk) else []
        return self._blocks[per]

    def longest(self, per: str) -> float:
        """Return the length beyond which a segment is not learned from."""
        return np.inf if self.keep_long else self.units(per).longest()

    @cached_property
    def identities(self) -> dict[str, str]:
        """Each team's name with those of its members, as next term's "Team 1" is another team."""
        people = pd.concat([self.data.talk.set_index("team")["speaker"], self.data.events.set_index("team")["actor"]])
        return {str(team): repr([team, *sorted(set(names))]) for team, names in people.groupby(level=0)}

    @cached_property
    def marks(self) -> dict[str, set[int]]:
        """Hashes of what each team said and did, by its identity."""
        found = {team: set[int]() for team in self.identities} | team_marks(self.aligned.talk)
        for team, rows in self.data.events.groupby("team"):
            steps = rows[["event", "time", "order", "text"]].to_numpy().tolist()
            found[str(team)] |= {zlib.crc32(ascii(steps[n : n + 3]).encode()) for n in range(len(steps) - 2)}
        return {self.identities[team]: own for team, own in found.items()}

    def outcomes(self, outcome: Target, per: str) -> np.ndarray:
        """Return each unit's outcome: NaN for the units that have none, and for segments that are too long."""
        units, notes = self.units(per), list[str]()
        values, longest = outcome.of(units, self.submit, notes), self.longest(per)
        kept = units.within(longest)
        if not kept.all():
            notes.append(
                f"Of {count(len(kept), 'segment')}, {(~kept).sum():,} are longer than the 90th percentile "
                f"({longest:,.0f} {units.measure}) and were dropped."
            )
        self.note(*notes)
        return np.where(kept, values, np.nan)

    def sample(self, per: str, outcomes: np.ndarray, features: str) -> Sample:
        """Return every unit, with or without an outcome. `features` is "all" or "paper"."""
        blocks = [block for block in self.blocks(per) if features in block.sets]
        return Sample(blocks, outcomes, self.units(per).table["team"].to_numpy(object))

    @cached_property
    def reading(self) -> LineScores:
        reading = LineScores(self.aligned.talk, self.progress, self.classifier)
        if self.classifier and reading.own_codes.columns.empty:
            raise TeamLensError(f"{self.classifier} has no codes of its own to add to the features.")
        if foreign := int(reading.scores["negotiation"].isna().sum()):
            self.note(f"{count(foreign, 'line')} are in talk that is not English. Only their words and turns are used.")
        return reading


def require_learnable(name: str, outcomes: np.ndarray, teams: np.ndarray, least: int) -> None:
    if reason := unlearnable(name, outcomes, teams, least):
        raise TeamLensError(reason)


def unlearnable(name: str, outcomes: np.ndarray, teams: np.ndarray, least: int) -> str:
    """Say why no model can be fitted and checked; empty if one can."""
    known = ~np.isnan(outcomes)
    outcomes, teams = outcomes[known], teams[known]
    values, times = np.unique_counts(outcomes)
    if len(values) == 1 and len(outcomes) > 1:
        return f"The target {name} is constant: it is always {values[0]:g}. Choose an outcome in which teams differ."
    if len(set(teams)) < least:
        return (
            f"Too few teams: {len(set(teams))} have a value of {name}, and fitting a model and checking it on other "
            f"teams takes at least {least}. Add teams, such as those of an earlier term."
        )
    if (others := len(set(teams[outcomes != values[times.argmax()]]))) < 3:
        return (
            f"The target {name} is almost constant: it is {values[times.argmax()]:g} for all but "
            f"{count(others, 'team')}. Choose an outcome in which teams differ."
        )
    return ""
