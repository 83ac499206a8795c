import pytest

from teamlens.course.settings import load_settings
from teamlens.intake.course import read_course
from tests.readers.writers import save


@pytest.fixture
def course(tmp_path):
    """Add files to a course and read it."""

    def course(files=None, tables=(), **reading):
        for name, content in (files or {}).items():
            save(tmp_path / name, content)
        return read_course(tmp_path, load_settings(tmp_path, reading=reading or None), tables=tables)

    return course
