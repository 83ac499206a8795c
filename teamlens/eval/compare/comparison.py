"""A comparison: its units and ratings, the tables that follow from them, and what they come to."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from teamlens.course.text import and_list, count
from teamlens.eval.compare.accuracy import class_table, difference_table, summary_table
from teamlens.eval.compare.agreement import agreement_table, confusion_table, disagreement_table, table_one
from teamlens.eval.compare.manifest import Manifest
from teamlens.eval.compare.ratings import CODER, HUMAN, LINE, UNIT, Scales, scales_of, with_votes
from teamlens.stats import FEW_TEAMS, Interval, with_intervals


@dataclass(repr=False)
class RaterComparison:
    """Each table is saved as a CSV file of the same name. `summary` is the one to start with."""

    manifest: Manifest
    lines: pd.DataFrame
    windows: pd.DataFrame
    ratings: pd.DataFrame

    @cached_property
    def scales(self) -> Scales:
        return scales_of(self.manifest.codebook)

    @cached_property
    def _voted(self) -> pd.DataFrame:
        return with_votes(self.ratings)

    @cached_property
    def summary(self) -> pd.DataFrame:
        return summary_table(self.agreement)

    @cached_property
    def agreement(self) -> pd.DataFrame:
        return agreement_table(self._voted, self.scales)

    @cached_property
    def classes(self) -> pd.DataFrame:
        return class_table(self._voted, self.scales)

    @cached_property
    def differences(self) -> pd.DataFrame:
        return difference_table(self._voted, self.scales)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        return confusion_table(self._voted, self.scales)

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        return disagreement_table(self.ratings, self.lines, self.scales)

    @cached_property
    def table1(self) -> pd.DataFrame:
        return table_one(self.ratings, self.windows, list(dict.fromkeys(llm.model for llm in self.manifest.llms)))

    @property
    def teams(self) -> int:
        return self.lines["team"].nunique()

    @property
    def size(self) -> str:
        windows = f" and {count(len(self.windows), 'window')}" if len(self.windows) else ""
        return f"{count(len(self.lines), 'line')}{windows} of {count(self.teams, 'team')}"

    @property
    def conclusions(self) -> list[str]:
        """A sentence for each measure: who agrees best with people, and whether that lead is clear."""
        raters = self.summary[~self.summary["rater"].str.startswith(CODER)] if len(self.summary) else self.summary
        found = [self._conclusion(str(measure), rows) for measure, rows in raters.groupby("measure", sort=False)]
        return found or ["No rater could be set against human labels, so the figures show agreement and not accuracy."]

    def _conclusion(self, measure: str, rows: pd.DataFrame) -> str:
        name = self.scales[LINE][measure].headline
        if (
            name not in rows
            or (rows := rows.dropna(subset=name).sort_values(name, ascending=False, kind="stable")).empty
        ):
            return f"{measure}: the labels do not vary, so nothing can be concluded."
        best, *others = rows["rater"]
        figure = Interval(*rows[[name, f"{name}_low", f"{name}_high"]].iloc[0])
        verb = "agrees best" if others else "agrees"
        said = f"{measure}: {best} {verb} with people, at a {name.replace('_', ' ')} of {figure}."
        if figure.value <= 0 or figure.low <= 0:
            said += " That is not clearly better than chance."
        leads = self.differences[(self.differences["measure"] == measure) & (self.differences["statistic"] == name)]
        ahead = {*leads.loc[(leads["rater_a"] == best) & (leads["low"] > 0), "rater_b"]}
        ahead |= {*leads.loc[(leads["rater_b"] == best) & (leads["high"] < 0), "rater_a"]}
        for verdict, clear in (("It is clearly ahead of", True), ("It is not clearly ahead of", False)):
            if named := [rater for rater in others if (rater in ahead) == clear]:
                said += f" {verdict} {and_list(named)}."
        return said

    @property
    def failures(self) -> list[str]:
        """What kept the comparison from being complete."""
        files = [f"Could not read {path}: {problem}" for path, problem in self.manifest.inputs.unreadable.items()]
        return files + [f"{llm.name} did not finish. {llm.failure}" for llm in self.manifest.llms if llm.failure]

    @property
    def cautions(self) -> list[str]:
        """What a reader must know before quoting a figure."""
        return [*self._cautions(), *self.manifest.inputs.notes]

    def _cautions(self) -> Iterator[str]:
        if not self.manifest.llms:
            yield "No LLM was asked."
        if not self._rated(HUMAN):
            yield "No line has a human label."
        if self.teams == 1:
            yield "There is one team, so there are no intervals: nothing shows how another team would differ."
        elif self.teams < FEW_TEAMS:
            yield f"With only {self.teams} teams, the intervals are rough."
        for llm in self.manifest.llms:
            if (rated := self._rated(llm.name)) < len(self.lines):
                yield f"{llm.name} labelled {rated:,} of {len(self.lines):,} lines, and its figures cover only those."
            yield from (f"{llm.name}, {count(n, 'request')}: {reason}." for reason, n in llm.unusable.items())
            if "temperature" in llm.refused:
                yield f"{llm.name} refused the temperature, and answered at its own."
        yield from (
            f"{meeting} is left out: its lines changed after it was rated." for meeting in self.manifest.dropped
        )

    def _rated(self, rater: str) -> int:
        given = self.ratings
        return len(
            given[(given["rater"] == rater) & (given["level"] == LINE) & (given["repeat"] == 1)][UNIT].drop_duplicates()
        )

    def __repr__(self) -> str:
        table = [with_intervals(self.summary).to_string(index=False)] if len(self.summary) else []
        return "\n\n".join(
            [f"Compared {self.size}.", "\n".join(self.conclusions), *table, "\n".join(self.cautions)]
        ).strip()
