"""Transcripts, chats and rosters as people have them, read into the utterance table.

The readers load on first use, so that a front end which only settles a speaker does not wait for them.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from teamlens.readers.single import read_cells, read_file, read_transcript

__all__ = ["read_cells", "read_file", "read_transcript"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.single"), name)
