"""Keep what students wrote inert, and in a human order."""

import re
import sys
from os import PathLike
from typing import Any

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """Return the text without terminal escapes and direction overrides. Tabs and line breaks stay."""
    return _CONTROLS.sub("", text)


def natural_key(text: str) -> list[tuple[int, str]]:
    """Make a sort key by which "week10" follows "week9"."""
    return [(int(part), "") if part.isdecimal() else (-1, part) for part in re.split(r"(\d{1,18})", text.casefold())]


def file_name(text: str) -> str:
    """Make a name that is safe on every file system. Different texts may share one, so add something unique."""
    name, encoding = re.sub(r"[^\w-]+", "-", text).strip("-"), sys.getfilesystemencoding()
    return name.encode(encoding, "ignore")[:80].decode(encoding, "ignore") or "unnamed"


def as_list(values: Any) -> list[Any]:
    """Take one name, path or number where a list of them is expected."""
    return [values] if isinstance(values, str | PathLike | int | float) else list(values)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def and_list(words: list[str]) -> str:
    """Write "A", "A and B" or "A, B and C"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def matches(search: str, *texts: str) -> bool:
    """Say whether every word of the search stands somewhere in the texts."""
    haystack = " ".join(texts).casefold()
    return all(word in haystack for word in search.casefold().split())
