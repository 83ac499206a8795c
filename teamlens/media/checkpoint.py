"""Finished pieces of a long job, kept so that a stopped run goes on from there."""

import hashlib
import json
import tempfile
from pathlib import Path
from typing import Any

from teamlens.output.files import make_private_folder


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
        if self.folder is None:
            return
        data = json.dumps(value).encode()
        make_private_folder(self.folder)
        # A temporary file is born readable by its owner alone.
        with tempfile.NamedTemporaryFile(dir=self.folder, suffix=".part", delete=False) as partial:
            partial.write(data)
        Path(partial.name).replace(self.folder / _file_name(key))


def _file_name(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()[:32] + ".json"
