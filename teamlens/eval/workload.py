"""Courses of any size for the benchmarks: real talk under invented names, saved as Zoom saves it."""

import datetime
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.course.utterances import cue_time
from teamlens.training import corpora

_GIVEN = ("Noor", "Kwame", "Ingrid", "Mateo")
_QUESTION = "ami:question"
_MONDAY = datetime.date(2026, 9, 7)


@dataclass
class Workload:
    """Deals out AMI's meetings in an order that `seed` decides, so no two runs need time the same lines."""

    data: Path
    seed: int | None = None

    def __post_init__(self) -> None:
        talk = corpora.ami(self.data).query("text != ''").sort_values("start", kind="stable")
        meetings = [lines for _, lines in talk.groupby("meeting")]
        self._meetings = [meetings[n] for n in np.random.default_rng(self.seed).permutation(len(meetings))]
        self._dealt = count()

    def meeting(self, lines: int) -> pd.DataFrame:
        """Deal a meeting. Once the corpus is used up, its lines come back with a word added, so as not to repeat."""
        parts: list[pd.DataFrame] = []
        while sum(map(len, parts)) < lines:
            lap, number = divmod(next(self._dealt), len(self._meetings))
            part = self._meetings[number][["speaker", "start", "end", "text", _QUESTION]]
            later = parts[-1]["end"].max() if parts else 0
            text = part["text"].mask((part["text"].str.count(" ") > 2) & bool(lap), part["text"] + f" {lap}")
            parts.append(part.assign(start=part["start"] + later, end=part["end"] + later, text=text))
        return pd.concat(parts).head(lines)

    def add_meeting(self, course: Path, team: int, week: int, lines: int) -> Path:
        talk = self.meeting(lines)
        speakers = np.array(_members(team))[pd.factorize(talk["speaker"], sort=True)[0] % len(_GIVEN)]
        cues = zip(speakers, talk["start"], talk["end"], talk["text"], strict=True)
        text = "".join(
            f"\n{n}\n{cue_time(a)} --> {cue_time(b)}\n{who}: {said}\n" for n, (who, a, b, said) in enumerate(cues, 1)
        )
        path = course / f"Team {team}" / f"GMT{_MONDAY + datetime.timedelta(weeks=week):%Y%m%d}-100000.transcript.vtt"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"WEBVTT\n{text}", encoding="utf-8")
        return path

    def coded_table(self, path: Path, teams: int, lines: int) -> Path:
        """Write a researcher's coding, with the corpus's own label for questions as the code `asks`."""
        table = pd.concat(self.meeting(lines).assign(team=f"Team {n + 1}", meeting="1") for n in range(teams))
        table.assign(asks=table.pop(_QUESTION).astype(int)).to_csv(path, index=False)
        return path

    def course(self, folder: Path, teams: int, weeks: int = 1, lines: int = 600) -> Path:
        roster = ["name,email,team"]
        for team in range(1, teams + 1):
            roster += [f"{name},s{team}.{n}@example.edu,Team {team}" for n, name in enumerate(_members(team))]
            for week in range(weeks):
                self.add_meeting(folder, team, week, lines)
        (folder / "roster.csv").write_text("\n".join(roster), encoding="utf-8")
        return folder


def _members(team: int) -> list[str]:
    family = "".join(("ba", "de", "ki", "lo", "mu", "na", "re", "si", "to", "vu")[int(digit)] for digit in f"{team:03}")
    return [f"{given} {family.title()}" for given in _GIVEN]
