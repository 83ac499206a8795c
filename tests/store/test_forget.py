"""Each test looks for the bytes, in every file that TeamLens wrote."""

import zipfile

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.quote import Quote
from teamlens.output.tables import csv_rows
from teamlens.pipeline import Course
from teamlens.store.calls import Call
from tests.support.command import teamlens
from tests.support.courses import PEOPLE, talk, write_meeting, write_roster

ADA, BRAM, CLEO = PEOPLE
OTHERS = ("Dev Anand", "Esme Holt")
HIS_WORDS = "We could lacquer the gondola because the varnish would crack."
OLD_WORDS = "Maybe we should order the zeppelin fabric before the holiday."
BRAM_TRACES = ("Bram", "bram", "Oyelaran", "gondola")
OWN_FILES = {"roster.csv", "week1.csv", "week2.csv", "other.csv", "notes.txt", "teamlens.toml"}


def traces(root, *words):
    found = set()
    for path in root.rglob("*"):
        if path.is_file() and path.name not in OWN_FILES:
            content = path.name.encode() + path.read_bytes()
            if path.suffix == ".xlsx":
                with zipfile.ZipFile(path) as book:
                    content = b"".join(map(book.read, book.namelist()))
            found |= {(path.suffix, word) for word in words if word.encode() in content}
    return found


def message(course, team, addressee=""):
    return [item for item in course.feedback() if (item.team, item.addressee) == (team, addressee)][-1]


def speakers(course, team="Team 1"):
    return {p.speaker for analysis in course.meetings() if analysis.meeting.team == team for p in analysis.participants}


def quote_in(course, item, quote):
    """Which lines a draft quotes depends on the models, so the tests add one of their own."""
    text = f"{item.text}\n\nAnd “{quote.text}”"
    course.store.feedback.change(item, "test", "edit", text=text, evidence=[*item.evidence, quote])


@pytest.fixture
def course(tmp_path):
    """Two weeks of Team 1, all approved, sent and reported; and another team."""
    folder = tmp_path / "course"
    folder.mkdir()
    write_roster(folder)
    with (folder / "roster.csv").open("a") as roster:
        roster.writelines(f"{name},{name[:3]}@example.edu,Team 2\n" for name in OTHERS)
    write_meeting(folder / "week1.csv", [*talk(), (ADA, OLD_WORDS), (BRAM, HIS_WORDS)])
    mentions = [(CLEO, "Thanks Bram, and Bram Oyelaran's address is bram@example.edu."), (ADA, "ok bram will do it")]
    write_meeting(folder / "week2.csv", [*talk(shift=1), (BRAM, HIS_WORDS), *mentions])
    write_meeting(folder / "other.csv", talk(OTHERS), team="Team 2")
    with Course(folder, level="both", all_periods=True) as opened:
        opened.run()
        first, second = (item for item in opened.feedback() if (item.team, item.level) == ("Team 1", "team"))
        quote_in(opened, first, Quote(meeting="week1", line=46, speaker=ADA, start=0, text=OLD_WORDS))
        quote_in(opened, second, Quote(meeting="week2", line=47, speaker=BRAM, start=0, text=HIS_WORDS))
        prompt = f"{HIS_WORDS} {OLD_WORDS}"
        opened.store.calls.add(Call(key="k", team="Team 1", step="judge", model="m", prompt=prompt))
        opened.approve(*(item.id for item in opened.feedback()))
        opened.send("files")
        opened.report()
        opened.report(tmp_path / "elsewhere")
        (folder / "outbox" / "notes.txt").write_text("The instructor's own.")
        yield opened


def test_a_student_is_gone_from_every_file_and_stays_gone(course, tmp_path):
    assert {suffix for suffix, _ in traces(tmp_path, *BRAM_TRACES)} >= {".md", ".eml", ".csv", ".html", ".xlsx"}
    other = message(course, "Team 2")
    course.forget(student="BRAM@example.edu")
    assert traces(tmp_path, *BRAM_TRACES) == set()
    assert (speakers(course), len(course.meetings())) == ({ADA, CLEO}, 3)
    assert (message(course, "Team 1").to, message(course, "Team 1").status) == ([ADA, CLEO], "sent")

    assert message(course, "Team 2") == other
    assert len(list(course.folder.glob("outbox/*/Team-2_*.md"))) == 4
    assert other.id in {row[0] for row in csv_rows(next(course.folder.glob("outbox/*/mail-merge.csv")))}
    assert (course.folder / "outbox" / "notes.txt").exists()

    assert course.run().drafted == []
    course.report()
    write_meeting(course.folder / "other.csv", talk(PEOPLE, shift=2), meeting="week3")
    course.run()
    assert (traces(tmp_path, *BRAM_TRACES), speakers(course)) == (set(), {ADA, CLEO})
    write_roster(course.folder, (ADA, CLEO))
    course.run()
    assert (traces(tmp_path, *BRAM_TRACES), speakers(course)) == (set(), {ADA, CLEO})
    assert course.forget(student="BRAM@example.edu").messages == set()


