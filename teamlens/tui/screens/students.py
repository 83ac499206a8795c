"""Every student, those who most need the instructor first."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.content import Content

from teamlens.course.text import count
from teamlens.reports.students import StudentOverview
from teamlens.tui.screens.writing import WritingScreen
from teamlens.tui.views import classroom, points
from teamlens.tui.views.text import ACCENT, cell, ink
from teamlens.tui.widgets.inputs import Search
from teamlens.tui.widgets.keys import key
from teamlens.tui.widgets.lines import Rows


class StudentsScreen(WritingScreen):
    AUTO_FOCUS = "#students"
    LEGEND = f"{points.SIGNS}\nA student who was not heard may have been ill or muted. None of this is a grade."
    BINDINGS: ClassVar[list[BindingType]] = [
        key("escape", "back", "Class", "Clear the search, or go back to the class", show=True),
        key("enter", "open", "Open", "See this student's record", show=True),
        *(key(str(n + 1), f"open({n})", f"Student {n + 1}", "See that student's record") for n in range(9)),
        key("slash", "search", "Search", "Find a student by name, team or finding", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.students: list[StudentOverview] = []
        self._rows = Rows(self._draw, chosen=self.action_open, id="students")
        self._search = Search("student, team or finding", self.redraw)

    def body(self) -> ComposeResult:
        return self._search, self._rows

    @property
    def subject(self) -> tuple[str, str] | None:
        return next(((one.team, one.name) for one in self.students[self._rows.cursor :]), None)

    def redraw(self) -> None:
        chosen, self.students = self.subject, self.session.students(self._search.value)
        at = next((n for n, one in enumerate(self.students) if (one.team, one.name) == chosen), 0)
        self._rows.show(len(self.students), at)
        self._rows.border_title = ink(f"{count(len(self.students), 'student')}, those who most need you first")
        self.show_place("Students")

    def _draw(self, at: int, width: int) -> Content:
        number = cell(str(at + 1) if at < 9 else "", 2, f"bold {ACCENT}")
        return ink(number, classroom.student_row(self.students[at], width - 2))

    def action_open(self, at: int | None = None) -> None:
        if (at := self._rows.cursor if at is None else at) < len(self.students):
            self.app.open_record(self.students[at].team, self.students[at].name)
