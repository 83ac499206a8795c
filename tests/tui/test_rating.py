import re

from teamlens import Course
from teamlens.tui.screens.rate import RateApp
from tests.support.rated import QUALITY, graded, rate_weeks, standing
from tests.support.review import INSULT, driving, reviewing


async def shown(user):
    """The team and the meeting that are up for rating."""
    await user.until(lambda: re.search(r"Team \d+ · week\d", user.screen) and not user.app.busy)
    return re.search(r"(Team \d+) · (week\d)", user.screen).groups()


async def test_the_rater_sees_the_words_and_nothing_that_was_made_of_them(folder):
    screens = []
    with Course(folder) as course:
        for value in (1, 5):
            course.ratings.rate(course.ratings.offer("Wasp", "week1"), value, "Bo")
            async with driving(RateApp(course.ratings, "Ines"), (80, 24)) as user:
                await user.sees("Wasp · week1", INSULT, "1 very poorly", "5 very well")
                screens.append(user.app.export_screenshot())
                assert not re.search(r"rude|Sharp|‹|▌|Bo\b|\d\.\d", user.screen)
    assert screens[0] == screens[1]


async def test_rating_in_the_review_ends_in_a_ranking_of_the_class(tmp_path):
    async with reviewing(graded(tmp_path / "course"), (80, 24)) as user:
        panel = user.app.session.course.ratings
        rate_weeks(panel, "Ines", 1)
        await user.press("n")
        await user.sees("Ratings")
        await user.press("r")
        for _ in range(8):
            await user.press(str(QUALITY[await shown(user)]))
        await shown(user)
        await user.press("escape")
        await user.sees("Rated: 18 of 30 meetings (Ines 18)", "its guesses correlate", "~")
        worst = panel.learn().ranking[0].unit
        await user.press("enter")
        await user.sees(f"{worst.team} · {worst.meeting.date:%d %b}", "What was found")
        await user.press("escape", "escape", "o", "home")
        await user.sees("Rating Drafts", "The lowest rating comes first")
        assert [QUALITY[team.name, "week3"] for team in user.app.screen.teams] == [1, 1, 2, 2, 3, 3, 4, 4, 5, 5]


async def test_the_class_shows_no_guess_before_it_is_earned_and_nobody_elses_rating(tmp_path):
    with Course(folder := graded(tmp_path / "course")) as course:
        course.ratings.rate(course.ratings.offer("Team 1", "week3"), 2, "Bo")
        async with reviewing(folder) as user:
            await user.press("slash", *"Team 1", "enter")
            await user.sees("hidden until you have rated it too")
            assert not re.search(r"~|2\.0", user.screen)
            course.ratings.rate(course.ratings.offer("Team 1", "week3"), 5, "Ines")
            await user.sees("3.5, from 2 raters")
            await user.press("n")
            await user.sees("Bo and Ines, on 1 that both rated", "Nothing is ranked")


async def test_undo_skip_windows_and_a_key_pressed_twice(tmp_path):
    with Course(graded(tmp_path / "course", window_minutes=1)) as course:
        async with driving(RateApp(course.ratings, "Ines"), (80, 24)) as user:
            first = await shown(user)
            user.burst("2", "2")
            await user.sees("1 rated so far")
            second = await shown(user)
            assert standing(course.ratings) == {(*first, "Ines"): 2}
            await user.press("u")
            assert await shown(user) == first
            assert not standing(course.ratings)
            await user.press("n")
            assert await shown(user) == second
            await user.press(*["space"] * 6)
            await user.sees("Mark 44.")
            await user.press("c", "home", "enter", "w")
            await user.sees("strategy: random", ":00 to ")
            await user.press("5")
            await user.sees("1 rated so far")
            assert [bool(unit.span) for unit in course.ratings.learn().given] == [True]


async def test_the_end_is_said(folder):
    async with reviewing(folder, (80, 24)) as user:
        await user.press("r")
        for _ in range(3):
            await user.sees("whole meeting · ")
            await user.press("3")
        await user.sees("No meeting is left for you to rate.")
        await user.press("3", "escape")
        await user.sees("Needs attention", " 3.0 ")
        assert user.app.session.store.ratings.count() == 3