def test_a_meeting_is_gone_and_stays_gone_when_its_team_is_renamed(course, tmp_path):
    kept = message(course, "Team 1")
    assert traces(tmp_path, "zeppelin")
    course.forget(meeting="week1")
    assert (traces(tmp_path, "zeppelin"), message(course, "Team 1")) == (set(), kept)
    course.run()
    assert {analysis.meeting.name for analysis in course.meetings()} == {"week2", "other"}
    for path in course.folder.glob("*.csv"):
        path.write_text(path.read_text().replace("Team 1", "Kestrel"))
    course.run()
    assert traces(tmp_path, "zeppelin") == set()


def test_everything_is_gone_and_only_new_meetings_are_read(course, tmp_path):
    course.forget(everything=True)
    assert traces(tmp_path, *BRAM_TRACES, "Ada", "Esme", "aluminium", "example.edu", "Team 1") == set()
    written = {path.name for path in tmp_path.rglob("*") if path.is_file() and ".teamlens" not in path.parts}
    assert written <= OWN_FILES
    with pytest.raises(TeamLensError, match="erased with `teamlens forget`"):
        course.run()
    write_meeting(course.folder / "week3.csv", talk(shift=3))
    course.run()
    assert [analysis.meeting.name for analysis in course.meetings()] == ["week3"]


def test_opting_out_clears_their_words_from_the_outbox_and_the_reports_too(course, tmp_path):
    (course.folder / "teamlens.toml").write_text(f'[reading]\nopted_out = ["{BRAM}"]\n')
    with Course(course.folder) as again:
        again.run()
        assert traces(tmp_path, "gondola") == set()
        assert not list(tmp_path.rglob("*Bram*"))
        assert list(course.folder.glob("outbox/*/Team-2_*.md"))
        index = again.report().index
        again.run()
        assert index.exists()


def test_without_a_roster_a_label_is_forgotten_in_one_team_only(tmp_path):
    for name, team in (("week1", "Team 1"), ("other", "Team 2")):
        rows = [*talk("ABC"), ("B", "A smaller motor would do."), ("A", f"{team} " + HIS_WORDS)]
        write_meeting(tmp_path / f"{name}.csv", rows, team=team)
    with Course(tmp_path) as course:
        course.run()
        with pytest.raises(TeamLensError, match="--team"):
            course.forget(student="A")
        course.forget(student="A", team="Team 1")
        course.run()
        assert (speakers(course), speakers(course, "Team 2")) == (set("BC"), set("ABC"))
        assert "A smaller motor would do." in list(course.store.meetings.lines("Team 1", "week1")["text"])
    assert traces(tmp_path, "Team 1 We could") == set()


def test_an_approved_message_that_loses_words_or_a_recipient_needs_a_new_approval(small_course):
    write_meeting(small_course / "week1.csv", [*talk(), ("iPhone", "Tell Bram that the frame is done, please.")])
    with Course(small_course) as course:
        [draft] = course.run().drafted
        course.approve(draft.id)
        assert traces(small_course, "Bram") >= {(".csv", "Bram")}
        course.forget(student=BRAM)
        assert course.send("files") == []
        with pytest.raises(TeamLensError, match="nothing to undo"):
            course.store.feedback.undo(course.store.feedback.get(draft.id), "me")
        assert traces(small_course, "Bram") == set()
        course.run()
        assert traces(small_course, "Bram") == set()


def test_the_command_asks_first_and_names_the_files_that_it_leaves(small_course):
    with Course(small_course) as course:
        course.run()
        for arguments, advice in [
            (["--student", BRAM], "Add --yes"),
            (["--student", "Bra", "--yes"], "No student is called 'Bra'"),
            (["--student", BRAM, "--everything", "--yes"], "exactly one"),
        ]:
            done = teamlens("forget", small_course, *arguments)
            assert (done.returncode, advice in done.stderr) == (1, True), done.stderr
        with course.store.database.exclusively("send"), pytest.raises(TeamLensError, match="Wait for it to end"):
            course.forget(everything=True)
        assert BRAM in speakers(course)
        assert "week1.csv" in teamlens("forget", small_course, "--student", BRAM, "--yes").stdout
        assert traces(small_course, "Bram") == set()


def test_a_note_on_a_student_who_is_in_no_team_goes_too(course):
    with (course.folder / "roster.csv").open("a") as roster:
        roster.write("Fenna Quist,fenna@example.edu,\n")
    course.run()
    course.note("", "Asked about a tandem.", student="Fenna Quist")
    course.forget(student="Fenna Quist")
    assert course.store.notes.all() == []
