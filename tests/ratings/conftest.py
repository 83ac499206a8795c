import pytest

from teamlens import Course
from tests.support.rated import graded


@pytest.fixture
def panel(tmp_path):
    with Course(graded(tmp_path / "graded")) as course:
        yield course.ratings
