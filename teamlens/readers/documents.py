"""Transcripts laid out for people to read: Otter, Teams in Word, Google Meet and plain `Name: text`."""

import re
from collections import Counter
from itertools import groupby, islice
from math import isnan

from teamlens.readers.labels import candidate, could_be_name, is_heading, looks_like_name, split_labels
from teamlens.readers.times import CLOCK, seconds
from teamlens.readers.transcript import NAN, Transcript
from teamlens.readers.turns import TIME, TRANSCRIPT_WORD, Turn, drop_notices, transcript_of

_TURN = re.compile(rf"(?:(\S.{{0,99}}?)(\s{{1,12}}))?({CLOCK})")

_MARK = re.compile(rf"[\[(]?({CLOCK})[\])]?")
_MEET_TITLE = re.compile(rf"(?:.{{0,200}}\s[-–—]\s|[^\w\s]{{1,2}} ?)?{TRANSCRIPT_WORD}")
_MEET_END = re.compile(rf"(?:Transcription|Meeting) ended after {CLOCK}")
_MEET_NOTICE = re.compile(r"This (?:editable )?transcript (?:was|is|has|may)\b")
_LENGTH = re.compile(r"\d\d:[0-5]\d:[0-5]\d")
_TIME_BEFORE_WORDS = re.compile(rf"[\[(]({TIME})[\])](?: [-–])?\s*")
_TIME_LAST = re.compile(r"#(\d\d:[0-5]\d:[0-5]\d)(?:-(\d))?#$")
"""f4transkript ends each paragraph with its time."""
_TIME_FIRST = re.compile(rf"[\[(]?({TIME})(?: ?[-–] ?({TIME}))?[\])]?(?: [-–])?\s+(?=\S)")
_TIME_AFTER = re.compile(rf"([^:]{{1,80}}?) [\[(]({TIME})[\])](?::|$)")
_BOLD_LABEL = re.compile(r"(?:[-*] )?(\*\*|__)(.{1,100}?)\1")
_LINK = re.compile(r"(?<!\\)\[([^\[\]]{1,300})\]\([^() ]{1,2000}\)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")


def read_turns(lines: list[str]) -> Transcript | None:
    """Read a line of name and time above each turn, as Otter and the Word export of Teams write it."""
    lines = [line.strip() for line in lines]
    found = {at: turn for at, line in enumerate(lines) if line[-3:-2] == ":" and (turn := _TURN.fullmatch(line))}
    spaced = {at for at, turn in found.items() if turn[1] and turn[2] != " " and _is_label(turn[1], lines, at)}
    # With single spaces, as after pasting, only the look of the name tells a header from "see you at 4:15".
    named = spaced or {at for at, turn in found.items() if turn[1] and ":" not in turn[1] and looks_like_name(turn[1])}
    bare = {at for at, turn in found.items() if not turn[1] and not (at and lines[at - 1])}
    headers = named | bare
    otter = any(line.startswith("Transcribed by") for line in lines[-5:])
    if not headers or (not otter and not _opens_with_turns(lines, headers, bool(spaced))):
        return None
    turns: list[Turn] = []
    for at, line in enumerate(lines):
        if at in headers:
            name = found[at][1] or ""
            turns.append(Turn("" if name == "Unknown Speaker" else name, seconds(found[at][3])))
        elif turns and line:
            turns[-1].lines.append(line)
    names = {turn.speaker for turn in turns}
    drop_notices(turns, names)
    teams = not otter and any(
        re.search(TRANSCRIPT_WORD, line[:300]) and any(name and name in line for name in names)
        for line in lines[: min(headers)][-5:]
    )
    format = "Teams transcript (Word)" if teams else "Otter" if otter else "Name and time above text"
    return transcript_of(format, turns)


def _is_label(name: str, lines: list[str], at: int) -> bool:
    return ": " not in name and (looks_like_name(name) or (not (at and lines[at - 1]) and len(name.split()) <= 8))


def _opens_with_turns(lines: list[str], headers: set[int], spaced: bool) -> bool:
    """Say whether the headers structure the file, and are not a few times in a timetable or above `Name:` lines."""
    first = min(headers)
    body = [line for at, line in enumerate(lines[first : first + 400], first) if line and at not in headers]
    labelled = sum(looks_like_name(candidate(line)[0]) for line in body)
    if spaced:
        return bool(body) and len(headers) * 20 >= len(body) and len(body) * 2 >= min(len(headers), 100)
    return len(headers) > 1 and labelled * 2 < len(body) <= len(headers) * 5


def read_dialogue(lines: list[str]) -> Transcript | None:
    """Read `Name: text` lines, perhaps with times. Google Meet adds a title, time marks and closing notices."""
    lines = [line.strip() for line in lines]
    head = [line for line in lines[:200] if line]
    bulleted = sum(line.startswith(("- ", "* ", "• ")) for line in head) * 3 > len(head)
    if any(map(_BOLD_LABEL.match, head)):
        lines = [_unmarked(line) for line in lines]
    body, meet = _body(lines)
    segments = any(line.startswith("[SPEAKER_") for line in body[:50])  # WhisperX wraps no line.
    timed = [_timed(line) for line in body if not (meet and _MEET_NOTICE.match(line))]
    pairs = iter(split_labels([text for _, _, text in timed if text], wrapped=True))
    turns: list[Turn] = []
    mark, joined = NAN, False
    for start, end, text in timed:
        if not text:
            mark = mark if isnan(start) else start
            joined = isnan(start) and bool(turns) and not any(turns[-1].lines)
            continue
        name, speech = next(pairs)
        if name or ((turns or segments) and (not joined or segments or not isnan(start))):
            turns.append(Turn(name, mark if isnan(start) else start, [speech], end))
            mark, joined = NAN, True
        elif turns:
            turns[-1].lines.append(speech)
    if not meet and (bulleted or not _is_dialogue(turns, [text for _, _, text in timed if text])):
        return None
    return transcript_of("Google Meet transcript" if meet else "Name: text", turns)


