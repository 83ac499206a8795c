"""Give the meetings of an older store their attendance."""

import json
import sqlite3

from teamlens.course.records import Analysis


def add_attendance(connection: sqlite3.Connection) -> None:
    """Write it into each headline. An analysis works it out as it is read."""
    for (rowid,) in connection.execute("SELECT rowid FROM meetings").fetchall():
        (record,) = connection.execute("SELECT analysis FROM meetings WHERE rowid = ?", (rowid,)).fetchone()
        attendance = json.dumps(Analysis.model_validate_json(record).attendance)
        update = "UPDATE meetings SET glance = json_set(glance, '$.attendance', json(?)) WHERE rowid = ?"
        connection.execute(update, (attendance, rowid))
