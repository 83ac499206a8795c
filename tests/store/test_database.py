import os
import sqlite3
import stat
import threading
from contextlib import closing
from types import SimpleNamespace

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.pipeline import Course
from teamlens.store import Store, database, drives
from tests.delivery.messages import queue
from tests.support.command import teamlens

LATER = (
    "ALTER TABLE feedback ADD COLUMN stars INTEGER",
    lambda connection: connection.execute("UPDATE feedback SET stars = coalesce(stars, 0) + 3"),
)


def pragma(folder, name):
    with closing(sqlite3.connect(database.database_path(folder))) as connection:
        return connection.execute(f"PRAGMA {name}").fetchone()[0]


def modes(folder):
    """Of all that TeamLens made in the course: (is a folder, permissions)."""
    return {(path.is_dir(), stat.S_IMODE(path.stat().st_mode) & 0o777) for path in folder.rglob("*")}


@pytest.fixture
def mounted(tmp_path, monkeypatch):
    """Puts the test's folder on a file system of the given type."""

    def mount(kind):
        table = [
            SimpleNamespace(mountpoint=str(at), fstype=fs, opts="rw") for at, fs in (("/", "ext4"), (tmp_path, kind))
        ]
        monkeypatch.setattr(drives.psutil, "disk_partitions", lambda all: table)

    return mount


def test_an_older_store_is_migrated_once_with_its_data(tmp_path, monkeypatch):
    id = queue(tmp_path)
    monkeypatch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, LATER))
    for _ in range(2):
        with Store(tmp_path) as store:
            assert store.database.query("SELECT id, stars FROM feedback") == [(id, 3)]
    assert pragma(tmp_path, "user_version") == len(database.MIGRATIONS)


def test_a_migration_that_fails_changes_nothing(tmp_path, monkeypatch):
    queue(tmp_path)
    with monkeypatch.context() as patch, pytest.raises(TeamLensError, match="cannot be used"):
        patch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, LATER, ("DROP TABLE missing",)))
        Store(tmp_path)
    with Store(tmp_path) as store:
        assert len(store.database.query("SELECT * FROM feedback")[0]) == 3


def test_a_newer_store_is_refused_and_left_as_it_is(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(database, "MIGRATIONS", (*database.MIGRATIONS, LATER))
        Store(tmp_path, create=True).close()
    before = database.database_path(tmp_path).read_bytes()
    with pytest.raises(TeamLensError, match="newer TeamLens"):
        Store(tmp_path)
    assert database.database_path(tmp_path).read_bytes() == before


def test_a_damaged_store_gets_a_plain_message(tmp_path):
    queue(tmp_path)
    database.database_path(tmp_path).write_bytes(b"not a database" * 100)
    with pytest.raises(TeamLensError, match="It is damaged"):
        Store(tmp_path)


def test_the_state_is_private_until_it_is_shared_and_then_again(tmp_path):
    def use():
        queue(tmp_path)
        with Course(tmp_path) as course:
            course.send("files")
            course.report()
            return modes(tmp_path)

    assert use() == {(True, 0o700), (False, 0o600)}
    group = max(os.getgroups() or [os.getgid()])
    assert teamlens("share", tmp_path, group).returncode == 0
    assert use() == {(True, 0o770), (False, 0o660)}
    assert {path.stat().st_gid for path in tmp_path.rglob("*")} == {group}
    assert teamlens("share", tmp_path, "--private").returncode == 0
    assert use() == {(True, 0o700), (False, 0o600)}


def test_an_unknown_group_shares_nothing(tmp_path):
    queue(tmp_path)
    with Course(tmp_path) as course, pytest.raises(TeamLensError, match="no group called"):
        course.share("no-such-group-here")
    assert modes(tmp_path) == {(True, 0o700), (False, 0o600)}


def test_a_copy_that_is_open_to_all_is_closed_again(tmp_path):
    queue(tmp_path)
    for path in tmp_path.rglob("*"):
        path.chmod(0o755)
    Store(tmp_path).close()
    assert modes(tmp_path) == {(True, 0o700), (False, 0o600)}


@pytest.mark.parametrize(
    ("kind", "place", "journal"),
    [
        ("ext4", "boxes", "wal"),
        ("nfs4", "course", "delete"),
        ("cifs", "course", "delete"),
        ("fuse.sshfs", "course", "delete"),
        ("ext4", "OneDrive - Example University", "delete"),
        ("ext4", "Dropbox (Personal)", "delete"),
    ],
)
def test_the_write_ahead_log_is_used_only_on_a_local_disk(tmp_path, mounted, kind, place, journal):
    mounted(kind)
    queue(tmp_path / place)
    assert pragma(tmp_path / place, "journal_mode") == journal


def test_a_store_that_was_once_on_the_network_stays_off_the_log_on_the_server_too(tmp_path, mounted):
    for kind in ("ext4", "nfs", "ext4"):
        mounted(kind)
        queue(tmp_path)
    assert pragma(tmp_path, "journal_mode") == "delete"
    with Store(tmp_path) as store:
        assert len(store.feedback.all()) == 3


def test_a_log_in_use_on_a_network_drive_is_refused_with_the_cause(tmp_path, mounted):
    mounted("ext4")
    with Store(tmp_path, create=True):
        mounted("nfs")
        with pytest.raises(TeamLensError, match=r"network drive \(nfs\)"):
            Store(tmp_path)


def test_a_sync_conflict_is_refused(tmp_path):
    (tmp_path / ".stfolder").mkdir()
    queue(tmp_path)
    (tmp_path / ".teamlens" / "course (conflicted copy).db").touch()
    with pytest.raises(TeamLensError, match="two versions"):
        Store(tmp_path)


def test_a_store_that_another_program_is_just_making_is_waited_for(tmp_path):
    path = database.database_path(tmp_path)
    path.parent.mkdir(mode=0o700)
    with closing(sqlite3.connect(path, isolation_level=None, check_same_thread=False)) as other:
        other.execute("BEGIN IMMEDIATE")
        done = threading.Timer(0.3, other.rollback)
        done.start()
        try:
            with Store(tmp_path, create=True) as store:
                assert store.database.query("PRAGMA journal_mode") == [("wal",)]
        finally:
            done.join()
