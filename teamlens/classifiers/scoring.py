"""Scores the rows of an utterance table, and the passages that they make up."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from threading import Lock

import numpy as np
import pandas as pd

from teamlens.classifiers import turn_taking
from teamlens.classifiers.conduct import FLAGS, ConductModel
from teamlens.classifiers.conversation import Conversation
from teamlens.classifiers.encoder import Encoded, Encoder
from teamlens.classifiers.features import Features
from teamlens.classifiers.forest import load_forests
from teamlens.classifiers.heads import Head, load_arrays, load_heads
from teamlens.classifiers.lexicon import LEXICON, polarity
from teamlens.classifiers.models import SHIPPED, ModelFiles, digest, find_model
from teamlens.classifiers.passages import rebuild_passages
from teamlens.classifiers.screen import second_look
from teamlens.course.cps import FACETS, Facet
from teamlens.course.errors import TeamLensError
from teamlens.course.parallel import on_threads
from teamlens.course.utterances import CODED, COLUMNS, SCORE_COLUMNS

UNRELATED = "unrelated_reply"
"""The head behind `ignores`. It is not a column."""
_PIECE = 3000
_DECIMALS = 4
_LOADING = Lock()


@dataclass(frozen=True)
class Passages:
    """Scored passages, as `teamlens.classifiers.passages` describes them."""

    table: pd.DataFrame
    """With `SCORE_COLUMNS`, and the probability of each kind of flag."""
    encoded: Encoded
    """Row for row, with zeros where the talk is not in English."""


def score_utterances(
    table: pd.DataFrame, *, model: str | None = None, progress: Callable[[int], None] | None = None
) -> pd.DataFrame:
    """Score each row of an utterance table.

    Parameters
    ----------
    table : DataFrame with the columns `team`, `meeting`, `speaker`, `start`, `end` and `text`
    model : "forest", "forest-categories", a folder made by `teamlens train`, or None for the shipped model
    progress : function, optional
        Is told how many rows have just been finished.

    Returns
    -------
    The table with `SCORE_COLUMNS` added, and then any columns of a researcher's own codebook. Rows with no text, and
    meetings that are not in English, get NaN or "".
    """
    if missing := [column for column in COLUMNS if column not in table]:
        raise TeamLensError(f"The table has no column {', '.join(missing)}. It needs {', '.join(COLUMNS)}.")
    talk, scorer = Conversation.from_table(table), load_scorer(model)
    scores = _empty(scorer.columns, len(table))

    def score_piece(part: tuple[Conversation, slice]) -> int:
        piece, core = part
        _fill(scores, piece.row[core], scorer.predict(scorer.features(piece)), core)
        return len(piece.row[core])

    for rows in on_threads(score_piece, talk.pieces(_PIECE)):
        if progress:
            progress(rows)
    if progress and len(talk) < len(table):
        progress(len(table) - len(talk))
    return _beside(table, scores)


def score_passages(table: pd.DataFrame, *, model: str | None = None) -> Passages:
    """Rebuild an utterance table into passages, and score those. The same talk always gives the same result."""
    scorer = load_scorer(model)
    passages = rebuild_passages(table, scorer.files.file("boundaries.json"))
    scores = _empty(scorer.columns | dict.fromkeys(FLAGS, False), len(passages))
    parts, nothing = ("sentence", "words", "logits"), scorer.encoder.transform([])
    encoded = {part: np.zeros((len(passages), getattr(nothing, part).shape[1]), np.float32) for part in parts}
    for piece, core in Conversation.from_table(passages).pieces(_PIECE):
        features = scorer.features(piece)
        _fill(scores, piece.row[core], scorer.predict(features, flags=True), core)
        for part, values in features.blocks(parts, core).items():
            encoded[part][piece.row[core]] = values
    return Passages(_beside(passages, scores), replace(nothing, **encoded))  # type: ignore[arg-type]


def model_version(model: str | None = None) -> str:
    """Give a short hash that changes whenever one of the model's files does."""
    return find_model(model).version


def load_scorer(model: str | None) -> "Scorer":
    """Load a model, or reuse it while its files are unchanged."""
    files = find_model(model)
    with _LOADING:
        return _scorer(files, files.version)


