"""One meeting's figures: both views of it side by side, who spoke when, its summary and its limits."""

from collections.abc import Collection, Sequence

from textual.content import Content

from teamlens.course.judgment import Comparison
from teamlens.course.records import DIMENSIONS, PARTS, RATED_BY, Analysis, Estimate
from teamlens.course.utterances import Role, clock
from teamlens.tui.dossier import Dossier, Line
from teamlens.tui.views.text import ACCENT, GOOD, MUTED, WARN, cell, fit, heading, ink, wrap

NOT_MEASURED = "not measured"
NAME_WIDTH = 15
_VERDICTS = {"agree": ("= agree", GOOD), "disagree": ("≠ disagree", f"bold {WARN}")}
_ROLES = {Role.STUDENT: "", Role.PEER_LEADER: " (leader)", Role.STAFF: " (staff)", Role.UNSETTLED: " (unsettled)"}


def figure(estimate: Estimate | None) -> str:
    """A course's own outlook is in its target's units, which may be large."""
    if not estimate:
        return NOT_MEASURED
    form = "z.2f" if (size := max(abs(estimate.low), abs(estimate.high))) < 10 else "z.1f" if size < 100 else "z.0f"
    return f"{estimate.value:{form}} ({estimate.low:{form}} to {estimate.high:{form}})"


def made_of(basis: Sequence[str]) -> str:
    return " + ".join(PARTS[part].lower() for part in basis)


def _notes(analysis: Analysis) -> dict[str, str]:
    """For the two dimensions whose figure does not speak for itself."""
    notes = {}
    if analysis.engagement is not None:
        index = f"({made_of(analysis.basis)}) is {analysis.engagement:.2f} out of 1"
        notes["engagement"] = f"From the words alone. The index {index}."
    if outlook := analysis.outlook:
        reasons = f": {'; '.join(outlook.reasons)}" * bool(outlook.reasons)
        notes["outlook"] = f"The {outlook.meaning}{reasons}. No student sees it."
    return notes


def side_by_side(dossier: Dossier, width: int) -> list[Content]:
    analysis, judgment = dossier.analysis, dossier.judgment
    views = {view.dimension: view for view in judgment.comparisons} if judgment else {}
    llm = f"LLM: {judgment.model}" if judgment else "LLM: not asked"
    rows = [
        heading("Scores, which are not grades", width),
        ink(" " * 17, cell("Classifiers (95% interval)", 34, MUTED), cell(llm, width - 51, MUTED)),
    ]
    notes = _notes(analysis)
    estimates = analysis.scores | ({"outlook": analysis.outlook.estimate} if analysis.outlook else {})
    for key, title in DIMENSIONS.items():
        view, estimate = views.get(key), estimates.get(RATED_BY.get(key, key))
        level = (view.classifier if view else analysis.levels.get(key)) or ("no verdict" if estimate else NOT_MEASURED)
        own = ink(cell(level, 11 if estimate else 34), (figure(estimate) if estimate else "", MUTED))
        rows.append(ink(cell(title, 17), fit(own, 34), _llm_side(view) if view else ("–", MUTED)))
        if key in notes:
            rows += wrap(width, (notes[key], MUTED), lead="  ↳ ")
        if view and view.verdict == "disagree":
            kept = {"llm": "kept its own view", "classifier": "took the classifiers' view", None: "gave no reason"}
            rows += wrap(width, (f"The LLM {kept[view.kept]}. {view.why}", MUTED), lead="  ↳ ")
    rows.append(
        ink(cell("Emotion", 17), cell(analysis.emotion or NOT_MEASURED, 34), judgment.emotion if judgment else "")
    )
    if judgment and judgment.tone:
        rows += wrap(width, judgment.tone, lead=ink(cell("Tone", 17), cell(NOT_MEASURED, 34)))
    return rows


def _llm_side(view: Comparison) -> Content:
    return ink(cell(view.llm or "no verdict", 11), _VERDICTS.get(view.verdict, ("· too little", MUTED)))


def summary(dossier: Dossier, width: int) -> list[Content]:
    found = dossier.summary
    rows = wrap(width, ", ".join(found.topics), lead=cell("Topics", 9, MUTED)) if found.topics else []
    for label, quotes in (("Decided", found.decisions), ("Open", found.open_questions)):
        for n, quote in enumerate(quotes):
            rows += wrap(width, f"“{quote.text}” ", (f"line {quote.line}", MUTED), lead=cell(label * (not n), 9, MUTED))
    source = "extracted" if found is dossier.analysis.summary else "by the LLM"
    return rows and [heading(f"Summary, {source}", width), *rows]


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


def slots(lines: Sequence[Line], width: int) -> list[range]:
    """The columns of the timeline that each line covers: by time where every line has one, else by order."""
    spans: list[tuple[float, float]] = [(x.start, max(x.start, x.end or 0)) for x in lines if x.start is not None]
    if len(spans) < len(lines) or len(set(spans)) < 2:
        spans = [(n, n + 1) for n in range(len(lines))]
    first, last = min(start for start, _ in spans), max(end for _, end in spans)
    scale = (max(width - NAME_WIDTH, 1) - 1e-6) / (last - first)
    return [range(int((start - first) * scale), int((end - first) * scale) + 1) for start, end in spans]


def timeline(lines: Sequence[Line], width: int, marked: Collection[int] = (), most: int | None = None) -> list[Content]:
    """A row for each speaker, whose height is their share of that moment; then the axis, with `marked` lines on it."""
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
        bars = (
            "▂▄▆▆"[int(3 * own / total)] if own else " " for own, total in zip(spoken[speaker], totals, strict=True)
        )
        rows.append(ink(cell(speaker, NAME_WIDTH - 1), " ", ("".join(bars), ACCENT)))
    timed = all(line.start is not None for line in lines)
    span = f"{clock(lines[0].start)}–{clock(lines[-1].end or lines[-1].start)}" if timed else f"lines 1–{len(lines)}"
    marks = ink(("".join(axis), MUTED)).highlight_regex("▲+", style=WARN)
    return [*rows, ink(cell(span, NAME_WIDTH - 1, MUTED), " ", marks)]
