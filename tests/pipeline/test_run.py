"""A course over time, through the Python API."""

import os
import subprocess
import sys

import pandas as pd
import pytest

import teamlens
from teamlens import Course, Progress, TeamLensError
from teamlens.course.utterances import COLUMNS, SCORE_COLUMNS
from teamlens.eval.compare import compare
from teamlens.intake.who_is_who import settle
from teamlens.store import Store
from tests.readers.writers import zoom_vtt
from tests.support.courses import PEOPLE, TALK, talk, write_meeting, write_roster

ADA, BRAM, CLEO = PEOPLE
LOPSIDED = [row for other in talk() for row in (other, *[(BRAM, TALK[3])] * 3)]


@pytest.fixture
def course(small_course):
    with Course(small_course, level="both") as opened:
        opened.run()
        yield opened


def live(course):
    return {item.addressee: item for item in course.feedback() if item.status != "superseded"}


def test_a_run_drafts_for_the_team_and_each_student_and_again_changes_nothing(course):
    before = course.export()
    assert [item["to"] for item in before["feedback"]] == [list(PEOPLE), [ADA], [BRAM], [CLEO]]
    assert {item["drafted_by"] for item in before["feedback"]} == {"rules"}
    result = course.run()
    assert (result.scored, result.drafted) == (0, [])
    assert course.export() == before


def test_a_newer_meeting_supersedes_only_what_nobody_touched(course):
    old = live(course)
    course.store.feedback.edit(old[ADA], "My own words.", "me")
    course.approve(old[BRAM].id)
    write_meeting(course.folder / "week10.csv", talk(shift=2))
    write_meeting(course.folder / "week9.csv", talk(shift=4))
    assert {item.meeting for item in course.run().drafted} == {"week10"}
    after = {name: course.store.feedback.get(item.id) for name, item in old.items()}
    assert [after[name].status for name in ("", ADA, BRAM, CLEO)] == ["superseded", "draft", "approved", "superseded"]
    assert after[ADA].text == "My own words."


def test_a_week_is_one_period_and_all_periods_can_be_asked_for(tmp_path):
    for shift, day in enumerate(("2026-09-14", "2026-09-21", "2026-09-24")):
        write_meeting(tmp_path / f"{day}.csv", talk(shift=shift))
    with Course(tmp_path) as course:
        assert [item.meetings for item in course.run().drafted] == [["2026-09-21", "2026-09-24"]]
    with Course(tmp_path, all_periods=True) as course:
        assert [item.period for item in course.run().drafted] == ["2026-W38"]


def test_a_corrected_file_never_overwrites_an_edit_or_doubles_a_draft(course):
    edited = course.store.feedback.edit(live(course)[""], "My own words.", "me")
    write_meeting(course.folder / "week1.csv", talk(shift=5))
    course.run()
    assert [(item.id, item.text) for item in course.feedback() if item.level == "team"] == [
        (edited.id, "My own words.")
    ]


def test_a_change_of_address_withdraws_the_approval(course):
    (approved,) = course.approve(live(course)[ADA].id)
    write_roster(course.folder, domain="other.example")
    course.run()
    now = course.store.feedback.get(approved.id)
    assert (now.status, now.recipients[0].email) == ("draft", "ada@other.example")
    assert "recipients have changed" in now.note


def test_a_quote_that_turns_out_to_be_anothers_withdraws_the_approval(course):
    (approved,) = course.approve(live(course)[ADA].id)
    quote = approved.quotes[0].text
    write_meeting(course.folder / "week1.csv", [(BRAM if quote in text else who, text) for who, text in talk()])
    course.run()
    assert course.store.feedback.get(approved.id).status == "draft"


def test_approving_a_list_with_one_wrong_id_approves_none(course):
    with pytest.raises(TeamLensError, match="nope"):
        course.approve(live(course)[""].id, "nope")
    assert {item.status for item in course.feedback()} == {"draft"}


def test_an_action_on_a_version_that_has_changed_is_refused(course):
    seen = live(course)[""]
    course.store.feedback.edit(seen, "Edited in another review.", "colleague")
    with pytest.raises(TeamLensError, match="changed elsewhere"):
        course.store.feedback.approve(seen, "me")


