"""A file on disk or in a zip, read within fixed limits."""

import gzip
import io
import json
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import decode
from teamlens.readers.transcript import COLOURS

MAX_BYTES = 200_000_000
"""For a file, and for what a zip, gzip, Word or Excel file unpacks to."""
MAX_LINE = 100_000
MAX_LINES = 5_000_000
MAX_VALUES = 20_000_000
MAX_MEMBERS = 50_000

SOUND_ONLY = frozenset({".m4a", ".mp3", ".wav", ".flac", ".ogg", ".opus", ".aac"})
RECORDINGS = SOUND_ONLY | {".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".wmv"}
DIRECT = "It holds direct messages, which are never read."

_FENCED = re.compile(r"\s*```\w* *\n(.*)```\s*", re.DOTALL)


class Unrelated(TeamLensError):
    """The file is sound, but is no meeting or roster. A course skips it."""


@dataclass(frozen=True)
class Source:
    path: PurePosixPath
    """As the user is shown it. A zip counts as a folder."""
    location: Path | PurePosixPath
    archive: zipfile.ZipFile | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it so that another process opens the zip for itself."""
        return _rebuilt, (self.path, self.location, self.archive and self.archive.filename)

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.path.name.lower().removesuffix(".gz")).suffix

    @property
    def stem(self) -> str:
        return PurePosixPath(re.sub(r"(?i)\.gz$", "", self.path.name)).stem

    def read(self) -> bytes:
        with unpacking():
            if self.archive:
                data = self.archive.read(str(self.location))
            else:
                _check_size(Path(self.location).stat().st_size, "It holds")
                data = Path(self.location).read_bytes()
            if data.startswith(b"\x1f\x8b"):
                data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(MAX_BYTES + 1)
                _check_size(len(data), "It unpacks to")
        return data

    def beside(self, name: str) -> "Source | None":
        """Find the file at a path relative to this one's folder, if there is one."""
        if self.archive:
            member = posixpath.normpath(self.location.parent / name)
            found = member in self.archive.NameToInfo
            return Source(self.path.parent / name, PurePosixPath(member), self.archive) if found else None
        location = Path(self.location).parent / name
        return Source(self.path.parent / name, location.resolve()) if location.is_file() else None


def _rebuilt(path: PurePosixPath, location: Path | PurePosixPath, archive: str | None) -> Source:
    return Source(path, location, _reopened(archive, Path(archive).stat().st_mtime_ns) if archive else None)


@lru_cache(maxsize=1)
def _reopened(archive: str, _modified: int) -> zipfile.ZipFile:
    return open_zip(Path(archive))


def on_disk(path: Path) -> Source:
    return Source(PurePosixPath(path.as_posix()), path.absolute())


@contextmanager
def unpacking() -> Iterator[None]:
    """Turn the ways in which a file or an archive fails to open into refusals."""
    try:
        yield
    except FileNotFoundError as error:
        raise TeamLensError("There is no such file. Check the name.") from error
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError, RuntimeError, KeyError, ValueError) as error:
        raise TeamLensError("It is damaged, cut short or locked with a password. Download it again.") from error
    except OSError as error:
        raise TeamLensError(f"It cannot be opened ({error.strerror}). Check that you may read it.") from error


def open_zip(file: Path | io.BytesIO) -> zipfile.ZipFile:
    """Open a zip, Word or Excel file. `zipfile` never unpacks more than the sizes that are checked here."""
    with unpacking():
        archive = zipfile.ZipFile(file)
    members = [one for one in archive.infolist() if PurePosixPath(one.filename.lower()).suffix not in RECORDINGS]
    if len(members) > MAX_MEMBERS:
        raise TeamLensError(f"It holds more than the limit of {MAX_MEMBERS:,} files. Unpack the part that you need.")
    _check_size(sum(member.file_size for member in members), "It unpacks to")
    return archive


def _check_size(size: int, verb: str) -> None:
    if size > MAX_BYTES:
        raise TeamLensError(f"{verb} more than the limit of {MAX_BYTES // 10**6} MB. Split it into smaller files.")


def as_text(data: bytes) -> str | None:
    """Return the text with Unix line ends and no terminal colours or code fence, or None if the bytes are not text."""
    text = decode(data)
    if text is None or text.count("\0", 0, 1000) > 3 or text.startswith(("\0", "%PDF")):
        return None
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = COLOURS.sub("", text) if "\x1b" in text else text
    fenced = _FENCED.fullmatch(text)
    return "\n" + fenced[1] if fenced else text


def check_lines(text: str) -> None:
    """Refuse too many lines. Each takes a hundred bytes or more once it is split off, however short it is."""
    if text.count("\n") > MAX_LINES:
        raise TeamLensError(f"It has more than the limit of {MAX_LINES:,} lines. Split it into smaller files.")


def split_lines(text: str) -> list[str]:
    """Split into lines, with plain spaces for no-break ones and none trailing.

    U+2028 ends no line: Zoom writes it inside messages.
    """
    check_lines(text)
    lines = [line.rstrip() for line in text.replace("\xa0", " ").split("\n")]
    if max(map(len, lines)) > MAX_LINE:
        number = next(number for number, line in enumerate(lines, 1) if len(line) > MAX_LINE)
        raise TeamLensError(f"Line {number} is longer than the limit of {MAX_LINE:,} characters. Break it up.")
    return lines


def parse_json(text: str) -> Any:
    if sum(map(text.count, ",[{")) > MAX_VALUES:
        raise TeamLensError(f"It has more than the limit of {MAX_VALUES:,} values. Export it in smaller parts.")
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        first_line_whole = error.msg == "Extra data" and error.colno == 1 and "\n" not in text[: error.pos].strip()
        if first_line_whole and text.lstrip()[0] == "{":  # JSON Lines
            return parse_json("[" + ",\n".join(filter(str.strip, text.split("\n"))) + "]")
        raise TeamLensError(f"It is not valid JSON at line {error.lineno} ({error.msg}). Export it again.") from error
    except (RecursionError, ValueError) as error:
        raise TeamLensError(
            "Its JSON is nested too deeply or holds a number that is too long. Export it again."
        ) from error


def field(entry: Any, key: str, kind: type, where: str) -> Any:
    """Return a value of a JSON object, or an empty one of its kind if it is missing or null."""
    if not isinstance(entry, dict):
        raise TeamLensError(f"{where} is not a JSON object. Export the file again.")
    value = entry.get(key)
    if value is None:
        return kind()
    if not isinstance(value, kind):
        raise TeamLensError(f'{where} has the wrong kind of value for "{key}". Export the file again.')
    return value
