import pytest

from teamlens.pipeline import Course
from tests.support.courses import talk, write_meeting, write_roster


@pytest.mark.parametrize(
    ("file", "period", "ending"),
    [
        ("Ada was rude again", "week", "Team 1"),
        ("call 2026-09-15", "week", "Team 1, the week of 14 September"),
        ("week3/call", "week", "Team 1, Week 3"),
        ("call 2026-09-15", "meeting", "Team 1, 2026-09-15"),
    ],
)
def test_a_subject_never_shows_the_name_of_a_file(tmp_path, file, period, ending):
    write_roster(tmp_path)
    (tmp_path / "week3").mkdir()
    write_meeting(tmp_path / f"{file}.csv", talk())
    with Course(tmp_path, period=period) as course:
        course.approve(course.run().drafted[0].id)
        assert {parcel.subject for parcel in course.preview("files")} == {f"Feedback for your team: {ending}"}