def test_an_edit_withdraws_approval_and_undo_walks_back(course):
    messages, draft = course.store.feedback, live(course)[""]
    edited = messages.edit(messages.approve(draft, "me"), "New words.", "me")
    assert edited.status == "draft"
    back = messages.undo(edited, "me")
    assert (back.status, back.text) == ("approved", draft.text)
    first = messages.undo(back, "me")
    assert first.status == "draft"
    with pytest.raises(TeamLensError, match="nothing to undo"):
        messages.undo(first, "me")


def test_a_dismissed_finding_leaves_the_drafts_and_stays_dismissed(course):
    write_meeting(course.folder / "week1.csv", LOPSIDED)
    course.run()
    (approved,) = course.approve(live(course)[BRAM].id)
    (analysis,) = course.meetings()
    assert approved.focus == live(course)[""].focus == "dominant_speaker"
    course.dismiss(analysis.meeting, next(f for f in analysis.findings if f.kind == "dominant_speaker"))
    assert live(course)[BRAM].status == "draft"
    write_meeting(course.folder / "week1.csv", LOPSIDED[:-1])
    course.run()
    assert live(course)[""].focus != "dominant_speaker"


def test_only_a_step_that_was_sent_is_followed_up(course):
    write_meeting(course.folder / "week1.csv", LOPSIDED)
    course.run()
    course.approve(live(course)[""].id)
    course.send("files")
    course.approve(live(course)[BRAM].id)
    write_meeting(course.folder / "week2.csv", talk(shift=3))
    drafts = {item.addressee: item.text for item in course.run().drafted}
    assert "the talk was spread more evenly" in drafts[""]
    assert "last" not in drafts[BRAM].lower().split("\n\n")[1][:20]


def test_redrafting_by_rules_gives_other_words_and_refuses_a_note_it_cannot_follow(course):
    draft = live(course)[""]
    shorter = course.redraft(draft, "shorter")
    assert len(shorter.text) < len(draft.text)
    with pytest.raises(TeamLensError, match="Without an LLM"):
        course.redraft(shorter, "mention the deadline")
    course.run()
    assert live(course)[""].text == shorter.text


def test_a_file_that_breaks_keeps_its_meeting_and_one_that_is_removed_does_not(course):
    write_meeting(course.folder / "week2.csv", talk(shift=3))
    course.run()
    (course.folder / "week2.csv").write_text("speaker,start,end\nAda Quill,0,1\n")
    assert [report.path for report in course.run().problems] == ["week2.csv"]
    assert [analysis.meeting.name for analysis in course.meetings()] == ["week1", "week2"]
    (course.folder / "week2.csv").unlink()
    course.run()
    assert [analysis.meeting.name for analysis in course.meetings()] == ["week1"]


def test_opting_out_later_erases_the_students_words(small_course):
    secret = "I'll paint the zeppelin turquoise by Friday."
    write_meeting(small_course / "week1.csv", [*talk(), (BRAM, "Who does what?"), (CLEO, secret)])
    with Course(small_course, level="both") as course:
        course.run()
        assert secret in live(course)[CLEO].text
        course.approve(live(course)[CLEO].id)
    with Course(small_course, level="both", reading={"opted_out": [CLEO]}) as course:
        course.run()
        assert not [item for item in live(course).values() if CLEO in item.to]
    assert not [path for path in (small_course / ".teamlens").iterdir() if b"zeppelin" in path.read_bytes()]


def test_an_interrupted_run_keeps_what_it_had_finished(tmp_path, monkeypatch):
    monkeypatch.setattr("teamlens.pipeline.scoring._BATCH", 10)
    for n in range(3):
        write_meeting(tmp_path / f"t{n}.csv", talk([f"{name}{n}" for name in "ABC"], shift=n), team=f"Team {n}")

    class Impatient(Progress):
        def stage(self, label, total):
            self.label = label

        def advance(self, steps=1):
            if self.label == "Scoring":
                raise KeyboardInterrupt

    with Course(tmp_path) as course:
        with pytest.raises(KeyboardInterrupt):
            course.run(progress=Impatient())
        result = course.run()
    assert (result.scored, len(result.drafted)) == (2, 3)


def test_a_second_run_at_the_same_time_is_refused(course):
    with (
        course.store.database.exclusively("run"),
        Course(course.folder) as other,
        pytest.raises(TeamLensError, match="Another"),
    ):
        other.run()


def test_tables_can_be_scored_and_run_without_files(tmp_path):
    table = pd.DataFrame(talk(), columns=["Speaker", "Message"])
    assert set(teamlens.score(table).columns) == {*table.columns, *COLUMNS, *SCORE_COLUMNS}
    with Course(tmp_path) as course:
        assert course.run(tables=[table.assign(team="Team 1")]).drafted[0].to == list(PEOPLE)


