"""A day's file of a Slack export."""

import re
from functools import cache
from typing import Any

from teamlens.course.errors import TeamLensError
from teamlens.course.utterances import Medium
from teamlens.readers.source import DIRECT, Source, Unrelated, as_text, field, parse_json
from teamlens.readers.transcript import NAN, Transcript, clean, from_wall_clock, spoken, unescape

INDEX_FILES = frozenset({"users.json", "channels.json", "groups.json", "dms.json", "mpims.json"})

_WRITTEN = frozenset({"", "file_share", "thread_broadcast", "me_message", "reply_broadcast"})
_DIRECT = re.compile(r"D(?=[A-Z]*\d)[A-Z0-9]{8,12}|mpdm-.*")
_DAY_FILE = re.compile(r"\d{4}-\d\d-\d\d")
_LINK = re.compile(r"<([@#!]|(?=[a-z]+:))([^<>|]{1,2000})(?:\|([^<>]{0,2000}))?>")


class Workspace:
    """The index files of the exports met in one reading, each parsed once."""

    def __init__(self) -> None:
        self._index = cache(_index)
        self._users = cache(self._read_users)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it empty, so that another process parses them for itself."""
        return Workspace, ()

    def is_direct(self, source: Source) -> bool:
        """Say whether the file lies in the folder of a direct conversation."""
        folder = source.location.parent.name
        return bool(_DIRECT.fullmatch(folder)) or self._lists(source, "../dms.json", "../mpims.json")

    def is_channel(self, source: Source) -> bool:
        """Say whether the file lies in a channel's folder of an export."""
        if source.beside("../channels.json"):
            return self._lists(source, "../channels.json", "../groups.json")
        return bool(source.beside("../users.json"))

    def _lists(self, source: Source, *indexes: str) -> bool:
        entries = (entry for name in indexes for entry in self._index(source.beside(name)))
        return any(source.location.parent.name in (entry.get("id"), entry.get("name")) for entry in entries)

    def users(self, source: Source) -> tuple[dict[str, str], set[str]]:
        """Return names by id, and the ids of bots."""
        return self._users(source.beside("users.json") or source.beside("../users.json"))

    def _read_users(self, index: Source | None) -> tuple[dict[str, str], set[str]]:
        users = [user for user in self._index(index) if isinstance(user.get("id"), str)]
        names = {user["id"]: _name(user.get("profile")) or _name(user) for user in users}
        return names, {"USLACKBOT", *(user["id"] for user in users if user.get("is_bot"))}


def _index(source: Source | None) -> list[dict[str, Any]]:
    try:
        entries = parse_json(as_text(source.read()) or "") if source else []
    except TeamLensError as error:
        raise TeamLensError(f"The export's {source and source.path.name} cannot be read. {error}") from error
    return [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []


def _name(profile: Any) -> str:
    names = (profile.get(key) for key in ("real_name", "display_name", "name")) if isinstance(profile, dict) else ()
    return next((clean(name) for name in names if isinstance(name, str) and name.strip()), "")


def _is_post(entry: Any) -> bool:
    return isinstance(entry, dict) and "ts" in entry and bool(entry.keys() & {"user", "user_profile", "bot_id", "type"})


def _only_in_channels(entry: Any) -> bool:
    """Say whether it is a notice of someone joining a channel or setting its topic."""
    return isinstance(entry, dict) and str(entry.get("subtype")).startswith("channel_")


def read_slack(document: Any, source: Source, workspace: Workspace, chosen: bool) -> Transcript | None:
    """Read a day's file. Unless the user has `chosen` this very file, it must be known to be a channel's."""
    if not isinstance(document, list) or not any(map(_is_post, document)):
        return None
    if workspace.is_direct(source):
        raise Unrelated(DIRECT)
    if not (chosen or workspace.is_channel(source) or any(map(_only_in_channels, document))):
        raise Unrelated(
            "It may hold direct messages: nothing shows that it is from a Slack channel. Put the export in the course "
            "whole, or at least the channel's folder with channels.json beside it."
        )
    listed, bots = workspace.users(source)
    posts = [(f"Message {number}", message) for number, message in enumerate(document, 1)]
    users = [field(message, "user", str, where) for where, message in posts]
    seen = {user: name for user, post in zip(users, document, strict=True) if (name := _name(post.get("user_profile")))}

    def name_of(user: str) -> str:
        return seen.get(user) or listed.get(user, "")

    def resolve(link: re.Match[str]) -> str:
        sign, target, label = link.groups()
        if sign == "@":
            return "@" + (name_of(target) or label or target)
        return {"#": "#", "!": "@"}.get(sign, "") + (label or target).lstrip("@" if sign else "")

    entries = []
    for user, (where, message) in zip(users, posts, strict=True):
        subtype = field(message, "subtype", str, where).strip().lower()
        if subtype in _WRITTEN and user not in bots and not message.get("bot_id"):
            text = unescape(_LINK.sub(resolve, field(message, "text", str, where)))
            speaker = _name(message.get("user_profile")) or name_of(user) or user
            entries.append((speaker, _time(message, where), NAN, text))
    lines, origin = from_wall_clock(spoken(entries))
    channel = (source.path.parent.name or "Slack") if _DAY_FILE.fullmatch(source.stem) else source.stem
    return Transcript("Slack export", lines, Medium.CHAT, origin, channel=channel, accounts=seen, by_day=True)


def _time(message: dict[str, Any], where: str) -> float:
    try:
        time = float(message.get("ts") or "nan")
    except (TypeError, ValueError, OverflowError):
        time = NAN
    if not 0 < time < 1e10:
        raise TeamLensError(f'{where} has no "ts" in seconds since 1970. Export the file again.')
    return time
