"""A course that release 0.1.0 stored opens whole, and nothing in it is drafted or sent again."""

import json
import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path

import pytest

from teamlens import Course, TeamLensError

RELEASED = Path(__file__).parent / "released"
EXPORTED = json.loads((RELEASED / "export.json").read_text(encoding="utf-8"))
FORGOTTEN = ("Farah", "Siddiqui")


@pytest.fixture
def course(tmp_path):
    shutil.copytree(RELEASED / "course", tmp_path, dirs_exist_ok=True)
    (tmp_path / ".teamlens").mkdir()
    with closing(sqlite3.connect(tmp_path / ".teamlens" / "course.db")) as store:
        store.executescript((RELEASED / "store.sql").read_text(encoding="utf-8"))
    with Course(tmp_path, level="both", all_periods=True) as opened:
        yield opened


def holds(new, old):
    """Whether all that was exported then is exported now. Keys may have been added."""
    if isinstance(old, dict):
        return all(key in new and holds(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def test_it_opens_whole(course):
    exported = course.export()
    assert holds(exported["feedback"], EXPORTED["feedback"])
    keys = ("team", "meeting", "date", "files", "scores", "participants")
    assert holds(exported["meetings"], [{key: meeting[key] for key in keys} for meeting in EXPORTED["meetings"]])
    assert sorted(course.ratings.table()["rating"].dropna()) == [2, 3, 4]
    assert {event.actor for event in course.log() if event.action == "edit"} == {"instructor", "assistant"}


def test_a_run_keeps_every_edit_and_rating_and_drafts_nothing_again(course):
    result = course.run()
    assert result.drafted == []
    now = {item.id: item for item in course.feedback()}
    for old in EXPORTED["feedback"]:
        assert (now[old["id"]].text, now[old["id"]].to) == (old["text"], old["to"])
        # Newer models may no longer bear out what an approved message says.
        assert now[old["id"]].status == old["status"] or now[old["id"]] in result.withdrawn
    assert sorted(course.ratings.table()["rating"].dropna()) == [2, 3, 4]


def test_a_send_delivers_what_was_approved_and_nothing_that_had_gone(course):
    approved = {(old["id"], name) for old in EXPORTED["feedback"] if old["status"] == "approved" for name in old["to"]}
    assert {(one.parcel.feedback.id, one.parcel.recipient.name) for one in course.send("files")} == approved
    assert course.send("files") == []


def test_what_was_forgotten_stays_forgotten(course):
    course.run()
    assert len(course.meetings()) == len(EXPORTED["meetings"]) == 3
    stored = b"".join(path.read_bytes() for path in (course.folder / ".teamlens").glob("course.db*"))
    assert [name for name in FORGOTTEN if name.encode() in stored] == []


def test_it_has_ids_which_hold_when_its_teams_are_renamed_and_the_forgotten_row_goes(course):
    def ids():
        intake = course.store.meetings.intake()
        return {*intake.team_uids.values(), *(one.uid for one in (*intake.people, *intake.meetings))}

    before, roster = ids(), course.folder / "roster.csv"
    assert len(before) == 2 + 6 + 3 and {one.uid for item in course.feedback() for one in item.recipients} < before
    rows = [row for row in roster.read_text(encoding="utf-8").splitlines() if FORGOTTEN[0] not in row]
    roster.write_text("\n".join(rows).replace(",Tern", ",Swift").replace(",Wren", ",Egret"), encoding="utf-8")
    result = course.run()
    assert (result.drafted, result.intake.questions, ids()) == ([], [], before)
    assert [meeting.team for meeting in result.intake.meetings] == ["Egret", "Swift", "Swift"]
    assert sorted(course.ratings.table()["rating"].dropna()) == [2, 3, 4]
    assert FORGOTTEN[1] not in json.dumps(course.export())


def test_one_with_a_damaged_record_is_refused_in_plain_words_and_left_as_it_is(course):
    with closing(sqlite3.connect(path := course.folder / ".teamlens" / "course.db")) as store, store:
        store.execute("UPDATE intake SET record = substr(record, 1, 100)")
    with pytest.raises(TeamLensError, match="It is damaged"):
        course.export()
    with closing(sqlite3.connect(path)) as store:
        assert store.execute("PRAGMA user_version").fetchone() == (1,)


@pytest.mark.parametrize("copied", [True, False])
def test_only_the_original_deletes_the_reports_that_it_wrote_outside_before_the_upgrade(course, copied):
    page = course.folder.with_name(f"{course.folder.name}-pages") / "index.html"
    page.parent.mkdir()
    page.write_text("Ingrid Solberg")
    with closing(sqlite3.connect(course.folder / ".teamlens" / "course.db")) as store, store:
        store.execute("INSERT INTO generated VALUES (?, '', '')", (str(page),))
    time.sleep(0.05)  # file times move in ticks
    elsewhere = (shutil.copytree if copied else Path.rename)(course.folder, f"{course.folder}-2")
    with Course(elsewhere) as other:
        erased = other.forget(everything=True)
    assert (page.exists(), erased.kept_reports) == (copied, {page.parent} if copied else set())
