"""Which files a model's name stands for.

A model is a folder. It needs to hold only the files that differ from the shipped ones.
"""

import hashlib
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from teamlens.course.errors import TeamLensError

SHIPPED = Path(__file__).parent / "weights"
FORESTS = ("forest", "forest-categories")


@dataclass(frozen=True)
class ModelFiles:
    """The files of one model: those in its `folder`, and the shipped ones for the rest."""

    folder: Path
    forest: Path | None = None
    """Forests that replace or add columns."""
    codes: Path | None = None
    """Heads fitted to a researcher's codes, which replace or add columns."""

    @property
    def base(self) -> Path:
        """The folder with the encoder and its tokenizer."""
        return self.file("encoder.onnx").parent

    def file(self, name: str) -> Path:
        return self.folder / name if (self.folder / name).is_file() else SHIPPED / name

    @property
    def version(self) -> str:
        """A short hash that changes whenever any of the files does."""
        paths = [self.file(path.name) for path in sorted(SHIPPED.iterdir()) if path.stem not in FORESTS]
        digests = (digest(path) for path in (*paths, self.forest, self.codes) if path)
        return hashlib.sha256("".join(digests).encode()).hexdigest()[:16]


def find_model(model: str | None) -> ModelFiles:
    """Find the files of the shipped model (None or "default"), of one of `FORESTS`, or of a folder."""
    if model in (None, "", "default"):
        return ModelFiles(SHIPPED)
    if model in FORESTS:
        return ModelFiles(SHIPPED, forest=SHIPPED / f"{model}.npz")
    folder = Path(str(model)).expanduser()
    if all((folder / name).is_file() for name in ("encoder.onnx", "tokenizer.json", "heads.npz")):
        return ModelFiles(folder)
    if (folder / "codes.npz").is_file():
        return ModelFiles(folder, codes=folder / "codes.npz")
    if (folder / "forest.npz").is_file():
        return ModelFiles(folder, forest=folder / "forest.npz")
    raise TeamLensError(
        f"There is no model {model!r}. Choose default, {', '.join(FORESTS)}, or a folder made by `teamlens train`."
    )


def digest(path: Path) -> str:
    """Hash the file's content, again only when the file changes."""
    status = path.stat()
    return _digest(path, status.st_mtime_ns, status.st_size)


@lru_cache(maxsize=64)
def _digest(path: Path, _modified: int, _size: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
