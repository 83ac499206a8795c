"""Erase a student, a meeting or everything. The course's own files are the instructor's, and stay as they are."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Status
from teamlens.course.intake import Intake, Meeting
from teamlens.course.names import name_words
from teamlens.course.registry import Registry
from teamlens.course.roster import Student
from teamlens.course.utterances import COURSE_COLUMNS
from teamlens.store import Store
from teamlens.store.database import NO_WAL
from teamlens.store.erasure import delete_message, erase_from
from teamlens.store.forgotten import ERASED, EVERY_TEAM, TOKEN, Forgotten
from teamlens.store.recordings import CACHE_FOLDER, RECORDING, RecordingCache, identify
from teamlens.store.renames import PERSON_KEYS


@dataclass
class Erased:
    what: str
    teams: set[str] = field(default_factory=set)
    messages: set[str] = field(default_factory=set)
    """The ids of those that were deleted or changed."""
    files: int = 0
    """Reports and outbox files that were deleted or lost rows."""
    sources: set[str] = field(default_factory=set)
    """The instructor's own transcripts that still hold it."""
    remainder: tuple[Intake, pd.DataFrame] | None = None
    """The team's meetings without the student, to be scored again."""


@contextmanager
def alone(store: Store) -> Iterator[None]:
    """No run, send, report or comparison may write back what is being erased."""
    with ExitStack() as locks:
        for job in ("run", "send", "report", "compare"):
            locks.enter_context(store.database.exclusively(job))
        store.deliveries.settle()
        yield


@contextmanager
def _erasing(store: Store, erased: Erased) -> Iterator[Forgotten]:
    """The files go before the store commits, so an interrupted erasure can simply be asked for again."""
    with store.database.transaction():
        yield (forgotten := Forgotten(store.database))
        forgotten.save(store.database)
        for team in erased.teams:
            store.calls.remove(team)
        erased.files = store.generated.withdraw(erased.messages) + store.generated.withdraw_reports()
    RecordingCache(store.folder).keep_only(store.meetings.intake())
    own = (store.database.path.name, NO_WAL, CACHE_FOLDER)
    for path in store.database.path.parent.iterdir():
        if not path.name.startswith(own) and path.suffix != ".lock":
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    store.database.shred()


def _everyone(store: Store) -> list[Student]:
    """With a row for each team that a person has been in, even one who has since left the roster."""
    intake = store.meetings.intake()
    people = {(person.team, person.name): person for person in (*intake.people, *intake.former)}
    messages = store.feedback.all(nudges=True)
    seen = [Student(team=item.team, **to.model_dump()) for item in messages for to in item.recipients]
    seen += [Student(team=item.team, name=item.addressee) for item in messages if item.addressee]
    for analysis in store.meetings.analyses():
        names = [*(person.speaker for person in analysis.participants), *analysis.meeting.absent]
        seen += [Student(team=analysis.meeting.team, name=name) for name in names if name]
    rostered = {person.name: person for person in people.values() if person.listed}
    for person in seen:
        known = rostered.get(person.name, person)
        people.setdefault((person.team, person.name), known.model_copy(update={"team": person.team}))
    return list(people.values())


def _find(people: list[Student], who: str, team: str | None) -> list[Student]:
    def identity(person: Student) -> object:
        return person.uid or (person.email or "").casefold() or (person.name, person.id or person.team)

    fitting = {
        identity(person): person
        for person in people
        if team in (None, person.team)
        and who.casefold()
        in (label.casefold() for label in (person.name, person.email, person.id, *person.aliases) if label)
    }
    # "Alex" may be one student's settled label, and still another's first name.
    if fitting and not any(who.casefold() == person.name.casefold() for person in fitting.values()):
        namesakes = (p for p in people if team in (None, p.team) and who.casefold() in p.name.casefold().split())
        fitting |= {identity(person): person for person in namesakes}
    if len(fitting) > 1:
        listed = "; ".join(f"{person.email or person.name} in {person.team}" for person in list(fitting.values())[:8])
        raise TeamLensError(f"More than one student is called {who!r} ({listed}). Give their email address, or --team.")
    return [person for person in people if identity(person) in fitting]


def _words(rows: list[Student], teammates: list[Student], is_ordinary: Callable[[str], bool]) -> set[str]:
    """How their name may be written in speech. A part that a teammate shares stays, as does "will" in lower case."""
    shared = {word.casefold() for person in teammates for word in TOKEN.findall(person.name)}
    words = set()
    for person in rows:
        nicknames = [
            word
            for alias in person.aliases
            for word in TOKEN.findall(alias)
            if not is_ordinary(word) or alias in person.former_names
        ]
        for word in (
            *TOKEN.findall(person.name.partition(" (")[0]),
            *nicknames,
            person.email or "",
            *(a for a in person.former_names if "@" in a),
        ):
            if len(word) > 1 and not word.isdecimal() and word.casefold() not in shared:
                words |= {word, word.title(), word.upper(), word if is_ordinary(word) else word.lower()}
    return words


