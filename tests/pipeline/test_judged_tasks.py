"""Where an LLM took the minutes, its tasks stand, and are followed and corrected like the classifiers'."""

from teamlens import Course
from teamlens.course.judgment import standing_minutes
from teamlens.eval.scripted_llm import prompt_of, reading, serve, shape_of
from tests.pipeline.test_weeks import CABLES, FIRST, PLANNING, SECOND, UPDATES, talk
from tests.support.agent import MODEL
from tests.support.courses import PEOPLE, write_meeting, write_roster
from tests.support.pages import page

ADA, BRAM, CLEO = PEOPLE
SAYS = "The brake cables are to be ordered."


def notes_one_task(request):
    if shape_of(request) != "Notes":
        return None
    rows = [row.split() for row in prompt_of(request).splitlines() if "I'll order the brake cables" in row]
    tasks = [{"line": int(row[0]), "says": SAYS, "owner": row[1].rstrip(":"), "due": "by Friday"} for row in rows]
    return reading(request) | {"tasks": tasks}


def standing(course):
    analysis = course.meetings()[0]
    judgment = course.store.meetings.judgment("Team 1", analysis.meeting.name)
    return [(task.line, task.says, task.owner, task.status) for task in standing_minutes(analysis, judgment).tasks]


def test_their_fate_and_her_corrections_reach_the_pages_and_the_next_prompt(tmp_path):
    write_roster(tmp_path)
    write_meeting(tmp_path / FIRST, talk() + PLANNING)
    with serve(notes_one_task) as server, Course(tmp_path, llm=MODEL, base_url=server.url) as course:
        course.run()
        assert standing(course) == [(CABLES, SAYS, BRAM, "unmentioned")]
        course.correct_task(course.meetings()[0].meeting, CABLES, due="before the exam")
        course.run()
        assert "her word stands: <data>The brake cables" in server.prompts("Messages")[-1]

        write_meeting(tmp_path / SECOND, UPDATES + talk(shift=3))
        course.run()
        assert standing(course) == [(CABLES, SAYS, BRAM, "not_done")]
        assert f"{SAYS} (before the exam)" in server.prompts("Messages")[-1]
        assert [task.status for task in course.store.meetings.headlines()[0].tasks] == ["not_done"]
        calls = len(server.requests)
        course.run()
        assert len(server.requests) == calls

        course.report()
        assert f"{BRAM}, not done : {SAYS} Due: before the exam." in page(tmp_path, "instructor/team_*")
        course.forget(meeting=SECOND)
        assert "I forgot" not in course.meetings()[0].model_dump_json()
