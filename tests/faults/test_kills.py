"""Kill `run`, the review and `send` at seeded random points, and carry on as an instructor would.

Half of the kills come just before a write, and half up to 5 ms later.
"""

import random
import shutil
import signal
from functools import partial

import pytest

from teamlens.course.settings import STATE_FOLDER
from tests.delivery.mail_server import mail_server
from tests.faults import troubles
from tests.faults.processes import Command, Review, run, succeed
from tests.faults.term import add_meeting, finish_sending, messages, outcome, received

KEYS = ("enter", "e", "1", "escape", "a", "u", "x", "e", "2", "escape", "a", "home", "e", "3", "escape", "a")


def counts(few, many):
    """The long counts of this file come to 200."""
    return pytest.mark.parametrize("kills", [few, pytest.param(many, marks=pytest.mark.long)])


def deaths(kills, undisturbed):
    """Half at a step, and half up to 5 ms after one. The steps are those that the undisturbed process counted."""
    assert undisturbed.code == 0, undisturbed.errors
    chance, steps = random.Random(kills), undisturbed.reports.count("step")
    for number in range(kills):
        yield partial(troubles.die, chance.randrange(steps), number % 2 * chance.uniform(0.00005, 0.005))


def kill(prepare, work, death):
    """The folder that was left, and what the process reported. One that outruns its alarm is killed at the step."""
    ended = run(work(folder := prepare()), death)
    if ended.code == 0 and death.args[1]:
        return kill(prepare, work, partial(troubles.die, death.args[0], 0))
    assert ended.code in (-signal.SIGKILL, -signal.SIGALRM), (death, ended)
    return folder, ended.reports


@counts(2, 40)
@pytest.mark.parametrize("first", [True, False], ids=["first run", "next week"])
def test_a_killed_run_is_finished_by_the_next(copy, first, kills):
    def prepare():
        folder = copy()
        if first:
            shutil.rmtree(folder / STATE_FOLDER)
        add_meeting(folder, "Heron", "2026-09-21", 5)
        add_meeting(folder, "Wren", "2026-09-21", 7)
        return folder

    work = partial(Command, "run", "--level", "both")
    approved = {id: state for id, state in messages(copy()).items() if state[0] == "approved" and not first}
    undisturbed = run(work(whole := prepare()), troubles.count_steps)
    for death in deaths(kills, undisturbed):
        folder, _ = kill(prepare, work, death)
        assert first or approved.items() <= messages(folder).items(), death
        succeed(*work(folder).arguments)
        assert outcome(folder) == outcome(whole), death
        assert approved.items() <= messages(folder).items(), death


@counts(2, 60)
def test_a_killed_review_has_saved_all_that_it_showed_as_done(copy, kills):
    def work(folder):
        return Review(folder, *KEYS)

    undisturbed = run(work(copy()), troubles.count_steps)
    shown = [seen.drafts for seen in undisturbed.reports if seen != "step"]
    assert len({str(drafts) for drafts in shown}) >= 8, "the keys must change the drafts"
    for death in deaths(kills, undisturbed):
        folder, seen = kill(copy, work, death)
        assert [screen.drafts for screen in seen] == shown[: len(seen)], death
        # The key that was under way has had all of its effect, or none.
        assert (saved := messages(folder)) in shown[max(len(seen) - 1, 0) : len(seen) + 1], death
        before = outcome(folder)
        succeed("run", folder)
        assert (messages(folder), outcome(folder)) == (saved, before), death


@counts(2, 30)
@pytest.mark.parametrize("via", ["email", "files"])
def test_a_killed_send_reaches_everyone_once(copy, via, kills, monkeypatch):
    def prepare():
        mail.wait_until_idle()
        mail.letters.clear()
        return copy()

    with mail_server() as mail:
        for name, value in mail.settings()["smtp"].items():
            monkeypatch.setenv(f"TEAMLENS_SMTP__{name.upper()}", str(value))
        work = partial(Command, "send", "--via", via, "--yes")
        undisturbed = run(work(whole := prepare()), troubles.count_steps)
        assert received(whole, mail).total() == 6
        for death in deaths(kills, undisturbed):
            folder, _ = kill(prepare, work, death)
            finish_sending(folder, via, mail)
            assert outcome(folder) == outcome(whole), death
