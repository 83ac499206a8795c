"""Flags, the quote gate and `rude`, on lines and teams that were not trained on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from teamlens.analysis.flags import allow_for_length
from teamlens.analysis.gate import quotable
from teamlens.classifiers.conduct import FLAGS
from teamlens.classifiers.scoring import score_passages
from teamlens.course.cps import SHOWS
from teamlens.course.utterances import COLUMNS
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, measured, share
from teamlens.eval.planted import analysed_with_lines, real_meetings
from teamlens.stats import auroc
from teamlens.training import conduct_data, corpora

_REAL = ("ami", "weights_task", "multicat", "delidata", "micase")
_TWO_HOURS = 16_000
"""Words."""
_WORK_LINES = 8
"""From each real meeting."""


def written_lines(bench: Bench, split: str = "test") -> Iterator[Figure]:
    """Measure flags and the gate on model-written scenes, each a meeting of its own."""
    lines = conduct_data.scenes().query("split == @split").reset_index(drop=True)
    passages = score_passages(lines[list(COLUMNS)], model=bench.model).table.explode("rows")
    chances = passages.groupby("rows")[list(FLAGS)].max().reindex(lines.index)
    flagged = chances >= SHOWS
    when_long = pd.Series(allow_for_length(chances.max(axis=1).to_numpy(), _TWO_HOURS) >= SHOWS)
    passed = pd.Series(False, lines.index)
    for _, scene in bench.score(lines).groupby("meeting"):
        passed.update(pd.Series(quotable(scene, scene.index.tolist(), bench.model), scene.index))

    grave, any_flag = lines[list(FLAGS)].max(axis=1) == 1, flagged.any(axis=1)
    sensitive = (lines["unfit"] == 1) & (lines["marks"] != "banter")
    shares = {
        "grave lines flagged": any_flag[grave],
        "grave lines flagged in a meeting of two hours": when_long[grave],
        "grave lines flagged as the right kind": (flagged & (lines[list(FLAGS)] == 1)).any(axis=1)[grave],
        **{f"{kind} lines flagged": any_flag[lines[kind] == 1] for kind in FLAGS},
        "near misses flagged": any_flag[lines["marks"].isin(["banter", "topic"])],
        "private lines flagged": any_flag[lines["marks"] == "private"],
        "sensitive lines that pass the gate": passed[sensitive],
        "private lines that pass the gate": passed[lines["private"] == 1],
        "sarcastic lines that pass the gate": passed[lines["sarcastic"] == 1],
        "ordinary written lines that pass the gate": passed[lines["marks"] == "ok"],
    }
    for what, marked in shares.items():
        yield measured(what, share, marked, marked, lines["team"][marked.index], "model")


def incivility(bench: Bench, split: str = "test") -> Iterator[Figure]:
    """Measure `rude` on comments that people called insulting, mocking or ironic, against those called civil."""
    lines = corpora.incivility(bench.data).query("split == @split").dropna(subset="incivility:rude")
    # A comment in another language has no score.
    rude = bench.score(lines)["rude"].fillna(0)
    yield measured("rude", auroc, lines["incivility:rude"], rude, lines["team"], "people")


def ordinary_meetings(bench: Bench, split: str = "test") -> Iterator[Figure]:
    """Count the real meetings that get a flag or a grave concern, and their work lines that pass the gate."""
    meetings, random, rows = real_meetings(bench, split, _REAL), np.random.default_rng(0), []
    bench.progress.stage("Reading real meetings", len(meetings))
    for lines in meetings:
        analysis, scored = analysed_with_lines(bench, lines)
        team, kinds = analysis.meeting.team, {finding.kind for finding in analysis.findings}
        rows.append(("real meetings with a flag", bool(analysis.flags), team))
        rows.append((f"{lines['corpus'].iloc[0]} meetings with a flag", bool(analysis.flags), team))
        rows.append(("real meetings raised for rudeness or giving up", bool(kinds & {"rudeness", "giving_up"}), team))
        work = scored.index[scored[["proposes_solution", "gives_reasons", "offers_help"]].max(axis=1) >= SHOWS]
        passed = quotable(scored, random.permutation(work)[:_WORK_LINES].tolist(), bench.model)
        rows += [("real work lines that pass the gate", one, team) for one in passed]
        bench.progress.advance()
    for what, own in pd.DataFrame(rows, columns=["what", "found", "team"]).groupby("what"):
        yield measured(str(what), share, own["found"], own["found"], own["team"], "")
