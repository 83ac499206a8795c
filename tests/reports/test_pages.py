import json
import re
import shutil

import openpyxl
import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.records import Estimate
from teamlens.output import charts
from teamlens.pipeline import Course
from tests.support.command import teamlens
from tests.support.courses import PEOPLE
from tests.support.pages import page, report, table, words
from tests.support.review import INSULT, calm, disagree, lopsided, rude, stock

ADA, BRAM, CLEO = PEOPLE


@pytest.fixture
def folder(tmp_path):
    teams = {"Calm": [calm(), calm()], "Loud": [lopsided(), lopsided()], "Sharp": [calm(), rude()], "Late": [None]}
    return stock(tmp_path / "course", teams, level="both")


def test_the_class_page_leads_with_who_needs_attention(folder):
    text = words(report(folder).index)
    assert sorted(["Calm", "Late", "Loud", "Sharp"], key=text.index) == ["Sharp", "Late", "Loud", "Calm"]
    for part in ("Handed in nothing", f"{ADA}, 2 times running", "No LLM was used", "Scores are not grades"):
        assert part in text


def test_findings_come_with_evidence_and_a_dismissed_one_does_not_stand(folder):
    report(folder)
    text = page(folder, "instructor/team_Sharp*")
    assert re.findall(f"{ADA} : {INSULT} 21 Sep, line (\\d+)", text) == ["10", "19", "28", "37"]
    assert f"{rude()[8][1]} {ADA} : {INSULT}" in text
    assert INSULT in page(folder, "instructor/student_Sharp_Ada*")
    assert INSULT not in page(folder, "instructor/student_Sharp_Bram*")
    with Course(folder) as course:
        analysis = course.store.meetings.analysis("Sharp", "week2")
        course.dismiss(analysis.meeting, next(one for one in analysis.findings if one.kind == "rudeness"))
    report(folder)
    assert INSULT not in page(folder, "instructor/team_Sharp*")
    assert "Dismissed as wrong: Sharp words" in page(folder, "instructor/meeting_Sharp_week2*")


def test_the_llms_view_stands_beside_the_classifiers_with_its_lines(folder):
    disagree(folder, "Sharp", "week2")
    assert "judged by openai:m" in words(report(folder).index)
    text = page(folder, "instructor/meeting_Sharp_week2*")
    assert "negotiation is high : The classifiers say: low. The LLM kept its own view. They argue." in text
    assert f"{rude()[12][1]} 21 Sep, line 13" in text
    assert "No LLM was used to judge this meeting" in page(folder, "instructor/meeting_Sharp_week1*")
    assert [(row["llm"], row["verdict"]) for row in table(folder, "comparisons")] == [("high", "disagree")]


def test_what_was_not_measured_is_not_zero(tmp_path):
    folder = stock(tmp_path, {"Chat": [calm()]}, end=float("nan"), interrupts=float("nan"))
    report(folder)
    text = page(folder, "instructor/meeting_*")
    assert "Talk time was not measured" in text
    assert text.count("not measured not measured") == len(PEOPLE)
    assert "still speaking (R) not measured" in page(folder, "instructor/student_Chat_Ada*")
    row = table(folder, "students")[0]
    assert (row["talk_seconds"], row["overlaps"], row["interrupts"], row["rude"]) == ("", "", "", "0")


def test_a_chart_leaves_a_gap_for_a_missing_week():
    point = Estimate(value=0.3, low=0.2, high=0.4, lines=40)
    chart = charts.trend("Negotiation", list("abcd"), [point, point, None, point], (0, 1))
    assert [len(points.split()) for points in re.findall(r'points="([^"]*)"', chart)] == [2, 1]
    assert (chart.count("<circle"), chart.count("whisker")) == (3, 3)
    bottom = max(map(float, re.findall(r'class="grid"[^>]* y1="([\d.]+)"', chart)))
    assert [float(y) > bottom for y in re.findall(r'class="missing"[^>]* y="([\d.]+)"', chart)] == [True]