def _body(lines: list[str]) -> tuple[list[str], bool]:
    """Return the lines between the title and the closing notice, and whether they are Meet's.

    Gemini's notes come earlier, and have colons and times of their own.
    """
    first_mark = next((at for at, line in enumerate(lines) if _MARK.fullmatch(line)), None)
    titles = [at for at, line in enumerate(lines[:1000]) if _MEET_TITLE.fullmatch(line)]
    last = _closing_notice(lines, first_mark is not None or bool(titles))
    titles = [at for at in titles if last is None or at < last]
    if first_mark is not None and lines[first_mark] == "00:00:00" and (titles or last is not None):
        return lines[first_mark:last], True
    if not titles:
        return lines[:last], last is not None
    meet = last is not None or first_mark is not None or any(map(_MEET_NOTICE.match, lines))
    labels = [candidate(line)[0] for line in lines[:1000]]
    first_label = next((at for at, label in enumerate(labels) if label), len(labels))
    reach = (len(lines) if first_mark is None else first_mark) if meet else 0
    titles = [at for at in titles if at <= first_label or (at < reach and _is_title(at, labels))]
    return lines[titles[-1] + 1 if titles else 0 : last], meet


def _closing_notice(lines: list[str], marked: bool) -> int | None:
    """Find where the talk ends. In any language Meet then gives the length, and says that it may have erred."""
    if english := [at for at, line in enumerate(lines) if " ended after " in line and _MEET_END.match(line)]:
        return english[0]
    found, past_label = None, False
    for at in islice((at for at in reversed(range(len(lines))) if lines[at]), 4):
        line, label = lines[at], candidate(_timed(lines[at])[2])[0]
        if looks_like_name(label) and not past_label and sum(f"{label}:" in other for other in lines) == 1:
            past_label = True  # The last notice may start with a word and a colon.
            continue
        if _MARK.fullmatch(line) or looks_like_name(label):
            break
        length, about = _LENGTH.search(line) and line[0] not in "[(", re.search(TRANSCRIPT_WORD, line[:300])
        if (length and (marked or about)) or (about and marked and not past_label and not lines[at - 1]):
            found = at
    return found


def _is_title(at: int, labels: list[str]) -> bool:
    """Say whether a line is a title. One may hold a colon too, but what stands before it does not come back."""
    return at < len(labels) and (not labels[at] or labels.count(labels[at]) == 1)


def _unmarked(line: str) -> str:
    """Return a Markdown line without its heading signs, anchors, escapes, links and bold type."""
    if line.startswith("#"):
        line = re.sub(r"^#{1,6} | \{#[^{}]{1,40}\}$", "", line)
    if bold := _BOLD_LABEL.match(line):
        line = bold[2] + line[bold.end() :]
    elif line.startswith("*") and line.endswith("*"):
        line = line.strip("*")
    line = line.replace("**", "").replace("&nbsp;", " ")
    line = _LINK.sub(r"\1", line) if "](" in line else line
    return (_ESCAPE.sub(r"\1", line) if "\\" in line else line).strip()


def _timed(line: str) -> tuple[float, float, str]:
    """Split a line into its start, its end and the rest, wherever the times stand."""
    if line.endswith("#") and (last := _TIME_LAST.search(line)) and last.start():
        return NAN, seconds(f"{last[1]}.{last[2] or 0}"), line[: last.start()].strip()
    if mark := _MARK.fullmatch(line):
        return seconds(mark[1]), NAN, ""
    if (first := _TIME_FIRST.match(line)) and (line[0] in "[(" or candidate(line[first.end() :])[0]):
        return seconds(first[1]), seconds(first[2]) if first[2] else NAN, line[first.end() :]
    if (after := _TIME_AFTER.match(line)) and could_be_name(after[1]):
        return seconds(after[2]), NAN, f"{after[1]}: {line[after.end() :]}"
    name, words = candidate(line)
    if name and (before := _TIME_BEFORE_WORDS.match(words)):
        return seconds(before[1]), NAN, f"{name}: {words[before.end() :]}"
    return NAN, NAN, line


def _is_dialogue(turns: list[Turn], texts: list[str]) -> bool:
    """Say whether people take turns.

    A syllabus or minutes have colons too, but under headings that do not come back.
    """
    counts = Counter(turn.speaker for turn in turns if turn.speaker)
    returning = sum(count for count in counts.values() if count > 1)
    headings = sum(is_heading(candidate(text)[0]) for text in texts[:200])
    changes = sum(1 for _ in groupby(turn.speaker for turn in turns if turn.speaker))
    if returning * 2 > counts.total() and (len(counts) <= 4 or changes >= 1.5 * len(counts)):
        return headings < counts.total() and counts.total() * 8 >= len(texts)
    return bool(counts) and not headings and len(counts) <= 12 and counts.total() >= 0.6 * len(texts)
