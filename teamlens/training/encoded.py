"""A labelled table beside its features, row for row."""

from collections.abc import Iterable
from dataclasses import dataclass

import pandas as pd

from teamlens.classifiers.conversation import Conversation
from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.features import Features


@dataclass(frozen=True)
class EncodedTable:
    lines: pd.DataFrame
    """The rows that can be scored, in the order spoken."""
    features: Features

    @classmethod
    def of(cls, table: pd.DataFrame, encoder: Encoder) -> "EncodedTable":
        talk = Conversation.from_table(table)
        return cls(table.iloc[talk.row].reset_index(drop=True), Features(talk, encoder.transform(talk.encoder_input)))

    def classes(self, prefix: str, names: Iterable[str]) -> pd.Series:
        """Give the class of each row that has exactly one, from the columns `prefix:name`."""
        marks = self.lines[[f"{prefix}:{name}" for name in names]]
        return marks[marks.sum(axis=1) == 1].idxmax(axis=1).astype(str).str.removeprefix(f"{prefix}:")
