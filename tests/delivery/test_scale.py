"""What a send writes and reads grows in step with the class."""

import os
import sqlite3

import psutil
import pytest

from teamlens.eval.send_speed import approved_class
from teamlens.pipeline import Course


@pytest.mark.parametrize("via", ["files", "moodle"])
def test_ten_times_the_teams_cost_at_most_twelve_times_the_bytes(tmp_path, monkeypatch, via):
    monkeypatch.setattr(os, "fsync", lambda _: None)

    def moved(teams):
        with Course(approved_class(tmp_path / str(teams), teams, size=1)) as course:
            # The store works in memory, so that only the route's own files are counted.
            database, memory = course.store.database, sqlite3.connect(":memory:", isolation_level=None)
            database._connection.backup(memory)
            database.close()
            database._connection = memory
            course.preview(via)
            before = psutil.Process().io_counters()
            assert [outcome.status for outcome in course.send(via)] == ["sent"] * 2 * teams
            after = psutil.Process().io_counters()
        return after.write_chars - before.write_chars, after.read_chars - before.read_chars

    (small, _), (large, read) = moved(40), moved(400)
    assert large <= 12 * small
    assert read <= large
