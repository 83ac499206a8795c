"""The lines that a study rests on, from a course or from one table, with any codes that people gave them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from teamlens.coding import Code, Codebook, Coding
from teamlens.coding.codebook import SHIPPED_CODES, CodebookSource, chosen_codebook
from teamlens.coding.coded import infer_codebook
from teamlens.coding.sources import Table, course_coding, is_folder, numbered, read_rows, table_coding
from teamlens.course.cps import FACET_KEYS, FACETS, INDICATORS
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.roster import Student
from teamlens.course.text import as_list, count
from teamlens.course.utterances import COURSE_COLUMNS, Role
from teamlens.intake.names import is_bot, title_role
from teamlens.intake.withheld import withheld_labels
from teamlens.readers.headers import key
from teamlens.store import Store
from teamlens.store.forgotten import Forgotten
from teamlens.store.known import recall_around
from teamlens.studies.cohort import Cohort, read_cohort

NOBODY = -1
"""In the column `student`: staff, or a speaker who is not settled. Their lines are only context."""


@dataclass
class StudyTalk:
    cohort: Cohort
    lines: pd.DataFrame
    """`COLUMNS`, `medium`, `line` and `student`."""
    codebook: Codebook
    labels: pd.DataFrame
    """People's, indexed like `lines`, with a column for each code."""
    chosen: bool
    """Whether the researcher named the codes. If not, they are whatever the tables hold."""
    notes: list[str] = field(default_factory=list)

    def without(self, students: set[int]) -> "StudyTalk":
        kept = ~self.lines["student"].isin(students)
        lines, labels = (table[kept].reset_index(drop=True) for table in (self.lines, self.labels))
        return replace(self, lines=lines, labels=labels)

    @property
    def spoken(self) -> pd.DataFrame:
        """The students' lines."""
        return self.lines[self.lines["student"] != NOBODY]

    def units(self, by_meeting: bool = False) -> tuple[pd.DataFrame, pd.Series]:
        """Return a row for each student, or each student in each meeting, and the row of each of their lines.

        A row has `student`, `name`, `team`, `meeting` and `words`. One who changed team counts where they spoke most.
        """
        spoken = self.spoken.assign(words=[len(text.split()) for text in self.spoken["text"]])
        spoken = spoken if by_meeting else spoken.assign(meeting="")
        unit = spoken.groupby(["student", "team", "meeting"] if by_meeting else "student").ngroup()
        parts = spoken.groupby([unit.rename("unit"), "student", "team", "meeting"])["words"].sum().reset_index()
        by_unit = parts.sort_values("words", kind="stable").groupby("unit")
        table = by_unit.agg({"student": "last", "team": "last", "meeting": "last", "words": "sum"})
        return table.assign(name=[self.cohort.people[at].name for at in table["student"]]), unit


def read_talk(
    source: Table, progress: Progress, codebook: CodebookSource | None = None, codes: Sequence[str] = ()
) -> StudyTalk:
    """Read a course's folder, or a table of lines with a team column. For the codes, see `read_coding`."""
    book = chosen_codebook(codebook, source, codes := as_list(codes))
    cohort, coding = _of_course(Path(str(source)), book, progress) if is_folder(source) else _of_table(source, book)
    labels, whole = (coding.labels, book) if book else _with_facets(coding.labels, coding.codebook)
    if codes and not book:
        # A code that no column holds may be one of a model's.
        known = {key(name): (name, code) for name, code in (SHIPPED_CODES | whole.codes).items()}
        whole = Codebook(codes=dict(known.get(key(name), (name, Code())) for name in codes))
    labels = labels.reindex(columns=list(whole.codes), fill_value="")
    talk = StudyTalk(cohort, coding.lines, whole, labels, bool(book or codes), coding.notes)
    if talk.spoken.empty:
        raise TeamLensError("No line is known to be a student's. A study needs the columns team, speaker and text.")
    return talk


def _of_table(source: Table, book: Codebook | None) -> tuple[Cohort, Coding]:
    table = read_rows(source, keep_withheld=True)
    pairs = list(zip(table["team"], table["speaker"], strict=True))
    out = set() if isinstance(source, pd.DataFrame) else _withdrawn(Path(source), set(pairs))
    people = [
        Student(name=label, team=team, role=_role(label), opted_out=(team, label) in out)
        for team, label in dict.fromkeys(pairs)
        if label
    ]
    table, cohort = table.loc[[pair not in out for pair in pairs]].reset_index(drop=True), Cohort(people, ())
    if book is None:
        # A table that `score` wrote holds no codes of people's.
        book = infer_codebook([] if "sentiwordnet" in table else [table])
        headers = {key(header) for header in table.columns if "sentiwordnet" not in table}
        shipped = {name: SHIPPED_CODES[name] for name in (*FACET_KEYS, *INDICATORS) if key(name) in headers}
        book = Codebook(codes=book.codes | shipped)
    coding = table_coding({"The table" if isinstance(source, pd.DataFrame) else str(source): table}, book)
    coding.lines = _with_students(coding.lines, cohort)
    return cohort, coding


def _role(label: str) -> Role:
    return Role.STAFF if is_bot(label) else title_role(label) or Role.STUDENT


def _withdrawn(path: Path, speakers: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """Find those who opted out of the course that the file lies in, or were forgotten by it."""
    labels = withheld_labels(path, sorted({label for _, label in speakers}), recall_around(path))
    out = {(team, label) for team, label in speakers if label in labels}
    if course := next(filter(Store.exists, path.absolute().parents), None):
        with Store(course) as store:
            forgotten = Forgotten(store.database)
            out |= {speaker for speaker in speakers if forgotten.has("label", *speaker)}
    return out


def _with_students(lines: pd.DataFrame, cohort: Cohort) -> pd.DataFrame:
    pairs = list(zip(lines["team"], lines["speaker"], strict=True))
    found = {pair: at for pair in set(pairs) if (at := cohort.speaker(*pair)) is not None and cohort.takes_part(at)}
    return lines.assign(student=[found.get(pair, NOBODY) for pair in pairs])


def _of_course(folder: Path, book: Codebook | None, progress: Progress) -> tuple[Cohort, Coding]:
    cohort, intake, settings = read_cohort(folder, progress, scored=True)
    with Store(folder) as store:
        stored = [store.meetings.lines(meeting.team, meeting.name) for meeting in intake.meetings]
    table = numbered(pd.concat([lines[list(COURSE_COLUMNS)] for lines in stored]))
    lines = _with_students(table, cohort)
    lines.loc[table["role"] != Role.STUDENT, "student"] = NOBODY
    coding = course_coding(folder, intake, lines, settings.reading, book or ())
    coding.notes += [f"{report.path} could not be read: {report.problem}" for report in intake.files if report.problem]
    if waiting := len(intake.questions):
        coding.notes.append(f"{count(waiting, 'speaker')} left out until identified: see `teamlens speakers`.")
    return cohort, coding


def _with_facets(labels: pd.DataFrame, book: Codebook) -> tuple[pd.DataFrame, Codebook]:
    """Add each facet that was not coded but whose indicators were: a line shows it if it shows any of them."""
    for facet in FACETS:
        shows = labels.filter(items=[i.key for i in facet.indicators if not i.reverse])
        if facet.key not in labels and len(shows.columns):
            labels = labels.assign(**{facet.key: shows.max(axis=1)})  # "yes" sorts after "no", and that after ""
            book = Codebook(codes=book.codes | {facet.key: SHIPPED_CODES[facet.key]})
    return labels, book
