"""A stored class whose scores are set by hand, and ways to drive and read the terminal app."""

import asyncio
import datetime
from contextlib import asynccontextmanager

from textual import events
from textual.notifications import Notify

from teamlens.analysis.meeting import analyse
from teamlens.course.intake import Intake, Meeting
from teamlens.course.judgment import Comparison, Judgment
from teamlens.course.roster import Student
from teamlens.feedback.queue import Queue
from teamlens.pipeline import Course
from teamlens.prompts import Prompts
from teamlens.store import Store
from teamlens.tui.app import ReviewApp
from tests.support.courses import PEOPLE, TALK, scored, talk

MONDAY = datetime.date(2026, 9, 14)
INSULT = "Only a fool would draw the axle like that."


def calm(people=PEOPLE):
    return [(who, text, *["gives_reasons"] * (text == TALK[1])) for who, text in talk(people)]


def rude(people=PEOPLE):
    rows = calm(people)
    for n in (9, 18, 27, 36):
        rows[n] = (people[0], INSULT, "rude")
    return rows


def lopsided(people=PEOPLE):
    return [(people[0] if n % 4 else people[1 + n // 4 % 2], *row[1:]) for n, row in enumerate(calm(people) * 2)]


def stock(folder, teams, level="team", **columns):
    """`teams` has the rows of each week's meeting, or None for a week without one. Drafts are queued by rules."""
    folder.mkdir(exist_ok=True)
    intake = Intake()
    with Store(folder, create=True) as store:
        for team, weeks in teams.items():
            names = dict.fromkeys(row[0] for rows in weeks if rows for row in rows) or [f"Member of {team}"]
            intake.people += [Student(name=name, team=team, email=f"s{n}@example.edu") for n, name in enumerate(names)]
            for week, rows in enumerate(weeks):
                if rows:
                    date = MONDAY + datetime.timedelta(weeks=week)
                    meeting = Meeting(team=team, name=f"week{week + 1}", date=date, position=week)
                    table = scored(rows, **columns)
                    store.meetings.save(analyse(meeting, table, table[:0]), table)
        store.meetings.save_intake(intake)
    with Course(folder, level=level) as course:
        queue = Queue(course.store, course.settings, Prompts(), None)
        for job in queue.plan():
            for attempt in job.attempts:
                attempt.fall_back()
            queue.offer(job)
    return folder


def disagree(folder, team, meeting="week1"):
    view = Comparison(
        dimension="negotiation",
        classifier="low",
        llm="high",
        lines=[13],
        verdict="disagree",
        kept="llm",
        why="They argue.",
    )
    with Store(folder) as store:
        store.meetings.save_judgment(team, meeting, Judgment(model="openai:m", fingerprint="", comparisons=[view]))


def stored(folder):
    """Each message that is not superseded, by its student or else its team, as another program would find it."""
    with Course(folder) as course:
        return {item.addressee or item.team: item for item in course.feedback() if item.status != "superseded"}


def statuses(folder):
    return {name: item.status for name, item in stored(folder).items()}


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    async def press(self, *keys):
        await self.pilot.press(*keys)

    async def choose(self, option):
        """Go down the open dialog's list to an option, and take it."""
        await self.sees("enter choose")
        await self.press("home")
        for _ in range(40):
            if f"› {option}" in self.screen:
                return await self.press("enter")
            await self.press("down")
        raise AssertionError(f"{option} is not offered in:\n{self.screen}")

    def burst(self, *keys):
        """Keys that arrive all at once, as they do over a slow link."""
        for key in keys:
            self.app.post_message(events.Key(key, {"slash": "/"}.get(key, key if len(key) == 1 else None)))

    async def until(self, condition):
        async with asyncio.timeout(90):
            while not condition():
                await self.pilot.pause(0.02)

    async def sees(self, *texts):
        try:
            await self.until(lambda: all(text in self.screen for text in texts))
        except TimeoutError:
            raise AssertionError(f"{texts} never showed in:\n{self.screen}") from None

    async def rests(self):
        await self.until(lambda: not self.app.busy)
        await self.pilot.pause()

    async def closes(self):
        async with asyncio.timeout(90):
            while self.app.is_running:
                await asyncio.sleep(0.01)

    @property
    def screen(self):
        """The characters on the terminal, with no colour."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())


def _keep_notice(message):
    """Let a notice stay until the next replaces it. On a busy machine its seconds can pass before a test looks."""
    if isinstance(message, Notify):
        message.notification.timeout = 3600


@asynccontextmanager
async def driving(app, size=(120, 40)):
    async with app.run_test(size=size, notifications=True, message_hook=_keep_notice) as pilot:
        await pilot.pause()
        driver = Driver(pilot)
        try:
            yield driver
        finally:
            # Quitting stops the workers and then removes the screens. Left to itself, `run_test` does the reverse.
            if app.return_code is None:
                app.exit()
            await driver.closes()


@asynccontextmanager
async def reviewing(folder, size=(120, 40), actor="Ines", **options):
    with Course(folder, **options) as course:
        async with driving(ReviewApp(course, actor), size) as driver:
            yield driver
