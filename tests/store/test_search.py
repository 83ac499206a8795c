import random

from teamlens.course.names import fold
from teamlens.pipeline import Course
from tests.support.by_hand import saying
from tests.support.command import teamlens
from tests.support.courses import PEOPLE, talk, write_meeting
from tests.support.review import calm, stock


def test_it_finds_exactly_the_lines_that_hold_the_phrase_the_newest_first(tmp_path):
    odd = saying(calm(), line_2="Two\nrows of a CAFÉ's  100% _sign_", line_3="我们下周交报告", line_4="")
    with Course(stock(tmp_path, {"A": [odd, calm()], "B": [calm()]})) as course:
        assert course.search("rows of a cafes 100% _") == [("A", "week1", 2)]
        assert course.search("下周") == [("A", "week1", 3)]
        assert course.search(" ") == course.search("%%") == []
        assert course.search("aluminium")[0] == ("A", "week2", 1)
        chance = random.Random(17)
        for _, text, *_ in chance.sample(calm(), 10):
            phrase = text[chance.randrange(10) :][:14].strip()
            lines = [n for n, row in enumerate(odd, 1) if fold(phrase) in fold(row[1])]
            assert [hit.line for hit in course.search(phrase) if hit[:2] == ("A", "week1")] == lines
    assert f"A, week1, line 3: {PEOPLE[2]}: 我们下周交报告" in teamlens("search", tmp_path, "下周").stdout


def test_a_forgotten_students_words_and_the_notes_on_them_leave_the_file(small_course):
    write_meeting(small_course / "week1.csv", saying(talk(), line_1="The zeppelin gondola is mine."))
    with Course(small_course) as course:
        course.run()
        course.note("Team 1", "Has a marmoset.", student=PEOPLE[0])
        course.note("Team 1", "Quill leads them well.")
        assert course.search("zeppelin")
        course.forget(student=PEOPLE[0])
        assert not course.search("zeppelin")
        assert course.search("brakes")
        assert len(course.store.notes.all()) == 1
    held = b"".join(path.read_bytes() for path in (small_course / ".teamlens").glob("course.db*"))
    assert not any(word in held for word in (b"zeppelin", b"marmoset", b"Quill"))
