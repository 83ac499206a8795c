"""TalkBank's CHAT format. Lines that start with * are talk; @ starts a header and % a coder's note."""

import re

from teamlens.readers.transcript import NAN, Transcript, spoken

_TIER = re.compile(r"\*([^\s:]{1,40}):\s*(.*)", re.DOTALL)
_BULLET = re.compile(r'[\x15•·](?:%\w+:"[^"]{0,200}"_)?(\d{1,9})_(\d{1,9})-?[\x15•·]')
"""The start and the end in the recording, in milliseconds."""


def read_talkbank(lines: list[str]) -> Transcript | None:
    head = [line for line in lines[:100] if line]
    if not head or head[0][0] != "@" or not any(line.startswith(("@Begin", "@Participants:")) for line in head):
        return None
    tiers: list[list[str]] = []
    for line in filter(None, lines):
        if line[0] in "@%*":
            tiers.append([])
        tiers[-1].append(line)
    entries = []
    for tier in tiers:
        if talk := _TIER.fullmatch(" ".join(tier)):
            bullets = _BULLET.findall(talk[2])
            start, end = (int(bullets[0][0]) / 1000, int(bullets[-1][1]) / 1000) if bullets else (NAN, NAN)
            entries.append((talk[1], start, end, _BULLET.sub("", talk[2])))
    return Transcript("CHAT (TalkBank)", spoken(entries))
