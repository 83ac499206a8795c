"""Fits the shipped heads, on lines that the encoder was not trained on, so that their probabilities are calibrated."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.heads import Head
from teamlens.classifiers.scoring import UNRELATED
from teamlens.classifiers.turn_taking import pair_blocks
from teamlens.course.cps import FACET_KEYS, FACETS
from teamlens.course.utterances import EMOTIONS, SENTIMENTS
from teamlens.training.curriculum import ACCUSATIONS
from teamlens.training.encoded import EncodedTable
from teamlens.training.estimator import BlockLogistic
from teamlens.training.written import TEXT_INDICATORS

_FACET_PRIORS = {"logits": 0.04, "cues": 0.8, "words": 1.2, "around": 0.1, "turn": 0.3, "timing": 0.5}
_WRITTEN_FACET_WEIGHT = 0.15
_OFF_TOPIC = ("starts_off_topic", "joins_off_topic", "off_topic")
_CODED_BY_PEOPLE = {
    "proposes_solution": ["ami:suggest", "deli:solution", "mrda:cs"],
    "gives_reasons": ["deli:reasoning", "mrda:df"],
}
"""Labels close enough to an indicator to stand in for it, at a tenth of the weight."""
_STAND_IN_WEIGHT = 0.1
_ALONE_WEIGHT = 0.3
_ORDINARY_WEIGHT = 0.2
_SENTIMENT_WEIGHTS = {"multicat": 1, "written": 0.2, "goemotions": 0.02}
_EMOTION_WEIGHTS = {"goemotions": 1, "multicat": 0.3}
_RARE_CLASS_LIFT = 0.35


def fit_heads(corpora: pd.DataFrame, encoder: Encoder) -> dict[str, Head]:
    validation = corpora[corpora["split"] == "validation"]
    # A line may also come with no context, and its own words must then be enough.
    written = validation[validation["corpus"] == "written"]
    alone = written.assign(corpus="alone", meeting=written.index.astype(str))
    held_out = EncodedTable.of(pd.concat([validation, alone]), encoder)
    coded = EncodedTable.of(facet_lines(corpora), encoder)
    return {
        **{key: facet_head(key, coded, np.arange(len(coded.lines))) for key in FACET_KEYS},
        **{key: indicator_head(key, held_out) for key in TEXT_INDICATORS},
        "sentiment": sentiment_head(held_out),
        "emotion": emotion_head(held_out),
        UNRELATED: reply_head(held_out),
    }


def facet_lines(corpora: pd.DataFrame) -> pd.DataFrame:
    """Select the Weights Task as people coded it, and written lines whose facets follow from their indicators."""
    written = corpora[(corpora["corpus"] == "written") & (corpora["split"] == "validation")]
    implied = {facet.key: written[[i.key for i in facet.indicators if not i.reverse]].max(axis=1) for facet in FACETS}
    return pd.concat([corpora[corpora["corpus"] == "weights_task"], written.assign(**implied)], ignore_index=True)


def facet_head(key: str, table: EncodedTable, rows: np.ndarray) -> Head:
    """Fit a facet's head to these rows."""
    lines = table.lines.iloc[rows]
    weights = np.where(lines["corpus"] == "written", _WRITTEN_FACET_WEIGHT, 1)
    blocks = table.features.blocks(_FACET_PRIORS, rows)
    return BlockLogistic(_FACET_PRIORS).fit(blocks, lines[key].to_numpy(int), weights).head_


def held_out_facet(key: str, table: EncodedTable, folds: np.ndarray) -> np.ndarray:
    """Give each line's chance from a head fitted to the labelled lines of the other folds. Fold -1 only trains."""
    chances, labels = np.full(len(folds), np.nan), table.lines[key]
    for fold in np.unique(folds[folds >= 0]):
        train, test = np.flatnonzero((folds != fold) & labels.notna()), np.flatnonzero(folds == fold)
        if labels.iloc[train].nunique() == 2:
            head = facet_head(key, table, train)
            chances[test] = head.predict_proba(table.features.blocks(head.weights, test))
    return chances


