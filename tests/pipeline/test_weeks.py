"""Tasks, attendance and corrections across a team's meetings, through real runs."""

import os
import re
import subprocess

import pytest

from teamlens import Course
from teamlens.course.errors import TeamLensError
from tests.support.courses import PEOPLE, write_meeting, write_roster
from tests.support.courses import talk as any_talk

ADA, BRAM, CLEO = PEOPLE
DARA = "Dara Finch"
PLANNING = [
    (ADA, "Okay, who is doing what this week?"),
    (BRAM, "I'll order the brake cables by Friday."),
    (ADA, "Thanks."),
    (CLEO, "I'll write the safety section tonight."),
    (ADA, "Great. Anything else?"),
    (BRAM, "I'll draw the wiring diagram on Monday."),
    (ADA, "Perfect, see you next week."),
]
UPDATES = [
    (ADA, "Cleo, how is the safety section?"),
    (CLEO, "The safety section is finished, I sent it round yesterday."),
    (ADA, "Bram, did you order the brake cables?"),
    (BRAM, "No, I haven't ordered the brake cables yet, I forgot."),
    (ADA, "And the wiring diagram?"),
    (BRAM, "I haven't started the wiring diagram either, sorry."),
]
CABLES, SAFETY = 47, 49
FIRST, SECOND = "2026-09-14.csv", "2026-09-21.csv"


def talk(people=PEOPLE, shift=0):
    """Ordinary talk in which nobody takes on a task."""
    return [
        (who, text.replace("I can write", "I liked").replace(" tonight", ""))
        for who, text in any_talk(people, shift=shift)
    ]


@pytest.fixture
def course(tmp_path):
    write_roster(tmp_path, (*PEOPLE, DARA))
    write_meeting(tmp_path / FIRST, talk() + PLANNING)
    write_meeting(tmp_path / SECOND, UPDATES + talk(shift=3))
    with Course(tmp_path, level="both") as course:
        course.run()
        yield course


def task_at(course, line):
    return next((task for task in course.meetings()[0].summary.tasks if task.line == line), None)


def concerns(course):
    return {(f.kind, f.speaker) for f in course.meetings()[-1].standing if f.concern}


def draft(course, addressee):
    return next(item for item in course.feedback() if item.addressee == addressee and item.status != "superseded")


def test_status_attendance_and_findings_reach_the_export_and_the_headlines(course):
    first, second = course.export()["meetings"]
    tasks = {task["line"]: task for task in first["summary"]["tasks"]}
    assert [tasks[CABLES][key] for key in ("owner", "due", "status")] == [BRAM, "by Friday", "not_done"]
    assert (tasks[SAFETY]["status"], tasks[SAFETY]["update"]["line"]) == ("done", 2)
    assert second["attendance"] == dict.fromkeys(PEOPLE, "present") | {DARA: "absent"}
    assert {("missed_tasks", BRAM), ("absent", DARA)} <= {(f["kind"], f["speaker"]) for f in second["findings"]}
    old, new = course.store.meetings.headlines()
    assert (BRAM, "not_done") in [(task.owner, task.status) for task in old.tasks]
    assert {"missed_tasks", "absent"} <= {finding.kind for finding in new.concerns}


def test_only_the_student_hears_whose_tasks_were_missed(course):
    assert draft(course, BRAM).focus == draft(course, "").focus == "missed_tasks"
    assert not re.search("Bram|cables|wiring", draft(course, "").text)
    assert "safety section" in draft(course, CLEO).text


def test_an_unsettled_label_that_could_be_theirs_is_no_absence(course):
    write_meeting(course.folder / SECOND, UPDATES + talk((*PEOPLE, "iPhone"), shift=3))
    course.run()
    assert course.meetings()[1].attendance[DARA] == "unknown"
    assert ("absent", DARA) not in concerns(course)
    assert DARA not in [item.addressee for item in course.feedback() if item.status == "draft"]


