"""What the pages say of a team at a glance, and of a student across the term."""

import re

import pytest

from teamlens.course.flags import FLAG_LIMITS
from teamlens.course.minutes import Item, Task
from teamlens.course.records import Estimate, OutlookEstimate
from teamlens.course.roster import Student
from teamlens.pipeline import Course
from teamlens.reports.scores import MEANINGS
from tests.support.by_hand import WORRY, changing, flag, quote, saying
from tests.support.courses import PEOPLE, TALK, talk, write_meeting, write_roster
from tests.support.pages import page, report, table, words
from tests.support.review import lopsided, rude, stock

ADA, BRAM, CLEO = PEOPLE


def in_order(text, *parts):
    return sorted(parts, key=text.index) == list(parts)


@pytest.fixture
def folder(tmp_path):
    """Two weeks of a team whose first message was sent, and whose second meeting has a flag."""
    folder = stock(tmp_path / "course", {"Yak": [rude()]})
    with Course(folder) as course:
        [item] = course.feedback()
        course.approve(course.store.feedback.edit(item, "Draw the axle together.", "me").id)
        course.send("files")
    stock(folder, {"Yak": [rude(), saying(lopsided(), line_5=WORRY)], "Dove": [None]})
    task, update, decision = (quote(folder, "Yak", *at) for at in (("week1", 5), ("week2", 6), ("week2", 7)))
    with changing(folder, "Yak", "week1") as analysis:
        analysis.summary.tasks = [
            Task(**task.model_dump(), owner=BRAM, due="tonight", status="not_done", update=update)
        ]
    with changing(folder, "Yak", "week2") as analysis:
        analysis.summary.decisions, analysis.summary.tasks = [Item(**decision.model_dump())], []
        estimate = Estimate(value=0.35, low=0.09, high=0.74, lines=90)
        analysis.outlook = OutlookEstimate(estimate=estimate, level="typical", meaning="chance of a good mark")
    return flag(folder, "Yak", "week2", 5)


def test_a_flag_heads_the_class_page_in_context_and_reaches_no_student(folder):
    with Course(folder) as course:
        course.approve(*(item.id for item in course.feedback() if item.status == "draft"))
        course.note("Yak", "Rang her today.", student=BRAM)
        written = course.report()
    assert in_order(words(written.index), FLAG_LIMITS, "Read this: someone", TALK[3], WORRY, TALK[5], "Teams, those")
    assert "Rang her today." in page(folder, "instructor/student_Yak_Bram*")
    assert len(written.student_pages) == 3
    for text in map(words, written.student_pages):
        assert not re.search(r"wake up|Read this|Rang her|\d{4}-W\d", text)
        assert "The week of 21 September" in text


def test_a_teams_page_opens_with_what_happened_what_changed_and_the_last_step(folder):
    report(folder)
    assert in_order(
        page(folder, "instructor/team_Yak*"),
        WORRY,
        "3 of 3 heard",
        f"{BRAM}, not done : “{TALK[4]}” Due: tonight.",
        f"Decided : “{TALK[6]}”",
        f"New: One voice dominates ({ADA})",
        f"No longer found: Sharp words to a teammate ({ADA})",
        f"{ADA} talked more",
        "Draw the axle together.",
        "Scores, which are not grades",
    )


def test_each_figure_is_explained_and_engagement_has_one(folder):
    report(folder)
    text = page(folder, "instructor/meeting_Yak_week2*")
    assert all(meaning in text for meaning in MEANINGS.values())
    assert text.count("Engagement") == 1
    assert re.search(r"Engagement How positive the wording is.*? 0\.\d\d (low|typical|high) Project outlook", text)
    assert in_order(text, "Who took part", "chance of a good mark", "0.35 (0.09 to 0.74)")


def test_a_students_page_has_the_teams_messages_with_date_and_route(folder):
    report(folder)
    text = page(folder, "instructor/student_Yak_Bram*")
    assert re.search(r"To Yak, the week of 14 September, sent on \d+ \w+ by files .* Draw the axle together", text)
    assert "1 task: 1 not done" in text


def test_the_term_has_one_row_for_each_student_on_the_roster(folder):
    with Course(folder) as course:
        intake = course.store.meetings.intake()
        intake.people += [Student(name="Out Ofit", team="Yak", opted_out=True), Student(name="Lone Wolf")]
        intake.people += [Student(name="The Tutor", team="Yak", role="staff")]
        course.store.meetings.save_intake(intake)
    assert "Lone Wolf no team no meeting yet" in words(report(folder).index)
    rows = {row["name"]: row for row in table(folder, "term")}
    assert list(rows) == [*PEOPLE, "Lone Wolf", "Member of Dove", "Out Ofit"]
    assert [rows[BRAM][key] for key in ("heard", "tasks_not_done", "messages_sent")] == ["2", "1", "1"]
    assert "not a grade" in rows[BRAM]["note"]
    assert (rows["Lone Wolf"]["meetings"], rows["Lone Wolf"]["share_of_talk"], rows["Out Ofit"]["heard"]) == (
        "0",
        "",
        "",
    )


def test_one_never_heard_is_listed_and_an_unsettled_label_drops_no_meeting(small_course):
    write_roster(small_course, [*PEOPLE, "Dev Rao"])
    write_meeting(small_course / "week2.csv", talk([ADA, BRAM, "SPEAKER_03"], shift=2))
    with Course(small_course) as course:
        course.run()
        text = words(course.report().index)
    assert f"{CLEO} Team 1 heard in 1 of 2 meetings, 1 not known" in text
    assert "Dev Rao Team 1 heard in 0 of 2 meetings" in text


def test_a_transcript_without_names_makes_nobody_leave_the_team(tmp_path):
    write_roster(tmp_path)
    write_meeting(tmp_path / "2026-09-14.csv", talk())
    write_meeting(tmp_path / "2026-09-21.csv", [("", text) for _, text in talk(shift=3)])
    with Course(tmp_path) as course:
        course.run(draft=False)
        course.report()
    [team] = (tmp_path / "reports" / "instructor").glob("team_*.html")
    text = team.read_text(encoding="utf-8")
    assert "Changed since" in text
    assert "no longer in the team" not in text
    assert "the transcript names no student" in text
