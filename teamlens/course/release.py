"""Tells one build of TeamLens from another, also between commits that share a version number."""

import hashlib
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[1]
_READING_AND_SCORING = ("course", "readers", "intake", "media", "classifiers", "analysis", "quality")


@cache
def release(*packages: str) -> str:
    """Hash the code of these packages or, if none is named, of all that read and score."""
    packages = packages or _READING_AND_SCORING
    paths = sorted((path for name in packages for path in (_PACKAGE / name).rglob("*.py")), key=Path.as_posix)
    return hashlib.sha256("".join(path.read_text(encoding="utf-8") for path in paths).encode()).hexdigest()[:16]
