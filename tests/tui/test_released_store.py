from tests.store.test_released_store import course  # noqa: F401
from tests.support.pages import page, table, words
from tests.support.review import reviewing


async def test_a_course_of_the_first_release_is_shown_whole_and_not_said_to_be_free_of_flags(course):  # noqa: F811
    async with reviewing(course.folder) as user:
        await user.press("p")
        await user.sees("Ingrid Solberg", "heard in 2 of 2 meetings")
        await user.press("escape", "f", *"nineteen volts")
        await user.sees("1 line, the newest first")
        await user.press("escape", "d")
        await user.sees("looked for no flag")
    assert "looked for no flag" in words(course.report().index)
    assert "sent on" in page(course.folder, "instructor/student_*Ingrid*")
    assert len(table(course.folder, "term")) == len(course.store.meetings.intake().people)
    course.run()
    assert "looked for no flag" not in words(course.report().index)
