"""Who may read what TeamLens writes: its owner alone, or a group too. The state folder's mode says which."""

import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.output.files import make_private_folder, replacing


class Access:
    def __init__(self, state: Path) -> None:
        self._state = state

    @property
    def shared(self) -> bool:
        return self._state.stat().st_mode & 0o077 == 0o070

    @property
    def file_mode(self) -> int:
        return 0o660 if self.shared else 0o600

    def protect(self, *paths: Path) -> None:
        """Give the paths the state's permissions. Those that an assistant made are theirs to change, and stay."""
        mode, group = self.file_mode, self._state.stat().st_gid
        for path in paths:
            with suppress(PermissionError, FileNotFoundError):
                if path.is_symlink():
                    continue
                if mode & 0o060:
                    shutil.chown(path, group=group)
                path.chmod((0o770 | stat.S_ISGID if mode & 0o060 else 0o700) if path.is_dir() else mode)

    def prepare(self) -> None:
        """Make the state folder, or close one that a copy or an archive has left open to others."""
        make_private_folder(self._state)
        if self._state.stat().st_mode & 0o077 and not self.shared:
            self.protect(self._state, *self._state.rglob("*"))

    def share(self, group: str | None) -> None:
        """Open the state to a group or, with None, to its owner alone."""
        if not hasattr(os, "chown"):
            raise TeamLensError(f"This system has no Unix groups. Share {self._state} in the folder's properties.")
        try:
            if group is not None:
                shutil.chown(self._state, group=int(group) if group.isdecimal() else group)
            self._state.chmod(0o700 if group is None else 0o770)
        except LookupError:
            raise TeamLensError(f"There is no group called {group!r}. `id -Gn` lists yours.") from None
        except PermissionError:
            raise TeamLensError(
                f"Only the owner of {self._state} can say who shares it, and they must belong to the group."
            ) from None
        self.protect(self._state, *self._state.rglob("*"))

    def make_folder(self, folder: Path) -> None:
        """Make a folder with the state's permissions. One that is already there keeps its own."""
        for path in (*reversed(folder.parents), folder):
            if not path.is_dir():
                make_private_folder(path)
                self.protect(path)

    def write(self, path: Path, content: bytes, *, durable: bool = False) -> None:
        """Write a file whole, or not at all. A `durable` one survives a power cut."""
        self.make_folder(path.parent)
        with replacing(path) as partial:
            with open(partial, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                file.write(content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            self.protect(partial)


def delete(path: Path) -> None:
    """Delete a file, a link, or a folder with all in it."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink()
