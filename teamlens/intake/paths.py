"""What the names of files and folders say about team and meeting."""

import re
from pathlib import PurePosixPath

from teamlens.course.names import name_words
from teamlens.readers.source import RECORDINGS

_ENDINGS = re.compile(
    r"(?:\.(?:transcript|cc|[a-z]{2}(?=\.)|vtt|srt|txt|csv|tsv|json|docx|xlsx|md|gz|zip"
    rf"|{'|'.join(sorted(suffix[1:] for suffix in RECORDINGS))}))+$",
    re.IGNORECASE,
)
_COPY = re.compile(r"^copy of | ?\(\d{1,2}\)$|[ _-]+copy(?: \d+)?$", re.IGNORECASE)
_KIND = re.compile(
    r"(?:recording)?(?:new)?chats?|recordings?|transcripts?|meetings?|saved|closed|captions?|cc|audio\d*|video\d*|only"
    r"|zoom|meet|otter|whisperx?|slack|discord|exports?|downloads?|data|files|raw|teams|groups|general|random"
    r"|gallery|avo|\d{3,4}x\d{3,4}"
)
_PERIOD = re.compile(
    r"(?<![a-z])(?:week|wk|w|session|meeting|sprint|day|round)[ _-]?\d"
    r"|\d{4}[-_.]?\d\d[-_.]?\d\d|\d[-_.]\d\d?[-_.]\d{4}",
    re.IGNORECASE,
)
_TEAM = re.compile(r"(?<![a-z])(?:team|group)(?:[ _-]?\d{1,4}(?!\d|-\d\d-)|[ _-][a-z](?![a-z]))", re.IGNORECASE)
_ZOOM_STAMP = re.compile(r"GMT\d{8}-\d{6}")


def stem(path: PurePosixPath) -> str:
    """Return the name without its endings, such as ".transcript.vtt"."""
    return _ENDINGS.sub("", path.name) or path.name


def original_stem(path: PurePosixPath) -> str:
    """Return the stem without what marks a copy, such as " - Copy" or " (2)"."""
    return _COPY.sub("", stem(path))


def subject(path: PurePosixPath) -> tuple[str, ...]:
    """Find what a transcript, its chat and its recording share: the name without the words for their kinds."""
    if stamp := _ZOOM_STAMP.search(path.name):
        return (stamp[0],)
    name = re.sub(r"(?i)^zoom_\d$", "", _COPY.sub("", stem(PurePosixPath(path.stem))))
    return tuple(word for word in name_words(name) if not _KIND.fullmatch(word))


def in_one_series(first: PurePosixPath, second: PurePosixPath) -> bool:
    """Say whether two paths differ by their numbers alone, as week1 and week2 do."""
    one, other = (str(path.parent / original_stem(path)) for path in (first, second))
    return one != other and re.sub(r"\d+", "", one) == re.sub(r"\d+", "", other)


def team_key(name: str) -> tuple[str, ...]:
    """Make a key that is equal for "Team 01", "team1" and "1"."""
    parts = re.findall(r"\d+|[^\d ]+", " ".join(name_words(name)))
    kept = [part.lstrip("0") or "0" for part in parts if part not in ("team", "group")]
    return tuple(kept or parts)


def folders(path: PurePosixPath) -> list[str]:
    return [stem(PurePosixPath(name)) for name in path.parent.parts]


def is_generic(name: str) -> bool:
    """Say whether a folder or channel is named for what it holds, and not for whose it is."""
    return all(map(_KIND.fullmatch, name_words(name)))


def team_folder(path: PurePosixPath) -> str:
    """Find the sub-folder that stands for a team: not one for a week, nor one such as "transcripts"."""
    names = folders(path)
    numbered = (found[0] for name in names if (found := _TEAM.fullmatch(name)))
    plain = (n for n in names if not _PERIOD.search(n) and not is_generic(n))
    return next(numbered, "") or next(plain, "")


def team_in_name(path: PurePosixPath) -> str:
    """Find a team that any part of the path mentions, as in "team3-week1.vtt"."""
    found = _TEAM.search(str(path))
    return found[0] if found else ""


def meeting_name(path: PurePosixPath) -> str:
    """Name a meeting by its file, after any folder that says when. A name such as "meeting_saved_chat" gives way."""
    periods = [name for name in folders(path) if _PERIOD.search(name)]
    return " ".join(periods if periods and not subject(path) else [*periods, stem(path)])
