"""The JSON of Whisper, whisper.cpp and WhisperX."""

from typing import Any

from teamlens.course.errors import TeamLensError
from teamlens.readers.headers import TRANSCRIPT, locate
from teamlens.readers.source import field
from teamlens.readers.transcript import NAN, Transcript, spoken


def read_whisper(document: Any) -> Transcript | None:
    if not isinstance(document, dict):
        return None
    cpp = isinstance(document.get("transcription"), list)
    segments = document.get("transcription" if cpp else "segments")
    if not isinstance(segments, list):
        return None
    if not cpp and segments and isinstance(first := segments[0], dict) and _is_another_tools(first):
        return None
    entries = []
    for number, segment in enumerate(segments, 1):
        where = f"Segment {number}"
        text = field(segment, "text", str, where)
        if cpp:
            offsets = field(segment, "offsets", dict, where)
            start, end = _time(offsets, "from", where) / 1000, _time(offsets, "to", where) / 1000
        else:
            start, end = _time(segment, "start", where), _time(segment, "end", where)
        speaker = segment.get("speaker")
        entries.append(("" if speaker in (None, "?") else str(speaker), round(start, 3), round(end, 3), text))
    if segments and not any("text" in segment for segment in segments):
        raise TeamLensError('Its segments have no "text". Export the transcript, not only who spoke when.')
    named = any(speaker for speaker, *_ in entries)
    return Transcript("whisper.cpp JSON" if cpp else "WhisperX JSON" if named else "Whisper JSON", spoken(entries))


def _is_another_tools(segment: dict[str, Any]) -> bool:
    """Say whether a segment is not Whisper's: other tools head their rows otherwise, or write times as on a clock."""
    header = list(segment)
    at = locate(header, TRANSCRIPT, {})
    renamed = any(header[at[ours]] != ours for ours in ("text", "speaker", "start") if ours in at)
    return renamed or ":" in str(segment.get("start")) or isinstance(segment.get("speaker"), dict)


def _time(entry: dict[str, Any], key: str, where: str) -> float:
    value = entry.get(key)
    try:
        time = NAN if value is None else float(value)
    except (TypeError, ValueError, OverflowError):
        time = float("inf")
    if abs(time) > 1e12:
        raise TeamLensError(f'{where} has a "{key}" that is not a number of seconds. Export the file again.')
    return time
