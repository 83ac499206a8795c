import pytest

from teamlens.course.settings import load_settings
from teamlens.intake.course import read_course
from teamlens.pipeline.reading import list_waiting
from teamlens.store import Store
from teamlens.store.known import recall
from tests.readers.writers import save


@pytest.fixture
def course(tmp_path):
    """Add files to a course and read it. With `keep`, the next reading knows of this one."""

    def course(files=None, tables=(), keep=False, **reading):
        for name, content in (files or {}).items():
            save(tmp_path / name, content)
        found = read_course(tmp_path, load_settings(tmp_path, reading=reading or None), recall(tmp_path), tables=tables)
        list_waiting(tmp_path, found)
        if keep:
            with Store(tmp_path, create=True) as store:
                store.meetings.save_intake(found.intake, found.registry)
        return found.intake, found.table()

    return course
