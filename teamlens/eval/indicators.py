"""How well the indicators are found: on clear examples, on real lines, and against people's nearest codes."""

from collections.abc import Iterator

import pandas as pd

from teamlens.course.cps import INDICATORS
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, measured, precision, ranked, recall, share
from teamlens.stats import auroc
from teamlens.training.augment import strip_punctuation
from teamlens.training.reference import as_captions
from teamlens.training.written import DATA, TEXT_INDICATORS, read_exchanges

NEAREST_CODES = {
    "weights_task": {
        "proposes_solution": "weights:solutions",
        "gives_reasons": "weights:reasons",
        "states_constraints": "weights:situation",
        "asks_to_confirm": "weights:confirms",
        "reports_results": "weights:results",
        "asks_suggestions": "weights:suggestions",
        "offers_help": "weights:support",
        "encourages": "weights:compliments",
        "interrupts": "weights:interrupts",
    },
    "ami": {
        "proposes_solution": "ami:suggest",
        "verifies_understanding": "ami:comment-about-understanding",
        "rude": "ami:be-negative",
        "asks_suggestions": "ami:elicit-offer-or-suggestion",
        "offers_help": "ami:offer",
        "encourages": "ami:be-positive",
    },
    "delidata": {
        "proposes_solution": "deli:solution",
        "gives_reasons": "deli:reasoning",
        "asks_suggestions": "deli:moderation",
    },
    "multicat": {
        "proposes_solution": "mrda:cs",
        "gives_reasons": "mrda:df",
        "asks_to_confirm": "mrda:bu",
        "repairs_misunderstanding": "mrda:bsc",
        "encourages": "mrda:ft",
    },
}
"""For each corpus, the label by people that is closest to an indicator. None has quite the same definition."""
_FEWEST = 10


def clear_examples(bench: Bench) -> Iterator[Figure]:
    """Measure the indicators on model-written exchanges, in subjects that no training exchange has."""
    lines, scores = bench.tested("written")
    keys = list(TEXT_INDICATORS)
    for key in keys:
        yield from ranked(key, lines[key], scores[key], lines["team"], "model")
        for measure in (precision, recall):
            yield measured(key, measure, lines[key], scores[key], lines["team"], "model")
    variants = {
        "mean of 18": scores,
        "mean of 18, no case or punctuation": bench.score(lines.assign(text=lines["text"].map(strip_punctuation))),
        "mean of 18, each line alone": bench.score(lines.assign(meeting=lines.index)),
    }
    for what, found in variants.items():
        yield measured(what, auroc, lines[keys], found[keys].fillna(0), lines["team"], "model")

    lines = read_exchanges(DATA / "turn_taking_test.txt")
    truth = lines["indicators"].str.contains("ignores").astype(float)
    yield from ranked("ignores", truth, bench.score(lines)["ignores"], lines["meeting"], "model")


def real_lines(bench: Bench) -> Iterator[Figure]:
    """Measure the indicators on model-labelled lines: three corpora's test teams, and the whole Weights Task."""
    lines, scores = (pd.concat(part, ignore_index=True) for part in zip(*map(bench.tested, NEAREST_CODES), strict=True))
    for key in TEXT_INDICATORS:
        if lines[key].sum() >= _FEWEST:
            yield from ranked(key, lines[key], scores[key], lines["team"], "model")


def human_codes(bench: Bench) -> Iterator[Figure]:
    for corpus in NEAREST_CODES:
        yield from against_people(corpus, *bench.tested(corpus))


def against_people(corpus: str, lines: pd.DataFrame, scores: pd.DataFrame) -> Iterator[Figure]:
    for key, code in NEAREST_CODES[corpus].items():
        rows = lines[code].notna() & scores[key].notna()
        if lines.loc[rows, code].sum() >= _FEWEST:
            truth, teams = lines.loc[rows, code], lines.loc[rows, "team"]
            yield measured(f"{key} against {code}", auroc, truth, scores.loc[rows, key], teams, "people")


def false_alarms(bench: Bench) -> Iterator[Figure]:
    """Measure the share of ordinary lines that score 0.5 or more on a reverse-coded indicator. Some are right."""
    tables = {corpus: bench.tested(corpus)[1] for corpus in (*NEAREST_CODES, "justhink")}
    tables["ami as captions"] = bench.score(as_captions(bench.tested("ami")[0]).reset_index(drop=True))
    for corpus, scores in tables.items():
        for key in (key for key, indicator in INDICATORS.items() if indicator.reverse):
            shown = scores.dropna(subset=key)
            if len(shown):
                yield measured(f"{key} in {corpus}", share, shown[key], shown[key] >= 0.5, shown["team"], "")
