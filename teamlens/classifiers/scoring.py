"""Scores every line of an utterance table."""

from collections.abc import Callable, Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from teamlens.classifiers import turn_taking
from teamlens.classifiers.conversation import Conversation
from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.features import Features
from teamlens.classifiers.forest import load_forests
from teamlens.classifiers.heads import Head, load_heads
from teamlens.classifiers.lexicon import polarity
from teamlens.classifiers.models import SHIPPED, ModelFiles, digest, find_model
from teamlens.course.cps import FACETS, Facet
from teamlens.course.errors import TeamLensError
from teamlens.course.utterances import CODED, COLUMNS, SCORE_COLUMNS

UNRELATED = "unrelated_reply"
"""The head behind `ignores`. It is not a column."""
_PIECE = 4096
_DECIMALS = 4


def score_utterances(
    table: pd.DataFrame, *, model: str | None = None, progress: Callable[[int], None] | None = None
) -> pd.DataFrame:
    """The table with `SCORE_COLUMNS` added, and then any columns of a researcher's own codebook.

    `model` is "forest", "forest-categories", a folder made by `teamlens train`, or None for the shipped model.
    `progress` is told how many rows have just been finished. Rows with no text, and meetings that are not in English,
    get NaN or "".
    """
    if missing := [column for column in COLUMNS if column not in table]:
        raise TeamLensError(f"The table has no column {', '.join(missing)}. It needs {', '.join(COLUMNS)}.")
    files = find_model(model)
    scorer = _scorer(files, files.version)
    talk = Conversation.from_table(table)
    scores = {
        name: np.full(len(table), "", object) if is_label else np.full(len(table), np.nan)
        for name, is_label in scorer.columns.items()
    }
    for piece, core in talk.pieces(_PIECE):
        for name, values in scorer.predict(piece).items():
            scores[name][piece.row[core]] = values[core] if scorer.columns[name] else values[core].round(_DECIMALS)
        if progress:
            progress(len(piece.row[core]))
    if progress and len(talk) < len(table):
        progress(len(table) - len(talk))
    return pd.concat([table.drop(columns=list(scores), errors="ignore"), pd.DataFrame(scores, table.index)], axis=1)


def model_version(model: str | None = None) -> str:
    """A short hash that changes whenever the model's weights do."""
    return find_model(model).version


class Scorer:
    """One model, loaded."""

    def __init__(self, files: ModelFiles) -> None:
        encoder = digest(files.base / "encoder.onnx")
        self.heads = load_heads(files.base / "heads.npz", encoder)
        self.own_heads = load_heads(files.codes, encoder) if files.codes else {}
        self.encoder = Encoder(files.base)
        self.forests = load_forests(files.forest) if files.forest else {}
        self.columns = {name: name in ("sentiment", "emotion") for name in SCORE_COLUMNS}
        """Each column that the model gives, and whether it holds labels and not numbers."""
        self.own_forests = files.forest is not None and files.forest.parent != SHIPPED
        for name in self.forests if self.own_forests else ():
            self.columns |= {name: False, name + CODED: False}
        for name, head in self.own_heads.items():
            self.columns |= {column: bool(head.classes) and column == name for column in _columns(name, head)}
            self.columns[name + CODED] = bool(head.classes)

    def predict(self, talk: Conversation) -> dict[str, np.ndarray]:
        features = Features(talk, self.encoder.transform(talk.nameless))
        scores = predict_shipped(self.heads, features)
        own = {name: forest.predict_proba(talk.text.tolist()) for name, forest in self.forests.items()}
        for name, head in self.own_heads.items():
            own |= _predict(name, head, features)
        for name in own.keys() & turn_taking.INDICATORS:
            own[name][np.isnan(scores[name])] = np.nan
        cuts = {name: forest.cut for name, forest in self.forests.items() if self.own_forests}
        for name, cut in (cuts | {name: head.threshold for name, head in self.own_heads.items()}).items():
            own[name + CODED] = own[name] if self.columns[name] else np.heaviside(own[name] - cut, 1)
        return scores | own


def predict_shipped(heads: dict[str, Head], features: Features) -> dict[str, np.ndarray]:
    """Every one of `SCORE_COLUMNS`."""
    scores = {
        "interrupts": turn_taking.interrupts(features),
        "ignores": turn_taking.ignores(features, heads[UNRELATED]),
        "sentiwordnet": np.array([polarity(text) for text in features.talk.nameless]),
    }
    for name, head in heads.items():
        if name != UNRELATED:
            scores |= _predict(name, head, features)
    return scores | {facet.key: scores[facet.key] * facet_ceiling(facet, scores) for facet in FACETS}


def facet_ceiling(facet: Facet, scores: Mapping[str, np.ndarray]) -> np.ndarray | float:
    """The chance that a line's words show none of the facet's reverse-coded indicators.

    The coded talk behind the facet heads has almost no rudeness or drift, so they cannot know that these never count.
    """
    against = [i.key for i in facet.indicators if i.reverse and i.key not in turn_taking.INDICATORS]
    return np.prod([1 - scores[key] for key in against], axis=0)


@lru_cache(maxsize=2)
def _scorer(files: ModelFiles, _version: str) -> Scorer:
    return Scorer(files)


def _columns(name: str, head: Head) -> list[str]:
    if name == "sentiment":
        return [name, "sentiment_score"]
    return [name, *(f"{name}_{label}" for label in head.classes)]


def _predict(name: str, head: Head, features: Features) -> dict[str, np.ndarray]:
    chances = head.predict_proba(features.blocks(head.weights))
    if not head.classes:
        return {name: chances}
    numbers = list(chances.T)
    if name == "sentiment":
        numbers = [chances @ [{"positive": 1, "negative": -1}.get(label, 0) for label in head.classes]]
    return dict(zip(_columns(name, head), [head.pick(chances), *numbers], strict=True))
