"""The files of a folder or a zip."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import GENERATED_MARKER
from teamlens.course.text import natural_key
from teamlens.readers.source import Source, Unrelated, open_zip, unpacking

MAX_DEPTH = 20
_REPOSITORY = "It is a git repository. Those in `logs` are shown beside tasks. Keep transcripts outside it."

_IGNORED = re.compile(r"[.].*|~\$.*|__MACOSX|__pycache__|Thumbs\.db|desktop\.ini|readme(?:[._ -].*)?", re.IGNORECASE)


def walk(folder: Path, leave_out: frozenset[str] = frozenset()) -> Iterator[tuple[Source, TeamLensError | None]]:
    """Yield every file below a folder, in natural order, with the error for what cannot be listed.

    A zip counts as a folder. `leave_out` names entries of the top level.
    """
    yield from _walk(Source(PurePosixPath(), folder.absolute()), leave_out, {folder.resolve()})


def _walk(parent: Source, leave_out: frozenset[str], seen: set[Path]) -> Iterator[tuple[Source, TeamLensError | None]]:
    try:
        if len(parent.path.parts) > MAX_DEPTH:
            raise TeamLensError(f"It lies deeper than the limit of {MAX_DEPTH} folders. Move it up.")
        with unpacking():
            entries = sorted(Path(parent.location).iterdir(), key=lambda path: (natural_key(path.name), path.name))
    except TeamLensError as error:
        yield parent, error
        return
    if any(entry.name == GENERATED_MARKER for entry in entries):
        return
    # The course itself may be kept in git.
    if parent.path.parts and {".git", "HEAD"} & {entry.name for entry in entries} and is_repository(entries[0].parent):
        yield parent, Unrelated(_REPOSITORY)
        return
    for entry in entries:
        if entry.name in leave_out or _IGNORED.fullmatch(entry.name):
            continue
        source = Source(parent.path / os.fsencode(entry.name).decode(errors="replace"), entry)
        if os.path.isdir(entry):  # noqa: PTH112 (Path.is_dir raises where the folder may not be searched)
            if entry.resolve() not in seen:
                seen.add(entry.resolve())
                yield from _walk(source, frozenset(), seen)
        elif os.path.exists(entry) and not os.path.isfile(entry):  # noqa: PTH110, PTH113
            yield source, Unrelated("It is a pipe or a device, not a file.")
        elif source.suffix == ".zip":
            yield from unzip(source)
        else:
            yield source, None


def is_repository(path: Path) -> bool:
    return (path / ".git").exists() or ((path / "HEAD").is_file() and (path / "objects").is_dir())


def unzip(source: Source) -> Iterator[tuple[Source, TeamLensError | None]]:
    try:
        archive = open_zip(Path(source.location))
    except TeamLensError as error:
        yield source, error
        return
    generated = {PurePosixPath(name).parent for name in archive.namelist() if name.endswith(GENERATED_MARKER)}
    for name in sorted(dict.fromkeys(archive.namelist()), key=natural_key):
        member = PurePosixPath(name)
        if generated.intersection(member.parents):
            continue
        if not name.endswith("/") and not any(map(_IGNORED.fullmatch, member.parts)):
            yield Source(source.path / name.lstrip("/"), member, archive), None