def forget_student(store: Store, who: str, team: str | None, is_ordinary: Callable[[str], bool]) -> Erased:
    people, request = _everyone(store), ("request", team or "", who.casefold())
    if not (rows := _find(people, who, team)):
        return _again(store, request, f"No student is called {who!r}. Give their full name or email address.")
    erased, names = Erased(rows[0].name, {row.team for row in rows if row.team}), {row.name for row in rows}
    own_teams, registry, others = set(erased.teams), store.meetings.registry(), [p for p in people if p not in rows]
    with _erasing(store, erased) as forgotten:
        forgotten.add(*request)
        _mark_student(forgotten, rows, others, registry, is_ordinary)
        # Where speakers were told apart by their voices, any line may be this student's.
        for meeting in (one.meeting for one in store.meetings.headlines() if one.meeting.team in own_teams):
            erased.sources.update(meeting.files)
            if meeting.by_voice:
                _forget_one(store, erased, forgotten, meeting, registry)
        spared = {word for person in others for word in name_words(person.name)}
        redactors = {
            known.name: forgotten.redactor([known.name, *known.former_names], spared) for known in registry.teams
        }

        def redactor(name: str) -> Callable[[str], str]:
            return redactors.get(name) or forgotten.redactor([name], spared)

        intake = store.meetings.intake()
        table = _without_student(store, intake, registry, erased, names, redactor)
        _remove_from_intake(intake, rows, own_teams, redactor)
        intake.mentioned = sorted({*intake.mentioned, *forgotten.mentioned(table["text"], own_teams)})
        store.meetings.save_intake(intake, registry)
        for name in own_teams:
            store.ratings.erase(name)
        for name in erased.teams:
            store.database.query("DELETE FROM meetings WHERE team = ?", name)
        for name in store.feedback.teams() | redactors.keys():
            _forget_recipient(
                store, erased, name, names if name in own_teams or rows[0].listed else set(), redactor(name)
            )
        changed = [meeting for meeting in intake.meetings if meeting.team in erased.teams]
        erased.remainder = intake.model_copy(update={"meetings": changed}), table
    return erased


def _mark_student(
    forgotten: Forgotten,
    rows: list[Student],
    others: list[Student],
    registry: Registry,
    is_ordinary: Callable[[str], bool],
) -> None:
    """Mark all by which a later run may meet the student, and take their id out of the registry."""
    teams, uids = {row.team for row in rows}, {row.uid for row in rows}
    teammates = [person for person in others if person.team in teams]
    shared = {alias for person in teammates for alias in person.aliases}
    labels = {row.name for row in rows} | ({alias for row in rows for alias in row.aliases} - shared)
    for row in rows:
        forgotten.add_row(row, registry.readings)
        for address in (former for former in row.former_names if "@" in former):
            forgotten.add("email", address.casefold())
        for label in labels:
            forgotten.add("label", row.team or "", label)
        for word in _words(rows, teammates, is_ordinary):
            forgotten.add("word", row.team or "", word)
    for word in _words(rows, others, is_ordinary) if rows[0].listed else ():
        if not is_ordinary(word):
            forgotten.add("word", EVERY_TEAM, word)
    for known in registry.meetings:
        if uids.intersection(known.members):
            forgotten.add("attended", known.meeting.uid)
        for label in [label for label, uid in known.labels.items() if uid in uids]:
            forgotten.add("spoke", known.meeting.uid, label)
            del known.labels[label]
        known.members, known.expected = ([u for u in own if u not in uids] for own in (known.members, known.expected))


def _without_student(
    store: Store,
    intake: Intake,
    registry: Registry,
    erased: Erased,
    names: set[str],
    redactor: Callable[[str], Callable[[str], str]],
) -> pd.DataFrame:
    """Return the stored lines without the student's, and without their name. Each team that this changes is noted."""
    own_teams, rows, meetings = set(erased.teams), [], []
    speaker, text = (COURSE_COLUMNS.index(column) for column in ("speaker", "text"))
    for meeting in intake.meetings:
        gone, redact = names if meeting.team in own_teams else set(), redactor(meeting.team)
        lines = _stored_lines(store, meeting)
        kept = [[*row[:text], redact(row[text]), *row[text + 1 :]] for row in lines if row[speaker] not in gone]
        if kept != lines:
            erased.teams.add(meeting.team)
        meeting.withheld += len(lines) - len(kept)
        meeting.absent = [name for name in meeting.absent if name not in gone]
        if kept:
            meetings.append(meeting)
            rows += kept
    intake.meetings, now = meetings, {meeting.uid: meeting for meeting in intake.meetings}
    for known in registry.meetings:
        gone, redact = names if known.meeting.team in own_teams else set(), redactor(known.meeting.team)
        known.meeting = now.get(known.meeting.uid) or known.meeting.model_copy(update={"absent": []})
        known.lines = [
            line.model_copy(update={"text": redact(line.text)}) for line in known.lines if line.speaker not in gone
        ]
    return pd.DataFrame(rows, columns=COURSE_COLUMNS).astype({"start": float, "end": float})


