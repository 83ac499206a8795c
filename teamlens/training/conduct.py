"""The recipe for the conduct model, its screens and its thresholds.

Each stage leaves a checkpoint in the work folder, and a stage whose checkpoint is there is not run again.
"""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from safetensors.torch import load_file, save_file
from scipy.special import logit

from teamlens.analysis.flags import allow_for_length
from teamlens.analysis.participation import word_counts
from teamlens.classifiers.conduct import FLAGS, LABELS
from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.heads import save_heads
from teamlens.classifiers.models import digest
from teamlens.classifiers.scoring import load_scorer, score_passages
from teamlens.course.progress import Progress
from teamlens.course.utterances import COLUMNS
from teamlens.training.conduct_export import export_conduct
from teamlens.training.conduct_lessons import lesson, said_lines
from teamlens.training.conduct_model import ConductNetwork
from teamlens.training.conduct_phrases import write_phrases
from teamlens.training.rudeness_teacher import RudenessTeacher
from teamlens.training.screens import fit_screens, near_misses

BASE = "sentence-transformers/all-MiniLM-L12-v2"
_SOURCES = {"scenes": 0.65, "planted": 0.3, "plain": 0.7, "read aloud": 0.05, "rambling": 0.3}
_SOURCES |= {"written": 0.1, "written sharp": 0.15, "incivility": 0.35, "incivility sharp": 0.6}
_SOURCES |= {"mined": 0.25, "mined grave": 0.7, "doubted": 1, "goemotions": 0.02, "taught": 0.3}
_SOURCES |= {"meetings": 0.12, "ami": 0.015, "icsi": 0.05, "delidata": 0.04, "multicat": 0.04}
"""How often a pass draws each stretch of a source."""
_LAST_SOURCES = {source: times / 6 for source, times in _SOURCES.items()} | {"read aloud": 0.25}
_PASSES = [(_SOURCES, rates) for rates in pairwise(np.linspace(1.6e-4, 0, 9))] + [(_LAST_SOURCES, (4e-5, 0))]
"""The sources and learning rates of each pass. Without the short last one, insults that are read aloud count as rude.

The shipped model's first two passes had no teacher, and drew `goemotions` four times as often.
"""
_TAUGHT, _TEACHER_POWER = 12_000, 6
"""The teacher ranks Reddit comments well but thinks half of them rude, so its chances are raised to a power."""
_DOUBT_SAMPLE = 7000
"""Of real talk, and as many of Reddit comments."""
_ALARMS = [*FLAGS, "rude", "gives_up"]
_FALSE_FLAGS = 0.05
"""The share of ordinary validation meetings that may get a flag. Students' own talk is chattier, and gets more."""
_SLIPS = 0.03
"""The share of the sensitive validation lines that may pass the gate."""
_RUDE_FROM = 0.4
"""A logit, which spares sharp words about the task."""


def write_conduct(lines: pd.DataFrame, out: Path, work: Path, progress: Progress) -> None:
    """Train on `conduct_lines`, and add the result to the model in `out`, which has its encoder and heads already."""
    encoder, training = Encoder(out), lines[lines["split"] == "train"].reset_index(drop=True)
    screens = fit_screens(lines, encoder)
    save_heads(out / "screens.npz", screens, digest(out / "encoder.onnx"))
    suspects = near_misses(screens, training[training["mined"].eq(False)], encoder)
    work.mkdir(parents=True, exist_ok=True)
    network = _trained(_taught(training, work / "rudeness.npy", progress), suspects, work, progress)
    network.drop_unused_tokens()
    export_conduct(network, out)
    write_phrases(training, out / "conduct-phrases.json")
    write_thresholds(lines[lines["split"] == "validation"], out)


def write_thresholds(validation: pd.DataFrame, out: Path) -> None:
    """Set the flags' threshold by how many ordinary meetings they may disturb, and the gate's by how much may slip."""
    (out / "conduct.json").write_text("{}")
    # DeliData's chats are so short that they would only dilute the share.
    ordinary = validation[validation["mined"].notna() & (validation["corpus"] != "delidata")]
    passages = score_passages(ordinary[list(COLUMNS)], model=str(out)).table
    surest = [
        allow_for_length(own[list(FLAGS)].fillna(0).to_numpy(), int(word_counts(own).sum())).max()
        for _, own in passages.groupby("meeting")
    ]
    thresholds = dict.fromkeys(FLAGS, np.quantile(logit(np.clip(surest, 1e-4, 1 - 1e-4)), 1 - _FALSE_FLAGS))

    model, unfit = load_scorer(str(out)).conduct, []
    for _, scene in validation[validation["corpus"] == "scenes"].groupby("meeting"):
        sensitive = np.flatnonzero((scene["unfit"] == 1) & (scene["marks"] != "banter")).tolist()
        logits = model.decision_function(scene["speaker"].tolist(), scene["text"].tolist(), sensitive)
        unfit += logits[:, LABELS.index("unfit")].tolist()
    thresholds |= {"rude": _RUDE_FROM, "unfit": np.quantile(unfit, _SLIPS)}
    (out / "conduct.json").write_text(json.dumps({key: round(float(at), 2) for key, at in thresholds.items()}) + "\n")


def _taught(lines: pd.DataFrame, checkpoint: Path, progress: Progress) -> pd.DataFrame:
    """Have the teacher say how rude some of the Reddit comments are, and mark those as `taught`."""
    comments = lines[(lines["corpus"] == "goemotions") & lines["mined"].eq(False)].head(_TAUGHT)
    if not checkpoint.exists():
        teacher = RudenessTeacher().fit(lines[lines["corpus"] == "incivility"], progress)
        np.save(checkpoint, teacher.predict_proba(comments["text"]))
    lines = lines.assign(taught=lines.index.isin(comments.index))
    lines.loc[comments.index, "rude"] = np.load(checkpoint) ** _TEACHER_POWER
    return lines


def _trained(lines: pd.DataFrame, suspects: np.ndarray, work: Path, progress: Progress) -> ConductNetwork:
    network = ConductNetwork(BASE)
    for number, (sources, rates) in enumerate(_PASSES):
        checkpoint = work / f"conduct-{number}.safetensors"
        if checkpoint.exists():
            network.load_state_dict(load_file(checkpoint))
            continue
        doubted = _doubted(network, lines.loc[suspects], number) if number else []
        network.fit(lesson(lines.assign(doubted=lines.index.isin(doubted)), sources, number), rates, progress)
        save_file(network.state_dict(), checkpoint.with_suffix(".part"))
        checkpoint.with_suffix(".part").replace(checkpoint)
    # The last pass overshoots, and takes some real insults for quotations. Half of its change is kept.
    before, after = (load_file(work / f"conduct-{len(_PASSES) - back}.safetensors") for back in (2, 1))
    network.load_state_dict({name: (before[name] + after[name]) / 2 for name in after})
    return network


def _doubted(network: ConductNetwork, suspects: pd.DataFrame, seed: int) -> list[int]:
    """Give the index of the lines that most alarm the network, in a sample of those that count as harmless.

    Ordinary talk hardly ever holds anything grave, so what alarms the model there has misled it.
    """
    lines = suspects[suspects["text"].str.count(" ") >= 3].sample(frac=1, random_state=seed)
    lines = lines.groupby(lines["corpus"] == "goemotions").head(_DOUBT_SAMPLE)
    logits = pd.DataFrame(network.predict_logits([([line], 0) for line in said_lines(lines)]), lines.index, LABELS)
    alarm = logits[_ALARMS].where(lines[_ALARMS] == 0).max(axis=1)
    return alarm.nlargest(len(lines) // 6).index.tolist()
