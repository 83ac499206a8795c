"""What a model learned from: a researcher's model has `training.json`, and a whole model `seen.npz`."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, ValidationError

from teamlens.classifiers.heads import load_arrays, save_arrays
from teamlens.classifiers.models import SHIPPED, find_model
from teamlens.classifiers.seen import SeenTeams, team_marks
from teamlens.coding.codebook import Codebook
from teamlens.course.cps import FACET_KEYS
from teamlens.course.errors import TeamLensError

RECORD, FOLDS, SEEN = "training.json", "folds", "seen.npz"

_ACTS = ("proposes_solution", "gives_reasons")
_CORPORA = {
    "weights_task": ("the Weights Task", FACET_KEYS, 2000),
    "multicat": ("MultiCAT", ("sentiment", "emotion", *_ACTS), 2000),
    "ami": ("AMI", _ACTS, 200),
    "delidata": ("DeliData", _ACTS, 200),
}
"""Each corpus's name, the columns that learned from its people's labels, and how many hashes of a team are kept."""


class TrainingRecord(BaseModel):
    """How a researcher's model was made. `folds/N` beside it is the same model, fitted without that fold's teams."""

    method: str
    codebook: Codebook
    columns: dict[str, str]
    """The column of scores that holds each code."""
    folds: dict[str, int]
    """By `team_key`. Empty for a model of one team."""
    seen: dict[str, list[int]]


def own_folder(model: str | None) -> Path | None:
    """Return the model's folder, if `teamlens train` fitted it to a researcher's codes."""
    files = find_model(model)
    return next((file.parent for file in (files.codes, files.forest) if file and file.parent != SHIPPED), None)


def read_record(model: str | None) -> TrainingRecord | None:
    """Return None for a shipped model, and for one from before models kept a record."""
    folder = own_folder(model)
    if folder is None or not (folder / RECORD).is_file():
        return None
    try:
        return TrainingRecord.model_validate_json((folder / RECORD).read_bytes())
    except ValidationError as error:
        raise TeamLensError(f"{folder / RECORD} is damaged. Run `teamlens train` again.") from error


def write_seen(corpora: pd.DataFrame, out: Path) -> None:
    """Record the public teams that the encoder (`train`) or only the heads (the others) learned from."""
    used = corpora[(corpora["split"] != "test") | (corpora["corpus"] == "weights_task")]
    hashes: dict[str, list[int]] = {}
    for corpus, (_, _, most) in _CORPORA.items():
        own = used[used["corpus"] == corpus]
        teams = team_marks(own.assign(team=f"{corpus}/" + own["split"] + "/" + own["team"].astype(str)))
        hashes |= {team: list(kept) for team, kept in SeenTeams.of(teams, most).hashes.items()}
    sizes = {team: len(kept) for team, kept in hashes.items()}
    save_arrays(out / SEEN, sizes, {"hashes": np.array([mark for kept in hashes.values() for mark in kept], np.uint32)})


def public_teams(
    lines: pd.DataFrame, columns: Iterable[str], *, encoder_only: bool = False
) -> dict[str, tuple[str, set[str]]]:
    """Find, for each column, the teams here whose public labels it learned from, with the name of their corpus."""
    sizes, arrays = load_arrays(SHIPPED / SEEN)
    parts = np.split(arrays["hashes"], np.cumsum(list(sizes.values()))[:-1])
    seen = SeenTeams({team: part.tolist() for team, part in zip(sizes, parts, strict=True)})
    found: dict[str, tuple[str, set[str]]] = {}
    for team, keys in seen.find(team_marks(lines)).items():
        for corpus, split, _ in (key.split("/", 2) for key in keys):
            title, learned, _ = _CORPORA[corpus]
            for column in set(columns) & set(learned) if split == "train" or not encoder_only else ():
                found.setdefault(column, (title, set()))[1].add(team)
    return found
