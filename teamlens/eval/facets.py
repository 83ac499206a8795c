"""The three facets on the Weights Task, each team left out in turn: our heads, and the paper's forests."""

from collections.abc import Iterator

import pandas as pd

from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.models import FORESTS, find_model
from teamlens.classifiers.scoring import facet_ceiling
from teamlens.course.cps import FACET_KEYS, FACETS
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, measured, ranked
from teamlens.stats import auroc
from teamlens.training.categories import open_categories
from teamlens.training.encoded import EncodedTable
from teamlens.training.fit_heads import facet_lines, held_out_facet
from teamlens.training.forest import nested_predictions


def facets(bench: Bench) -> Iterator[Figure]:
    """Measure the facets with each team left out. The encoder never saw this corpus, so only heads are refitted."""
    table = EncodedTable.of(facet_lines(bench.corpora), Encoder(find_model(bench.model).base))
    coded = table.lines[table.lines["corpus"] == "weights_task"]
    scores = bench.score(coded)
    folds = pd.factorize(table.lines["team"].where(table.lines["corpus"] == "weights_task"))[0]
    chances = pd.DataFrame({key: held_out_facet(key, table, folds) for key in FACET_KEYS}).loc[coded.index]
    for facet in FACETS:
        chances[facet.key] *= facet_ceiling(facet, {key: scores[key].to_numpy() for key in scores.columns})
    yield from _figures("", coded, chances)

    lines, scores = bench.tested("written")
    truth = facet_lines(lines.assign(split="validation"))[list(FACET_KEYS)]
    what = "mean of 3, model-written, other subjects"
    yield measured(what, auroc, truth, scores[list(FACET_KEYS)], lines["team"], "model")


def forests(bench: Bench) -> Iterator[Figure]:
    """Measure the forests by nested cross-validation by team, as in the paper."""
    coded = bench.tested("weights_task")[0]
    texts, teams = coded["text"].to_numpy(object), coded["team"].to_numpy(str)
    for name, categories in zip(FORESTS, (None, open_categories()), strict=True):
        chances = {key: nested_predictions(texts, coded[key].to_numpy(int), teams, categories) for key in FACET_KEYS}
        yield from _figures(f"{name}: ", coded, pd.DataFrame(chances, coded.index))


def _figures(prefix: str, coded: pd.DataFrame, chances: pd.DataFrame) -> Iterator[Figure]:
    for key in FACET_KEYS:
        yield from ranked(prefix + key, coded[key], chances[key], coded["team"], "people")
    yield measured(f"{prefix}mean of 3", auroc, coded[list(FACET_KEYS)], chances, coded["team"], "people")
