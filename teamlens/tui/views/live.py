"""A meeting that is under way, and its nudge."""

from datetime import UTC, datetime

from textual.content import Content

from teamlens.course.cps import INDICATORS, SHOWS
from teamlens.course.feedback import Feedback, Status
from teamlens.course.text import count
from teamlens.course.utterances import Role, clock
from teamlens.live import LiveMeeting
from teamlens.reports.meeting import LINE_COLUMNS, TranscriptLine
from teamlens.tui.views import draft
from teamlens.tui.views.text import MUTED, WARN, cell, fit, ink, wrap
from teamlens.tui.views.transcript import TranscriptLayout


def time_left(nudge: Feedback) -> str:
    return clock(max((nudge.expires - datetime.now(UTC)).total_seconds(), 0)) if nudge.expires else ""


def row(live: LiveMeeting, nudge: Feedback | None, width: int) -> Content:
    found = "; ".join(dict.fromkeys(finding.title for finding in live.concerns))
    quiet = "scoring…" if not live.analysis else "nothing found" if live.analysis.measured else "too early to say"
    if live.analysis and not live.analysis.scored:
        quiet = "not scored: the talk is not in English"
    state = ink("")
    if nudge and nudge.status == Status.DRAFT:
        state = ink((f"● nudge {time_left(nudge)}", f"bold {WARN}"))
    elif nudge:
        sign, word, style = draft.STATES[nudge.status]
        state = ink((f"{sign} {'expired' if nudge.status == Status.SUPERSEDED else word}", style))
    return ink(
        cell(live.meeting.team, 15, "bold"),
        (f"{count(len(live.said), 'line'):>12}  ", MUTED),
        cell(f"▲ {found}" if found else quiet, width - 44, WARN if found else MUTED),
        "  ",
        fit(state, 13),
    )


def nudge(item: Feedback, width: int) -> list[Content]:
    to = wrap(width, (", ".join(item.to), MUTED), lead=("To ", MUTED))
    return [*draft.notes(item, (), width), *to, *wrap(width, (item.text, "bold"))]


def talk(live: LiveMeeting, width: int, height: int) -> list[Content]:
    """Show shares of the recent words and what was found in them, over as many of the newest lines as fit."""
    people = [person for person in live.analysis.participants if person.role == Role.STUDENT] if live.analysis else []
    shares = " · ".join(f"{p.speaker} {p.share:.0%}" for p in sorted(people, key=lambda p: -p.words) if p.share)
    head = [cell(shares, width, MUTED)] if shares else []
    head += [row for finding in live.concerns[:2] for row in wrap(width, finding.detail, lead=("▲ ", WARN))]
    scores = live.scored.tail(height).to_dict("index")
    lines = []
    for number, said in live.said.tail(height).to_dict("index").items():
        own = scores.get(number, {})
        shown = [key for key in INDICATORS if own.get("text") == said["text"] and own[key] >= SHOWS]
        lines.append(TranscriptLine._make((number, *(said[name] for name in LINE_COLUMNS), shown)))
    layout = TranscriptLayout(lines, width)
    return [*head, *map(layout.row, range(len(layout.rows))[-max(height - len(head), 1) :])]
