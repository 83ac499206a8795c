"""A fault of the route stops the send and keeps the approvals. The preview checks the settings first."""

import sys
from pathlib import Path

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.pipeline import Course
from tests.delivery.mail_server import certified, mail_server
from tests.delivery.messages import ADA, BRAM, CLEO, queue, send, status

PEOPLE = (ADA, BRAM, CLEO)


def ten_messages(folder):
    return [queue(folder, team=f"Team {number}") for number in range(10)]


@pytest.mark.parametrize(
    ("reply", "advice"),
    [
        ("550 5.7.30 Basic authentication is not supported for Client Submission.", "teamlens sign-in"),
        ("535 5.7.139 Authentication unsuccessful, basic authentication is disabled.", "teamlens sign-in"),
        ("535 5.7.139 Authentication unsuccessful, SmtpClientAuthentication is disabled for the Tenant.", "Ask IT to"),
        ("535 5.7.139 Authentication unsuccessful, the user credentials were incorrect.", "password is wrong"),
        ("535 5.7.3 Authentication unsuccessful", "Sign in as the user"),
        ("534 5.7.9 Application-specific password required. - gsmtp", "Gmail takes only an app password"),
        ("535 5.7.8 Error: authentication failed", "Check the user"),
        ("454 4.7.0 Temporary authentication failure", "Try again later"),
    ],
)
def test_each_refusal_of_a_password_is_explained(tmp_path, monkeypatch, reply, advice):
    monkeypatch.setenv("TEAMLENS_SMTP__PASSWORD", "open sesame")
    id = queue(tmp_path)
    with mail_server(auth_require_tls=False) as room, pytest.raises(TeamLensError, match=advice) as refusal:
        room.refusal = reply
        send(tmp_path, "email", **room.settings())
    assert ("Gmail" in str(refusal.value)) == ("gsmtp" in reply)
    assert status(tmp_path, id) == "approved"


@pytest.mark.parametrize(
    ("command", "reply", "advice", "tries"),
    [
        ("DATA", "554 5.2.252 SendAsDenied; a@example.edu not allowed to send as b@example.edu", '"Send As"', 1),
        ("DATA", "550 5.7.60 SMTP; Client does not have permissions to send as this sender", '"Send As"', 1),
        ("DATA", "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException", "tomorrow", 1),
        ("RCPT", "550 5.1.8 Access denied, bad outbound sender", "blocked from sending", 1),
        ("RCPT", "530 5.7.57 Client not authenticated to send mail", "needs your password", 1),
        ("RCPT", "554 5.7.1 Relay access denied", "in a row got the same refusal.*Relay access", 4),
        ("DATA", "550 Nobody has seen this one before", "in a row got the same refusal", 4),
    ],
)
def test_a_refusal_that_everyone_would_get_keeps_every_approval(tmp_path, mail, command, reply, advice, tries):
    ids = ten_messages(tmp_path)
    mail.script = {(command, person.email): [reply] * 10 for person in PEOPLE}
    with pytest.raises(TeamLensError, match=f"{advice}.*stay approved"):
        send(tmp_path, "email", **mail.settings())
    assert 30 - sum(map(len, mail.script.values())) == tries
    mail.script = {}
    with Course(tmp_path, **mail.settings(per_minute=99)) as course:
        assert [outcome.status for outcome in course.send("email")] == ["sent"] * 30
    assert {status(tmp_path, id) for id in ids} == {"sent"}


@pytest.mark.parametrize(("reply", "messages"), [("550 5.1.1 No such user", 2), ("554 5.7.1 Looks like spam", 1)])
def test_wrong_addresses_and_one_refused_message_stop_nothing(tmp_path, mail, reply, messages):
    ids = [queue(tmp_path, team=f"Team {number}") for number in range(3)]
    mail.script = {("RCPT", person.email): [reply] * messages for person in PEOPLE}
    send(tmp_path, "email", **mail.settings())
    assert [status(tmp_path, id) for id in ids] == ["failed"] * messages + ["sent"] * (3 - messages)


def test_an_unpublished_assignment_is_named_by_the_preview(tmp_path, canvas):
    id, canvas.assignment["published"] = queue(tmp_path), False
    with Course(tmp_path, **canvas.settings()) as course:
        for step in (course.preview, course.send):
            with pytest.raises(TeamLensError, match="not published"):
                step("canvas")
    assert (status(tmp_path, id), canvas.forms) == ("approved", [])


def test_a_canvas_token_that_may_not_comment_keeps_every_approval(tmp_path, canvas):
    ids, canvas.script = ten_messages(tmp_path), {user: [(403, "Not allowed")] * 10 for user in (11, 12, 13)}
    with pytest.raises(TeamLensError, match=r"lack the permission.*stay approved"):
        send(tmp_path, "canvas", **canvas.settings())
    assert {status(tmp_path, id) for id in ids} == {"approved"}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"host": ""}, "needs a mail server"),
        ({"sender": ""}, "needs your address"),
        ({"reply_to": "nobody"}, "reply_to"),
        ({"ca_file": "missing.pem"}, "ca_file"),
    ],
)
def test_the_preview_promises_nothing_on_bad_settings(tmp_path, mail, fault, cause):
    queue(tmp_path)
    with Course(tmp_path, **mail.settings(**fault)) as course, pytest.raises(TeamLensError, match=cause):
        course.preview("email")


def test_mail_goes_from_a_python_that_has_no_root_certificates(tmp_path, monkeypatch):
    queue(tmp_path, [ADA])
    monkeypatch.setattr("ssl.SSLContext.load_default_certs", lambda *_: None)
    monkeypatch.setattr("certifi.where", lambda: str(tmp_path / "ca.pem"))
    with mail_server(tls_context=certified(tmp_path)) as room:
        assert send(tmp_path, "email", **room.settings(security="starttls")) == {"Ada": "sent"}


def test_on_windows_folders_inherit_who_may_open_them(tmp_path, monkeypatch):
    """Since 3.12.4, Python on Windows takes mode 0o700, and no other, to mean the owner alone."""
    id, modes, mkdir = queue(tmp_path), [], Path.mkdir
    with Course(tmp_path) as course, monkeypatch.context() as windows:
        windows.setattr(Path, "mkdir", lambda path, mode=0o777, **more: modes.append(mode) or mkdir(path, mode, **more))
        windows.setattr(sys, "platform", "win32")
        course.store.database.access.prepare()
        course.store.database.access.write(tmp_path / "outbox" / id / "a.md", b"")
    assert set(modes) == {0o777}
