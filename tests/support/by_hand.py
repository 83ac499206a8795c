"""Flags, minutes, claims and attendance that a test sets by hand on a stored class."""

from contextlib import contextmanager

from teamlens.course.flags import Flag
from teamlens.course.quote import Quote
from teamlens.store import Store

WORRY = "Some mornings I think it would be easier not to wake up."


def saying(rows, **lines):
    """The rows with other words on some lines: `saying(calm(), line_5="...")`."""
    rows = list(rows)
    for name, text in lines.items():
        at = int(name.removeprefix("line_")) - 1
        rows[at] = (rows[at][0], text)
    return rows


def quote(folder, team, meeting, line):
    with Store(folder) as store:
        speaker, text = store.meetings.said(team, meeting, line)
    return Quote(meeting=meeting, line=line, speaker=speaker, start=5.0 * (line - 1), text=text)


@contextmanager
def changing(folder, team, meeting):
    """Yield a stored analysis, and store it again as the test has left it."""
    with Store(folder) as store:
        analysis = store.meetings.analysis(team, meeting)
        yield analysis
        store.meetings.update(analysis)


def flag(folder, team, meeting, line, kind="distress"):
    said = quote(folder, team, meeting, line)
    with changing(folder, team, meeting) as analysis:
        analysis.flags.append(Flag(kind=kind, speaker=said.speaker, quotes=[said]))
    return folder
