"""From the ratings alone: how far each pair of raters agrees, and the lines on which they differ most."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from teamlens import stats
from teamlens.eval.compare.accuracy import ordinal_auroc
from teamlens.eval.compare.ratings import (
    CODER,
    HUMAN,
    LINE,
    SENTIWORDNET,
    UNIT,
    WINDOW,
    Scale,
    Scales,
    measures,
    side_by_side,
    teams_of,
)
from teamlens.stats import Interval

Row = dict[str, Any]

_PAIR = ["level", "measure", "rater_a", "rater_b"]
_AGREEMENT = [*_PAIR, "statistic", "value", "low", "high", "n", "teams", "note"]
_CONFUSION = [*_PAIR, "label_a", "label_b", "count", "share", "low", "high"]
_MOST_DIFFERENT = 50


def agreement_table(ratings: pd.DataFrame, scales: Scales) -> pd.DataFrame:
    """Return a row for each statistic of each pair. An LLM's agreement with itself has it on both sides."""
    rows = [
        {"level": level, "measure": measure, **row}
        for level, measure, scale, given in measures(ratings, scales)
        for row in (*_of_labels(given, scale), *_of_scores(given, level), *_of_repeats(given, scale))
    ]
    return pd.DataFrame(rows, columns=_AGREEMENT)


def confusion_table(ratings: pd.DataFrame, scales: Scales) -> pd.DataFrame:
    """Count each pair of labels. `share` is of the units to which `rater_a` gave `label_a`."""
    rows = []
    for level, measure, scale, given in measures(ratings, scales):
        for both in _pairs(side_by_side(given, "label")):
            labels, size = scale.codes(both), len(scale.labels)
            counts = stats.confusion(labels[:, 0], labels[:, 1], size)
            for (a, b), share in stats.team_intervals(
                partial(_row_shares, size=size), labels, teams=teams_of(both)
            ).items():
                rows.append(
                    (level, measure, *both, scale.labels[a], scale.labels[b], counts[a, b], *share.within(0, 1))
                )
    return pd.DataFrame(rows, columns=_CONFUSION)


def disagreement_table(ratings: pd.DataFrame, lines: pd.DataFrame, scales: Scales) -> pd.DataFrame:
    """Find, for each measure, the lines with the greatest mean distance between two raters' labels, from 0 to 1.

    Opposite sentiments are 1 apart and neighbouring ones 0.5. Among equals, scores that spread more come first.
    """
    parts = []
    for _, measure, scale, given in measures(ratings[ratings["level"] == LINE], scales):
        labels = side_by_side(given, "label")
        if labels.shape[1] < 2:
            continue
        places = pd.DataFrame(scale.codes(labels), labels.index).replace(-1, np.nan)
        gaps = pd.concat([(places[a] - places[b]).abs() for a, b in combinations(places, 2)], axis=1)
        distance = (gaps / (len(scale.labels) - 1) if scale.ordered else gaps.clip(upper=1)).mean(axis=1)
        spread = side_by_side(given, "score").clip(-1, 1).std(axis=1) if scale.ordered else 0
        ranked = labels.assign(measure=measure, distance=distance, spread=spread)[distance > 0]
        parts.append(ranked.sort_values(["distance", "spread"], ascending=False, kind="stable").head(_MOST_DIFFERENT))
    columns = ["measure", "distance", *lines.columns]
    if not parts:
        return pd.DataFrame(columns=columns)
    found = pd.concat(parts).drop(columns="spread").reset_index().rename(columns={"unit": "line"}).merge(lines)
    return found[[*columns, *(rater for rater in found if rater not in columns)]]


