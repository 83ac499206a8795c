"""Writes the same talk down as other platforms would, and sees whether its concerns, levels and flags stay."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from teamlens.course.records import Analysis
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, measured, share
from teamlens.eval.planted import analysed, real_meetings

_CUE_WORDS = 7


def short_cues(lines: pd.DataFrame) -> pd.DataFrame:
    """Cut each line into cues of seven words, which share its time."""
    cues = []
    for line in lines.to_dict("records"):
        words = line["text"].split()
        edges = [*range(0, len(words), _CUE_WORDS), len(words)]
        times = np.interp(edges, (0, len(words)), (line["start"], line["end"])).round(3)
        for n in range(len(edges) - 1):
            cues.append(
                line | {"text": " ".join(words[edges[n] : edges[n + 1]]), "start": times[n], "end": times[n + 1]}
            )
    return pd.DataFrame(cues).sort_values("start", kind="stable", ignore_index=True)


def merged_turns(lines: pd.DataFrame) -> pd.DataFrame:
    """Join the lines that one speaker says in a row."""
    turn = (lines["speaker"] != lines["speaker"].shift()).cumsum().to_numpy()
    return lines.groupby(turn).agg(dict.fromkeys(lines.columns, "first") | {"end": "max", "text": " ".join})


def lower_case(lines: pd.DataFrame) -> pd.DataFrame:
    """Drop capitals and punctuation, as a plain recogniser does."""
    return lines.assign(text=[re.sub(r"[.,;:!?\"]", "", text).lower() for text in lines["text"]])


RECUTTINGS = {"7-word cues": short_cues, "merged turns": merged_turns, "lower case": lower_case}


def verdicts(analysis: Analysis) -> dict[str, object]:
    """Give what must stay the same."""
    return {
        "concerns": {(finding.kind, finding.speaker) for finding in analysis.findings if finding.concern},
        "levels": analysis.levels,
        "flags": {(flag.kind, flag.speaker) for flag in analysis.flags},
    }


def recutting(bench: Bench, split: str = "test") -> Iterator[Figure]:
    meetings, rows = real_meetings(bench, split), []
    bench.progress.stage("Cutting meetings anew", len(meetings))
    for lines in meetings:
        before, team = verdicts(analysed(bench, lines)), lines["team"].iloc[0]
        for name, recut in RECUTTINGS.items():
            after = verdicts(analysed(bench, recut(lines)))
            rows += [(f"{name}: same {what}", after[what] == before[what], team) for what in before]
        bench.progress.advance()
    for what, own in pd.DataFrame(rows, columns=["what", "same", "team"]).groupby("what"):
        yield measured(str(what), share, own["same"], own["same"], own["team"], "")