def test_an_approved_message_to_someone_who_is_gone_waits_and_comes_back(course):
    (approved,) = course.approve(live(course)[CLEO].id)
    write_meeting(course.folder / "week1.csv", talk((ADA, BRAM)))
    course.run()
    assert (live(course)[CLEO].status, live(course)[CLEO].to) == ("draft", [])
    with pytest.raises(TeamLensError, match="nobody to go to"):
        course.approve(approved.id)
    write_meeting(course.folder / "week1.csv", talk())
    course.run()
    assert (live(course)[CLEO].id, live(course)[CLEO].to) == (approved.id, [CLEO])


def write_captions(path, rows):
    path.parent.mkdir(exist_ok=True)
    path.write_text(zoom_vtt([(who, 5 * n, 5 * n + 4, text) for n, (who, text) in enumerate(rows)]))


@pytest.mark.parametrize("new", ["old/2026-09-14.vtt", "zz kickoff.vtt"])
def test_a_file_that_is_moved_or_renamed_is_the_same_meeting(tmp_path, new):
    write_roster(tmp_path)
    write_captions(tmp_path / "2026-09-14.vtt", [("SPEAKER_01" if who == ADA else who, text) for who, text in talk()])
    with Course(tmp_path) as course:
        settle(tmp_path, course.run().intake.questions[0], ADA)
        course.approve(course.run().drafted[0].id)
        course.send("files")
        write_captions(tmp_path / "2026-09-21.vtt", [(who, f"{text} Really.") for who, text in talk(shift=3)])
        course.run()
        before = course.export()["feedback"]
        (tmp_path / new).parent.mkdir(exist_ok=True)
        (tmp_path / "2026-09-14.vtt").rename(tmp_path / new)
        for _ in range(2):
            result = course.run()
            assert (result.scored, result.drafted, result.intake.questions) == (0, [], [])
        assert course.export()["feedback"] == before


def test_an_anonymous_label_is_asked_again_when_another_meeting_takes_the_files_name(tmp_path):
    write_roster(tmp_path)
    rows = [("SPEAKER_01" if who == ADA else who, text) for who, text in talk()]
    write_captions(tmp_path / "sync.vtt", rows)
    with Course(tmp_path) as course:
        settle(tmp_path, course.run().intake.questions[0], ADA)
        write_captions(tmp_path / "sync.vtt", rows[:-1])
        assert course.run().intake.questions == []
        write_captions(tmp_path / "sync.vtt", [(who, f"{text} Really.") for who, text in rows])
        assert [question.label for question in course.run().intake.questions] == ["SPEAKER_01"]


def test_a_loose_chat_neither_claims_unknown_voices_nor_displaces_a_dated_meeting(tmp_path):
    write_roster(tmp_path)
    (tmp_path / "meeting_saved_chat.txt").write_text(f"10:00:01 From {ADA} to Everyone:\n\tHere is the link\n")
    write_captions(
        tmp_path / "unknown.vtt", [(f"SPEAKER_0{n % 3}", f"{text} So.") for n, (_, text) in enumerate(talk())]
    )
    with Course(tmp_path) as course:
        assert {tuple(m.files): m.team for m in course.run().intake.meetings}[("unknown.vtt",)] != "Team 1"
        for shift, day in enumerate(("2026-09-14", "2026-09-21")):
            write_captions(tmp_path / f"{day}.vtt", [(who, f"{text} {day}") for who, text in talk(shift=shift)])
        assert [item.meeting for item in course.run().drafted if item.team == "Team 1"] == ["2026-09-21"]


def test_a_settled_first_name_is_asked_again_beside_that_students_full_name(tmp_path):
    people = ("Alex Romero", "Alex Whitfield", CLEO)
    (tmp_path / "roster.csv").write_text("name,team\n" + "".join(f"{name},Team 1\n" for name in people))
    write_meeting(tmp_path / "week1.csv", talk(("Alex", *people[1:])))
    with Course(tmp_path) as course:
        settle(tmp_path, course.run().intake.questions[0], people[0])
        write_meeting(tmp_path / "week2.csv", talk((people[0], "Alex", CLEO), shift=2))
        (question,) = course.run().intake.questions
        assert question.meeting == "week2"
        settle(tmp_path, question, people[1])
        assert course.run().intake.questions == []
        assert [{person.speaker for person in a.participants} for a in course.meetings()] == [set(people)] * 2
        with pytest.raises(TeamLensError, match="More than one student"):
            course.forget(student="Alex")