def _remove_from_intake(
    intake: Intake, rows: list[Student], teams: set[str], redactor: Callable[[str], Callable[[str], str]]
) -> None:
    uids = {row.uid for row in rows} - {""}
    intake.people = [person for person in intake.people if person.uid not in uids and person not in rows]
    intake.former = [person for person in intake.former if person.uid not in uids]
    labels = {label.casefold() for row in rows for label in (row.name, row.email, row.id, *row.aliases) if label}
    for listed in intake.options.get("reading", {}).values():
        if isinstance(listed, list):
            listed[:] = [label for label in listed if label.casefold() not in labels]
    intake.questions = [one for one in intake.questions if redactor(one.team)(one.label) == one.label]
    for question in intake.questions:
        question.candidates = [name for name in question.candidates if name.casefold() not in labels]
        question.samples = list(map(redactor(question.team), question.samples))
    # The next reading writes again what is still to be said.
    intake.doubts = []
    others = {path for meeting in intake.meetings if meeting.team not in teams for path in meeting.files}
    for report in intake.files:
        if any(label in note.casefold() for note in report.notes for label in labels):
            report.notes = []
        # All that was made of these teams' recordings goes, as does unfinished work, which may be any team's.
        if report.path not in others:
            report.cached = []
    for meeting in (meeting for meeting in intake.meetings if meeting.team in teams):
        meeting.signals, meeting.notes = {}, []


def _forget_recipient(store: Store, erased: Erased, team: str, names: set[str], redact: Callable[[str], str]) -> None:
    _forget_rows(store, team, names, redact)
    for name in names:
        store.database.query(
            "DELETE FROM deliveries WHERE recipient = ? AND feedback IN (SELECT id FROM feedback WHERE team = ?)",
            *(name, team),
        )
    for item in store.feedback.all(team, nudges=True):
        others = [recipient for recipient in item.recipients if recipient.name not in names]
        if item.addressee in names or (item.recipients and not others):
            delete_message(store, item.id)
        elif not erase_from(store, item, lambda quote: quote.speaker in names, redact, recipients=others):
            if any(names & set(old.to) for old in store.feedback.versions(item.id)):
                store.feedback.forget_versions(item.id)
            else:
                continue
        erased.messages.add(item.id)


def _forget_rows(store: Store, team: str, names: set[str], redact: Callable[[str], str]) -> None:
    """In the team's other tables, such as notes and corrections: delete the rows about them, and redact any `text`."""
    query = store.database.query
    for table, columns in store.database.team_tables().items():
        if table in ("meetings", "feedback"):
            continue
        for name in names:
            for column in set(PERSON_KEYS).intersection(columns):
                query(f"DELETE FROM {table} WHERE team = ? AND {column} = ?", team, name)
            if "record" in columns:
                query(
                    f"DELETE FROM {table} WHERE team = ? AND EXISTS (SELECT 1 FROM json_tree(record) WHERE atom = ?)",
                    team,
                    name,
                )
        for rowid, text in query(f"SELECT rowid, text FROM {table} WHERE team = ?", team) if "text" in columns else ():
            query(f"UPDATE {table} SET text = ? WHERE rowid = ?", redact(text), rowid)


def forget_meeting(store: Store, name: str, team: str | None) -> Erased:
    request, registry = ("request", team or "", name), store.meetings.registry()
    meetings = [meeting for meeting in _meetings(store, registry) if team in (None, meeting.team)]
    found = [meeting for meeting in meetings if name == meeting.name]
    found = found or [meeting for meeting in meetings if name in (str(meeting.date), *meeting.files)]
    found = found or [
        meeting
        for meeting in meetings
        if any(name in (file.name, file.stem) for file in map(PurePosixPath, meeting.files))
    ]
    if not found:
        return _again(store, request, f"No meeting is called {name!r}. Give its name, its date or its file.")
    if len(found) > 1:
        listed = "; ".join(f"{meeting.name} of {meeting.team}" for meeting in found[:8])
        raise TeamLensError(f"More than one meeting fits {name!r} ({listed}). Give its name, and --team.")
    [meeting] = found
    erased = Erased(f"{meeting.name} of {meeting.team}", {meeting.team}, sources=set(meeting.files))
    with _erasing(store, erased) as forgotten:
        forgotten.add(*request)
        _forget_one(store, erased, forgotten, meeting, registry)
    return erased