def test_a_students_page_holds_only_approved_text_and_their_own_figures(folder):
    assert report(folder).student_pages == []
    with Course(folder) as course:
        messages = course.store.feedback
        own = {item.addressee: item for item in messages.all("Loud")}
        for name, item in own.items():
            messages.edit(item, f"Words for {name.split()[0] if name else 'all'}.", "me")
        course.approve(own[""].id, own[ADA].id, own[BRAM].id)
        messages.change(messages.get(own[BRAM].id), "me", "flag", note="A private note.")
        figures = {p.speaker: p.words for p in course.store.meetings.analysis("Loud", "week2").participants}
        assert len(course.report().student_pages) == 3
        bram, cleo = (page(folder, f"for-students/Loud_{name}*") for name in ("Bram", "Cleo"))
        assert all(part in bram for part in ("Words for all.", "Words for Bram.", f" {figures[BRAM]} "))
        assert "Words for Cleo" not in cleo
        source = next((folder / "reports" / "for-students").glob("Loud_Bram*")).read_text("utf-8")
        assert not any(part in source for part in ("Ada", "Cleo", "private note", "href", f">{figures[ADA]}<"))
        assert "dominates" not in page(folder, "for-students/Loud_Ada*")

        messages.edit(messages.get(own[""].id), "Changed my mind.", "me")
        course.report()
    assert sorted(path.name.split("_")[1] for path in (folder / "reports" / "for-students").glob("*.html")) == [
        "Ada-Quill",
        "Bram-Oyelaran",
    ]


def test_cells_are_inert_and_numbers_stay_numbers(tmp_path):
    people = ("=cmd|' /C calc'!A0", "+1\x1b\ufffe", "@SUM(A1)")
    folder = stock(tmp_path, {"-2+3": [calm(people)]}, sentiment_score=-0.25)
    report(folder)
    assert [row["speaker"] for row in table(folder, "students")] == [f"'{people[0]}", "'+1", f"'{people[2]}"]
    assert [(row["team"], row["sentiment_score"]) for row in table(folder, "meetings")] == [("'-2+3", "-0.25")]
    book = openpyxl.load_workbook(folder / "reports" / "instructor" / "course.xlsx")
    assert "f" not in {cell.data_type for sheet in book for row in sheet.iter_rows() for cell in row}
    assert dict(zip(*book["meetings"].values, strict=True))["sentiment_score"] == -0.25


@pytest.mark.parametrize("name", ["index.html", "instructor/students.csv"])
def test_the_users_own_files_are_not_overwritten(folder, tmp_path, name):
    own = tmp_path / "site" / name
    own.parent.mkdir(parents=True)
    own.write_text("mine")
    with pytest.raises(TeamLensError, match="not a TeamLens report"):
        report(folder, tmp_path / "site")
    assert own.read_text() == "mine"


def test_nothing_written_into_the_course_is_read_back(small_course):
    with Course(small_course) as course:
        before = course.run()
        course.approve(before.drafted[0].id)
        course.send("files")
        for out in (None, small_course / "out", small_course):
            course.report(out)
        assert course.run().intake == before.intake
    shutil.rmtree(small_course / ".teamlens")
    with Course(small_course) as course:
        after = course.run()
    assert (after.ok, after.intake.meetings, after.intake.people) == (
        True,
        before.intake.meetings,
        before.intake.people,
    )


def test_the_export_has_ids_and_no_private_note(small_course):
    with Course(small_course) as course:
        intake = course.run().intake
        course.note("Team 1", "Has a marmoset.")
        exported = course.export()
    [meeting] = exported["meetings"]
    assert (meeting["team_id"], meeting["meeting_id"]) == (intake.team_uids["Team 1"], intake.meetings[0].uid)
    assert {p["speaker"]: p["student_id"] for p in meeting["participants"]} == {p.name: p.uid for p in intake.people}
    assert "marmoset" not in json.dumps(exported)


def test_unattended_use(folder, tmp_path):
    done = teamlens("report", folder, "-o", tmp_path / "out", "--json")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["teams"], summary["meetings"]) == (0, 4, 6)
    assert summary["attention"][1] == {"team": "Late", "reasons": ["handed_in_nothing"]}
    assert set(summary["files"]) == {str(path) for path in (tmp_path / "out").rglob("[!.]*.*")}
    never_run = teamlens("report", tmp_path / "out")
    assert (never_run.returncode, "has not been run" in never_run.stderr) == (1, True)
