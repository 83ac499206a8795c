"""A message: its state, its text, and what was changed in it."""

import re
from collections.abc import Sequence
from datetime import datetime
from difflib import SequenceMatcher

from textual.content import Content

from teamlens.course.feedback import Feedback, Status
from teamlens.reports.messages import authorship
from teamlens.store.messages import LogEntry
from teamlens.tui.views.text import ACCENT, BAD, GOOD, MUTED, WARN, Piece, cell, heading, ink, sections, wrap

STATES = {
    Status.DRAFT: ("○", "waiting", ""),
    Status.APPROVED: ("✓", "approved", GOOD),
    Status.REJECTED: ("✗", "rejected", BAD),
    Status.SUPERSEDED: ("–", "superseded", MUTED),
    Status.SENDING: ("…", "sending", WARN),
    Status.SENT: ("»", "sent", GOOD),
    Status.FAILED: ("!", "failed", BAD),
    Status.UNKNOWN: ("?", "unknown", WARN),
}
"""A sign, a word and a style for each state."""

_MEASURE = 96
"""Longer lines of prose are hard to read."""


def queue_row(item: Feedback, caution: bool, under_team: bool, width: int) -> Content:
    sign, _, style = STATES[item.status]
    student = f"  {item.addressee}" if under_team else f"{item.team}: {item.addressee}"
    name = cell(student, width - 5) if item.addressee else cell(item.team, width - 5, "bold")
    flag = "!" if caution and item.status == Status.DRAFT else " "
    return ink((sign, style), " ", name, " ", ("*" if item.edited else " ", MUTED), (flag, WARN))


def title(item: Feedback, week: str) -> Content:
    return ink(cell(f"{item.addressee or 'Team message'} · {item.team} · {week}", 70, "bold").rstrip())


def state(item: Feedback) -> Content:
    sign, word, style = STATES[item.status]
    return ink((f"{sign} {word}", f"bold {style}"), " · edited" if item.edited else "", f" · {authorship(item)}")


def message(item: Feedback, warnings: Sequence[str], width: int) -> list[Content]:
    text = ink(item.text)
    for quote in item.quotes:
        if (at := text.plain.find(quote.text)) >= 0:
            text = text.stylize(f"italic {ACCENT}", at, at + len(quote.text))
    to = wrap(width, (", ".join(item.to) or "nobody yet", MUTED), lead=("To ", MUTED))
    return sections([[*notes(item, warnings, width), *to], wrap(min(width, _MEASURE), text)])


def notes(item: Feedback, warnings: Sequence[str], width: int) -> list[Content]:
    texts = filter(None, (*warnings, item.note))
    return [line for text in texts for line in wrap(width, (text, f"bold {WARN}"), lead=("! ", f"bold {WARN}"))]


def changes(item: Feedback, versions: Sequence[Feedback], log: Sequence[LogEntry], width: int) -> list[Content]:
    """Compare a message with the text as drafted or, after a redraft, against the text that it replaced."""
    earlier = (version.text for version in reversed(versions) if version.text != item.text)
    before = item.drafted_text if item.edited else next(earlier, item.text) if item.chosen else item.text
    key = "Not changed since it was drafted." if before == item.text else "[-removed-] {+added+}"
    times = (f"{datetime.fromisoformat(entry.at).astimezone():%d %b %H:%M}  " for entry in log)
    done = [ink((at, MUTED), f"{entry.action} by {entry.actor}") for at, entry in zip(times, log, strict=True)]
    text = wrap(min(width, _MEASURE), *_difference(before, item.text))
    return sections([[*notes(item, (), width), ink((key, MUTED))], text, done and [heading("Log", width), *done]])


def _difference(before: str, after: str) -> list[Piece]:
    old, new = (re.findall(r"\S+\s*", text + " ") for text in (before, after))
    pieces: list[Piece] = []
    matcher = SequenceMatcher(None, [word.rstrip() for word in old], [word.rstrip() for word in new], autojunk=False)
    for verb, a, b, c, d in matcher.get_opcodes():
        gone, come = "".join(old[a:b]), "".join(new[c:d])
        if verb == "equal":
            pieces.append(come)
            continue
        if gone:
            pieces.append((f"[-{gone.rstrip()}-]", f"strike {BAD}"))
        if come:
            pieces.append((f"{{+{come.rstrip()}+}}", f"bold {GOOD}"))
        pieces.append((come or gone)[len((come or gone).rstrip()) :])
    return pieces
