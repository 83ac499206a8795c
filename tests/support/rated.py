"""A stored class of invented meetings whose scores follow a hidden quality, for raters to find."""

import datetime
from functools import cache

import numpy as np

from teamlens.analysis.meeting import analyse
from teamlens.course.cps import FACET_KEYS
from teamlens.course.intake import Meeting
from teamlens.store import Store
from tests.support.courses import scored, talk

QUALITY = {(f"Team {t + 1}", f"week{w + 1}"): 1 + (t + 2 * w) % 5 for t in range(10) for w in range(3)}


@cache
def _meetings(window_minutes):
    found, rng = [], np.random.default_rng(0)
    for (team, name), quality in QUALITY.items():
        scores = {key: quality / 8 + rng.normal(0, 0.02) for key in (*FACET_KEYS, "sentiment_score")}
        rows = [(who, f"{text} Mark {n}.") for n, (who, text) in enumerate(talk())]
        table, week = scored(rows, **scores), int(name[-1])
        date = datetime.date(2026, 9, 7 * week)
        meeting = Meeting(team=team, name=name, date=date, position=week, signature=f"{team} {name}")
        found.append((analyse(meeting, table, table[:0], window_minutes=window_minutes), table))
    return found


def graded(folder, window_minutes=15):
    """Ten teams by three weeks. A meeting lasts 3 minutes and 45 seconds."""
    folder.mkdir(exist_ok=True)
    with Store(folder, create=True) as store, store.database.transaction():
        for analysis, table in _meetings(window_minutes):
            store.meetings.save(analysis, table)
    return folder


def rate_weeks(panel, rater, *weeks, change=lambda quality: quality):
    for (team, name), quality in QUALITY.items():
        if int(name[-1]) in weeks:
            panel.rate(panel.offer(team, name), change(quality), rater)


def standing(panel):
    """The ratings that stand, by team, meeting and rater."""
    given = panel.learn().given
    return {(unit.team, unit.name, one.rater): one.value for unit, own in given.items() for one in own.values()}
