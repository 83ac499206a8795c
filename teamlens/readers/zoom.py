"""Zoom's text files: saved captions, the cloud recording's chat and the saved chat."""

import re

from teamlens.course.errors import TeamLensError
from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.utterances import Medium
from teamlens.readers.headers import EVERYONE
from teamlens.readers.reactions import Chat
from teamlens.readers.times import TimeColumn, past_midnight, read_times, seconds
from teamlens.readers.transcript import NAN, Transcript, from_wall_clock, spoken

_HMS = r"\d{1,3}:[0-5]\d:[0-5]\d"
_CAPTION = re.compile(rf"(?:\[(.{{0,200}})\]\s+)?({_HMS})")
_CLOUD = re.compile(rf"({_HMS})(?:\t| {{2,8}})([^\t]{{1,200}}(?=:\t)|[^\t]{{1,200}}?):(?:\s|$)(.*)", re.DOTALL)
_STAMPED = re.compile(rf"((?:\d[\d./-]{{5,9}},? )?{_HMS}(?:\s?[AP]M)?)(\s+)(.*)", re.DOTALL)
_FROM = re.compile(r"(?:From|De|Von|Van|Da|Från|Fra)\s+(.*)", re.DOTALL)
_TO = r"\s(?:to|To|TO|à|À|an|An|a|para|Para|aan|Aan|naar|till|til)\s"
_PUBLIC = re.compile(rf"(?i)(.*\S)\s*{_TO}\s*{EVERYONE}")
_RECIPIENT = re.compile(r"\s(?:to|To|TO)\s")
_PRIVATE = re.compile(r"[(（] ?(?:privately|direct message) ?[)）] {0,3}:", re.IGNORECASE)


def read_saved_captions(lines: list[str]) -> Transcript | None:
    head = [found for line in lines[:40] if (found := _CAPTION.fullmatch(line))]
    if not any(found[1] is not None for found in head):
        return None
    entries: list[tuple[str, float, list[str]]] = []
    previous = ""
    for line in lines:
        found = _CAPTION.fullmatch(line)
        if found and (found[1] is not None or not previous):
            entries.append((found[1] or "", seconds(found[2]), []))
        elif entries:
            entries[-1][2].append(line)
        previous = line
    times = past_midnight([time for _, time, _ in entries])
    said = spoken((who, time, NAN, " ".join(body)) for (who, _, body), time in zip(entries, times, strict=True))
    timed, origin = from_wall_clock(said)
    return Transcript("Zoom saved captions", timed, origin=origin)


def read_chat(lines: list[str], settings: ReadingSettings) -> Transcript | None:
    head = [found for line in lines[:40] if (found := _STAMPED.fullmatch(line))]
    # Closed captions are stamped alike, and one of them may end in a colon.
    if head and _is_saved_header(head[0]) and (head[0][3].startswith("From ") or not _are_captions(head)):
        return _saved_chat(lines, settings)
    if head and re.fullmatch(r"[^\t]+:(\t.*)?", head[0][3], re.DOTALL) and _CLOUD.fullmatch(head[0][0]):
        return _cloud_chat(lines)
    return None


def _are_captions(stamped: list[re.Match[str]]) -> bool:
    return sum(":" not in found[3] for found in stamped) * 2 > len(stamped)


def _is_saved_header(stamped: re.Match[str]) -> bool:
    """Say whether it heads a saved chat's message, even in an unknown language, so that it is not read as speech."""
    gap, rest = stamped[2], stamped[3]
    if ":\t" in rest:
        return rest.startswith("From ") and bool(_RECIPIENT.search(rest.partition(":\t")[0]))
    if _FROM.match(rest) and (rest.startswith("From") or " : " in rest or rest.endswith(":")):
        return ":" in rest
    return (gap == "\t " and " : " in rest) or (rest.endswith(":") and gap != "\t" and len(rest.split()) > 3)


