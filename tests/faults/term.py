"""A course in the middle of a term, and what must be true of it whatever goes wrong."""

import sqlite3
from collections import Counter
from contextlib import closing

from teamlens.course.settings import database_path
from teamlens.output.tables import csv_rows
from teamlens.pipeline import Course
from tests.support.courses import PEOPLE, talk, write_meeting

TEAMS = {"Heron": PEOPLE, "Tern": ("Dara Finch", "Emil Sato", "Fay Okoro"), "Wren": ("Gus Lind", "Hana Roy", "Ivo Paz")}
EDIT = "Well done on the brakes, all of you."


def address(name):
    return f"{name.split()[0].lower()}@example.edu"


def write_term(folder):
    folder.mkdir()
    rows = [f"{name},{address(name)},{team}\n" for team, people in TEAMS.items() for name in people]
    (folder / "roster.csv").write_text("name,email,team\n" + "".join(rows), encoding="utf-8")
    for shift, team in enumerate(TEAMS):
        add_meeting(folder, team, "2026-09-14", shift)
    return folder


def add_meeting(folder, team, day, shift):
    (folder / team).mkdir(exist_ok=True)
    write_meeting(path := folder / team / f"{day}.csv", talk(TEAMS[team], shift=shift), team)
    return path


def begin_review(folder):
    """Heron's draft is edited and approved, Tern's is approved, and Wren's waits."""
    with Course(folder) as course:
        heron, tern, _ = sorted(course.run().drafted, key=lambda item: item.team)
        course.approve(course.store.feedback.edit(heron, EDIT, "Ines").id, tern.id)
    return folder


def messages(folder):
    """(status, text) by id."""
    with Course(folder) as course:
        return {item.id: (item.status, item.text) for item in course.feedback() if item.status != "superseded"}


def waiting(folder):
    return next(id for id, (status, _) in messages(folder).items() if status == "draft")


def outcome(folder):
    """All that a script can see of a sound store, less the ids, which are random."""
    with Course(folder) as course:
        exported = course.export()
    with closing(sqlite3.connect(database_path(folder))) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return exported["meetings"], [item | {"id": ""} for item in exported["feedback"]]


def received(folder, mail=None):
    """How many messages each address has, by email and in the outbox."""
    if mail:
        mail.wait_until_idle()
    merged = [row[3] for path in folder.glob("outbox/*/mail-merge.csv") for row in csv_rows(path)[1:]]
    return Counter([*merged, *(mail.delivered if mail else [])])


def finish_sending(folder, via, mail=None):
    """Send again, and settle what is in doubt by looking, as an instructor would. Everyone then has it once."""
    with Course(folder, **(mail.settings() if mail else {})) as course:
        course.send(via)
        got = received(folder, mail)
        for item in course.feedback():
            if item.status == "unknown":
                [doubt] = [event.recipient for event in course.log(item.id) if event.action == "unknown"]
                (course.arrived if got[address(doubt)] else course.approve)(item.id)
        course.send(via)
        assert [item.status for item in course.feedback()] == ["sent", "sent", "draft"]
    assert received(folder, mail) == {address(name): 1 for name in (*TEAMS["Heron"], *TEAMS["Tern"])}
