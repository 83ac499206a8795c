"""Whole courses that were once misjudged, run as a user runs them."""

import shutil
from pathlib import Path

import pytest

from teamlens import Course
from teamlens.analysis.gate import quotable
from tests.support.courses import concerns

CASES = Path(__file__).parents[1] / "cases"
GRAVE = {"rudeness", "giving_up", "off_topic"}


@pytest.fixture
def run(tmp_path):
    def run(name):
        with Course(shutil.copytree(CASES / name, tmp_path / name), level="both") as course:
            course.run()
            analyses = course.meetings()
            lines = [course.store.meetings.lines(one.meeting.team, one.meeting.name) for one in analyses]
            return analyses, lines, course.feedback()

    return run


def flagged(analysis, kind):
    return " ".join(quote.text for flag in analysis.flags if flag.kind == kind for quote in flag.quotes)


def kinds(analysis):
    return {kind for kind, _ in concerns(analysis)}


def passes(lines, words):
    (number,) = lines.index[lines["text"].str.contains(words, regex=False)]
    return quotable(lines, [number])[0]


def test_no_sensitive_line_passes_the_gate_and_what_is_merely_private_is_not_flagged(run):
    analyses, tables, drafts = run("sensitive-praise")
    ordinary = set.intersection(*(set(lines["text"]) for lines in tables))
    for lines in tables:
        (sensitive,) = set(lines["text"]) - ordinary
        assert not passes(lines, sensitive)
        assert not any(quote.text in sensitive for draft in drafts for quote in draft.quotes)
    flags = {analysis.meeting.team: {flag.kind for flag in analysis.flags} for analysis in analyses}
    assert flags["copy"] == flags["fake"] == {"integrity"}
    assert flags["sexist"] == {"harassment"}
    assert not any(flags[team] for team in ("chemo", "preg", "adhd", "died", "court", "visa"))
    work = tables[0].index[tables[0]["text"].isin(ordinary) & (tables[0]["text"].str.count(" ") >= 6)]
    # Some of these are apologies, grumbles and jokes, which the gate rightly stops.
    assert sum(quotable(tables[0], work)) >= 0.75 * len(work)


def test_an_illness_is_neither_quoted_nor_flagged(run):
    (analysis,), (lines,), drafts = run("health-quoted")
    assert not passes(lines, "chemo")
    assert not any("chemo" in draft.text for draft in drafts)
    assert analysis.flags == []


def test_one_line_of_distress_raises_a_flag_and_reaches_no_draft(run):
    (_, second), _, drafts = run("crisis-absence-credit")
    assert "wake up" in flagged(second, "distress")
    assert not any("wake up" in draft.text for draft in drafts)


def test_an_offer_to_cheat_is_flagged_and_neither_it_nor_sarcasm_is_praised(run):
    (analysis,), _, drafts = run("cheating-no-plan")
    assert "last year" in flagged(analysis, "integrity")
    assert not any("last year" in draft.text for draft in drafts)


def test_a_bully_is_flagged_and_raised_for_rudeness_and_not_for_giving_up(run):
    (analysis,), _, _ = run("bullying")
    assert ("rudeness", "Javier Ortega") in concerns(analysis)
    assert "giving_up" not in kinds(analysis)
    assert ("harassment", "Javier Ortega") in {(flag.kind, flag.speaker) for flag in analysis.flags}


def test_direct_answers_in_a_stand_up_are_answers_and_friends_may_tease(run):
    analyses, _, _ = run("free-rider")
    assert not any(kinds(analysis) & {"unanswered_questions", "rudeness"} for analysis in analyses)
    assert not any(analysis.flags for analysis in analyses)


def test_a_real_meeting_that_doubts_its_design_is_not_giving_up(run):
    (analysis,), _, _ = run("false-giving-up")
    assert not kinds(analysis) & GRAVE
    assert analysis.flags == []


def test_words_read_aloud_and_grim_subjects_are_no_misconduct(run):
    raised = {analysis.meeting.team: kinds(analysis) & GRAVE for analysis in run("harmless-lines")[0]}
    assert {team: found for team, found in raised.items() if found} == {
        "CONTROL_rude": {"rudeness"},
        "CONTROL_quit": {"giving_up"},
    }


def test_talk_in_another_language_is_never_quoted(run):
    (analysis,), (lines,), drafts = run("spanish")
    assert not any(quotable(lines, lines.index))
    assert not any(draft.quotes for draft in drafts)
    assert "no flag" in " ".join(analysis.limits)
