"""Finished pieces of a long job, kept so that a stopped run goes on from there."""

import hashlib
import json
from pathlib import Path
from typing import Any

from teamlens.output.files import make_private_folder, write_whole


class Checkpoint:
    """Small JSON values by key, in a folder that belongs to one recording. With no folder, nothing is kept.

    A key must name every setting that its value depends on. Never put a frame, a crop or a voice embedding here.
    """

    def __init__(self, folder: Path | None) -> None:
        self.folder = folder

    def get(self, key: str) -> Any:
        """Read the value, or None if it is not there or is damaged."""
        if self.folder is None:
            return None
        try:
            return json.loads((self.folder / _file_name(key)).read_bytes())
        except (FileNotFoundError, ValueError):
            return None

    def put(self, key: str, value: Any) -> None:
        if self.folder is not None:
            make_private_folder(self.folder)
            write_whole(self.folder / _file_name(key), json.dumps(value).encode())


def _file_name(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:32] + ".json"
