import datetime

import pytest

from teamlens.course.weeks import week_title


@pytest.mark.parametrize(
    ("period", "first_day", "title"),
    [
        ("2026-W39", None, "the week of 21 September"),
        ("2026-W39", "2026-09-09", "Week 3"),
        ("2026-W39", "2026-09-06", "Week 3"),
        ("2027-W01", "2026-12-21", "Week 3"),
        ("2026-W36", "2026-09-07", "the week of 31 August"),
        ("week3", None, "Week 3"),
        ("kickoff", "2026-09-07", "kickoff"),
        ("2026-W99", None, "2026-W99"),
    ],
)
def test_a_week_is_worded_for_people(period, first_day, title):
    assert week_title(period, first_day and datetime.date.fromisoformat(first_day)) == title
