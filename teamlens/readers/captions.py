"""Cues between two times: WebVTT, SRT, SubViewer and the older Word export of Teams.

webvtt-py is not used: it leaves entities in, misreads Teams' unpadded times and drops a cue that holds an arrow.
"""

import re
from dataclasses import dataclass

from teamlens.course.errors import TeamLensError
from teamlens.readers.labels import could_be_name, looks_like_name, split_labels
from teamlens.readers.noscribe import MARK, PAUSE
from teamlens.readers.transcript import POORLY_SEPARATED, Transcript, spoken, unescape

_TIME = r"(?:(\d{1,3}):)?([0-5]?\d):([0-5]?\d)(?:[.,](\d{1,7}))?"
_ARROW = r"[ \t\xa0]*(?:-->|[–—]>|→)[ \t\xa0]*"
_COMMA = r"(?<=\.\d\d)\s?,\s?|(?<=\.\d\d\d)\s?,\s?"
_TIMING = re.compile(rf"\s*{_TIME}(?:{_ARROW}|{_COMMA}){_TIME}(?:\s+\w+:\S+)*")
_BRACKETED = re.compile(rf"\[{_TIME}{_ARROW}{_TIME}\](.*)")
_NEARLY_TIMING = re.compile(r"\s*-?\d{1,3}:[\w:.,]{1,16} *-{1,3} ?>(?: *-?\w{1,3}:[\w:.,]*| *$)")
_PRECISE = re.compile(r"\s*\d+:\w+[:.,]")
"""Tells a timing that no empty line sets off from speech such as "10:30 --> 11:00"."""
_WEBEX = re.compile(r'\s*(?:\d{1,9} )?"(.{0,200})"(?: \([^()]{0,60}\))?')
"""Webex names the speaker in a cue's identifier."""
_MEET_VOICE = re.compile(r"\((.{1,80})\)")
"""The captions of a Meet recording name the speaker in brackets, on a line above the words."""
_IDENTIFIER = re.compile(r'\s*(?:\d{1,9}(?: ".{0,200}"(?: \([^()]{0,60}\))?)?|[0-9a-f-]{36}(?:[/-][\d-]+)?)')
_COMMENT = re.compile(r"\s*(?:WEBVTT|NOTE|STYLE|REGION)\b")
_VOICE = re.compile(r"<v(?:\.[\w.-]{1,80})?(?:\s([^<>]{0,200}))?>")
_MARKUP = re.compile(
    r"</?(?:[cibuv]|ruby|rt|em|strong)(?:\.[\w.-]{1,80})?>|</?(?:font|lang|span)\b[^<>]{0,200}>|<[\d:.]{5,13}>"
    r"|\{\\[^{}]{1,40}\}",
    re.IGNORECASE,
)
_BREAK = re.compile(r"<br ?/?>|\[br\]", re.IGNORECASE)


@dataclass(slots=True)
class _Cue:
    number: int
    times: tuple[str | None, ...]
    lines: list[str]
    identifier: str = ""


def read_captions(lines: list[str]) -> Transcript | None:
    head = [line for line in lines[:200] if line][:12]
    vtt = bool(head) and head[0].lstrip().startswith("WEBVTT")
    if any(map(_BRACKETED.match, head)):
        found = ((number, _BRACKETED.match(line)) for number, line in enumerate(lines, 1))
        return _transcript("Whisper text", [_Cue(n, cue.groups()[:8], [cue[9].strip()]) for n, cue in found if cue])
    if not vtt and not any(_TIMING.fullmatch(line) or _NEARLY_TIMING.match(line) for line in head):
        return None
    if not vtt and (cues := _teams_paragraphs(lines)):
        return _transcript("Teams transcript (older Word)", cues, named_above=True)
    arrows = any(re.search(_ARROW, line) for line in head)
    transcript = _transcript("WebVTT" if vtt else "SRT" if arrows else "SubViewer", _cues(lines))
    transcript.separated = f"NOTE {POORLY_SEPARATED}" not in head
    return transcript