class Scorer:
    """One model. Its two networks are large, so each is loaded when a line first needs it."""

    def __init__(self, files: ModelFiles) -> None:
        self.files, encoder = files, digest(files.file("encoder.onnx"))
        self.heads = load_heads(files.file("heads.npz"), encoder)
        self.own_heads = load_heads(files.codes, encoder) if files.codes else {}
        screens = files.file("screens.npz")
        self.screens = load_heads(screens, encoder) if load_arrays(screens)[0]["encoder"] == encoder else {}
        self.forests = load_forests(files.forest) if files.forest else {}
        self.columns = {name: name in ("sentiment", "emotion") for name in SCORE_COLUMNS}
        """Each column that the model gives, and whether it holds labels and not numbers."""
        self.own_forests = files.forest is not None and files.forest.parent != SHIPPED
        for name in self.forests if self.own_forests else ():
            self.columns |= {name: False, name + CODED: False}
        for name, head in self.own_heads.items():
            self.columns |= {column: bool(head.classes) and column == name for column in _columns(name, head)}
            self.columns[name + CODED] = bool(head.classes)

    @cached_property
    def encoder(self) -> Encoder:
        return Encoder(self.files.base)

    @cached_property
    def conduct(self) -> ConductModel:
        return ConductModel(self.files)

    def features(self, talk: Conversation) -> Features:
        return Features(talk, self.encoder.transform(talk.encoder_input))

    def predict(self, features: Features, *, flags: bool = False) -> dict[str, np.ndarray]:
        """Compute each of `columns` and, if `flags`, the probability of each kind of flag."""
        scores = _first_look(self.heads, features, self.files.file(LEXICON))
        scores = _with_ceilings(scores | second_look(self.conduct, self.screens, features, scores, flags))
        own = {name: forest.predict_proba(features.talk.text.tolist()) for name, forest in self.forests.items()}
        for name, head in self.own_heads.items():
            own |= _predict(name, head, features)
        for name in own.keys() & turn_taking.INDICATORS:
            own[name][np.isnan(scores[name])] = np.nan
        cuts = {name: forest.cut for name, forest in self.forests.items() if self.own_forests}
        for name, cut in (cuts | {name: head.threshold for name, head in self.own_heads.items()}).items():
            own[name + CODED] = own[name] if self.columns[name] else np.heaviside(own[name] - cut, 1)
        return scores | own


def predict_shipped(heads: dict[str, Head], features: Features) -> dict[str, np.ndarray]:
    """Compute every one of `SCORE_COLUMNS` from the first encoder alone, as quality models are fitted to them."""
    return _with_ceilings(_first_look(heads, features, SHIPPED / LEXICON))


def _first_look(heads: dict[str, Head], features: Features, lexicon: Path) -> dict[str, np.ndarray]:
    scores = {
        "interrupts": turn_taking.interrupts(features),
        "ignores": turn_taking.ignores(features, heads[UNRELATED]),
        "sentiwordnet": np.array([polarity(text, str(lexicon)) for text in features.talk.nameless]),
    }
    for name, head in heads.items():
        if name != UNRELATED:
            scores |= _predict(name, head, features)
    return scores


def _with_ceilings(scores: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return scores | {facet.key: scores[facet.key] * facet_ceiling(facet, scores) for facet in FACETS}


def facet_ceiling(facet: Facet, scores: Mapping[str, np.ndarray]) -> np.ndarray | float:
    """Compute the chance that a line's words show none of the facet's reverse-coded indicators.

    The coded talk behind the facet heads has almost no rudeness or drift, so they cannot know that these never count.
    """
    against = [i.key for i in facet.indicators if i.reverse and i.key not in turn_taking.INDICATORS]
    return np.prod([1 - scores[key] for key in against], axis=0)


@lru_cache(maxsize=2)
def _scorer(files: ModelFiles, _version: str) -> Scorer:
    return Scorer(files)


def _empty(columns: Mapping[str, bool], rows: int) -> dict[str, np.ndarray]:
    return {name: np.full(rows, "", object) if label else np.full(rows, np.nan) for name, label in columns.items()}


def _fill(scores: dict[str, np.ndarray], rows: np.ndarray, found: dict[str, np.ndarray], core: slice) -> None:
    for name, values in found.items():
        scores[name][rows] = values[core] if scores[name].dtype == object else values[core].round(_DECIMALS)


def _beside(table: pd.DataFrame, scores: dict[str, np.ndarray]) -> pd.DataFrame:
    return pd.concat([table.drop(columns=list(scores), errors="ignore"), pd.DataFrame(scores, table.index)], axis=1)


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