def test_a_correction_reaches_findings_and_drafts_outlasts_an_edit_of_the_file_and_can_be_undone(course):
    course.correct_task(course.meetings()[0].meeting, CABLES, status="done")
    assert ("missed_tasks", BRAM) not in concerns(course)
    assert draft(course, BRAM).focus != "missed_tasks"
    write_meeting(course.folder / FIRST, [(CLEO, "Is it recording?"), *talk(), *PLANNING])
    course.run()
    assert (task_at(course, CABLES + 1).status, task_at(course, CABLES + 1).corrected) == ("done", True)
    course.uncorrect_task(course.meetings()[0].meeting, CABLES + 1)
    assert ("missed_tasks", BRAM) in concerns(course)


def test_a_task_can_be_given_to_another_removed_or_made_of_any_line(course):
    first, second = (analysis.meeting for analysis in course.meetings())
    course.correct_task(first, CABLES, owner=ADA)
    course.correct_task(first, CABLES, due="the 18th")
    course.correct_task(first, SAFETY, remove=True)
    assert (task_at(course, CABLES).owner, task_at(course, CABLES).due) == (ADA, "the 18th")
    assert task_at(course, SAFETY) is None
    course.correct_task(second, 7, owner=ADA)
    assert "Ada: “We could mount the motor under the rear axle.”" in draft(course, "").text


def test_an_approved_message_about_a_corrected_task_needs_approval_again(course):
    (approved,) = course.approve(draft(course, CLEO).id)
    course.correct_task(course.meetings()[0].meeting, SAFETY, status="not_done")
    assert course.store.feedback.get(approved.id).status == "draft"


def test_a_finding_that_the_instructor_adds_outlasts_runs_until_she_dismisses_it(course):
    meeting = course.meetings()[1].meeting
    course.add_finding(meeting, "interruptions", CLEO, [2])
    write_meeting(course.folder / SECOND, UPDATES + talk(shift=3) + [(ADA, "Bye.")])
    course.run()
    assert draft(course, CLEO).focus == "interruptions"
    course.dismiss(meeting, next(finding for finding in course.meetings()[1].findings if finding.added))
    assert not draft(course, CLEO).focus


def test_a_correction_that_cannot_be_right_is_refused(course):
    meeting = course.meetings()[0].meeting
    for wrong, reason in (({"owner": "Zed"}, "not in Team 1"), ({"status": "late"}, "status"), ({"who": ADA}, "who")):
        with pytest.raises(TeamLensError, match=reason):
            course.correct_task(meeting, CABLES, **wrong)
    with pytest.raises(TeamLensError, match="no line 900"):
        course.correct_task(meeting, 900)
    with pytest.raises(TeamLensError, match="whole team"):
        course.add_finding(meeting, "no_plan", ADA)


def test_a_forgotten_meeting_leaves_no_words_with_the_tasks_of_another(course):
    course.forget(meeting=course.meetings()[1].meeting.name)
    assert task_at(course, CABLES).status == "unmentioned"
    assert not any(b"I forgot" in path.read_bytes() for path in course.store.database.path.parent.glob("course.db*"))


def test_the_owners_commits_stand_beside_a_task_and_follow_the_repository(course):
    repository = course.folder / "logs" / "Team 1"
    repository.mkdir(parents=True)

    def commit(author, day):
        dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), f"2026-09-{day}T12:00:00+00:00")
        identity = ["-c", f"user.name={author[0]}42", "-c", f"user.email={author}@example.edu"]
        command = ["git", "-C", repository, *identity, "commit", "-q", "--allow-empty", "-m", "Work"]
        subprocess.run(command, check=True, env=os.environ | dates)

    subprocess.run(["git", "init", "-q", repository], check=True)
    for day in (15, 15, 17, 25):
        commit("cleo", day)
    course.run()
    assert task_at(course, SAFETY).activity == "3 commits on 2 days up to the next meeting."
    assert "not found in the activity logs" in task_at(course, CABLES).activity
    commit("bram", 10)
    course.run()
    assert task_at(course, CABLES).activity == "Nothing in the logs up to the next meeting."