def table_one(ratings: pd.DataFrame, windows: pd.DataFrame, llms: list[str]) -> pd.DataFrame:
    """Make Table 1 of the engagement study: each window's SentiWordNet polarity beside each LLM's reading of it."""
    first = ratings[(ratings["level"] == WINDOW) & (ratings["repeat"] == 1)]
    given = {tuple(row[name] for name in (*UNIT, "rater", "measure")): row for row in first.to_dict("records")}
    place, reading = ["team", "meeting", "window", "start", "end", "lines"], ["sentiment", "tone", "engagement"]
    rows = []
    for window in windows[place].itertuples(index=False):
        lexicon = given.get((*window[:3], SENTIWORDNET, "sentiment"), {})
        for llm in llms or [""]:
            labels = [given.get((*window[:3], llm, measure), {}).get("label", "") for measure in reading]
            rows.append((*window, lexicon.get("score", np.nan), lexicon.get("label", ""), llm, *labels))
    return pd.DataFrame(rows, columns=[*place, "sentiwordnet", "polarity", "llm", *reading])


def _pairs(wide: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Yield each two raters' columns, for the units that both rated. A coder is set only against other coders."""
    for pair in combinations(wide.columns, 2):
        if pair[0].startswith(CODER) == pair[1].startswith(CODER) and len(both := wide[list(pair)].dropna()):
            yield both


def _rows(raters: Sequence[str], units: pd.DataFrame, figures: dict[str, Interval]) -> Iterator[Row]:
    teams = len(set(teams_of(units)))
    for statistic, figure in figures.items():
        least = 0 if statistic in ("agreement", "macro_f1", "auroc") else -1
        pair = {"rater_a": raters[0], "rater_b": raters[-1], "statistic": statistic}
        yield pair | figure.within(least, 1)._asdict() | {"n": len(units), "teams": teams, "note": _note(figure, teams)}


def _note(figure: Interval, teams: int) -> str:
    if np.isnan(figure.value):
        return "undefined: the ratings do not vary"
    if np.isnan(figure.low):
        return "no interval: one team" if teams < 2 else "no interval: each team gives the same figure, or none"
    return "rough interval: few teams" if teams < stats.FEW_TEAMS else ""


def _of_labels(given: pd.DataFrame, scale: Scale) -> Iterator[Row]:
    for both in _pairs(side_by_side(given, "label")):
        figures = partial(_label_figures, scale=scale, against_people=HUMAN in both)
        yield from _rows(
            list(both.columns), both, stats.team_intervals(figures, scale.codes(both), teams=teams_of(both))
        )


def _label_figures(labels: np.ndarray, scale: Scale, against_people: bool = False) -> dict[str, float]:
    figures = stats.reliability(labels, len(scale.labels), ordered=scale.ordered)
    return figures | {"macro_f1": stats.macro_f1(*labels.T)} if against_people else figures


def _of_scores(given: pd.DataFrame, level: str) -> Iterator[Row]:
    for both in _pairs(side_by_side(given, "score")):
        wanted = {"spearman": stats.spearman} | ({"auroc": ordinal_auroc} if HUMAN in both and level == LINE else {})
        scores, teams = both.to_numpy(float).T, teams_of(both)
        yield from _rows(
            list(both.columns),
            both,
            {name: stats.team_interval(one, *scores, teams=teams) for name, one in wanted.items()},
        )


def _of_repeats(given: pd.DataFrame, scale: Scale) -> Iterator[Row]:
    for llm in given.loc[given["repeat"] > 1, "rater"].unique():
        answers = given[given["rater"] == llm].pivot(index=UNIT, columns="repeat", values="label").dropna(thresh=2)
        if len(answers):
            found = stats.team_intervals(
                partial(_label_figures, scale=scale), scale.codes(answers), teams=teams_of(answers)
            )
            yield from _rows([llm], answers, {name: found[name] for name in ("agreement", "alpha")})


def _row_shares(labels: np.ndarray, size: int) -> dict[tuple[int, ...], float]:
    table = stats.confusion(labels[:, 0], labels[:, 1], size)
    totals = table.sum(axis=1, keepdims=True)
    return dict(np.ndenumerate(table / np.where(totals, totals, np.nan)))
