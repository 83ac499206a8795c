import pytest

from teamlens.cli.reading import understood
from teamlens.course.reading_settings import ReadingSettings
from teamlens.readers import read_file
from tests.readers.writers import save
from tests.support.reading import course  # noqa: F401


@pytest.fixture
def read(tmp_path):
    """Save a file and return its utterances or students as tuples."""

    def read(content, name="file.txt", **settings):
        [rows] = understood(read_file(save(tmp_path / name, content), ReadingSettings(**settings))).values()
        return [tuple(row.values()) for row in rows]

    return read