def indicator_head(key: str, table: EncodedTable) -> Head:
    """Fit an indicator's head: mostly the encoder's own logit, corrected by what the lines round it do."""
    cues = np.array(table.features.encoded.cues)
    context = np.isin(cues, [*TEXT_INDICATORS, "off_topic"]) * 0.7
    stand_ins = _CODED_BY_PEOPLE.get(key, [])
    logits = np.select([cues == key, np.isin(cues, stand_ins)], [1.0, 0.3], 0.03)
    priors = {"logits": logits, "before": context, "turn": 0.4}
    if key in _OFF_TOPIC:
        drift = np.isin(cues, _OFF_TOPIC)
        priors |= {"before": context + drift, "lately": 1.0 * drift, "around": 2.0 * drift}
    elif key in ("builds_on_ideas", "repairs_misunderstanding", "verifies_understanding"):
        priors["lately"] = context
    labels = table.lines[key]
    weights: pd.Series = labels.notna() * np.where(table.lines["corpus"] == "alone", _ALONE_WEIGHT, 1)
    if stand_ins:
        by_people = table.lines[stand_ins].max(axis=1)
        weights, labels = weights.mask(labels.isna() & by_people.notna(), _STAND_IN_WEIGHT), labels.fillna(by_people)
    if key in ACCUSATIONS:
        # The labelled lines have far more of these than a meeting has. Unlabelled talk restores the odds.
        weights = weights.mask(labels.isna() & (table.lines["corpus"] != "goemotions"), _ORDINARY_WEIGHT)
    rows = np.flatnonzero(weights)
    blocks = table.features.blocks(priors, rows)
    return BlockLogistic(priors).fit(blocks, labels.fillna(0).to_numpy()[rows], weights.to_numpy()[rows]).head_


def sentiment_head(table: EncodedTable) -> Head:
    """Fit the sentiment head. Only MultiCAT's coders, who heard the voices, call a willing "okay" positive."""
    own = pd.Index(table.features.encoded.cues).str.contains("sentiment:")
    priors = {"logits": 0.3 * own, "cues": np.where(own, 0.5, 0.05)}
    return _class_head("sentiment", SENTIMENTS, table, priors, _SENTIMENT_WEIGHTS)


def emotion_head(table: EncodedTable) -> Head:
    own = pd.Index(table.features.encoded.cues).str.startswith("emotion:")
    priors = {"logits": np.where(own, 0.3, 0.03), "cues": np.where(own, 0.7, 0.2)}
    return _class_head("emotion", EMOTIONS, table, priors, _EMOTION_WEIGHTS)


def _class_head(
    name: str, classes: tuple[str, ...], table: EncodedTable, priors: dict[str, Any], by_corpus: dict[str, float]
) -> Head:
    labels = pd.concat([table.classes(prefix, classes) for prefix in (name, f"multicat_{name}")])
    weights = table.lines["corpus"][labels.index].map(by_corpus).dropna()
    labels, blocks = labels[weights.index], table.features.blocks(priors, weights.index.to_numpy())
    head = BlockLogistic(priors).fit(blocks, labels.to_numpy(str), weights.to_numpy()).head_
    shares = weights.groupby(labels).sum()[list(head.classes)] / weights.sum()
    return replace(head, preference=tuple(shares**-_RARE_CLASS_LIFT))


def reply_head(table: EncodedTable) -> Head:
    """Fit a head to tell the line that followed a question from another line of the same team, put in its place."""
    lines, talk = table.lines, table.features.talk
    asked = (lines[["ami:question", "deli:probing"]] == 1).any(axis=1)
    asked |= lines["corpus"].eq("written") & lines["text"].str.endswith("?")
    next_line = lines.shift(-1)
    answered = next_line["ami:answer"].ne(0) & next_line["starts_off_topic"].ne(1) & next_line["unfocused"].ne(1)
    question = np.flatnonzero(asked & answered & talk.other_speaker(1))
    rng = np.random.default_rng(0)
    # A bare "yeah" from elsewhere would still pass for an answer.
    says_something = lines[(lines["text"].str.count(" ") >= 3) & lines["ami:answer"].ne(1)]
    pools = {corpus: rows.to_numpy() for corpus, rows in says_something.groupby("corpus").groups.items()}
    stray = np.array([rng.choice(pools[corpus]) for corpus in lines["corpus"].to_numpy()[question]])
    blocks = pair_blocks(table.features, np.tile(question, 2), np.concatenate([question + 1, stray]))
    y = np.repeat([0, 1], len(question))
    priors = {"logits": 0.1, "cues": 0.3, "echo": 0.05, "topic": 5.0}
    return BlockLogistic(priors).fit(blocks, y, np.where(y, 0.7, 1.0)).head_
