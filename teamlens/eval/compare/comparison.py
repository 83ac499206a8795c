"""A comparison: its units and ratings, and the tables that follow from them."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from teamlens.course.text import count
from teamlens.eval.compare.agreement import agreement_table, confusion_table, disagreement_table, table_one
from teamlens.eval.compare.manifest import Manifest
from teamlens.eval.compare.ratings import HUMAN, LINE, UNIT
from teamlens.stats import FEW_TEAMS


@dataclass
class Comparison:
    """Each table is saved as a CSV file of the same name."""

    manifest: Manifest
    lines: pd.DataFrame
    windows: pd.DataFrame
    ratings: pd.DataFrame

    @cached_property
    def agreement(self) -> pd.DataFrame:
        return agreement_table(self.ratings)

    @cached_property
    def confusion(self) -> pd.DataFrame:
        return confusion_table(self.ratings)

    @cached_property
    def disagreements(self) -> pd.DataFrame:
        return disagreement_table(self.ratings, self.lines)

    @cached_property
    def table1(self) -> pd.DataFrame:
        return table_one(self.ratings, self.windows, self.llms)

    @property
    def llms(self) -> list[str]:
        return [llm.model for llm in self.manifest.llms]

    @property
    def teams(self) -> int:
        return self.lines["team"].nunique()

    @property
    def size(self) -> str:
        return (
            f"{count(len(self.lines), 'line')} and {count(len(self.windows), 'window')} of {count(self.teams, 'team')}"
        )

    @property
    def failures(self) -> list[str]:
        """What kept the comparison from being complete."""
        files = [f"Could not read {path}: {problem}" for path, problem in self.manifest.inputs.unreadable.items()]
        return files + [f"{llm.model} did not finish. {llm.failure}" for llm in self.manifest.llms if llm.failure]

    @property
    def cautions(self) -> list[str]:
        """What a reader must know before quoting a figure."""
        holds = {
            "No LLM was asked.": not self.llms,
            "No line has a human label, so the figures show agreement and not accuracy.": not len(self._rated(HUMAN)),
            "There is one team, so there are no intervals: nothing shows how another team would differ.": self.teams
            == 1,
            f"With only {self.teams} teams, the intervals are rough.": 1 < self.teams < FEW_TEAMS,
        }
        cautions = [caution for caution, held in holds.items() if held]
        for llm in self.manifest.llms:
            if (rated := len(self._rated(llm.model))) < len(self.lines):
                cautions.append(
                    f"{llm.model} labelled {rated:,} of {count(len(self.lines), 'line')}, so its figures rest on "
                    "fewer lines than the others'."
                )
            cautions += [f"{llm.model}, {count(n, 'request')}: {reason}." for reason, n in llm.unusable.items()]
        cautions += [
            f"{meeting} is left out: its lines changed after it was rated." for meeting in self.manifest.dropped
        ]
        return cautions + self.manifest.inputs.notes

    def _rated(self, rater: str) -> pd.DataFrame:
        given = self.ratings
        return given[(given["rater"] == rater) & (given["level"] == LINE) & (given["repeat"] == 1)][
            UNIT
        ].drop_duplicates()
