"""One scored meeting, laid out for the detectors, and the choice of quotes from it."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from teamlens.analysis.excerpts import has_contact_details
from teamlens.analysis.participation import measure_participation, turn_numbers, word_counts
from teamlens.classifiers.encoder import Encoded
from teamlens.classifiers.minutes.fillers import trim
from teamlens.classifiers.minutes.remarks import LONGEST
from teamlens.classifiers.scoring import Passages
from teamlens.course.cps import INDICATORS, SHOWS
from teamlens.course.intake import Meeting
from teamlens.course.quote import Quote
from teamlens.course.utterances import Role

_UNWELCOME = ("rude", "gives_up", "unfocused", "starts_off_topic", "joins_off_topic")


def drift(lines: pd.DataFrame) -> np.ndarray:
    """Estimate how far off topic the talk is around each line. One line of small talk seldom shows it alone."""
    # A line starts or joins, so the two probabilities add up.
    chance = (lines["starts_off_topic"] + lines["joins_off_topic"]).clip(upper=1)
    return chance.rolling(5, center=True, min_periods=1).mean().to_numpy(float)


class ScoredTalk:
    """A meeting's scored lines or passages, as arrays by position."""

    def __init__(self, lines: pd.DataFrame, encoded: Encoded | None = None) -> None:
        self.lines, self.encoded = lines, encoded
        self.speakers = lines["speaker"].to_numpy(object)
        self.students = (lines["role"] == Role.STUDENT).to_numpy()
        self.words, self.turns = word_counts(lines), turn_numbers(lines)
        self.shown = dict(zip(INDICATORS, lines[list(INDICATORS)].to_numpy(float).T, strict=True))

    def measures(self, indicator: str) -> bool:
        return not np.isnan(self.shown[indicator]).all()

    def rows(self, indicator: str, speaker: str | None = None, least: float = SHOWS) -> np.ndarray:
        """Find the positions of the lines that show an indicator: one speaker's, or all students'."""
        whose = self.students if speaker is None else self.speakers == speaker
        return np.flatnonzero(whose & (self.shown[indicator] >= least))


class Evidence(ScoredTalk):
    """A meeting's `lines`, indexed by line number, and its `passages`, on which levels and concerns rest.

    `sentences` holds the scored sentences of its long lines. Without `passages`, each line stands for one.
    """

    def __init__(
        self,
        meeting: Meeting,
        lines: pd.DataFrame,
        sentences: pd.DataFrame,
        names: Iterable[str],
        passages: Passages | None = None,
    ) -> None:
        super().__init__(lines)
        self.meeting = meeting
        if passages:
            self.passages = ScoredTalk(passages.table, passages.encoded)
        else:
            self.passages = ScoredTalk(
                lines.assign(said=lines["text"], rows=pd.Series(list(zip(lines.index)), lines.index, object))
            )
        self.participants = measure_participation(lines, self.words, self.turns)
        self.members = [person for person in self.participants if person.role == Role.STUDENT]
        self.student_words = int(self.words[self.students].sum())
        self.excerpts = Excerpts(meeting.name, lines, sentences, names)

    @property
    def thin(self) -> bool:
        """Too little for a verdict. Enough words make up for few passages."""
        passages = self.passages.students.sum()
        return passages <= 10 or self.student_words < 120 or (passages < 20 and self.student_words < 400)

    def line_numbers(self, positions: Sequence[int] | np.ndarray) -> list[int]:
        """List the lines that these passages span."""
        return sorted({int(number) for rows in self.passages.lines["rows"].to_numpy()[positions] for number in rows})

    def clearest(self, positions: Sequence[int] | np.ndarray, *indicators: str) -> list[Quote]:
        """Quote up to three lines from these passages, choosing by how surely each shows one of the indicators."""
        return self.excerpts.clearest(np.array(self.line_numbers(positions)) - 1, *indicators)


class Excerpts:
    """What can be quoted from a meeting, by position."""

    def __init__(self, meeting: str, lines: pd.DataFrame, sentences: pd.DataFrame, names: Iterable[str]) -> None:
        table = pd.concat([lines.drop(sentences.index.unique()), sentences]) if len(sentences) else lines
        self._meeting, self._start = meeting, table["start"].to_numpy(float)
        self.numbers = table.index.to_numpy()
        self.speakers = table["speaker"].to_numpy(object)
        self.students = (table["role"] == Role.STUDENT).to_numpy()
        self.texts: list[str] = table["text"].tolist()
        self.shown = dict(zip(INDICATORS, table[list(INDICATORS)].to_numpy(float).T, strict=True))
        # NaN compares as false, so talk that could not be scored is never held up as an example.
        calm = np.max([self.shown[key] for key in _UNWELCOME], axis=0) < 0.25
        on_task = drift(lines)[self.numbers - 1] < 0.2
        self.welcome = calm & on_task & (table["sentiment_score"].to_numpy(float) > -0.5)
        parts = {part for name in names for part in re.findall(r"[^\W\d]{2,}", name)}
        self._names = re.compile(rf"\b(?:{'|'.join(sorted(parts))})\b", re.IGNORECASE) if parts else None

    def names_someone(self, text: str) -> bool:
        return self._names is not None and bool(self._names.search(text))

    def quote(self, position: int) -> Quote:
        start = self._start[position]
        return Quote(
            meeting=self._meeting,
            line=int(self.numbers[position]),
            speaker=self.speakers[position],
            start=None if np.isnan(start) else float(start),
            text=trim(self.texts[position]),
        )

    def clearest(self, rows: Sequence[int] | np.ndarray, *indicators: str) -> list[Quote]:
        """Quote up to three of a concern's lines: those that name nobody first, and then the surest."""
        sureness = np.nan_to_num(np.max([self.shown[key] for key in indicators], axis=0))
        positions = [
            position
            for position in np.flatnonzero(np.isin(self.numbers, np.asarray(rows) + 1)).tolist()
            if self.texts[position].count(" ") < 2 * LONGEST and not has_contact_details(self.texts[position])
        ]
        positions.sort(key=lambda position: (self.names_someone(self.texts[position]), -sureness[position]))
        return [self.quote(position) for position in positions[:3]]
