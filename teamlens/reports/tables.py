"""The course as tidy tables, in CSV and Excel. A figure that was not measured is an empty cell."""

from collections.abc import Iterable, Iterator
from typing import Any

from teamlens.course.cps import FACET_KEYS, INDICATORS, SUBFACETS
from teamlens.course.feedback import Feedback
from teamlens.course.records import DIMENSIONS, PARTS, Estimate
from teamlens.course.text import natural_key
from teamlens.output.tables import Rows, csv_bytes, workbook_bytes
from teamlens.reports.meeting import MeetingReport
from teamlens.reports.overview import TeamOverview
from teamlens.reports.student_report import StudentReport
from teamlens.store.deliveries import Delivery

_SCORES = (*FACET_KEYS, *(subfacet.key for subfacet in SUBFACETS), "sentiment_score", "sentiwordnet")
_ESTIMATES = [f"{key}{end}" for key in _SCORES for end in ("", "_low", "_high")]
_OUTLOOK = ["outlook", "outlook_low", "outlook_high"]
_LEVELS = [f"{key}_level" for key in DIMENSIONS]
_WHERE = ["team", "meeting", "date"]
_PART = ["speaker", "role", "lines", "turns", "words", "share", "talk_seconds", "overlaps"]
_COLUMNS = {
    "term": [
        *("name", "email", "id", "team", "earlier_teams", "role"),
        *("meetings", "heard", "not_heard", "not_known", "share_of_talk", "even_share"),
        *("tasks", "tasks_done", "tasks_in_progress", "tasks_not_done", "tasks_unmentioned", "messages_sent", "note"),
    ],
    "attention": ["team", "kind", "reason", "speaker", "running", "detail"],
    "meetings": [*_WHERE, "lines", *_ESTIMATES, *_OUTLOOK, *_LEVELS, "emotion", "limits"],
    "students": [*_WHERE, *_PART, *_ESTIMATES, *INDICATORS],
    "tasks": [*_WHERE, "line", "owner", "due", "status", "text", "says", "activity", "corrected"],
    "findings": [*_WHERE, "kind", "concern", "speaker", "confidence", "dismissed", "detail", "lines", "quote"],
    "comparisons": [*_WHERE, "model", "dimension", "classifier", "llm", "verdict", "kept", "why", "lines"],
    "windows": [*_WHERE, "start", "end", "engagement", "thin", *PARTS, "basis", *(f"{p}_coverage" for p in PARTS)],
    "feedback": ["id", "team", "period", "level", "to", "status", "drafted_by", "edited", "text"],
    "deliveries": list(Delivery._fields),
}


def _estimates(scores: dict[str, Estimate]) -> dict[str, float]:
    ends = {"": "value", "_low": "low", "_high": "high"}
    return {key + end: getattr(score, field) for key, score in scores.items() for end, field in ends.items()}


def _meeting_rows(meeting: MeetingReport) -> Iterator[tuple[str, dict[str, Any]]]:
    analysis = meeting.analysis
    levels = {f"{key}_level": level for key, level in analysis.levels.items()}
    outlook = {"outlook": analysis.outlook.estimate} if analysis.outlook else {}
    yield "meetings", {**vars(analysis), **_estimates(outlook), **levels}
    for person in analysis.participants:
        yield "students", {**vars(person), **person.counts}
    for task in meeting.summary.tasks:
        yield "tasks", vars(task)
    for finding in analysis.findings:
        quote = finding.quotes[0].text if finding.quotes else None
        yield "findings", {**vars(finding), "concern": finding.concern, "quote": quote}
    if judgment := meeting.judgment:
        for comparison in judgment.comparisons:
            yield "comparisons", {**vars(comparison), "model": judgment.model}
    for window in analysis.windows:
        coverage = {f"{part}_coverage": share for part, share in window.coverage.items()}
        yield "windows", {**vars(window), **window.parts, **coverage}


class ReportTables:
    """Gathers the rows of every table, team by team."""

    def __init__(self) -> None:
        self._rows: dict[str, list[dict[str, Any]]] = {name: [] for name in _COLUMNS}
        self._columns = {name: dict.fromkeys(columns) for name, columns in _COLUMNS.items()}

    def _add(self, table: str, values: dict[str, Any]) -> None:
        """Add a row. Any score that has no column yet, such as a researcher's own code, gets one at the end."""
        scores = _estimates(values.get("scores", {}))
        self._columns[table] |= dict.fromkeys(scores)
        self._rows[table].append({name: values.get(name, scores.get(name)) for name in self._columns[table]})

    def add_team(self, team: TeamOverview, meetings: Iterable[MeetingReport], messages: Iterable[Feedback]) -> None:
        for reason in team.reasons:
            self._add("attention", {**vars(reason), "team": team.name, "reason": reason.title})
        for meeting in meetings:
            where = {"team": team.name, "meeting": meeting.name, "date": meeting.analysis.meeting.date}
            for table, values in _meeting_rows(meeting):
                self._add(table, values | where)
        for item in messages:
            self._add("feedback", {**vars(item), "to": item.to, "edited": item.edited})

    def add_student(self, student: StudentReport) -> None:
        if student.overview.on_roster:
            self._add("term", student.term_row())

    def add_deliveries(self, deliveries: Iterable[Delivery]) -> None:
        for delivery in deliveries:
            self._add("deliveries", delivery._asdict())

    def files(self) -> dict[str, bytes]:
        """Return a CSV file for each table, and a workbook that holds them all."""
        self._rows["term"].sort(key=lambda row: natural_key(row["name"]))
        sheets: dict[str, Rows] = {
            table: [list(columns), *(list(map(row.get, columns)) for row in self._rows[table])]
            for table, columns in self._columns.items()
        }
        files = {f"{name}.csv": csv_bytes(rows) for name, rows in sheets.items()}
        return files | {"course.xlsx": workbook_bytes(sheets)}
