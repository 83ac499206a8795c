"""The recipe for the shipped encoder: a large teacher learns the labels, and a three-layer student learns from both.

Each stage leaves a checkpoint in the work folder, and a stage whose checkpoint is there is not run again.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.course.progress import Progress
from teamlens.training.curriculum import cue_names, doubt_accusations, lesson
from teamlens.training.finetune import MultiTaskEncoder
from teamlens.training.written import TEXT_INDICATORS

TEACHER = "sentence-transformers/all-mpnet-base-v2"
STUDENT = "sentence-transformers/paraphrase-MiniLM-L3-v2"
_TEACHER_FROZEN_LAYERS = 6


@dataclass(frozen=True)
class Stage:
    name: str
    rate: float
    passes: Mapping[str, float]
    """How often each source's lines are shown."""
    seed: int = 0


_TEACHER_HUMAN = Stage("teacher-human", 8e-5, {"goemotions": 0.8, "ami": 0.3, "delidata": 1, "multicat": 2})
_TEACHER_ALL = Stage(
    "teacher-all",
    1e-4,
    {"written": 3, "labelled": 1.5, "goemotions": 0.12, "ami": 0.03, "delidata": 0.2, "multicat": 0.7},
    1,
)
_STUDENT_HUMAN = Stage("student-human", 2e-4, {"goemotions": 1, "ami": 0.7, "delidata": 1, "multicat": 2})
_STUDENT_ALL = Stage(
    "student-all",
    3e-4,
    {"written": 8, "labelled": 4, "goemotions": 2, "ami": 1, "delidata": 2, "multicat": 3, "justhink": 2},
    2,
)
_STUDENT_CAREFUL = Stage(
    "student-careful",
    2e-4,
    {
        "written": 4,
        "labelled": 1.5,
        "doubtful": 4,
        "goemotions": 0.5,
        "ami": 0.2,
        "delidata": 0.5,
        "multicat": 1.5,
        "justhink": 0.5,
    },
    3,
)
_STUDENT_ALONE = Stage(
    "student-alone", 2e-4, {"written": 4, "labelled": 2, "goemotions": 0.6, "ami": 0.4, "delidata": 1, "multicat": 2}
)


def distilled_student(lines: pd.DataFrame, work: Path, progress: Progress) -> MultiTaskEncoder:
    """Train the encoder that ships, in about 45 minutes on two cores with bfloat16."""
    soft_labels = _soft_labels(lines, work, progress)
    student = MultiTaskEncoder(STUDENT, cue_names(lines))
    _run(_STUDENT_HUMAN, student, _human_labels(lines), work, progress)
    _run(_STUDENT_ALL, student, lines, work, progress, soft_labels)
    lines, soft_labels = doubt_accusations(lines, soft_labels)
    _run(_STUDENT_CAREFUL, student, lines, work, progress, soft_labels)
    return student


def plain_student(lines: pd.DataFrame, work: Path, progress: Progress) -> MultiTaskEncoder:
    """Train the same encoder with no teacher and a third of the training, for studies that need several."""
    student = MultiTaskEncoder(STUDENT, cue_names(lines))
    _run(_STUDENT_ALONE, student, lines, work, progress)
    return student


def _soft_labels(lines: pd.DataFrame, work: Path, progress: Progress) -> pd.DataFrame:
    """Get the teacher's probabilities for each line. They are kept by text, so only new lines cost time."""
    path = work / "teacher-labels.npz"
    texts, chances = np.array([], str), np.empty((0, len(cue_names(lines))), np.float16)
    if path.exists():
        with np.load(path) as kept:
            texts, chances = kept["texts"], kept["chances"]
    if new := sorted(set(lines["text"]) - set(texts)):
        teacher = MultiTaskEncoder(TEACHER, cue_names(lines), _TEACHER_FROZEN_LAYERS)
        _run(_TEACHER_HUMAN, teacher, _human_labels(lines), work, progress)
        _run(_TEACHER_ALL, teacher, lines, work, progress)
        progress.say(f"The teacher is labelling {len(new):,} lines")
        texts = np.concatenate([texts, new])
        chances = np.vstack([chances, teacher.predict_proba(new)], dtype=np.float16)
        np.savez_compressed(path, texts=texts, chances=chances)
    table = pd.DataFrame(chances, texts, cue_names(lines), dtype="float32")
    return table.loc[lines["text"]].set_axis(lines.index)


def _human_labels(lines: pd.DataFrame) -> pd.DataFrame:
    public = lines[lines["corpus"] != "written"].reset_index(drop=True)
    return public.assign(source=public["corpus"], **dict.fromkeys([*TEXT_INDICATORS, "off_topic"], np.nan))


def _run(
    stage: Stage,
    model: MultiTaskEncoder,
    lines: pd.DataFrame,
    work: Path,
    progress: Progress,
    teacher: pd.DataFrame | None = None,
) -> None:
    checkpoint = work / f"{stage.name}.safetensors"
    if checkpoint.exists():
        progress.say(f"Going on from {checkpoint}")
        model.restore(checkpoint)
        return
    progress.say(f"Training {stage.name}")
    model.fit(*lesson(lines, stage.passes, teacher, stage.seed), stage.rate, progress)
    work.mkdir(parents=True, exist_ok=True)
    model.save(checkpoint)
