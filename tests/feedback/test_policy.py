import random

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.feedback.policy import ReviewPolicy, approve_together
from teamlens.feedback.query import Query
from teamlens.feedback.reviewers import stored_progress
from teamlens.pipeline import Course
from tests.support.by_hand import flag
from tests.support.command import teamlens
from tests.support.review import calm, rude, statuses, stock, stored


@pytest.fixture
def folder(tmp_path):
    return stock(tmp_path / "course", {"Dove": [calm()], "Ibex": [calm()], "Wasp": [rude()]})


def test_a_flag_holds_its_meetings_drafts_back_until_it_is_read(folder):
    with Course(flag(folder, "Ibex", "week1", 5)) as course:

        def plain():
            return [
                item.team for item in ReviewPolicy(course.store.meetings.headlines()).batch(course.feedback()).plain
            ]

        assert plain() == ["Dove"]
        analysis = course.store.meetings.analysis("Ibex", "week1")
        course.mark_read(analysis.meeting, analysis.flags[0])
        assert plain() == ["Dove", "Ibex"]


def test_a_flag_raised_after_the_list_was_made_stops_the_whole_batch(folder):
    seen = [stored(folder)[team] for team in ("Dove", "Ibex")]
    with Course(flag(folder, "Ibex", "week1", 5)) as course, pytest.raises(TeamLensError, match="unread flag"):
        approve_together(course.store, seen, "Ines")
    assert set(statuses(folder).values()) == {"draft"}


def test_the_command_line_approves_in_bulk_by_the_same_rules(folder):
    listed = teamlens("drafts", flag(folder, "Ibex", "week1", 5)).stdout
    assert listed.count("Read it closely") == 2
    done = teamlens("approve", folder, "--all")
    assert "1 with an unread flag" in done.stdout
    assert statuses(folder) == {"Dove": "approved", "Ibex": "draft", "Wasp": "draft"}


def test_a_teams_name_finds_that_team_and_no_other():
    chance = random.Random(17)
    teams = [f"{word} {end}" for word in ("Team", "Équipe") for end in (*range(1, 31), "A", "AB", "2b")]
    for team in chance.sample(teams, 25):
        query = Query(chance.choice([str.upper, str.lower])(team), teams)
        assert [other for other in teams if query.finds([other], [f"Ask {team} about 2026-W39."])] == [team]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("", True),
        ("zoe", True),
        ("the whe", True),
        ("eam 4", False),
        ("team 4", False),
        ("wheels the", False),
        ("?", False),
    ],
)
def test_any_other_search_is_a_phrase_from_the_start_of_a_word(typed, found):
    assert Query(typed, ["Team 41"]).finds(["Team 41", "Zoë Lund"], ["Order the wheels."]) == found


def test_teams_are_dealt_evenly_and_a_new_name_takes_only_what_is_left(folder):
    with Course(folder) as course:
        course.assign(["Omar"], ["wasp"])
        course.assign(["omar", "Ines"])
        assert course.store.reviewers.all() == {"Wasp": "Omar", "Dove": "Ines", "Ibex": "Omar"}
        course.approve(stored(folder)["Dove"].id)
        course.assign([], ["Ibex"])
        standings = [(row.name, row.standing) for row in stored_progress(course.store)]
        assert standings == [("Omar", "1 draft waiting"), ("", "1 draft waiting"), ("Ines", "finished")]
        with pytest.raises(TeamLensError, match="no team called 'Dov'"):
            course.assign(["Omar"], ["Dov"])
    assert "Omar: 1 draft waiting. Wasp" in teamlens("assign", folder).stdout
