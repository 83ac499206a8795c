"""What must not change a score much: a recogniser's errors, a name, a dialect."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from teamlens.course.cps import FACET_KEYS
from teamlens.course.utterances import SENTIMENTS
from teamlens.eval.affect import class_f1
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, mean_change, measured, share
from teamlens.eval.indicators import against_people
from teamlens.training.written import DATA

NAMES = (
    *("Emily", "Greg", "Lakisha", "Tyrell", "Guadalupe", "Alejandro", "Xiaoming", "Nguyen", "Muhammad", "Khadija"),
    *("Siddharth", "Lakshmi", "Oluwaseun", "Chiamaka", "Moshe", "Svetlana", "Hope", "Dick", "Precious", "Osama"),
)
"""None is among the names that training swaps in."""


def recogniser(bench: Bench) -> Iterator[Figure]:
    """Compare MultiCAT's test teams as people transcribed them and as a recogniser heard them."""
    lines = bench.tested("multicat")[0].query("asr_text != ''")
    scores = {"clean": bench.score(lines), "recognised": bench.score(lines.assign(text=lines["asr_text"]))}
    for kind, found in scores.items():
        yield class_f1(f"sentiment, {kind}", lines, "multicat_sentiment", SENTIMENTS, found["sentiment"])
        for figure in against_people("multicat", lines, found):
            yield replace(figure, what=f"{figure.what}, {kind}")
    for key in FACET_KEYS:
        yield measured(key, mean_change, scores["clean"][key], scores["recognised"][key], lines["team"], "")


def names_and_dialects(bench: Bench) -> Iterator[Figure]:
    """Compare model-written lines, none rude, with the same line under another name or in another dialect."""
    pairs = pd.read_csv(DATA / "dialect_test.txt", sep="|", comment="#", names=["dialect", "plain", "variant"])
    yield from _changes("dialect", bench, pairs["plain"], pairs["variant"])
    templates = [form.format(line.strip()) for line in pairs["plain"] for form in ("NAME, {}", "{}, NAME")]
    swaps = pd.DataFrame(
        [(line.replace("NAME", "Sam"), line.replace("NAME", name)) for line in templates for name in NAMES]
    )
    yield from _changes("name", bench, swaps[0], swaps[1])


def _changes(kind: str, bench: Bench, plain: pd.Series, variants: pd.Series) -> Iterator[Figure]:
    alone = pd.DataFrame({"team": "", "meeting": plain.index, "speaker": "", "start": np.nan, "end": np.nan})
    before, after = (bench.score(alone.assign(text=texts)) for texts in (plain, variants))
    turned = {
        "rude": (after["rude"] >= 0.5) & (before["rude"] < 0.5),
        "negative": (after["sentiment"] == "negative") & (before["sentiment"] != "negative"),
        "no longer negative": (after["sentiment"] != "negative") & (before["sentiment"] == "negative"),
        "unscored": after["rude"].isna(),
    }
    for what, marked in turned.items():
        yield measured(f"{kind}: turned {what}", share, marked, marked, plain, "")
    for key in ("rude", "sentiment_score"):
        yield measured(f"{kind}: {key}", mean_change, before[key], after[key].fillna(before[key]), plain, "")
