"""Erase a student, a meeting or everything. The course's own files are the instructor's, and stay as they are."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field

import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Status
from teamlens.course.intake import Intake, Meeting
from teamlens.course.roster import Student
from teamlens.course.utterances import COURSE_COLUMNS
from teamlens.store import Store
from teamlens.store.database import NO_WAL
from teamlens.store.erasure import delete_message, erase_from
from teamlens.store.forgotten import TOKEN, Forgotten
from teamlens.store.recordings import CACHE_FOLDER, RecordingCache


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
        yield Forgotten(store.database)
        for team in erased.teams:
            store.calls.remove(team)
        erased.files = store.generated.withdraw(erased.messages)
    RecordingCache(store.folder).keep_only(store.meetings.intake())
    own = (store.database.path.name, NO_WAL, CACHE_FOLDER)
    for path in store.database.path.parent.iterdir():
        if not path.name.startswith(own) and path.suffix != ".lock":
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
    store.database.shred()


def _everyone(store: Store) -> list[Student]:
    """With a row for each team that a person has been in, even one who has since left the roster."""
    people = {(person.team, person.name): person for person in store.meetings.intake().people}
    messages = store.feedback.all(nudges=True)
    seen = [Student(team=item.team, **to.model_dump()) for item in messages for to in item.recipients]
    seen += [Student(team=item.team, name=item.addressee) for item in messages if item.addressee]
    for analysis in store.meetings.analyses():
        names = [*(person.speaker for person in analysis.participants), *analysis.meeting.absent]
        seen += [Student(team=analysis.meeting.team, name=name) for name in names if name]
    rostered = {person.name: person for person in people.values() if person.email or person.id}
    for person in seen:
        known = person if person.email or person.id else rostered.get(person.name, person)
        people.setdefault((person.team, person.name), known.model_copy(update={"team": person.team}))
    return list(people.values())


def _find(people: list[Student], who: str, team: str | None) -> list[Student]:
    def identity(person: Student) -> object:
        return (person.email or "").casefold() or (person.name, person.id or person.team)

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
        nicknames = [word for alias in person.aliases for word in TOKEN.findall(alias) if not is_ordinary(word)]
        for word in (*TOKEN.findall(person.name.partition(" (")[0]), *nicknames, person.email or ""):
            if len(word) > 1 and not word.isdecimal() and word.casefold() not in shared:
                words |= {word, word.title(), word.upper(), word if is_ordinary(word) else word.lower()}
    return words


def forget_student(store: Store, who: str, team: str | None, is_ordinary: Callable[[str], bool]) -> Erased:
    people, request = _everyone(store), ("request", team or "", who.casefold())
    if not (rows := _find(people, who, team)):
        return _again(store, request, f"No student is called {who!r}. Give their full name or email address.")
    erased, names = Erased(rows[0].name, {row.team for row in rows if row.team}), {row.name for row in rows}
    teammates = [person for person in people if person.team in erased.teams and person not in rows]
    words = _words(rows, teammates, is_ordinary)
    aliases = {alias for row in rows for alias in row.aliases} - {a for person in teammates for a in person.aliases}
    with _erasing(store, erased) as forgotten:
        forgotten.add(*request)
        for row in rows:
            forgotten.add_student(row, names | aliases, words)
        erased.sources = {
            path
            for team in erased.teams
            for analysis in store.meetings.analyses(team)
            for path in analysis.meeting.files
        }
        # Where speakers were told apart by their voices, any line may be this student's.
        stored = (headline.meeting for headline in store.meetings.headlines())
        for meeting in [meeting for meeting in stored if meeting.team in erased.teams and meeting.by_voice]:
            _forget_one(store, erased, forgotten, meeting)
        intake, table = forgotten.leave_out(store.meetings.intake(), _stored_lines(store))
        _drop_recordings(intake, erased.teams)
        labels = {label.casefold() for row in rows for label in (row.name, row.email, row.id, *row.aliases) if label}
        for listed in intake.options.get("reading", {}).values():
            if isinstance(listed, list):
                listed[:] = [label for label in listed if label.casefold() not in labels]
        store.meetings.save_intake(intake)
        for name in erased.teams:
            store.ratings.erase(name)
            store.database.query("DELETE FROM meetings WHERE team = ?", name)
            _forget_recipient(store, erased, name, names, forgotten.redactor(name))
        own = [meeting for meeting in intake.meetings if meeting.team in erased.teams]
        erased.remainder = intake.model_copy(update={"meetings": own}), table
    return erased


def _drop_recordings(intake: Intake, teams: set[str]) -> None:
    """All that was made of these teams' recordings goes, as does unfinished work, which may be any team's."""
    others = {path for meeting in intake.meetings if meeting.team not in teams for path in meeting.files}
    for report in intake.files:
        report.cached = report.cached if report.path in others else []
    for meeting in intake.meetings:
        if meeting.team in teams:
            meeting.signals, meeting.notes = {}, []


def _forget_recipient(store: Store, erased: Erased, team: str, names: set[str], redact: Callable[[str], str]) -> None:
    for name in names:
        store.database.query("DELETE FROM dismissals WHERE team = ? AND speaker = ?", team, name)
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


def forget_meeting(store: Store, name: str, team: str | None) -> Erased:
    request = ("request", team or "", name)
    meetings = [headline.meeting for headline in store.meetings.headlines() if team in (None, headline.meeting.team)]
    found = [meeting for meeting in meetings if name in (meeting.name, str(meeting.date), *meeting.files)]
    found = found or [meeting for meeting in meetings if any(file.endswith(f"/{name}") for file in meeting.files)]
    if not found:
        return _again(store, request, f"No meeting is called {name!r}. Give its name, its date or its file.")
    if len(found) > 1:
        listed = "; ".join(f"{meeting.name} of {meeting.team}" for meeting in found[:8])
        raise TeamLensError(f"More than one meeting fits {name!r} ({listed}). Give its name, and --team.")
    [meeting] = found
    erased = Erased(f"{meeting.name} of {meeting.team}", {meeting.team}, sources=set(meeting.files))
    with _erasing(store, erased) as forgotten:
        forgotten.add(*request)
        _forget_one(store, erased, forgotten, meeting)
        store.meetings.save_intake(forgotten.leave_out(store.meetings.intake(), _stored_lines(store))[0])
    return erased


def _forget_one(store: Store, erased: Erased, forgotten: Forgotten, meeting: Meeting) -> None:
    forgotten.add_meetings([meeting], store.meetings.intake(), store.folder)
    _forget_feedback_on(store, erased, meeting)
    store.ratings.erase(meeting.team, meeting.name)
    store.meetings.remove(meeting.team, meeting.name)
    store.database.query("DELETE FROM dismissals WHERE team = ? AND meeting = ?", meeting.team, meeting.name)


def _forget_feedback_on(store: Store, erased: Erased, meeting: Meeting) -> None:
    """One that also covers another meeting stays, so that it is neither lost nor drafted and sent a second time."""
    for item in store.feedback.all(meeting.team, nudges=True):
        rest = [name for name in item.meetings if name != meeting.name]
        if not rest or (rest != item.meetings and item.status == Status.SUPERSEDED):
            delete_message(store, item.id)
        elif not erase_from(store, item, lambda quote: quote.meeting == meeting.name, meetings=rest):
            continue
        erased.messages.add(item.id)


def forget_everything(store: Store) -> Erased:
    meetings = [*store.meetings.intake().meetings, *(headline.meeting for headline in store.meetings.headlines())]
    sources = {path for meeting in meetings for path in meeting.files}
    erased = Erased("everything", messages={item.id for item in store.feedback.all(nudges=True)}, sources=sources)
    with _erasing(store, erased) as forgotten:
        forgotten.add_meetings(meetings, store.meetings.intake(), store.folder)
        for (table,) in store.database.query("SELECT name FROM sqlite_master WHERE type = 'table'"):
            if table not in ("forgotten", "generated"):
                store.database.query(f"DELETE FROM {table}")
    return erased


def _again(store: Store, request: tuple[str, ...], refusal: str) -> Erased:
    """Asking twice is no error, and finishes an erasure that was cut short."""
    if not Forgotten(store.database).has(*request):
        raise TeamLensError(f"{refusal} `teamlens export {store.folder} --json` lists what the course holds.")
    with _erasing(store, erased := Erased(request[-1])):
        return erased


def _stored_lines(store: Store) -> pd.DataFrame:
    rows = []
    for headline in store.meetings.headlines():
        stored = store.meetings.plain_lines(headline.meeting.team, headline.meeting.name)
        places = [stored["columns"].index(column) for column in COURSE_COLUMNS]
        rows += [[row[place] for place in places] for row in stored["data"]]
    return pd.DataFrame(rows, columns=COURSE_COLUMNS).astype({"start": float, "end": float})
