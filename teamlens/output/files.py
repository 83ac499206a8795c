"""Write files and folders that the user named, outside the store."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import GENERATED_MARKER, STATE_FOLDER


def check_folder(folder: Path) -> None:
    """Refuse a folder in which results, and their mark, would hide or replace anything of the user's."""
    own = (folder / GENERATED_MARKER).exists() or not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
    if not own or STATE_FOLDER in folder.parts:
        raise TeamLensError(f"{folder} is in use for something else. Give a new folder with -o.")


def require_new_folder(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TeamLensError(f"{folder} is there already. Name a new folder.")


def write_folder(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write results into a folder of their own, marked so that a course never reads them as meetings."""
    check_folder(folder)
    folder.mkdir(parents=True, exist_ok=True)
    for name, content in {GENERATED_MARKER: b"", **files}.items():
        write_whole(folder / name, content)


def make_private_folder(folder: Path) -> None:
    """Make a folder for its owner alone. On Windows it inherits, or it would shut out all who share the course."""
    folder.mkdir(mode=0o777 if sys.platform == "win32" else 0o700, parents=True, exist_ok=True)


def _private(name: str, flags: int) -> int:
    return os.open(name, flags, 0o600)


def write_whole(path: Path, content: bytes) -> None:
    """Write a file that the user named. A new one is for its owner alone; if writing fails, an old one stays."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # a pipe or a device cannot be replaced
        return
    with replacing(target := path.resolve()) as partial, open(partial, "xb", opener=_private) as file:
        if target.exists():
            target.open("ab").close()  # a file that may not be written is not replaced either
            with suppress(PermissionError):  # some drives have no permissions
                shutil.copymode(target, partial)
        file.write(content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a name to write under, which takes the place of `path` at the end. A failure names `path`."""
    partial = path.with_name(partial_prefix(path) + secrets.token_hex(4))
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        with suppress(OSError):
            partial.unlink()


def partial_prefix(path: Path) -> str:
    """Return the start of the name of the temporary file that an interrupted write leaves behind."""
    return f".{path.name}.partial-"