def _broken(number: int, what: str) -> TeamLensError:
    return TeamLensError(
        f"The cue at line {number} is broken: {what}. A cue starts with a line like 00:01:02.000 --> 00:01:05.000. "
        "Correct it, or download the file again."
    )


def _cues(lines: list[str]) -> list[_Cue]:
    cues: list[_Cue] = []
    block: list[str] = []  # The lines since the last empty one that no cue has claimed.
    first, open_cue = 0, False
    for number, line in enumerate([*lines, ""], 1):
        if not line:
            if block:
                _place(block, first, cues, lines)
            block, open_cue = [], False
        elif open_cue and not (_PRECISE.match(line) and (">" in line or _TIMING.fullmatch(line))):
            cues[-1].lines.append(line)
        elif timing := _TIMING.fullmatch(line):
            identifier = block[-1] if block else ""
            if open_cue and len(cues[-1].lines) > 1 and _IDENTIFIER.fullmatch(cues[-1].lines[-1]):
                identifier = cues[-1].lines.pop()
            elif len(block) > 1:
                _place(block[:-1], first, cues, lines)
            cues.append(_Cue(number, timing.groups(), [], identifier))
            block, open_cue = [], True
        elif _NEARLY_TIMING.match(line) and not (block and _COMMENT.match(block[0])):
            raise _broken(number, "its times cannot be read")
        elif open_cue:
            cues[-1].lines.append(line)
        else:
            first = first if block else number
            block.append(line)
    return cues


def _place(block: list[str], number: int, cues: list[_Cue], lines: list[str]) -> None:
    """Deal with lines that no timing stands above: a comment, a header, or what a stray empty line cut off."""
    arrow = next((offset for offset, line in enumerate(block[:2]) if "-->" in line), None)
    if _COMMENT.match(block[0]):
        return
    if arrow is not None:
        raise _broken(number + arrow, "its times cannot be read")
    if _IDENTIFIER.fullmatch(block[0]):
        following = next(filter(None, lines[number : number + 3]), "")
        if not _TIMING.fullmatch(following):
            raise _broken(number + 1, "it has no times")
    elif cues and cues[-1].lines:
        raise _broken(number, "it has no times")
    elif cues:
        cues[-1].lines = block


def _teams_paragraphs(lines: list[str]) -> list[_Cue]:
    """Return the cues, if most have a name on a line of its own above the text."""
    cues: list[_Cue] = []
    for number, line in enumerate(lines, 1):
        if timing := _TIMING.fullmatch(line):
            cues.append(_Cue(number, timing.groups(), []))
        elif _NEARLY_TIMING.match(line):
            raise _broken(number, "its times cannot be read")
        elif line and cues:
            cues[-1].lines.append(line.strip())
        elif _IDENTIFIER.fullmatch(line):
            return []
    named = sum(len(cue.lines) > 1 and ":" not in cue.lines[0] and looks_like_name(cue.lines[0]) for cue in cues)
    bracketed = any(cue.lines[0].startswith("(") for cue in cues[:1] if cue.lines)
    return cues if named * 2 >= len(cues) and not bracketed else []


def _transcript(format: str, cues: list[_Cue], named_above: bool = False) -> Transcript:
    texts = [" ".join(cue.lines) for cue in cues]
    if named_above:
        names = {cue.lines[0] for cue in cues if len(cue.lines) > 1 and could_be_name(cue.lines[0])}
        turns = [
            [(cue.lines[0], " ".join(cue.lines[1:])) if cue.lines and cue.lines[0] in names else ("", text)]
            for cue, text in zip(cues, texts, strict=True)
        ]
    elif any("<v" in text and _VOICE.search(text) for text in texts):
        format, turns = f"{format} with voice tags", _without_noscribe_marks(cues, [_voices(text) for text in texts])
    elif any(names_given := [_WEBEX.fullmatch(cue.identifier) for cue in cues]):
        format = "Webex"
        turns = [
            [(unescape(name[1]) if name else "", _plain(text))] for name, text in zip(names_given, texts, strict=True)
        ]
    elif sum(len(cue.lines) > 1 and _names_voice(cue.lines[0]) for cue in cues) * 2 > len(cues):
        format, turns = "Google Meet captions", [_meet_voices(cue.lines) for cue in cues]
    else:
        turns = [[pair] for pair in split_labels([_plain(text).strip() for text in texts])]
    unpadded = _is_unpadded(cues)
    entries: list[tuple[str, float, float, str]] = []
    notes: list[str] = []
    for cue, voices in zip(cues, turns, strict=True):
        start, end = _seconds(cue.times[:4], unpadded), _seconds(cue.times[4:], unpadded)
        if end < start and not notes:
            notes.append(f"The cue at line {cue.number} ends before it starts.")
        entries += [(speaker, start, end, text) for speaker, text in voices]
    return Transcript(format, spoken(entries), notes=notes)