def _meetings(store: Store, registry: Registry) -> list[Meeting]:
    """Every meeting that the course has had, even one whose file is gone."""
    stored = (headline.meeting for headline in store.meetings.headlines())
    return list({(m.team, m.name): m for m in (*(known.meeting for known in registry.meetings), *stored)}.values())


def _mark_meetings(store: Store, forgotten: Forgotten, meetings: list[Meeting], registry: Registry) -> None:
    """Mark them by their words and, where a file holds nothing else, by that file's content."""
    intake, sketches = store.meetings.intake(), {known.meeting.uid: known.sketch for known in registry.meetings}
    reports = {report.path: report for report in intake.files}
    uses = Counter(path for meeting in intake.meetings for path in meeting.files)
    for meeting in meetings:
        forgotten.add_meeting(meeting, sketches.get(meeting.uid, []))
        for report in (reports[path] for path in meeting.files if path in reports):
            if report.format == RECORDING:
                with suppress(OSError):
                    forgotten.add("recording", report.identity or identify(store.folder / report.path))
            if report.content and uses[report.path] == 1:
                forgotten.add("content", report.content)


def _forget_one(store: Store, erased: Erased, forgotten: Forgotten, meeting: Meeting, registry: Registry) -> None:
    key, intake = (meeting.team, meeting.name), store.meetings.intake()
    _mark_meetings(store, forgotten, [meeting], registry)
    _forget_feedback_on(store, erased, meeting)
    store.ratings.erase(*key)
    said = "\n".join(row[COURSE_COLUMNS.index("text")] for row in _stored_lines(store, meeting))
    store.meetings.remove(*key)
    for table, columns in store.database.team_tables().items():
        if "meeting" in columns:
            store.database.query(f"DELETE FROM {table} WHERE team = ? AND meeting = ?", *key)
    registry.meetings = [known for known in registry.meetings if (known.meeting.team, known.meeting.name) != key]
    intake.meetings = [other for other in intake.meetings if (other.team, other.name) != key]
    teams, used = {m.team for m in intake.meetings}, {path for other in intake.meetings for path in other.files}
    intake.questions = [q for q in intake.questions if (q.team, q.meeting) != key and (q.team in teams or q.meeting)]
    for question in intake.questions:
        question.samples = [sample for sample in question.samples if sample.rstrip("… ") not in said]
    for report in intake.files:
        if report.path in meeting.files and report.path not in used:
            report.skipped, report.cached, report.notes = ERASED, [], []
    store.meetings.save_intake(intake, registry)


def _forget_feedback_on(store: Store, erased: Erased, meeting: Meeting) -> None:
    """One that also covers another meeting stays, so that it is neither lost nor drafted and sent a second time."""
    for item in store.feedback.all(meeting.team, nudges=True):
        rest = [name for name in item.meetings if name != meeting.name]
        if rest != item.meetings and (not rest or item.status == Status.SUPERSEDED):
            delete_message(store, item.id)
        elif not erase_from(store, item, lambda quote: quote.meeting == meeting.name, meetings=rest):
            continue
        erased.messages.add(item.id)


def forget_everything(store: Store) -> Erased:
    registry = store.meetings.registry()
    meetings = _meetings(store, registry)
    sources = {path for meeting in meetings for path in meeting.files}
    erased = Erased("everything", messages={item.id for item in store.feedback.all(nudges=True)}, sources=sources)
    with _erasing(store, erased) as forgotten:
        _mark_meetings(store, forgotten, meetings, registry)
        for (table,) in store.database.query("SELECT name FROM sqlite_master WHERE type = 'table'"):
            if table not in ("forgotten", "generated", "outside"):
                store.database.query(f"DELETE FROM {table}")
        # The marks refer to ids, which must not be given out again.
        store.meetings.save_intake(Intake(), Registry(issued=registry.issued, readings=registry.readings))
    return erased


def _again(store: Store, request: tuple[str, ...], refusal: str) -> Erased:
    """Asking twice is no error, and finishes an erasure that was cut short."""
    if not Forgotten(store.database).has(*request):
        raise TeamLensError(f"{refusal} `teamlens export {store.folder} --json` lists what the course holds.")
    with _erasing(store, erased := Erased(request[-1])):
        return erased


def _stored_lines(store: Store, meeting: Meeting) -> list[list[Any]]:
    """The meeting's rows, under `COURSE_COLUMNS`."""
    stored = store.meetings.plain_lines(meeting.team, meeting.name)
    places = [stored["columns"].index(column) for column in COURSE_COLUMNS] if stored else []
    return [[row[place] for place in places] for row in stored.get("data", ())]
