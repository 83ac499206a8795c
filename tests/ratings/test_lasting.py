"""Ratings through real runs: they follow their meeting, and go when it is forgotten."""

import pytest

from teamlens import Course, TeamLensError
from tests.support.courses import PEOPLE, talk, write_roster
from tests.support.rated import standing

RATER = "Zephyrine"


def write(path, rows):
    path.write_text("".join(f"{who}: {text}\n" for who, text in rows), encoding="utf-8")


def numbered(word, lines=30):
    return [(who, f"{text} That is {word} {n}.") for n, (who, text) in enumerate(talk(lines=lines))]


@pytest.fixture
def course(tmp_path):
    (folder := tmp_path / "course").mkdir()
    write_roster(folder)
    write(folder / "first.txt", numbered("point"))
    write(
        folder / "second.txt",
        [(who, f"Item {n} is for the {n}th day, I would say.") for n, (who, _) in enumerate(talk())],
    )
    with Course(folder) as course:
        course.run(draft=False)
        for name, value in (("first", 2), ("second", 5)):
            course.ratings.rate(course.ratings.offer("Team 1", name), value, RATER)
        yield course


def test_a_rating_follows_a_renamed_file_a_corrected_one_and_a_renamed_team(course):
    (course.folder / "first.txt").rename(course.folder / "kickoff.txt")
    course.run(draft=False)
    assert sorted(standing(course.ratings).values()) == [2, 5]
    write(course.folder / "kickoff.txt", [*numbered("point")[:-1], (PEOPLE[0], "This line was misheard.")])
    course.run(draft=False)
    assert standing(course.ratings) == {("Team 1", "first", RATER): 2, ("Team 1", "second", RATER): 5}
    write_roster(course.folder, team="Otters")
    course.run(draft=False)
    assert standing(course.ratings) == {("Otters", "first", RATER): 2, ("Otters", "second", RATER): 5}
    course.forget(meeting="kickoff")
    assert [rating.value for rating in course.store.ratings.all().values()] == [5]


def test_another_meeting_under_the_same_name_is_unrated_until_the_first_returns(course):
    write(course.folder / "first.txt", numbered("quite another matter"))
    course.run(draft=False)
    assert standing(course.ratings) == {("Team 1", "second", RATER): 5}
    write(course.folder / "first.txt", numbered("point"))
    course.run(draft=False)
    assert len(standing(course.ratings)) == 2


@pytest.mark.parametrize("what", [{"student": PEOPLE[1]}, {"everything": True}, {"meeting": "first"}])
def test_forgetting_takes_the_ratings_and_the_page_and_a_sheet_cannot_bring_them_back(course, tmp_path, what):
    sheet = tmp_path / "sheet.csv"
    _, page = course.ratings.write_sheet(sheet, "Bo")
    sheet.write_text(sheet.read_text("utf-8-sig").replace(",Bo,", ",Bo,3"), "utf-8")
    course.forget(**what)
    assert not page.exists()
    if "meeting" in what:
        assert "was forgotten" in course.ratings.read_sheet(sheet).left_out[0]
        assert standing(course.ratings) == {("Team 1", "second", RATER): 5, ("Team 1", "second", "Bo"): 3}
        assert course.store.ratings.count() == 2
    else:
        assert all(RATER.encode() not in path.read_bytes() for path in (course.folder / ".teamlens").iterdir())
        with pytest.raises(TeamLensError, match="was forgotten"):
            course.ratings.read_sheet(sheet)


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
def test_a_sheet_in_the_course_is_no_meeting_and_no_roster(course, name):
    course.ratings.write_sheet(course.folder / name, "Bo")
    result = course.run(draft=False)
    assert result.ok
    assert (len(result.intake.meetings), len(result.intake.people)) == (2, 3)


def test_a_student_who_opted_out_since_the_last_run_is_not_on_a_raters_page(course, tmp_path):
    (course.folder / "teamlens.toml").write_text(f'[reading]\nopted_out = ["{PEOPLE[0]}"]\n')
    page = course.ratings.write_sheet(tmp_path / "bo.csv", "Bo")[1].read_text(encoding="utf-8")
    assert "That is point 1." in page
    assert "That is point 0." not in page
    assert PEOPLE[0] not in page
