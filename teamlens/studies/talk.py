"""The lines that a study rests on, from a course or from one table, with any codes that people gave them."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from teamlens.course.cps import FACET_KEYS, FACETS, INDICATORS
from teamlens.course.errors import TeamLensError
from teamlens.course.intake import Intake
from teamlens.course.progress import Progress
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.roster import Student
from teamlens.course.text import count
from teamlens.course.utterances import COLUMNS, Role
from teamlens.intake.names import is_bot, title_role
from teamlens.intake.withheld import withheld_labels
from teamlens.readers import read_transcript
from teamlens.readers.formats import naming
from teamlens.readers.headers import key
from teamlens.store import Store
from teamlens.store.forgotten import Forgotten
from teamlens.studies.cohort import Cohort, Unknown, read_cohort
from teamlens.studies.outcomes import Table
from teamlens.training.coded_table import parse_code

NOBODY = -1
"""In the column `student`: staff, or a speaker who is not settled. Their lines are only context."""
_LINES = [*COLUMNS, "medium"]
_OURS = {key(name): name for name in (*FACET_KEYS, *INDICATORS)}


@dataclass
class Talk:
    cohort: Cohort
    lines: pd.DataFrame
    """`COLUMNS`, `medium` and `student`."""
    codes: pd.DataFrame
    """Indexed like `lines`: 1, 0 or NaN for each code that people gave."""
    notes: list[str] = field(default_factory=list)

    def without(self, students: set[int]) -> "Talk":
        kept = ~self.lines["student"].isin(students)
        return Talk(
            self.cohort, self.lines[kept].reset_index(drop=True), self.codes[kept].reset_index(drop=True), self.notes
        )

    @property
    def spoken(self) -> pd.DataFrame:
        """The students' lines."""
        return self.lines[self.lines["student"] != NOBODY]

    def students(self) -> pd.DataFrame:
        """Each student's `team`, `name` and `words`. One who changed team counts where they spoke most."""
        spoken = self.spoken.assign(words=[len(text.split()) for text in self.spoken["text"]])
        by_team = spoken.groupby(["student", "team"], as_index=False)[["words"]].sum()
        table = by_team.sort_values("words", kind="stable").groupby("student").agg({"team": "last", "words": "sum"})
        return table.assign(name=[self.cohort.people[at].name for at in table.index])[["team", "name", "words"]]


def read_talk(source: Table, progress: Progress) -> Talk:
    """`source` is a course's folder, or a table of lines with a team column."""
    is_course = not isinstance(source, pd.DataFrame) and Path(source).is_dir()
    talk = _of_course(Path(str(source)), progress) if is_course else _of_table(source)
    if talk.spoken.empty:
        raise TeamLensError("No line is known to be a student's. A study needs the columns team, speaker and text.")
    return talk


def _of_table(source: Table) -> Talk:
    table = read_transcript(source, keep_extra=True)
    pairs = list(zip(table["team"], table["speaker"], strict=True))
    out = set() if isinstance(source, pd.DataFrame) else _withdrawn(Path(source), set(pairs))
    people = [
        Student(
            name=label,
            team=team,
            role=Role.STAFF if is_bot(label) else title_role(label) or Role.STUDENT,
            opted_out=(team, label) in out,
        )
        for team, label in dict.fromkeys(pairs)
        if label
    ]
    table, cohort = table.loc[[pair not in out for pair in pairs]].reset_index(drop=True), Cohort(people, ())
    with naming("The table" if isinstance(source, pd.DataFrame) else source):
        return Talk(cohort, _with_students(table[_LINES], cohort), _codes(table))


def _withdrawn(path: Path, speakers: set[tuple[str, str]]) -> set[tuple[str, str]]:
    """Those who opted out of the course that the file lies in, or were forgotten by it."""
    labels = withheld_labels(path, sorted({label for _, label in speakers}))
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


def _codes(table: pd.DataFrame) -> pd.DataFrame:
    """Every column of yes and no, if any is a facet or an indicator. Missing facets follow from their indicators."""
    extra = table.drop(columns=_LINES).rename(columns=lambda header: _OURS.get(key(header), header))
    if not set(_OURS.values()).intersection(extra.columns) or "sentiwordnet" in extra:
        return table[[]]
    if extra.columns.has_duplicates:
        raise TeamLensError(f"Two columns hold the code {extra.columns[extra.columns.duplicated()][0]}. Remove one.")
    codes = {}
    for name in extra.columns:
        values = parse_code(extra[name])
        if pd.api.types.is_float_dtype(values):
            codes[name] = values
        elif name in _OURS.values():
            cell = next(cell for cell in values.dropna().unique() if parse_code(pd.Series([cell])).dtype != float)
            raise TeamLensError(f'It has "{cell[:40]}" under {name}. Code each line with 1 or 0, or leave it empty.')
    found = pd.DataFrame(codes, table.index).dropna(axis=1, how="all")
    for facet in FACETS:
        shows = [i.key for i in facet.indicators if not i.reverse and i.key in found]
        if facet.key not in found and shows:
            found[facet.key] = found[shows].max(axis=1)
    return found


def _of_course(folder: Path, progress: Progress) -> Talk:
    cohort, intake, settings = read_cohort(folder, progress, scored=True)
    with Store(folder) as store:
        stored = [store.meetings.lines(meeting.team, meeting.name) for meeting in intake.meetings]
    table = pd.concat([lines[[*_LINES, "role"]] for lines in stored], ignore_index=True)
    lines = _with_students(table[_LINES], cohort)
    lines.loc[table["role"] != Role.STUDENT, "student"] = NOBODY
    notes = [f"{report.path} could not be read: {report.problem}" for report in intake.files if report.problem]
    if intake.questions:
        notes.append(
            f"{count(len(intake.questions), 'speaker label')} left out until settled: see `teamlens speakers`."
        )
    coded = _coded_rows(folder, intake, settings.reading, cohort)
    if not coded:
        return Talk(cohort, lines, lines[[]], notes)
    # A student's lines with the same words are paired in order. A swap among them changes none of that student's means.
    alike = ["student", "text"]
    codes = pd.concat(coded).sort_index(kind="stable")
    codes = codes.set_index(codes.groupby(alike).cumcount(), append=True)
    wanted = pd.MultiIndex.from_arrays([lines["student"], lines["text"], lines.groupby(alike).cumcount()])
    return Talk(cohort, lines, codes.reindex(wanted).set_axis(lines.index), notes)


def _coded_rows(folder: Path, intake: Intake, reading: ReadingSettings, cohort: Cohort) -> list[pd.DataFrame]:
    """The codes in each of the course's tables, indexed by student and text."""
    used, found = {path for meeting in intake.meetings for path in meeting.files}, []
    for report in intake.files:
        if report.path not in used or "Table" not in report.format or not (folder / report.path).is_file():
            continue
        table = read_transcript(folder / report.path, keep_extra=True, settings=reading)
        with naming(report.path):
            codes = _codes(table)
        if len(codes.columns):
            only = report.teams[0] if len(report.teams) == 1 else ""
            pairs = [(only or team, label) for team, label in zip(table["team"], table["speaker"], strict=True)]
            students = {pair: _student(cohort, *pair) for pair in set(pairs)}
            index = pd.MultiIndex.from_arrays([[students[p] for p in pairs], table["text"]], names=["student", "text"])
            found.append(codes.set_axis(index))
    return found


def _student(cohort: Cohort, team: str, label: str) -> int:
    try:
        return cohort.find(Student(name=label, team=team))
    except Unknown:
        return NOBODY
