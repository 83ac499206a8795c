"""A channel saved by DiscordChatExporter, as JSON or CSV."""

import re
from dataclasses import replace
from typing import Any

from teamlens.course.reading_settings import ReadingSettings
from teamlens.course.utterances import Medium
from teamlens.readers.cells import Grid
from teamlens.readers.headers import key
from teamlens.readers.source import DIRECT, Source, Unrelated, field
from teamlens.readers.times import TimeColumn, read_times
from teamlens.readers.transcript import NAN, Transcript, clean, from_wall_clock, spoken

_NOTICE = re.compile(
    r"(?:Joined the server|Pinned a message|Started a thread|Started a call(?: that lasted [\d.,]+ minutes)?"
    r"|Changed the channel icon|Left the group|(?:Added|Removed) (?:a recipient|.{1,40} (?:to|from) the group))\."
    r"|Changed the channel name[.:].*"
)


def read_discord_json(document: Any, source: Source, settings: ReadingSettings) -> Transcript | None:
    messages = document.get("messages") if isinstance(document, dict) else None
    if not isinstance(messages, list):
        return None
    authors = (entry.get("author") for entry in messages if isinstance(entry, dict))
    if "guild" not in document and not any(isinstance(author, dict) for author in authors):
        return None
    channel = field(document, "channel", dict, "The export")
    server = field(document, "guild", dict, "The export").get("name")
    if key(field(channel, "type", str, "The channel")).startswith("direct") or server == "Direct Messages":
        raise Unrelated(DIRECT)
    posts = []
    for number, message in enumerate(messages, 1):
        where = f"Message {number}"
        author = field(message, "author", dict, where)
        kind = key(str(message.get("type") or "default"))
        if kind in ("default", "reply", "19") and not author.get("isBot"):
            name = field(author, "nickname", str, where) or field(author, "name", str, where)
            stamp = field(message, "timestamp", str, where).strip()
            posts.append((number, name, stamp, field(message, "content", str, where)))
    return _channel("Discord JSON", posts, clean(field(channel, "name", str, "The channel")) or source.stem, settings)


def read_discord_csv(grid: Grid, source: Source, settings: ReadingSettings) -> Transcript | None:
    if not {"authorid", "author", "date", "content"} <= set(grid.keys):
        return None
    # The exporter names a file "Server - Category - channel [id]", and the rows do not say what kind it is.
    if source.stem.startswith("Direct Messages"):
        raise Unrelated(DIRECT)
    columns = (grid.column(grid.keys.index(key)) for key in ("author", "date", "content"))
    posts = [post for post in zip(grid.numbers, *columns, strict=True) if not _NOTICE.fullmatch(post[3])]
    name = re.sub(r" \[\d+\].*", "", source.stem).rpartition(" - ")[2]
    return replace(_channel("Discord CSV", posts, name, settings), by_account=True)


def _channel(format: str, posts: list[tuple[int, str, str, str]], name: str, settings: ReadingSettings) -> Transcript:
    posts = [post for post in posts if post[3].strip()]
    times = read_times(TimeColumn("Date", [post[2] for post in posts], [post[0] for post in posts]), None, settings)
    said = spoken((who, start, NAN, text) for (_, who, _, text), start in zip(posts, times.starts, strict=True))
    lines, origin = from_wall_clock(said)
    return Transcript(format, lines, Medium.CHAT, origin, channel=name or "discord", notes=times.notes)
