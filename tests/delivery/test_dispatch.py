"""The rules that hold on every route."""

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient
from teamlens.course.progress import Progress
from teamlens.pipeline import Course
from tests.delivery.mail_server import KEEP_AND_DROP
from tests.delivery.messages import ADA, BRAM, CLEO, TEXT, approve, queue, send, status
from tests.support.courses import PEOPLE, write_roster


def test_only_approved_messages_go_and_only_once(tmp_path, mail):
    approved, draft = queue(tmp_path, [ADA]), queue(tmp_path, [BRAM], approve=False)
    edited, rejected = queue(tmp_path, [CLEO]), queue(tmp_path, [CLEO])
    with Course(tmp_path) as course:
        messages = course.store.feedback
        messages.edit(messages.get(edited), "Other words.", "me")
        messages.reject(messages.get(rejected), "me")
    assert send(tmp_path, "email", **mail.settings()) == {"Ada": "sent"}
    assert send(tmp_path, "email", **mail.settings()) == send(tmp_path, "files") == {}
    assert mail.delivered == [ADA.email]
    assert [status(tmp_path, id) for id in (approved, draft, edited, rejected)] == [
        "sent",
        "draft",
        "draft",
        "rejected",
    ]


def test_what_was_previewed_goes_and_nothing_else(tmp_path, mail):
    queue(tmp_path, [ADA])
    changed = queue(tmp_path, [BRAM])
    with Course(tmp_path, **mail.settings()) as course:
        parcels = course.preview("email")
        assert [(p.address, p.text) for p in parcels] == [(ADA.email, TEXT), (BRAM.email, TEXT)]
        course.store.feedback.edit(course.store.feedback.get(changed), "Unseen words.", "assistant")
        course.approve(changed)
        queue(tmp_path, [CLEO])
        assert [outcome.status for outcome in course.send("email", only=parcels * 2)] == ["sent", "waiting"]
        assert {outcome.status for outcome in course.send("email", only=parcels)} == {"waiting"}
        assert course.send("email", only=[]) == []
    assert mail.delivered == [ADA.email]


def test_an_edit_during_the_send_stops_that_message(tmp_path, mail):
    queue(tmp_path, [ADA])
    later = queue(tmp_path, [BRAM])

    class Colleague(Progress):
        def advance(self, steps=1):
            with Course(tmp_path) as other:
                other.store.feedback.edit(other.store.feedback.get(later), "Wait!", "assistant")

    with Course(tmp_path, **mail.settings()) as course:
        course.send("email", progress=Colleague())
    assert (mail.delivered, status(tmp_path, later)) == ([ADA.email], "draft")


def test_a_live_send_is_shown_as_sending_and_keeps_a_second_one_out(tmp_path):
    id, seen = queue(tmp_path, [ADA]), []

    class Colleague(Progress):
        def advance(self, steps=1):
            seen.append(status(tmp_path, id))
            with pytest.raises(TeamLensError, match="Another `teamlens send`"):
                send(tmp_path, "files")

    with Course(tmp_path) as course:
        course.send("files", progress=Colleague())
    assert seen == ["sending"]


def test_a_recipient_without_an_address_waits_and_holds_up_nobody(tmp_path, mail):
    id = queue(tmp_path, [Recipient(name="Dev Anand"), Recipient(name="Esme Holt", email="a@b.edu, c@d.edu"), ADA])
    assert send(tmp_path, "email", **mail.settings()) == {"Dev": "waiting", "Esme": "waiting", "Ada": "sent"}
    assert status(tmp_path, id) == "approved"
    assert send(tmp_path, "files") == {"Dev": "sent", "Esme": "sent"}
    assert (status(tmp_path, id), mail.delivered) == ("sent", [ADA.email])


def test_an_address_added_later_needs_a_new_approval_and_doubles_nothing(small_course, mail):
    roster = small_course / "roster.csv"
    roster.write_text(roster.read_text().replace("cleo@example.edu", ""))
    with Course(small_course, **mail.settings()) as course:
        [draft] = course.run().drafted
        course.approve(draft.id)
        course.send("email")
        write_roster(small_course)
        course.run()
        assert course.send("email") == []
        course.approve(draft.id)
        course.send("email")
        assert [item.status for item in course.feedback()] == ["sent"]
    assert mail.delivered == [f"{name.split()[0].lower()}@example.edu" for name in PEOPLE]


def test_a_new_approval_retries_only_those_who_did_not_get_it(tmp_path, mail):
    id = queue(tmp_path)
    mail.script = {("DATA", BRAM.email): [KEEP_AND_DROP], ("RCPT", CLEO.email): ["550 5.1.1 No such user"]}
    assert send(tmp_path, "email", **mail.settings()) == {"Ada": "sent", "Bram": "unknown", "Cleo": "failed"}
    assert (status(tmp_path, id), send(tmp_path, "email", **mail.settings())) == ("unknown", {})
    with Course(tmp_path) as course:
        with pytest.raises(TeamLensError, match=r"Delivery to Cleo.* not in doubt"):
            course.arrived(id, CLEO.name)
        assert course.arrived(id).status == "failed"
    approve(tmp_path, id)
    assert send(tmp_path, "email", **mail.settings()) == {"Cleo": "sent"}
    assert (status(tmp_path, id), mail.delivered) == ("sent", [ADA.email, BRAM.email, CLEO.email])


def test_the_log_keeps_the_approver_the_wording_and_each_outcome(tmp_path, mail):
    queue(tmp_path, [ADA, BRAM])
    queue(tmp_path, approve=False)
    mail.script = {("RCPT", BRAM.email): ["550 5.1.1 No such user"]}
    with Course(tmp_path, **mail.settings()) as course:
        course.send("email", by="Sam")
        approval, first, second = course.log()
    assert (approval.actor, approval.action, approval.text) == ("Dr Reyes", "approve", TEXT)
    assert (first.actor, first.action, first.address, first.route) == ("Sam", "sent", ADA.email, "email")
    assert (second.action, second.recipient) == ("failed", BRAM.name)
    assert "No such user" in second.detail


def test_an_unknown_route_lists_the_real_ones(tmp_path):
    queue(tmp_path)
    with pytest.raises(TeamLensError, match="files, email, canvas, moodle"):
        send(tmp_path, "pigeon")