def _cloud_chat(lines: list[str]) -> Transcript:
    entries: list[tuple[str, float, list[str]]] = []
    for line in lines:
        if "From " in line and (stamped := _STAMPED.fullmatch(line)) and _is_saved_header(stamped):
            raise TeamLensError("It joins a cloud recording's chat and a saved chat. Keep them in separate files.")
        if found := _CLOUD.fullmatch(line):
            entries.append((found[2], seconds(found[1]), [found[3]]))
        elif entries:
            entries[-1][2].append(line)
    chat = Chat(who for who, _, _ in entries)
    said = [(who, time, NAN, chat.own_words(body)) for who, time, body in entries]
    public = (entry for entry in said if not _PRIVATE.search(entry[0] + ":"))
    return Transcript("Zoom cloud chat", spoken(public), Medium.CHAT)


def _saved_chat(lines: list[str], settings: ReadingSettings) -> Transcript:
    entries: list[tuple[str | None, str, int, list[str]]] = []
    for number, line in enumerate(lines, 1):
        # An answer in a thread is indented, header and all. Below a private message it is private too.
        threaded = bool(entries and entries[-1][0]) and line.endswith(":")
        stamped = _STAMPED.fullmatch(line.lstrip() if threaded and _FROM.search(line) else line)
        if stamped and (sent := _FROM.match(stamped[3])) and ":" in sent[1]:
            sender, text = _sender(sent[1], english=stamped[3].startswith("From"), older="\t" in stamped[2])
            entries.append((sender, stamped[1], number, [text]))
        elif _may_start_message(line, stamped):
            raise _unclear(number)
        elif entries:
            entries[-1][3].append(line)
    stamps = TimeColumn("time", [entry[1] for entry in entries], [entry[2] for entry in entries])
    if all(len(stamp) <= len("10:15:04") for stamp in stamps.cells):
        starts, notes = past_midnight([seconds(stamp) for stamp in stamps.cells]), []
    else:
        times = read_times(stamps, None, settings)
        starts, notes = times.starts, times.notes
    chat = Chat(who for who, *_ in entries if who)
    said = [
        (who or "", start, NAN, chat.own_words(body)) for (who, _, _, body), start in zip(entries, starts, strict=True)
    ]
    timed, origin = from_wall_clock(spoken(entry for entry in said if entry[0]))
    return Transcript("Zoom saved chat", timed, Medium.CHAT, origin, notes=notes)


def _may_start_message(line: str, stamped: re.Match[str] | None) -> bool:
    if stamped:
        return "\t" in stamped[2] or " : " in line or stamped[3].startswith("From ") or _is_saved_header(stamped)
    return not line.startswith("\t") and bool(_PRIVATE.search(line))


def refuse_private(lines: list[str]) -> None:
    """Stop a chat that has lost its layout from passing as a plain transcript, private messages and all."""
    for number, line in enumerate(lines, 1):
        if "(" in line and _PRIVATE.search(line):
            raise _unclear(number)


def _unclear(number: int) -> TeamLensError:
    return TeamLensError(
        f"Line {number} starts a message that may be private, in a form that cannot be read safely. Delete the "
        'message or, if it was public, start it like "10:15:04 From Name to Everyone:".'
    )


def _sender(rest: str, english: bool, older: bool) -> tuple[str | None, str]:
    """Find who wrote a message and its text so far. The sender is None if it went to anyone but everyone."""
    if _PRIVATE.search(rest):
        return None, ""
    header, _, text = rest.partition(" : " if " : " in rest else ":")
    if rest.endswith(":") and not (older and " : " in rest) and not re.search(_TO, header):
        header, text = rest[:-1], ""  # The colon was part of a name.
    header = " ".join(header.split())[:400]
    if public := _PUBLIC.fullmatch(header):
        return public[1], text
    return (None if (_RECIPIENT.search(header) if english else re.search(_TO, header)) else header), text
