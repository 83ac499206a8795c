"""Transcripts with the name on a line of its own, or with times and no names.

aTrain writes both, and so do captions copied from Meet or Tactiq, and Zoom's closed captions.
"""

import re
from collections import Counter
from itertools import pairwise

from teamlens.readers.labels import candidate, could_be_name, looks_like_name
from teamlens.readers.times import CLOCK, seconds
from teamlens.readers.transcript import NAN, Transcript
from teamlens.readers.turns import TIME, Turn, transcript_of

_TIME_ALONE = re.compile(rf"[\[(]?({TIME})[\])]?(?: ?[-–] ?({TIME}))?")
_TIMED = re.compile(rf"(?:[\[(]({TIME})[\])]|(\d{{1,3}}:[0-5]\d:[0-5]\d(?:[.,]\d{{1,3}})?))(?:\s+[-–](?!\S))?(?:\s+|$)")
_SEGMENT = re.compile(rf" (?=\[{TIME}\] - )")
_VOICE = re.compile(r"SPEAKER_\d+|Speaker undefined")
_TITLE_LINES = 8


def read_blocks(lines: list[str]) -> Transcript | None:
    """Read a name above each turn, perhaps with a time above or below it, or before each of its lines."""
    filled = [(line.strip(), at == 0 or not lines[at - 1]) for at, line in enumerate(lines) if line]
    if not _name_lines(filled[:200]):
        return None
    places, texts = _name_lines(filled), [line for line, _ in filled]
    if not places:
        return None
    first = min(places)
    time_above = first > 0 and all(_TIME_ALONE.fullmatch(texts[at - 1]) for at in places)
    turns: list[Turn] = []
    speaker, segments, start, end, opened = "", False, NAN, NAN, False
    for at in range(first - 1 if time_above else first, len(texts)):
        line = texts[at]
        if at in places:
            speaker, segments, opened = "" if line == "Speaker undefined" else line, bool(_VOICE.fullmatch(line)), False
        elif (time := _TIME_ALONE.fullmatch(line)) and (at + 1 in places if time_above else at - 1 in places or opened):
            start, end, opened = seconds(time[1]), seconds(time[2]) if time[2] else NAN, False
        elif _TIMED.match(line):
            turns += _timed_turns(line, speaker)
            opened = True
        elif opened and not segments:
            turns[-1].lines.append(line)
        else:
            turns.append(Turn(speaker, start, [line], end))
            start, end, opened = NAN, NAN, True
    return transcript_of("Name above text", turns)


def _name_lines(lines: list[tuple[str, bool]]) -> set[int]:
    """Find the lines that name a speaker, among lines and whether an empty one stands above each.

    Unpunctuated speech such as "Okay" looks like a name too, so a name must come back, or be marked out as one.
    """
    texts = [line for line, _ in lines]
    timed = [bool(_TIME_ALONE.fullmatch(line)) for line in texts] + [False]
    possible = [at for at, line in enumerate(texts[:-1]) if _could_head_turn(line)]
    # What stands alone between two times is speech.
    possible = [at for at in possible if not (timed[at - 1] and timed[at + 1])]
    counts = Counter(texts[at] for at in possible)
    sure = [at for at in possible if _is_full_name(texts[at]) and counts[texts[at]] > 1]
    set_off = bool(possible) and all(lines[at][1] for at in sure or possible)
    below = bool(sure) and all(timed[at + 1] for at in sure)
    alternating = len(texts) % 2 == 0 and set(range(0, len(texts), 2)) <= set(possible)
    places: set[int] = set()
    for at in possible:
        line = texts[at]
        if at - 1 in places or (at - 2 in places and timed[at - 1]) or (below and not timed[at + 1]):
            continue
        one_word = not _is_full_name(line)
        if one_word and not alternating and _is_full_name(texts[at + 1]) and counts[texts[at + 1]] > 1:
            continue
        if set_off and not lines[at][1] and not _VOICE.fullmatch(line):
            continue
        if alternating or set_off or below or not one_word or (counts[line] > 1 and not (sure and line.islower())):
            places.add(at)
    places -= _titles(sorted(places), texts, counts, sure)
    return places if _takes_turns(sorted(places), texts, timed) else set()


def _titles(places: list[int], texts: list[str], counts: Counter[str], sure: list[int]) -> set[int]:
    """Find a title. It looks like a name, but stands first, once, and above a date or the first real name."""
    if not places or not sure or counts[texts[places[0]]] > 1:
        return set()
    return {places[0]} if re.search(r"\d{4}", texts[places[0] + 1]) and len(texts[places[0] + 1]) < 40 else set()


def _could_head_turn(line: str) -> bool:
    ends_sentence = line.endswith((".", "…", "。", "？", "！")) and not re.search(r" \w\.$", line)
    if len(line) > 60 or ":" in line or ends_sentence:
        return False
    return bool(_VOICE.fullmatch(line)) or (line[0].isalpha() and len(line.split()) <= 6 and looks_like_name(line))


def _is_full_name(line: str) -> bool:
    return bool(_VOICE.fullmatch(line)) or (" " in line and _could_head_turn(line) and line[0].isupper())


def _takes_turns(places: list[int], texts: list[str], timed: list[bool]) -> bool:
    """Say whether the names structure the file. A document's headings do not come back, and a list has no speech."""
    if not places or places[0] > _TITLE_LINES:
        return False
    counts, heads = Counter(texts[at] for at in places), set(places)
    if all(map(_VOICE.fullmatch, counts)):
        return True
    speech = [line for at, line in enumerate(texts) if at > places[0] and at not in heads and not timed[at]]
    other_layout = sum(
        bool(re.search(rf"\s{CLOCK}$", line[-12:])) or looks_like_name(candidate(line)[0]) or line[0] in "-*•"
        for line in speech
    )
    returning = sum(count for count in counts.values() if count > 1)
    stamped = all(timed[at + 1] or timed[at - 1] or _TIMED.match(texts[at + 1]) for at in places)
    return (
        len(places) > 1
        and (returning * 2 >= len(places) or stamped)
        and other_layout * 3 < len(speech) <= len(places) * 20
        and sum(map(_could_head_turn, speech)) < len(speech) * 0.7
    )


def _timed_turns(line: str, speaker: str) -> list[Turn]:
    """Split a line at its times, as aTrain's file for MAXQDA runs a speaker's segments together."""
    timed = ((_TIMED.match(segment), segment) for segment in _SEGMENT.split(line))
    return [Turn(speaker, seconds(time[1] or time[2]), [segment[time.end() :]]) for time, segment in timed if time]


def read_timed_lines(lines: list[str]) -> Transcript | None:
    """Read a time before each line, and no names."""
    lines = [line.strip() for line in lines if line]
    timed = [at for at, line in enumerate(lines) if _TIMED.match(line)]
    if not timed or timed[0] > _TITLE_LINES or len(timed) < 0.6 * (len(lines) - timed[0]):
        return None
    turns: list[Turn] = []
    for line in lines[timed[0] :]:
        if _TIMED.match(line):
            turns += _timed_turns(line, "")
        else:
            turns[-1].lines.append(line)
    backwards = sum(later.start < earlier.start for earlier, later in pairwise(turns))
    labelled = sum(could_be_name(candidate(turn.lines[0])[0]) or turn.lines[0].endswith(":") for turn in turns)
    logged = sum(bool(re.match(r"\[?[A-Z]{4,8}\b", turn.lines[0])) for turn in turns)
    if len(turns) < 2 or backwards > 1 + len(turns) / 10 or max(labelled, logged) * 2 > len(turns):
        return None
    return transcript_of("Timed lines", turns)
