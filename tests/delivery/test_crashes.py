"""Kill a real process at every step of a send, then carry on as an instructor would. Nothing is lost or doubled."""

import itertools
import os
import signal
from collections import Counter

import pytest

from teamlens.delivery import ROUTES
from teamlens.output.tables import csv_bytes, csv_rows
from teamlens.pipeline import Course
from tests.delivery.messages import ADA, BRAM, queue, status
from tests.delivery.victim import send_until
from tests.faults.processes import PROCESSES

ONE_EACH = {ADA.email: 1, BRAM.email: 1}


def received(via, folder, text, mail, canvas):
    """How often each address has got the text."""
    mail.wait_until_idle()
    canvas.wait_until_idle()
    rows = [row for path in folder.glob("outbox/**/[!.]*.csv") for row in csv_rows(path)[1:]]
    return Counter(
        {
            "email": [to[0] for to, letter in mail.letters if text in letter.get_content()],
            "canvas": [
                person.email for id, person in ((11, ADA), (12, BRAM)) for c in canvas.comments[id] if c == text
            ],
            "files": [row[3] for row in rows] if via == "files" else [],
            "moodle": [row[2] for row in rows for _ in range(row[-1].count(text))],
        }[via]
    )


@pytest.mark.parametrize("via", ROUTES)
def test_killed_at_each_step(tmp_path, mail, canvas, via):
    options, states = mail.settings() | canvas.settings(), set()
    sheet = [["Identifier", "Full name", "Email address", "Feedback comments"]]
    sheet += [[f"Participant {n}", person.name, person.email, ""] for n, person in enumerate((ADA, BRAM))]
    for step in itertools.count():
        folder, text = tmp_path / str(step), f"Text {step}."
        id = queue(folder, [ADA, BRAM], text)
        (folder / "worksheet.csv").write_bytes(csv_bytes(sheet))
        with Course(folder, **options) as review:
            review.feedback()
            victim = PROCESSES.Process(target=send_until, args=(step, folder, via, options, dict(os.environ)))
            victim.start()
            victim.join()
            if victim.exitcode == 0:
                break
            assert victim.exitcode == -signal.SIGKILL
            # Both a program that starts now and a review that was open all along see the truth.
            state = status(folder, id) if step % 2 else review.feedback()[0].status
            states.add(state)
            review.send(via)
            got = received(via, folder, text, mail, canvas)
            if state == "unknown":
                [doubt] = [event for event in review.log() if event.action == "unknown"]
                assert status(folder, id) == "unknown"
                (review.arrived if got[{ADA.name: ADA, BRAM.name: BRAM}[doubt.recipient].email] else review.approve)(id)
                review.send(via)
            assert (received(via, folder, text, mail, canvas), status(folder, id)) == (ONE_EACH, "sent"), step
    assert states == {"approved", "unknown", "sent"}
