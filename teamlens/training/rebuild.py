"""Rebuilds everything in `teamlens/classifiers/weights` from the public corpora and the project's own data."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.forest import save_forests
from teamlens.classifiers.heads import save_heads
from teamlens.classifiers.models import FORESTS, digest
from teamlens.course.cps import FACET_KEYS
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.media.models import require_media_extra
from teamlens.training import conduct_data, corpora
from teamlens.training.boundaries import write_boundaries
from teamlens.training.categories import open_categories
from teamlens.training.curriculum import training_lines
from teamlens.training.fit_heads import fit_heads
from teamlens.training.forest import tuned_forest
from teamlens.training.lexicon_table import write_lexicon
from teamlens.training.minutes.fit import write_minutes_model
from teamlens.training.outlook import write_outlook
from teamlens.training.record import write_seen
from teamlens.training.reference import write_reference

if TYPE_CHECKING:
    from teamlens.training.finetune import MultiTaskEncoder

_SCALE_SAMPLE = 3000


def rebuild(data: Path, out: Path, work: Path, progress: Progress) -> None:
    table = corpora.load(data)
    require_train_extra()
    require_media_extra()
    from teamlens.training.arousal import write_arousal
    from teamlens.training.conduct import write_conduct
    from teamlens.training.distil import distilled_student

    out.mkdir(parents=True, exist_ok=True)
    write_lexicon(data / "sentiwordnet", out / "sentiwordnet.tsv.gz")
    write_model(distilled_student(training_lines(table), work, progress), table, out)
    write_boundaries(conduct_data.punctuated_lines(data), out / "boundaries.json")
    write_conduct(conduct_data.conduct_lines(data), out, work, progress)
    write_minutes_model(data, out, progress)
    progress.say("Scoring real meetings for the reference ranges")
    write_reference(table, out)
    write_outlook(data, out)
    write_arousal(data, out / "arousal.json")
    progress.say("Tuning the paper's forests")
    write_forests(table[table["corpus"] == "weights_task"], out)


def write_model(encoder: "MultiTaskEncoder", table: pd.DataFrame, out: Path) -> None:
    """Export the encoder, and fit the heads to what the exported form gives."""
    from teamlens.training.export import export

    texts = training_lines(table)["text"]
    export(encoder, texts.sample(min(len(texts), _SCALE_SAMPLE), random_state=0).tolist(), out)
    save_heads(out / "heads.npz", fit_heads(table, Encoder(out)), digest(out / "encoder.onnx"))
    write_seen(table, out)


def write_forests(coded: pd.DataFrame, out: Path) -> None:
    texts, teams = coded["text"].to_numpy(object), coded["team"].to_numpy(str)
    for name, categories in zip(FORESTS, (None, open_categories()), strict=True):
        forests = {key: tuned_forest(texts, coded[key].to_numpy(int), teams, categories) for key in FACET_KEYS}
        save_forests(out / f"{name}.npz", {key: forest.to_arrays() for key, forest in forests.items()})


def require_train_extra() -> None:
    if not (find_spec("sentence_transformers") and find_spec("onnx")):
        raise TeamLensError('This needs the train extra. In the TeamLens folder, run: pip install ".[train]"')
