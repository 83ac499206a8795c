"""Files that change, vanish or cannot be opened while a course is read."""

import zipfile
from functools import partial
from itertools import count

import pytest

from tests.faults import troubles
from tests.faults.processes import Command, refused, run, succeed
from tests.faults.term import add_meeting, begin_review, messages, outcome, write_term

LONG = [pytest.param(change, marks=pytest.mark.long) for change in ("grows", "is emptied", "vanishes")]


def meetings(folder):
    """Less their ids, which follow the order in which they were first read."""
    return [meeting | {"meeting_id": None} for meeting in outcome(folder)[0]]


@pytest.mark.parametrize("change", ["is half written", "is reworded", *LONG])
def test_the_next_run_makes_up_for_a_file_that_changed_during_this_one(copy, change):
    """It changes as it or the file after it is opened, at each such moment in turn."""

    def prepare():
        folder = copy()
        add_meeting(folder, "Wren", "2026-09-21", 7)
        return folder, add_meeting(folder, "Tern", "2026-09-21", 5)

    calm, path = prepare()
    approved = {id: state for id, state in messages(calm).items() if state[0] == "approved"}
    old = path.read_bytes()
    during, after = {
        "grows": [old + b"Tern,2026-09-21,Dara Finch,900,904,See you all next week.\r\n"] * 2,
        "is reworded": [old.replace(b"motor", b"rotor")] * 2,
        "is half written": [old[: len(old) // 2], old],
        "is emptied": [b"", old],
        "vanishes": [None, old],
    }[change]
    path.write_bytes(after)
    succeed("run", calm)
    for moment in count():
        folder, path = prepare()
        rewrite = partial(troubles.rewrite, path, during)
        ended = run(Command("run", folder), partial(troubles.on_opening, path.name, moment, rewrite))
        if not ended.reports:
            break
        assert ended.code == 0 or "Could not read Tern/2026-09-21.csv" in ended.errors
        if after != during:
            path.write_bytes(after)
        succeed("run", folder)
        assert meetings(folder) == meetings(calm), moment
        assert sorted(messages(folder).values()) == sorted(messages(calm).values()), moment
        assert approved.items() <= messages(folder).items()
    assert moment >= 2


@pytest.mark.parametrize("closed", ["Heron/2026-09-14.csv", "Heron", "Tern.zip", "roster.csv"])
def test_what_cannot_be_opened_this_once_costs_no_meeting_and_no_approval(tmp_path, closed):
    folder = write_term(tmp_path / "course")
    with zipfile.ZipFile(folder / "Tern.zip", "w") as archive:
        archive.write(loose := folder / "Tern" / "2026-09-14.csv", loose.name)
    loose.unlink()
    before, mode = outcome(begin_review(folder)), (folder / closed).stat().st_mode
    (folder / closed).chmod(0)
    refused(run(Command("run", folder), troubles.no_privileges), f"{closed}.*Check that you may read it")
    assert outcome(folder) == before
    (folder / closed).chmod(mode)
    succeed("run", folder)
    assert outcome(folder) == before


def test_a_file_that_vanishes_before_it_is_scored_leaves_the_earlier_scores(folder):
    path, out = folder / "Tern" / "2026-09-14.csv", folder.parent / "scores.csv"
    succeed("score", path, "-o", out)
    before, vanish = out.read_bytes(), partial(troubles.rewrite, path, None)
    refused(run(Command("score", path, "-o", out), partial(troubles.on_opening, path.name, 0, vanish)), "no such file")
    assert out.read_bytes() == before
