"""The migration that gives ids to the students, teams and meetings of a store that release 0.1.0 wrote."""

import json
import sqlite3
from collections import Counter
from itertools import count
from typing import Any

from teamlens.course.sketch import shingles, sketch


def give_ids(connection: sqlite3.Connection) -> None:
    if not (row := connection.execute("SELECT record FROM intake").fetchone()):
        return
    intake, numbers = json.loads(row[0]), count(1)
    people = intake["people"]
    _mark_people(people, numbers)
    uids = {(None if person["listed"] else person["team"], person["name"]): person["uid"] for person in people}

    def uid(team: str, name: str) -> str:
        return uids.get((team, name)) or uids.get((None, name), "")

    stored = {
        (t, m): json.loads(g)["meeting"] for t, m, g in connection.execute("SELECT team, meeting, glance FROM meetings")
    }
    meetings = stored | {(meeting["team"], meeting["name"]): meeting for meeting in intake["meetings"]}
    known = []
    for (team, name), meeting in meetings.items():
        meeting["uid"] = f"m{next(numbers)}"
        speakers, texts = _update_meeting(connection, team, name, meeting["uid"])
        heard = {speaker: uid(team, speaker) for speaker in speakers if uid(team, speaker)}
        listed = [person["uid"] for person in people if person["listed"] and person["team"] == team]
        members = sorted({*listed, *heard.values()})
        sample = sketch(shingles(texts)) if texts else []
        known.append({"meeting": meeting, "sketch": sample, "expected": listed, "members": members, "labels": heard})
    names = [*(team for person in people for team in person["teams"]), *(team for team, _ in meetings)]
    intake["team_uids"] = {name: f"t{next(numbers)}" for name in dict.fromkeys(names)}
    teams = [{"uid": own, "name": name} for name, own in intake["team_uids"].items()]
    registry = {"issued": next(numbers), "teams": teams, "meetings": known}
    connection.execute("UPDATE intake SET record = ?", (json.dumps(intake, ensure_ascii=False),))
    connection.execute("INSERT INTO registry VALUES (1, ?)", (json.dumps(registry, ensure_ascii=False),))
    for id, team, record in connection.execute("SELECT id, team, record FROM feedback").fetchall():
        item = json.loads(record)
        for recipient in item["recipients"]:
            recipient["uid"] = uid(team, recipient["name"])
        connection.execute("UPDATE feedback SET record = ? WHERE id = ?", (json.dumps(item, ensure_ascii=False), id))


def _mark_people(people: list[dict[str, Any]], numbers: "count[int]") -> None:
    """Give ids, and mark who is on a roster. That release kept a namesake's plain name as an alias."""
    plain = [next((a for a in p["aliases"] if p["name"].startswith(f"{a} (")), p["name"]) for p in people]
    bearers = Counter(name.casefold() for name in plain)
    for person, name in zip(people, plain, strict=True):
        person["uid"] = f"s{next(numbers)}"
        person["listed"] = bool(person["teams"] or person["email"] or person["id"] or person["consent_listed"])
        if person["listed"] and bearers[name.casefold()] > 1:
            person["suffix"] = person["name"].removeprefix(name)


def _update_meeting(connection: sqlite3.Connection, team: str, name: str, uid: str) -> tuple[set[str], list[str]]:
    """Write the id into a stored meeting, and return its speakers and their words."""
    where = "WHERE team = ? AND meeting = ?"
    connection.execute(
        "UPDATE meetings SET glance = json_set(glance, '$.meeting.uid', ?), "
        f"analysis = json_set(analysis, '$.meeting.uid', ?) {where}",
        (uid, uid, team, name),
    )
    if not (row := connection.execute(f"SELECT lines FROM meetings {where}", (team, name)).fetchone()):
        return set(), []
    lines = json.loads(row[0])
    speaker, text = (lines["columns"].index(column) for column in ("speaker", "text"))
    return {line[speaker] for line in lines["data"]}, [line[text] for line in lines["data"]]
