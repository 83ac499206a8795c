"""The recipe for the conduct model, its screens and its thresholds.

Each stage leaves a checkpoint in the work folder, and a stage whose checkpoint is there is not run again.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from safetensors.torch import load_file, save_file
from scipy.special import logit

from teamlens.classifiers.conduct import FLAGS, LABELS
from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.heads import save_heads
from teamlens.classifiers.models import digest
from teamlens.classifiers.scoring import load_scorer, score_passages
from teamlens.course.progress import Progress
from teamlens.course.utterances import COLUMNS
from teamlens.training.conduct_export import export_conduct
from teamlens.training.conduct_lessons import in_context, lesson, said_lines
from teamlens.training.conduct_model import ConductNetwork
from teamlens.training.screens import fit_screens, let_through

BASE = "sentence-transformers/all-MiniLM-L12-v2"


class _Pass(NamedTuple):
    rates: tuple[float, float]
    sources: Mapping[str, float]


_BROAD = {"scenes": 1, "planted": 0.3, "incivility": 0.3, "written": 0.1}
_BROAD |= {"ami": 0.02, "icsi": 0.04, "delidata": 0.04, "multicat": 0.03}
_HARD = {"scenes": 0.65, "planted": 0.45, "plain": 1.2, "read aloud": 0.15, "written": 0.1, "written sharp": 0.25}
_HARD |= {"incivility": 0.2, "incivility sharp": 1, "meetings": 0.1, "mined": 0.3, "doubted": 0.9}
_HARD |= {"ami": 0.006, "icsi": 0.01, "delidata": 0.02, "multicat": 0.02}
_PASSES = (
    _Pass((1.5e-4, 3e-5), _BROAD),
    _Pass((1.2e-4, 6e-5), _BROAD),
    _Pass((1e-4, 5e-5), _HARD),
    _Pass((8e-5, 0), _HARD),
)
"""The shipped model's first three passes had only the scenes that were written by then, and simpler lessons."""
_DOUBT_SAMPLE = 6000
_ALARMS = [LABELS.index(label) for label in (*FLAGS, "rude", "gives_up")]
_FALSE_FLAGS = 0.09
"""The share of ordinary validation meetings that may get a flag."""
_SLIPS = 0.03
"""The share of the sensitive validation lines that may pass the gate."""


def write_conduct(lines: pd.DataFrame, out: Path, work: Path, progress: Progress) -> None:
    """Train on `conduct_lines`, and add the result to the model in `out`, which has its encoder and heads already."""
    encoder, training = Encoder(out), lines[lines["split"] == "train"].reset_index(drop=True)
    screens = fit_screens(lines, encoder)
    save_heads(out / "screens.npz", screens, digest(out / "encoder.onnx"))
    network = _trained(training, let_through(screens, training[training["mined"].eq(False)], encoder), work, progress)
    network.drop_unused_tokens()
    export_conduct(network, out)
    write_thresholds(lines[lines["split"] == "validation"], out)


def write_thresholds(validation: pd.DataFrame, out: Path) -> None:
    """Set the flags' threshold by how many ordinary meetings they may disturb, and the gate's by how much may slip."""
    (out / "conduct.json").write_text("{}")
    # DeliData's chats are so short that they would only dilute the share.
    ordinary = validation[validation["mined"].notna() & (validation["corpus"] != "delidata")]
    passages = score_passages(ordinary[list(COLUMNS)], model=str(out)).table
    surest = passages.groupby("meeting")[list(FLAGS)].max().max(axis=1).clip(1e-4, 1 - 1e-4)
    thresholds = dict.fromkeys(FLAGS, logit(surest).quantile(1 - _FALSE_FLAGS))

    model, unfit = load_scorer(str(out)).conduct, []
    for _, scene in validation[validation["corpus"] == "scenes"].groupby("meeting"):
        sensitive = np.flatnonzero((scene["unfit"] == 1) & (scene["marks"] != "banter")).tolist()
        logits = model.decision_function(scene["speaker"].tolist(), scene["text"].tolist(), sensitive)
        unfit += logits[:, LABELS.index("unfit")].tolist()
    thresholds["unfit"] = np.quantile(unfit, _SLIPS)
    (out / "conduct.json").write_text(json.dumps({key: round(float(at), 2) for key, at in thresholds.items()}) + "\n")


def _trained(lines: pd.DataFrame, screened: np.ndarray, work: Path, progress: Progress) -> ConductNetwork:
    network, lines = ConductNetwork(BASE), lines.assign(doubted=False)
    work.mkdir(parents=True, exist_ok=True)
    for number, (rates, sources) in enumerate(_PASSES):
        checkpoint = work / f"conduct-{number}.safetensors"
        if checkpoint.exists():
            network.load_state_dict(load_file(checkpoint))
            continue
        if "doubted" in sources:
            lines["doubted"] = doubted(network, lines, screened, number)
        network.fit(lesson(lines, sources, number), rates, progress)
        save_file(network.state_dict(), checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
    return network


def doubted(network: ConductNetwork, lines: pd.DataFrame, screened: np.ndarray, seed: int) -> np.ndarray:
    """Mark the most alarming of a sample of the `screened` rows.

    Ordinary meetings hardly ever hold anything grave, so what alarms the model there has misled it.
    """
    said, rows = said_lines(lines), np.random.default_rng(seed).permutation(screened)[:_DOUBT_SAMPLE]
    alarm = network.predict_logits([in_context(said, row, said[row]) for row in rows])[:, _ALARMS].max(axis=1)
    return np.isin(np.arange(len(lines)), rows[np.argsort(-alarm)[: len(rows) // 6]])
