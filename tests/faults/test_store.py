"""A store that another program holds, that is damaged, or that two commands want at once."""

import random
import sqlite3
import threading
from contextlib import closing, contextmanager

import pytest

from teamlens.course.settings import database_path
from teamlens.store import Store
from tests.faults import troubles
from tests.faults.processes import Child, Command, Review, refused, run, succeed
from tests.faults.term import add_meeting, finish_sending, messages, outcome, waiting, write_term

PAGE = 4096
TOUR = ("enter", "end", "d", "m", "escape", "a", "u")
"""Keys that make the review read every kind of record."""


def commands(folder):
    return {
        "export": Command("export", folder),
        "approve": Command("approve", folder, waiting(folder)),
        "review": Review(folder, *TOUR),
        "report": Command("report", folder),
        "send": Command("send", folder, "--via", "files"),
        "run": Command("run", folder),
    }


def complaints(ended):
    return " ".join([ended.errors, *(complaint for seen in ended.reports for complaint in seen.complaints)])


@contextmanager
def held(folder):
    """As a database browser holds it while a change is not yet written."""
    with closing(sqlite3.connect(database_path(folder), check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        yield other


def test_a_locked_store_can_be_read_and_refuses_changes(folder):
    add_meeting(folder, "Wren", "2026-09-21", 7)
    before = outcome(folder)
    with held(folder):
        for name, work in commands(folder).items():
            ended = run(work, troubles.impatience)
            assert ended.code == (name not in ("export", "review")), (name, ended)
            assert name == "export" or "program" in complaints(ended), (name, ended)
    assert outcome(folder) == before
    finish_sending(folder, "files")


def test_a_brief_lock_is_waited_out(folder):
    id = waiting(folder)
    with held(folder) as other:
        (timer := threading.Timer(1, other.rollback)).start()
        succeed("approve", folder, id)
        timer.join()
    assert messages(folder)[id][0] == "approved"


@pytest.mark.parametrize("share", [0, 0.0002, 0.5])
def test_a_store_that_is_cut_short_is_never_taken_for_a_new_one(folder, share):
    """A new one would know of no send, so everything could go out again."""
    works, path = commands(folder), database_path(folder)
    path.write_bytes(left := (whole := path.read_bytes())[: int(share * len(whole))])
    for work in works.values():
        refused(run(work), "damaged.*backup")
        assert path.read_bytes() == left
    path.write_bytes(whole)
    finish_sending(folder, "files")


def test_the_course_starts_afresh_once_a_damaged_store_is_moved_away(folder):
    database_path(folder).write_bytes(b"")
    database_path(folder).parent.rename(folder.parent / "damaged")
    succeed("run", folder)
    assert [status for status, _ in messages(folder).values()] == ["draft"] * 3


@pytest.mark.parametrize("trials", [3, pytest.param(40, marks=pytest.mark.long)])
def test_overwritten_pages_never_give_a_wrong_answer_or_a_traceback(copy, trials):
    chance, sound, refusals = random.Random(trials), succeed("export", copy()), 0
    for _ in range(trials):
        works, path = commands(folder := copy()), database_path(folder)
        with path.open("r+b") as file:
            for page in chance.sample(range(1, path.stat().st_size // PAGE), 3):
                file.seek(page * PAGE)
                file.write(chance.choice([bytes(PAGE), chance.randbytes(PAGE)]))
        for name, work in works.items():
            ended = run(work)
            assert ended.code == 0 or "damaged" in ended.errors, (name, ended)
            assert "Quill" not in ended.errors, "no part of a record belongs in the message"
            assert name != "export" or ended.code or ended.output == sound
            refusals += ended.code
    assert refusals


@pytest.mark.parametrize(
    ("table", "column", "noticed_by"),
    [
        ("feedback", "record", {"export", "approve", "review", "report", "send", "run"}),
        ("intake", "record", {"review", "report"}),
        ("meetings", "glance", {"review", "report"}),
        ("meetings", "analysis", {"export", "review", "report"}),
        ("meetings", "judgment", {"export", "review", "report"}),
        ("meetings", "lines", {"review"}),
    ],
)
def test_a_record_that_no_longer_parses_is_called_damage(folder, table, column, noticed_by):
    works = commands(folder)
    with Store(folder) as store:
        store.database.query(f"UPDATE {table} SET {column} = ?", '{"status": "approved", "files": 7, "data": 7}')
    said = {name: complaints(run(work)) for name, work in works.items()}
    assert all("damaged" in said[name] for name in noticed_by), said


@pytest.mark.parametrize("rounds", [1, pytest.param(15, marks=pytest.mark.long)])
def test_runs_that_start_together_end_as_one_would(tmp_path, rounds):
    succeed("run", alone := write_term(tmp_path / "alone"))
    for round in range(rounds):
        folder = write_term(tmp_path / str(round))
        ends = [child.wait() for child in [Child(Command("run", folder)) for _ in range(3)]]
        assert any(ended.code == 0 for ended in ends)
        assert all(ended.code == 0 or "Another `teamlens run`" in ended.errors for ended in ends), ends
        assert outcome(folder) == outcome(alone)


@pytest.mark.parametrize("rounds", [1, pytest.param(15, marks=pytest.mark.long)])
def test_two_sends_a_run_and_a_report_at_once(copy, rounds):
    for _ in range(rounds):
        works = commands(folder := copy())
        ends = [child.wait() for child in [Child(works[name]) for name in ("send", "run", "send", "report")]]
        assert all(ended.code in (0, 3) or "Another `teamlens send`" in ended.errors for ended in ends), ends
        finish_sending(folder, "files")


def test_a_second_run_is_told_to_wait_and_changes_nothing(folder):
    add_meeting(folder, "Wren", "2026-09-21", 7)
    before = outcome(folder)
    with Store(folder) as store, store.database.exclusively("run"):
        refused(run(Command("run", folder)), "Another `teamlens run`.*Wait")
    assert outcome(folder) == before
