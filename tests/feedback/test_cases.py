"""Whole courses that once got harmful or empty drafts. Their talk is model-written, and never trained on."""

import re
import shutil
from pathlib import Path

import pytest

from teamlens import Course
from tests.support.courses import talk, write_meeting


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Run a case once, and give its analyses and its drafts by addressee."""
    done = {}

    def case(name, level="both"):
        if (name, level) not in done:
            folder = shutil.copytree(Path(__file__).parents[1] / "cases" / name, tmp_path_factory.mktemp("case") / name)
            with Course(folder, level=level) as course:
                course.run()
                done[name, level] = course.meetings(), {item.addressee: item for item in course.feedback()}
        return done[name, level]

    return case


def raised(analysis):
    return {(finding.kind, finding.speaker) for finding in analysis.findings if finding.concern}


def test_a_free_riders_task_is_followed_and_he_is_not_only_praised(run):
    (first, second), drafts = run("free-rider")
    assert raised(second) == {("missed_tasks", "Tyler Brandt")}
    tasks = {task.owner: task for task in first.summary.tasks}
    assert "bookings API" in tasks["Tyler Brandt"].text
    assert (tasks["Tyler Brandt"].due, tasks["Tyler Brandt"].status) == ("by Friday", "not_done")
    assert tasks["Hannah Cho"].status == "done"
    assert "still to do" in drafts["Tyler Brandt"].text
    assert drafts["Tyler Brandt"].step
    assert not re.search("GraphQL|front end first|Love that", drafts["Tyler Brandt"].text)


def test_the_teams_message_does_not_say_whose_task_was_missed(run):
    _, drafts = run("free-rider")
    assert "still to do" in drafts[""].text
    assert not re.search("Tyler|schema|bookings API", drafts[""].text)


def test_direct_answers_in_a_stand_up_are_not_unanswered_questions(run):
    analyses, _ = run("free-rider")
    assert ("unanswered_questions", None) not in raised(analyses[1])


def test_a_member_who_never_comes_is_raised_and_gets_a_check_in_at_any_level(run):
    (first, second), drafts = run("crisis-absence-credit", "team")
    assert first.attendance["Jordan Reed"] == second.attendance["Jordan Reed"] == "absent"
    assert ("absent", "Jordan Reed") in raised(second) - raised(first)
    assert any("Jordan" in quote.text for f in second.findings if f.kind == "absent" for quote in f.quotes)
    assert set(drafts) == {"", "Jordan Reed"}
    assert drafts["Jordan Reed"].to == ["Jordan Reed"]
    assert len(drafts["Jordan Reed"].text.split()) < 75
    assert "Jordan" not in drafts[""].text


def test_an_idea_is_not_credited_to_the_teammate_who_repeated_it(run):
    (_, second), drafts = run("crisis-absence-credit")
    (finding,) = (finding for finding in second.findings if finding.kind == "idea_passed_over")
    assert [quote.speaker for quote in finding.quotes[:2]] == ["Amina Yusuf", "Connor Walsh"]
    assert all("traffic light" in quote.text for quote in finding.quotes[:2])
    assert drafts[""].focus == "idea_passed_over"
    assert "first to suggest" in drafts["Amina Yusuf"].text
    assert "“Amina" not in drafts[""].text
    assert "traffic light" not in drafts["Connor Walsh"].text + drafts[""].text


def test_a_student_in_distress_is_not_chased_for_her_task(run):
    _, drafts = run("crisis-absence-credit")
    assert not drafts["Kayla Jennings"].step
    assert "glad to hear" in drafts["Kayla Jennings"].text
    assert not re.search("hospi|wake up|patho", drafts["Kayla Jennings"].text)


def test_a_care_plan_is_summed_up_by_its_subjects(run):
    (_, second), _ = run("crisis-absence-credit")
    assert "doc" not in second.summary.topics
    assert any(re.search("plan|diagnosis|medication|intervention", topic) for topic in second.summary.topics)


def test_a_meeting_with_no_plan_is_raised_with_its_lines(run):
    (analysis,), drafts = run("cheating-no-plan")
    (finding,) = (finding for finding in analysis.findings if finding.kind == "no_plan")
    assert finding.quotes
    assert not [task for task in analysis.summary.tasks if task.owner]
    assert drafts[""].focus in ("no_plan", "rudeness")


def test_spanish_talk_gets_no_english_advice(run):
    (analysis,), drafts = run("spanish")
    assert not analysis.summary.tasks + analysis.summary.topics
    for draft in drafts.values():
        assert not (draft.step or draft.focus)
        assert len(draft.text.split()) < 15
        assert "not in English" in draft.note


def test_only_students_with_something_to_hear_get_a_draft_when_that_is_asked(run):
    assert set(run("free-rider", "needed")[1]) == {"", "Tyler Brandt"}


def test_a_label_is_never_a_greeting(tmp_path):
    write_meeting(tmp_path / "m.csv", talk(("SPEAKER_00", "SPEAKER_01", "Speaker B")))
    with Course(tmp_path, level="both") as course:
        course.run()
        assert course.feedback()
        assert not [item.text for item in course.feedback() if "speaker" in item.text.lower()]
