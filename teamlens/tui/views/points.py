"""Points about a team or a student, and the lines of the transcript that they rest on."""

from collections.abc import Sequence

from textual.content import Content

from teamlens.course.findings import SENSITIVE, Finding
from teamlens.course.flags import Flag
from teamlens.course.minutes import Task
from teamlens.course.text import count
from teamlens.reports.briefing import Briefings, Section
from teamlens.reports.meeting import TranscriptLine
from teamlens.reports.points import Point
from teamlens.tui.views.text import ACCENT, BAD, GOOD, MUTED, WARN, cell, fit, heading, ink, sections, wrap

FLAG, GRAVE, CONCERN = ("⚑", f"bold {BAD}"), ("!", f"bold {BAD}"), ("▲", WARN)
SIGNS = "⚑ a flag: read its lines   ! a sensitive finding   ▲ another concern"
LEGEND = (
    f"{SIGNS}   + a strength   • from the minutes   ◆ the LLM's view\n"
    "Tasks: ✓ done   … under way   ✗ not done   ○ not mentioned again, which does not count against anyone"
)
_KINDS = {
    "flag": FLAG,
    "concern": CONCERN,
    "strength": ("+", GOOD),
    "minutes": ("•", MUTED),
    "llm": ("◆", ACCENT),
    "claim": ("”", ACCENT),
    "fact": ("·", MUTED),
    "message": ("»", ACCENT),
    "note": ("✎", ACCENT),
}
_TASKS = {"done": ("✓", GOOD), "in_progress": ("…", ACCENT), "not_done": ("✗", WARN), "unmentioned": ("○", MUTED)}


def _sign(point: Point) -> tuple[str, str]:
    match point.source:
        case Task(status=status):
            return _TASKS[status]
        case Flag(read=True):
            return "⚑", MUTED
        case Finding(dismissed=True):
            return "✗", MUTED
        case Finding(kind=kind) if kind in SENSITIVE:
            return GRAVE
    return _KINDS[point.kind]


def _title(point: Point) -> Content:
    if isinstance(point.source, Finding) and point.source.dismissed:
        return ink(("dismissed: ", BAD), (point.title, f"strike {MUTED}"))
    return ink((" ".join(point.title.split()), "" if point.kind == "claim" else "bold"))


def _detail(point: Point) -> str:
    lead = "  " if point.kind == "claim" else ": "
    return lead + point.detail if point.detail else ""


def row(point: Point) -> Content:
    return ink(_sign(point), " ", _title(point), (_detail(point).replace("\n\n", "\n").replace("\n", " "), MUTED))


def paragraph(point: Point, width: int, *, detail: bool = True) -> list[Content]:
    return wrap(width, _title(point), _detail(point) if detail else "", lead=ink(_sign(point), " "))


def support(point: Point) -> str:
    """Say how much there is behind a point."""
    notes = [count(len(point.places), "line") if point.places else ""]
    if isinstance(point.source, Finding) and point.source.concern:
        notes.append("added by hand" if point.source.added else f"confidence {point.source.confidence:.0%}")
    return ", ".join(filter(None, notes))


def in_context(point: Point, briefings: Briefings, width: int, *, most: int, around: int = 1) -> list[Content]:
    """Show at most so many of a point's lines, in the order spoken, each with its neighbours."""
    rows, shown = [], point.shown(most)
    for name, numbers in shown.items():
        meeting = briefings.meeting(point.team, name)
        for n, passage in enumerate(meeting.passages(numbers, around) if meeting else []):
            if meeting and (n or list(shown) != [point.meeting]):
                rows.append(ink(("      ⋮" if n else f"   {meeting.label}", MUTED)))
            rows += [row for line in passage for row in _line(line, line.number in numbers, width)]
    return rows


def _line(line: TranscriptLine, cited: bool, width: int) -> list[Content]:
    lead = ink("  ", ("▌" if cited else " ", ACCENT), (f"{line.number:>4} ", MUTED))
    said, room = f"{line.speaker or 'Unnamed'}: {line.text}", 640 if cited else 160
    return wrap(width, (said if len(said) <= room else f"{said[:room]}…", "" if cited else MUTED), lead=lead)


def numbered(points: Sequence[Point], briefings: Briefings, width: int, *, brief: bool) -> list[Content]:
    """Number the points for the keys that open them. Unless `brief`, each has its best lines in context."""
    parts = []
    for n, point in enumerate(points):
        number = (f"{n + 1} " if n < 9 else "  ", f"bold {ACCENT}")
        if brief:
            head = [fit(ink(number, row(point)), width)]
        else:
            first, *rest = paragraph(point, width - 2, detail=point.kind != "flag")
            head = [ink(number, first), *(line.pad_left(2) for line in rest)]
        context = [] if brief else in_context(point, briefings, width, most=2, around=int(point.kind != "claim"))
        parts.append([line.stylize(f"@click=screen.claim({n})") for line in head] + context)
    return [part[0] for part in parts] if brief else sections(parts)


def briefing(found: Sequence[Section], briefings: Briefings, width: int) -> list[Content]:
    """Lay out sections for reading. A flag has its lines in context, and a click on any point opens it."""
    rows, n = [], 0
    for section in found:
        rows.append(heading(section.title, width))
        for point in section.points:
            unread = isinstance(point.source, Flag) and not point.source.read
            rows += [line.stylize(f"@click=screen.point({n})") for line in paragraph(point, width, detail=not unread)]
            rows += in_context(point, briefings, width, most=3) if unread else []
            n += 1
        rows += wrap(width, (section.remark, MUTED)) if section.remark else []
    return rows


def labelled(label: str, content: Content, width: int) -> Content:
    """Lay out one row of a list, after the title of its section."""
    room = min(width // 4, 26)
    return ink(cell(label, room - 1, f"bold {ACCENT}"), " ", fit(content, width - room))
