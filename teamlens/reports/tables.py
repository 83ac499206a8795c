"""The course as tidy tables, in CSV and Excel. A figure that was not measured is an empty cell."""

import io
import re
from collections.abc import Iterable, Iterator
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from teamlens.course.cps import FACET_KEYS, INDICATORS, SUBFACETS
from teamlens.course.records import DIMENSIONS, PARTS, Estimate
from teamlens.course.text import printable, spreadsheet_cell
from teamlens.reports.team import MeetingReport, TeamReport
from teamlens.store.deliveries import Delivery
from teamlens.store.generated import csv_bytes

_SCORES = (*FACET_KEYS, *(subfacet.key for subfacet in SUBFACETS), "sentiment_score", "sentiwordnet")
_ESTIMATES = [f"{key}{end}" for key in _SCORES for end in ("", "_low", "_high")]
_OUTLOOK = ["outlook", "outlook_low", "outlook_high"]
_WHERE = ["team", "meeting", "date"]
_PART = ["speaker", "role", "lines", "turns", "words", "share", "talk_seconds", "overlaps"]
_COLUMNS = {
    "attention": ["team", "kind", "reason", "speaker", "running", "detail"],
    "meetings": [
        *_WHERE,
        "lines",
        *_ESTIMATES,
        *_OUTLOOK,
        *(f"{key}_level" for key in DIMENSIONS),
        "emotion",
        "limits",
    ],
    "students": [*_WHERE, *_PART, *_ESTIMATES, *INDICATORS],
    "findings": [*_WHERE, "kind", "concern", "speaker", "confidence", "dismissed", "detail", "lines", "quote"],
    "comparisons": [*_WHERE, "model", "dimension", "classifier", "llm", "verdict", "kept", "why", "lines"],
    "windows": [*_WHERE, "start", "end", "engagement", "thin", *PARTS, "basis", *(f"{p}_coverage" for p in PARTS)],
    "feedback": ["id", "team", "period", "level", "to", "status", "drafted_by", "edited", "text"],
    "deliveries": list(Delivery._fields),
}
_NOT_XML = re.compile("[\ud800-\udfff\ufffe\uffff]")


def _cell(value: object) -> object:
    if isinstance(value, list):
        value = "; ".join(map(str, value))
    if isinstance(value, str):
        return spreadsheet_cell(_NOT_XML.sub("", printable(value)))
    return round(value, 4) if isinstance(value, float) else value


def _estimates(scores: dict[str, Estimate]) -> dict[str, float]:
    return {
        f"{key}{end}": value
        for key, score in scores.items()
        for end, value in (("", score.value), ("_low", score.low), ("_high", score.high))
    }


def _meeting_rows(meeting: MeetingReport) -> Iterator[tuple[str, dict[str, Any]]]:
    analysis = meeting.analysis
    levels = {f"{key}_level": level for key, level in analysis.levels.items()}
    outlook = {"outlook": analysis.outlook.estimate} if analysis.outlook else {}
    yield "meetings", {**vars(analysis), **_estimates(analysis.scores | outlook), **levels}
    for person in analysis.participants:
        yield "students", {**vars(person), **_estimates(person.scores), **person.counts}
    for finding in analysis.findings:
        quote = finding.quotes[0].text if finding.quotes else None
        yield "findings", {**vars(finding), "concern": finding.concern, "quote": quote}
    if judgment := meeting.judgment:
        for comparison in judgment.comparisons:
            yield "comparisons", {**vars(comparison), "model": judgment.model}
    for window in analysis.windows:
        coverage = {f"{part}_coverage": share for part, share in window.coverage.items()}
        yield "windows", {**vars(window), **window.parts, **coverage}


class Tables:
    def __init__(self) -> None:
        self._rows: dict[str, list[list[object]]] = {name: [] for name in _COLUMNS}

    def _add(self, table: str, values: dict[str, Any]) -> None:
        self._rows[table].append([_cell(values.get(column)) for column in _COLUMNS[table]])

    def add_team(self, team: TeamReport) -> None:
        for reason in team.overview.reasons:
            self._add("attention", {**vars(reason), "team": team.name, "reason": reason.title})
        for meeting in team.meetings:
            where = {"team": team.name, "meeting": meeting.name, "date": meeting.analysis.meeting.date}
            for table, values in _meeting_rows(meeting):
                self._add(table, values | where)
        for item in team.feedback:
            self._add("feedback", {**vars(item), "to": item.to, "edited": item.edited})

    def add_deliveries(self, deliveries: Iterable[Delivery]) -> None:
        for delivery in deliveries:
            self._add("deliveries", delivery._asdict())

    def files(self) -> dict[str, bytes]:
        """A CSV file for each table, and a workbook that holds them all."""
        files, book, bold = {}, Workbook(write_only=True), Font(bold=True)
        for name, rows in self._rows.items():
            files[f"{name}.csv"] = csv_bytes([_COLUMNS[name], *rows])
            sheet = book.create_sheet(name)
            sheet.freeze_panes = "B2"
            header = [WriteOnlyCell(sheet, column) for column in _COLUMNS[name]]
            for n, cell in enumerate(header):
                cell.font = bold
                widest = max(len(str(value)) for value in [cell.value, *(row[n] for row in rows[:50])])
                sheet.column_dimensions[get_column_letter(n + 1)].width = min(widest + 2, 60)
            for row in (header, *rows):
                sheet.append(row)
        book.save(workbook := io.BytesIO())
        return files | {"course.xlsx": workbook.getvalue()}
