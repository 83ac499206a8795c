"""One meeting's figures: both views of it side by side, who spoke when, its minutes and its limits."""

from collections.abc import Collection, Sequence

from textual.content import Content

from teamlens.course.judgment import Comparison
from teamlens.course.records import Analysis
from teamlens.course.utterances import Role, clock
from teamlens.output.charts import NOT_MEASURED
from teamlens.reports.meeting import MeetingReport, TranscriptLine
from teamlens.reports.points import NO_MINUTES, minutes_points
from teamlens.reports.scores import scores
from teamlens.tui.views.points import paragraph
from teamlens.tui.views.text import ACCENT, GOOD, MUTED, WARN, cell, fit, heading, ink, sections, wrap

NAME_WIDTH = 15
_VERDICTS = {"agree": ("= agree", GOOD), "disagree": ("≠ disagree", f"bold {WARN}")}
_ROLES = {Role.STUDENT: "", Role.PEER_LEADER: " (leader)", Role.STAFF: " (staff)", Role.UNSETTLED: " (unidentified)"}


def side_by_side(meeting: MeetingReport, width: int, *, explained: bool = True) -> list[Content]:
    judgment = meeting.judgment
    llm = f"LLM: {judgment.model}" if judgment else "LLM: not asked"
    rows = [
        heading("Scores, which are not grades", width),
        ink(" " * 17, cell("Classifiers (95% interval)", 34, MUTED), cell(llm, width - 51, MUTED)),
    ]
    for score in scores(meeting):
        view, level = score.view, score.level or ("no verdict" if score.figure else NOT_MEASURED)
        own = ink(cell(level, 11 if score.figure else 34), (score.figure, MUTED))
        rows.append(ink(cell(score.title, 17), fit(own, 34), _llm_side(view) if view else ("–", MUTED)))
        if explained and score.figure:
            rows += wrap(width, (score.meaning, MUTED), lead="  ↳ ")
        if view and view.verdict == "disagree":
            kept = {"llm": "kept its own view", "classifier": "took the classifiers' view", None: "gave no reason"}
            rows += wrap(width, (f"The LLM {kept[view.kept]}. {view.why}", MUTED), lead="  ↳ ")
    emotion = meeting.analysis.emotion or NOT_MEASURED
    rows.append(ink(cell("Emotion", 17), cell(emotion, 34), judgment.emotion if judgment else ""))
    if judgment and judgment.tone:
        rows += wrap(width, judgment.tone, lead=ink(cell("Tone", 17), cell(NOT_MEASURED, 34)))
    return rows


def _llm_side(view: Comparison) -> Content:
    return ink(cell(view.llm or "no verdict", 11), _VERDICTS.get(view.verdict, ("· too little", MUTED)))


def minutes(meeting: MeetingReport, width: int) -> list[Content]:
    """Show the minutes that stand and then, where those are an LLM's, the classifiers' own."""
    parts = []
    for source, summary in meeting.minutes.items():
        rows = wrap(width, ", ".join(summary.topics), lead=("Topics: ", "bold")) if summary.topics else []
        rows += [row for point in minutes_points(meeting, summary, followed=False) for row in paragraph(point, width)]
        parts.append([heading(source, width), *(rows or [ink((NO_MINUTES, MUTED))])])
    return sections(parts)


def limits(analysis: Analysis, width: int) -> list[Content]:
    rows = [row for limit in analysis.limits for row in wrap(width, limit, lead=("· ", MUTED))]
    return rows and [heading("What this meeting cannot show", width), *rows]


def participation(analysis: Analysis, width: int) -> list[Content]:
    names = max(min(width - 54, 30), 12)
    columns = f"{'':{names}} {'Words':<15} {'Turns':>5} {'Talk time':>13} {'Overlaps':>13}"
    rows = [heading("Who took part", width), ink((columns, MUTED))]
    for person in sorted(analysis.participants, key=lambda person: -person.words):
        share = "–" if person.share is None else f"{person.share:4.0%} " + "■" * round(10 * person.share)
        talk = clock(person.talk_seconds) or NOT_MEASURED
        overlaps = NOT_MEASURED if person.overlaps is None else person.overlaps
        name = cell((person.speaker or "Unnamed") + _ROLES[person.role], names)
        rows.append(ink(name, " ", cell(share, 15), f" {person.turns:>5} {talk:>13} {overlaps:>13}"))
    return rows


def slots(lines: Sequence[TranscriptLine], width: int) -> list[range]:
    """Return the timeline's columns that each line covers: by time where every line has one, else by order."""
    spans: list[tuple[float, float]] = [(x.start, max(x.start, x.end or 0)) for x in lines if x.start is not None]
    if len(spans) < len(lines) or len(set(spans)) < 2:
        spans = [(n, n + 1) for n in range(len(lines))]
    first, last = min(start for start, _ in spans), max(end for _, end in spans)
    scale = (max(width - NAME_WIDTH, 1) - 1e-6) / (last - first)
    return [range(int((start - first) * scale), int((end - first) * scale) + 1) for start, end in spans]


def timeline(
    lines: Sequence[TranscriptLine], width: int, marked: Collection[int] = (), most: int | None = None
) -> list[Content]:
    """Draw a row for each speaker, as high as their share of each moment, over an axis with the `marked` lines."""
    size = max(width - NAME_WIDTH, 1)
    spoken: dict[str, list[float]] = {}
    axis = ["─"] * size
    for line, columns in zip(lines, slots(lines, width), strict=True):
        own = spoken.setdefault(line.speaker or "Unnamed", [0.0] * size)
        for column in columns:
            own[column] += len(line.text) / len(columns)
        if line.number in marked:
            axis[columns[0]] = "▲"
    totals = [sum(column) for column in zip(*spoken.values(), strict=True)]
    rows = []
    for speaker in sorted(spoken, key=lambda speaker: -sum(spoken[speaker]))[:most]:
        shares = zip(spoken[speaker], totals, strict=True)
        bars = ("▂▄▆▆"[int(3 * own / total)] if own else " " for own, total in shares)
        rows.append(ink(cell(speaker, NAME_WIDTH - 1), " ", ("".join(bars), ACCENT)))
    timed = all(line.start is not None for line in lines)
    span = f"{clock(lines[0].start)}–{clock(lines[-1].end or lines[-1].start)}" if timed else f"lines 1–{len(lines)}"
    marks = ink(("".join(axis), MUTED)).highlight_regex("▲+", style=WARN)
    return [*rows, ink(cell(span, NAME_WIDTH - 1, MUTED), " ", marks)]
