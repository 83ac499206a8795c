"""The schema, as the steps that bring a store of any earlier version up to date."""

import json
import sqlite3
from collections.abc import Callable
from pathlib import Path

from teamlens.course.records import Analysis
from teamlens.store.migrate_ids import give_ids
from teamlens.store.search import searchable


def claim_outside_files(connection: sqlite3.Connection) -> None:
    """Record which course wrote each file outside it, as release 0.1.0 did not; "" if it was not this one.

    Copying gives every file a new `st_ctime`, so a course in which nothing is as old as a report is a later copy.
    """
    store = connection.execute("SELECT file FROM pragma_database_list WHERE name = 'main'").fetchone()[0]
    course = Path(store).resolve().parents[1]
    since = min(path.lstat().st_ctime for path in course.rglob("*"))
    for (path,) in connection.execute("SELECT DISTINCT path FROM generated").fetchall():
        if Path(path).is_absolute():
            copied = Path(path).exists() and Path(path).stat().st_mtime < since
            connection.execute("INSERT INTO outside VALUES (?, ?)", (path, "" if copied else str(course)))


def index_stored_meetings(connection: sqlite3.Connection) -> None:
    """Fill the table of searchable text from the meetings that a store already holds."""
    for team, meeting, stored in connection.execute("SELECT team, meeting, lines FROM meetings"):
        table = json.loads(stored)
        lines = (row[table["columns"].index("text")] for row in table["data"])
        connection.execute("INSERT INTO searchable VALUES (?, ?, ?)", (team, meeting, searchable(lines)))


def add_attendance(connection: sqlite3.Connection) -> None:
    """Write each meeting's attendance into its headline. An analysis works it out as it is read."""
    for (rowid,) in connection.execute("SELECT rowid FROM meetings").fetchall():
        (record,) = connection.execute("SELECT analysis FROM meetings WHERE rowid = ?", (rowid,)).fetchone()
        attendance = json.dumps(Analysis.model_validate_json(record).attendance)
        update = "UPDATE meetings SET glance = json_set(glance, '$.attendance', json(?)) WHERE rowid = ?"
        connection.execute(update, (attendance, rowid))


# Entry n takes a store from version n to n + 1. A released entry never changes.
# A step is an SQL statement, or a function of the connection. It must not use today's records, as those will change.
MIGRATIONS: tuple[tuple[str | Callable[[sqlite3.Connection], None], ...], ...] = (
    (
        "CREATE TABLE intake (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL)",
        # SQLite reads a row from the front, so the small columns come first.
        """CREATE TABLE meetings (team TEXT, meeting TEXT, glance TEXT NOT NULL, judgment TEXT, analysis TEXT NOT NULL,
           lines TEXT NOT NULL, PRIMARY KEY (team, meeting))""",
        """CREATE TABLE dismissals (team TEXT, meeting TEXT, kind TEXT, speaker TEXT, lines TEXT NOT NULL,
           at TEXT NOT NULL, actor TEXT NOT NULL, PRIMARY KEY (team, meeting, kind, speaker))""",
        "CREATE TABLE feedback (id TEXT PRIMARY KEY, team TEXT NOT NULL, record TEXT NOT NULL)",
        "CREATE INDEX feedback_team ON feedback (team)",
        "CREATE INDEX feedback_status ON feedback (json_extract(record, '$.status'))",
        """CREATE TABLE log (id INTEGER PRIMARY KEY, feedback TEXT NOT NULL, at TEXT NOT NULL, actor TEXT NOT NULL,
           action TEXT NOT NULL, before TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0)""",
        "CREATE INDEX log_feedback ON log (feedback)",
        """CREATE TABLE deliveries (id INTEGER PRIMARY KEY, feedback TEXT NOT NULL, recipient TEXT NOT NULL,
           address TEXT NOT NULL, route TEXT NOT NULL, at TEXT NOT NULL, actor TEXT NOT NULL, outcome TEXT NOT NULL,
           detail TEXT NOT NULL)""",
        "CREATE INDEX deliveries_feedback ON deliveries (feedback)",
        "CREATE TABLE generated (path TEXT, feedback TEXT, row TEXT, PRIMARY KEY (path, feedback, row))",
        "CREATE TABLE forgotten (mark TEXT PRIMARY KEY, salt TEXT NOT NULL)",
        """CREATE TABLE calls (id INTEGER PRIMARY KEY, key TEXT NOT NULL, at TEXT NOT NULL, team TEXT NOT NULL,
           step TEXT NOT NULL, model TEXT NOT NULL, prompt TEXT NOT NULL, reply TEXT NOT NULL, error TEXT NOT NULL,
           tokens INTEGER NOT NULL)""",
        "CREATE INDEX calls_key ON calls (key)",
        "CREATE TABLE experiment (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL)",
        "CREATE TABLE ratings (id INTEGER PRIMARY KEY, record TEXT NOT NULL)",
        "CREATE TABLE sheet_rows (id TEXT PRIMARY KEY, record TEXT NOT NULL)",
    ),
    (
        """CREATE TABLE flags_read (team TEXT, meeting TEXT, mark TEXT, at TEXT NOT NULL, actor TEXT NOT NULL,
           PRIMARY KEY (team, meeting, mark))""",
    ),
    (
        "CREATE TABLE registry (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL)",
        "CREATE TABLE outside (path TEXT PRIMARY KEY, course TEXT NOT NULL)",
        "CREATE TABLE shown (feedback TEXT, login TEXT, version TEXT NOT NULL, PRIMARY KEY (feedback, login))",
        give_ids,
        claim_outside_files,
    ),
    (
        """CREATE TABLE notes (id INTEGER PRIMARY KEY, team TEXT NOT NULL, student TEXT NOT NULL, text TEXT NOT NULL,
           at TEXT NOT NULL, actor TEXT NOT NULL)""",
        "CREATE TABLE reviewers (team TEXT PRIMARY KEY, reviewer TEXT NOT NULL)",
        "CREATE TABLE searchable (team TEXT, meeting TEXT, words TEXT NOT NULL, PRIMARY KEY (team, meeting))",
        """CREATE TRIGGER meeting_deleted AFTER DELETE ON meetings BEGIN
           DELETE FROM searchable WHERE team = old.team AND meeting = old.meeting; END""",
        index_stored_meetings,
    ),
    (
        """CREATE TABLE corrections (team TEXT, meeting TEXT, speaker TEXT, record TEXT NOT NULL, at TEXT NOT NULL,
           actor TEXT NOT NULL)""",
        "CREATE INDEX corrections_team ON corrections (team)",
        add_attendance,
    ),
    ("ALTER TABLE calls ADD COLUMN version TEXT NOT NULL DEFAULT ''",),
)