def test_correcting_last_week_withdraws_an_approved_word_on_progress(course):
    write_meeting(course.folder / "week1.csv", LOPSIDED)
    course.run()
    course.approve(live(course)[BRAM].id)
    course.send("files")
    write_meeting(course.folder / "week2.csv", talk(shift=3))
    (approved,) = course.approve(next(item.id for item in course.run().drafted if item.addressee == BRAM))
    assert approved.progress == "better"
    write_meeting(course.folder / "week1.csv", [({ADA: BRAM, BRAM: ADA}.get(who, who), text) for who, text in LOPSIDED])
    assert [item.id for item in course.run().withdrawn] == [approved.id]


def test_scoring_a_courses_file_leaves_out_who_opted_out(small_course):
    (small_course / "teamlens.toml").write_text('[reading]\nopted_out = ["cleo@example.edu"]')
    with Course(small_course) as course:
        course.run()
    assert set(teamlens.score(small_course / "week1.csv")["speaker"]) == {ADA, BRAM}


@pytest.mark.parametrize(
    "change",
    [
        lambda folder: rewrite_unnoticed(folder / "week1.csv", "aluminium", "magnesium"),
        lambda folder: rewrite_unnoticed(folder / "roster.csv", "Cleo Vance", "Cleo Vince"),
        lambda folder: (folder / "teamlens.toml").write_text('[reading]\nopted_out = ["Cleo Vance"]\n'),
        lambda folder: Store(folder).meetings.remove("Team 1", "week1"),
    ],
)
def test_a_run_skips_reading_only_while_nothing_has_changed(small_course, change):
    def reads():
        code = "import sys, teamlens; print(teamlens.Course(sys.argv[1]).run().scored, 'pandas' in sys.modules)"
        return subprocess.run([sys.executable, "-c", code, small_course], capture_output=True, text=True).stdout.split()

    Course(small_course).run()
    assert reads() == ["0", "False"]
    change(small_course)
    assert Course(small_course).run().scored == 1


def rewrite_unnoticed(path, old, new):
    """The file keeps its size and its time."""
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_the_instructor_sees_an_outlook_with_its_interval_and_no_student_does(small_course):
    with Course(small_course, level="both") as course:
        course.run()
        course.approve(*(item.id for item in course.feedback()))
        course.report()
        (meeting,) = course.export()["meetings"]
    low, high = meeting["intervals"]["outlook"]
    assert 0 < low < meeting["scores"]["outlook"] < high < 1
    pages = {path: "outlook" in path.read_text(encoding="utf-8").lower() for path in small_course.rglob("*.html")}
    for_students = [shown for path, shown in pages.items() if "for-students" in path.parts]
    assert for_students == [False] * 3
    assert any(pages.values())


def opting_out(folder, answer):
    rows = [f"{name},{name.split()[0].lower()}@example.edu,Team 1,{answer * (name == PEOPLE[2])}" for name in PEOPLE]
    (folder / "roster.csv").write_text("\n".join(["name,email,team,opted out", *rows]), encoding="utf-8")
    return folder / "roster.csv"


@pytest.mark.parametrize("afterwards", [write_roster, lambda folder: (folder / "roster.csv").unlink()])
def test_an_opt_out_outlasts_its_roster_until_a_roster_says_no(small_course, afterwards):
    def heard():
        with Course(small_course) as course:
            course.run()
            return PEOPLE[2] in str(course.export())

    opting_out(small_course, "yes")
    assert not heard()
    afterwards(small_course)
    assert not heard()
    write_meeting(small_course / "week2.csv", talk(shift=3))
    assert not heard()
    opting_out(small_course, "no")
    assert heard()


def test_compare_reads_the_course_as_it_was_run_and_leaves_its_scores(small_course, tmp_path):
    with Course(small_course, roster=opting_out(tmp_path, "yes"), classifier="forest", window_minutes=2) as course:
        course.run()
        before = course.export()
        for classifier in (None, "forest-categories"):
            result = compare(small_course, classifier=classifier)
            assert result.manifest.inputs.classifier == (classifier or "forest")
            assert set(result.lines["speaker"]) == set(PEOPLE[:2])
            assert course.export() == before
