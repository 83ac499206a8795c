import datetime

import pandas as pd
import pytest

from teamlens.course.intake import Meeting
from teamlens.course.records import Analysis, Estimate, Participant
from teamlens.pipeline import Course
from teamlens.reports.overview import overview
from teamlens.store import Store
from tests.support.review import calm, disagree, lopsided, rude, stock


def reasons(folder):
    with Store(folder) as store:
        return [(team.name, [reason.kind for reason in team.reasons]) for team in overview(store).teams]


def save(store, team, name, day=None, value=0.5, margin=0.05, lines=100, **facts):
    date = day and datetime.date(2026, 9, day)
    meeting = Meeting(team=team, name=name, date=date, position=len(store.meetings.analyses(team)), **facts)
    scores = {"negotiation": Estimate(value=value, low=value - margin, high=value + margin, lines=lines)}
    figures = {"lines": 1, "turns": 1, "words": 1, "share": 1, "talk_seconds": None, "overlaps": None, "answers": {}}
    people = [Participant(speaker="A", role="student", counts={"rude": 0}, **figures)]
    analysis = Analysis(
        meeting=meeting, fingerprint="", lines=lines, scores=scores, measured=["rudeness"], participants=people
    )
    store.meetings.save(analysis, pd.DataFrame())


def test_teams_come_in_the_order_of_what_they_need(tmp_path):
    teams = {
        "Calm": [rude(), calm()],
        "Disputed": [calm(), calm()],
        "Loud once": [calm(), lopsided()],
        "Loud twice": [lopsided(), lopsided()],
        "Never": [],
        "Rude": [calm(), rude()],
        "Stopped": [calm()],
    }
    disagree(stock(tmp_path, teams), "Disputed", "week2")
    assert reasons(tmp_path) == [
        ("Rude", ["rudeness"]),
        ("Never", ["handed_in_nothing"]),
        ("Stopped", ["handed_in_nothing"]),
        ("Loud twice", ["dominant_speaker"]),
        ("Loud once", ["dominant_speaker"]),
        ("Disputed", ["disagreement"]),
        ("Calm", []),
    ]


def test_a_dismissed_finding_is_no_reason(tmp_path):
    with Course(stock(tmp_path, {"T": [rude()]})) as course:
        [analysis] = course.meetings()
        course.dismiss(analysis.meeting, analysis.findings[0])
    assert reasons(tmp_path) == [("T", [])]


@pytest.mark.parametrize("days", [(7, 14, 21), (None, None, None)])
def test_one_early_team_makes_nobody_late(tmp_path, days):
    with Store(tmp_path, create=True) as store:
        for team, weeks in {"Early": 3, "A": 2, "B": 2, "Late": 1}.items():
            for name, day in list(zip(("week9", "week10", "week11"), days, strict=True))[:weeks]:
                save(store, team, name, day)
    assert reasons(tmp_path) == [("Late", ["handed_in_nothing"]), ("A", []), ("B", []), ("Early", [])]


def test_teams_that_number_their_weeks_are_set_beside_each_other_and_not_beside_dates(tmp_path):
    with Store(tmp_path, create=True) as store:
        for team, weeks in {"A": (9, 10), "B": (9, 10), "Late": (9,)}.items():
            for week in weeks:
                save(store, team, f"call {week}", placed_in=f"week{week}")
        save(store, "Dated", "mon", 7)
    assert reasons(tmp_path) == [("Late", ["handed_in_nothing"]), ("A", []), ("B", []), ("Dated", [])]


def test_a_trend_pools_a_week_and_has_a_gap_for_a_week_without_a_meeting(tmp_path):
    with Store(tmp_path, create=True) as store:
        save(store, "A", "mon", 7, value=0.2, lines=300)
        save(store, "A", "fri", 11, value=0.6, lines=100)
        save(store, "B", "mon", 14)
        save(store, "A", "later", 21)
        team = next(team for team in overview(store).teams if team.name == "A")
    assert [point and round(point.value, 2) for point in team.trend("negotiation")] == [0.3, None, 0.5]
    assert team.trend("team_function") == [None] * 3


def test_a_fall_counts_only_if_it_is_marked_and_beyond_the_intervals(tmp_path):
    with Store(tmp_path, create=True) as store:
        for team, now, margin in (("Noisy", 0.4, 0.2), ("Slight", 0.55, 0.01), ("Sure", 0.4, 0.05)):
            save(store, team, "first", 7, value=0.6, margin=margin)
            save(store, team, "second", 14, value=now, margin=margin)
    assert reasons(tmp_path) == [("Sure", ["falling"]), ("Noisy", []), ("Slight", [])]
