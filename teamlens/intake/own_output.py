"""Recognise what TeamLens itself wrote after it was copied, renamed or zipped, so that it is never read as talk."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import PurePosixPath

from teamlens.course.errors import TeamLensError
from teamlens.intake.who_is_who import ANSWERS_FILE
from teamlens.readers.source import Source
from teamlens.readers.transcript import Transcript

OURS = "TeamLens wrote it."

_HEADERS = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:id[,;]team[,;]name[,;]email[,;]subject[,;]text|label[,;]who[,;]team[,;]meeting[,;]file)"
)
_NAMES = re.compile(rf"moodle-upload-[0-9a-f]{{8}}.*\.csv|.+_[0-9a-f]{{8}}\.(?:md|eml)|{re.escape(ANSWERS_FILE)}")
_REPORT_FOLDERS = ("instructor", "for-students")


def own_files(sources: Iterable[Source]) -> set[PurePosixPath]:
    """Find the outbox's files and the answers by name or header, and reports by the page beside their folder."""
    sources = list(sources)
    letters = {source.path.with_suffix("") for source in sources if source.suffix == ".eml"}
    reports = {source.path.parent for source in sources if source.path.name == "index.html" and _is_report(source)}
    folders = {folder / name for folder in reports for name in _REPORT_FOLDERS}
    return {
        source.path
        for source in sources
        if source.path.parent in folders
        or (_NAMES.fullmatch(source.path.name) and (source.suffix != ".md" or source.path.with_suffix("") in letters))
        or (source.suffix == ".csv" and _HEADERS.match(_content(source)))
    }


def _content(source: Source) -> bytes:
    with suppress(TeamLensError):
        return source.read()
    return b""


def _is_report(source: Source) -> bool:
    return b'<meta name="generator" content="TeamLens">' in _content(source)


def is_feedback(transcript: Transcript, messages: Collection[str]) -> bool:
    """Say whether most of its lines are messages that TeamLens drafted, as in a mail merge saved as a workbook."""
    return bool(messages) and 2 * sum(line.text in messages for line in transcript.lines) > len(transcript.lines)
