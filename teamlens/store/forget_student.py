"""Erase a student from the store, and mark them so that no later run reads them in again."""

from collections.abc import Callable
from functools import cache

from teamlens.course.errors import TeamLensError
from teamlens.course.intake import Intake, SpeakerQuestion
from teamlens.course.names import name_words
from teamlens.course.packed_lines import ROW_COLUMNS, PackedLines
from teamlens.course.registry import Registry
from teamlens.course.roster import Student
from teamlens.store import Store
from teamlens.store.erasure import delete_message, erase_from
from teamlens.store.forget import Erased, asked_again, erase_meeting, erasing
from teamlens.store.forgotten import EVERY_TEAM, TOKEN, Forgotten
from teamlens.store.renames import PERSON_KEYS


def _everyone(store: Store) -> list[Student]:
    """List everyone, with a row for each team that they have been in."""
    intake = store.meetings.intake()
    people = {(person.team, person.name): person for person in (*intake.people, *intake.former)}
    messages = store.feedback.all(nudges=True)
    seen = [Student(team=item.team, **to.model_dump()) for item in messages for to in item.recipients]
    seen += [Student(team=item.team, name=item.addressee) for item in messages if item.addressee]
    for analysis in store.meetings:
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
    """List the ways to write their name. A part that a teammate shares is left out, as is "will" in lower case."""
    shared = {word.casefold() for person in teammates for word in TOKEN.findall(person.name)}
    words = set()
    for person in rows:
        nicknames = [
            word
            for alias in person.aliases
            for word in TOKEN.findall(alias)
            if not is_ordinary(word) or alias in person.former_names
        ]
        addresses = [person.email or "", *(former for former in person.former_names if "@" in former)]
        for word in (*TOKEN.findall(person.name.partition(" (")[0]), *nicknames, *addresses):
            if len(word) > 1 and not word.isdecimal() and word.casefold() not in shared:
                words |= {word, word.title(), word.upper(), word if is_ordinary(word) else word.lower()}
    return words


def forget_student(store: Store, who: str, team: str | None, is_ordinary: Callable[[str], bool]) -> Erased:
    people, request = _everyone(store), ("request", team or "", who.casefold())
    if not (rows := _find(people, who, team)):
        return asked_again(store, request, f"No student is called {who!r}. Give their full name or email address.")
    erased, names = Erased(rows[0].name, {row.team for row in rows if row.team}), {row.name for row in rows}
    own_teams, registry, others = set(erased.teams), store.meetings.registry(), [p for p in people if p not in rows]
    with erasing(store, erased) as forgotten:
        forgotten.add(*request)
        doubtful = _mark_waiting_labels(forgotten, rows, store.meetings.intake().questions, registry)
        _mark_student(forgotten, rows, others, registry, is_ordinary)
        # Where speakers were told apart by their voices, any line may be this student's.
        for meeting in (one.meeting for one in store.meetings.headlines() if one.meeting.team in own_teams):
            erased.sources.update(meeting.files)
            if meeting.by_voice:
                erase_meeting(store, erased, forgotten, meeting, registry)
        spared = {word for person in others for word in name_words(person.name)}
        former_names = {known.name: known.former_names for known in registry.teams}

        @cache
        def redactor(name: str) -> Callable[[str], str]:
            return forgotten.redactor([name, *former_names.get(name, ())], spared)

        intake = store.meetings.intake()
        lines = _without_student(store, intake, registry, erased, names | doubtful, redactor)
        _remove_from_intake(intake, rows, own_teams, redactor)
        intake.mentioned = sorted({*intake.mentioned, *forgotten.mentioned(lines.texts(intake.meetings), own_teams)})
        store.meetings.save_intake(intake, registry)
        for name in own_teams:
            store.ratings.erase(name)
        for name in erased.teams:
            store.database.query("DELETE FROM meetings WHERE team = ?", name)
        # A note on a student who is in no team is kept under "".
        for name in {"", *store.feedback.teams(), *former_names}:
            gone = names if name in own_teams or rows[0].listed else set()
            _forget_recipient(store, erased, name, gone, redactor(name))
        changed = [meeting for meeting in intake.meetings if meeting.team in erased.teams]
        erased.remainder = intake.model_copy(update={"meetings": changed}), lines
    return erased


def _mark_waiting_labels(
    forgotten: Forgotten, rows: list[Student], questions: list[SpeakerQuestion], registry: Registry
) -> set[str]:
    """Mark and return the waiting labels that may be theirs, so that none passes to a namesake unasked."""
    names, uids = {row.name for row in rows}, {row.uid for row in rows}
    waiting = [question for question in questions if not question.file and names.intersection(question.candidates)]
    for question in waiting:
        for known in (known for known in registry.meetings if known.meeting.team == question.team):
            if uids.intersection(known.members) and question.label not in known.labels:
                forgotten.add("may have spoken", known.meeting.uid, question.label)
    return {question.label for question in waiting}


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
) -> PackedLines:
    """Return the stored lines without the student's, and without their name. Each team that this changes is noted."""
    own_teams, packed, meetings = set(erased.teams), PackedLines(), []
    speaker, text = (ROW_COLUMNS.index(column) for column in ("speaker", "text"))
    for meeting in intake.meetings:
        gone, redact = names if meeting.team in own_teams else set(), redactor(meeting.team)
        lines = store.meetings.rows(meeting, ROW_COLUMNS)
        kept = [[*row[:text], redact(row[text]), *row[text + 1 :]] for row in lines if row[speaker] not in gone]
        if kept != lines:
            erased.teams.add(meeting.team)
        meeting.withheld += len(lines) - len(kept)
        meeting.absent = [name for name in meeting.absent if name not in gone]
        if kept:
            meetings.append(meeting)
            packed.add(meeting, kept)
    intake.meetings, now = meetings, {meeting.uid: meeting for meeting in intake.meetings}
    for known in registry.meetings:
        gone, redact = names if known.meeting.team in own_teams else set(), redactor(known.meeting.team)
        known.meeting = now.get(known.meeting.uid) or known.meeting.model_copy(update={"absent": []})
        known.lines = [
            line.model_copy(update={"text": redact(line.text)}) for line in known.lines if line.speaker not in gone
        ]
    return packed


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
        question.samples = [] if question.team in teams else list(map(redactor(question.team), question.samples))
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
            if not any(names & set(old.to) for old in store.feedback.versions(item.id)):
                continue
            store.feedback.forget_versions(item.id)
        erased.messages.add(item.id)


def _forget_rows(store: Store, team: str, names: set[str], redact: Callable[[str], str]) -> None:
    """Delete the rows about them from the team's other tables, such as notes and corrections, and redact any `text`."""
    query = store.database.query
    for table, columns in store.database.team_tables().items():
        if table in ("meetings", "feedback"):
            continue
        for name in names:
            for column in set(PERSON_KEYS).intersection(columns):
                query(f"DELETE FROM {table} WHERE team = ? AND {column} = ?", team, name)
            if "record" in columns:
                names_them = "EXISTS (SELECT 1 FROM json_tree(record) WHERE atom = ?)"
                query(f"DELETE FROM {table} WHERE team = ? AND {names_them}", team, name)
        for rowid, text in query(f"SELECT rowid, text FROM {table} WHERE team = ?", team) if "text" in columns else ():
            query(f"UPDATE {table} SET text = ? WHERE rowid = ?", redact(text), rowid)