def _voices(text: str) -> list[tuple[str, str]]:
    """Find a cue's speaker and text. One with several voices is split, so that nobody is given another's words."""
    before, *rest = _VOICE.split(text)
    if rest and not any(character.isalnum() for character in _plain(before)):
        before = ""
    voices = [("", _plain(before))] if before else []
    for name, speech in zip(rest[::2], rest[1::2], strict=True):
        speaker = unescape(name or "")
        if voices and voices[-1][0] == speaker:
            voices[-1] = (speaker, voices[-1][1] + _plain(speech))
        else:
            voices.append((speaker, _plain(speech)))
    return voices


def _without_noscribe_marks(cues: list[_Cue], turns: list[list[tuple[str, str]]]) -> list[list[tuple[str, str]]]:
    """Drop the cues that noScribe's editor gives to labels, time marks and pauses. A label's is timed as the words."""
    kept = []
    for cue, following, voices in zip(cues, [*cues[1:], None], turns, strict=True):
        if len(voices) == 1:
            speaker, text = voices[0][0], voices[0][1].strip().removeprefix("//").removesuffix("//").strip()
            label = text.endswith(":") and following and following.times == cue.times and could_be_name(text[:-1])
            if label or not text or MARK.fullmatch(text) or PAUSE.fullmatch(text):
                voices = []
            elif speaker and text.startswith(f"{speaker}: "):
                voices = [(speaker, MARK.sub("", text.removeprefix(f"{speaker}: ")))]
        kept.append(voices)
    return kept


def _names_voice(line: str) -> bool:
    found = _MEET_VOICE.fullmatch(line.strip())
    return found is not None and looks_like_name(found[1]) and not found[1].islower()


def _meet_voices(lines: list[str]) -> list[tuple[str, str]]:
    voices: list[tuple[str, list[str]]] = [("", [])]
    for line in lines:
        if _names_voice(line):
            voices.append((line.strip()[1:-1], []))
        elif line.strip() != "-":
            voices[-1][1].append(line)
    return [(speaker, _plain(" ".join(words))) for speaker, words in voices]


def _plain(text: str) -> str:
    return unescape(_MARKUP.sub("", _BREAK.sub(" ", text)) if "<" in text or "{" in text or "[" in text else text)


def _is_unpadded(cues: list[_Cue]) -> bool:
    """Say whether no field is padded, as in older Teams files, where 0:0:5.70 is 5.070 s."""
    stamps = [times for cue in cues[:500] for times in (cue.times[:4], cue.times[4:]) if times[0]]
    if any(len(minute or "") == 1 or len(second or "") == 1 for _, minute, second, _ in stamps):
        return True
    return all(len(hour or "") == 1 for hour, *_ in stamps) and len({len(times[3] or "") for times in stamps}) > 1


def _seconds(times: tuple[str | None, ...], unpadded: bool) -> float:
    hour, minute, second, fraction = times
    milliseconds = int(fraction or 0) if unpadded else int((fraction or "").ljust(3, "0")[:3])
    return (((int(hour or 0) * 60 + int(minute or 0)) * 60 + int(second or 0)) * 1000 + milliseconds) / 1000
