"""What studies share: the corpora, the model under test, and its scores for the lines kept for testing."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from teamlens.classifiers.scoring import score_utterances
from teamlens.course.progress import Progress
from teamlens.course.utterances import COLUMNS
from teamlens.training import corpora


@dataclass
class Bench:
    data: Path
    """The folder of public corpora."""
    model: str | None = None
    work: Path = Path(".cache/training")
    progress: Progress = field(default_factory=Progress)
    llm: str | None = None
    """The `PROVIDER:MODEL` under test, in the studies that need one."""
    base_url: str | None = None
    _tested: dict[str, tuple[pd.DataFrame, pd.DataFrame]] = field(default_factory=dict, init=False, repr=False)

    @cached_property
    def corpora(self) -> pd.DataFrame:
        return corpora.load(self.data)

    def score(self, lines: pd.DataFrame) -> pd.DataFrame:
        return score_utterances(lines[list(COLUMNS)], model=self.model)

    def tested(self, corpus: str) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the labels and the scores of a corpus's test teams, none of which the encoder has seen."""
        if corpus not in self._tested:
            lines = corpora.CORPORA[corpus](self.data).query("split == 'test'")
            self._tested[corpus] = lines, self.score(lines)
        return self._tested[corpus]
