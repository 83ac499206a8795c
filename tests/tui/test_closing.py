"""What arrives in the moment between the wish to quit and the end of the app."""

import asyncio

import pytest

from tests.support.review import reviewing, statuses


@pytest.mark.parametrize("keys", [("q", "enter"), ("q", "question_mark"), ("enter", "q", "a")])
async def test_keys_that_arrive_behind_quit_do_nothing(folder, keys):
    async with reviewing(folder) as user:
        user.burst(*keys)
        await user.closes()
    assert user.app.return_code == 0
    assert set(statuses(folder).values()) == {"draft"}


async def test_work_that_ends_as_the_review_closes_opens_no_screen(folder):
    ended, opened = asyncio.Event(), []
    async with reviewing(folder) as user:

        async def work():
            await ended.wait()
            opened.append(user.app.open_queue("Dove"))

        user.app.run_worker(work())
        await user.pilot.pause()
        ended.set()
        user.app.exit()
    assert (user.app.return_code, opened) == (0, [])


async def test_the_review_closes_while_a_screen_is_opening(folder):
    async with reviewing(folder) as user:
        user.app.open_queue("Dove")
        user.app.exit()
    assert user.app.return_code == 0
