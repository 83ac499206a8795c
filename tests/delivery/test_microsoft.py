"""Microsoft 365: the real MSAL against a sign-in service and a mail server on loopback."""

import json

import pytest
from typer.testing import CliRunner

from teamlens.cli import app
from teamlens.course.errors import TeamLensError
from teamlens.pipeline import Course
from tests.delivery.entra_server import CLIENT, entra_server
from tests.delivery.mail_server import certified, mail_server
from tests.delivery.messages import ADA, BRAM, queue, send, status


@pytest.fixture
def course(tmp_path):
    (tmp_path / "course").mkdir()
    return tmp_path / "course"


@pytest.fixture
def entra(tmp_path, course, monkeypatch):
    monkeypatch.setattr("teamlens.delivery.microsoft.user_data_path", lambda *_, **__: tmp_path / "home")
    for variable in ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):  # requests prefers these to a session's own
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    tls = certified(course)
    with (
        mail_server(tls_context=tls, require_starttls=True, auth_required=True) as mail,
        entra_server(tls, mail) as entra,
    ):
        smtp = mail.settings(security="starttls", ca_file="ca.pem", client_id=CLIENT, authority=entra.url)["smtp"]
        lines = [f"{name} = {json.dumps(value)}" for name, value in smtp.items()]
        (course / "teamlens.toml").write_text("\n".join(["[smtp]", *lines]))
        yield entra


def sign_in(course, *options):
    return CliRunner().invoke(app, ["sign-in", str(course), *options], catch_exceptions=False).output


def test_one_sign_in_serves_later_sends_and_stays_out_of_the_course(tmp_path, course, entra):
    entra.refusals = [("authorization_pending", "AADSTS70016: Authorization is pending.")]
    said = sign_in(course)
    assert "ABCD1234" in said
    assert "Signed in" in said
    for person in (ADA, BRAM):
        queue(course, [person])
        assert set(send(course, "email").values()) == {"sent"}
    assert entra.grants == ["device_code", "device_code"]
    assert set(entra.mail.logins) == {("user=reyes@example.edu", "auth=Bearer access-2")}
    [kept] = (tmp_path / "home").iterdir()
    assert not kept.stat().st_mode & 0o077
    assert not any(b"refresh-" in path.read_bytes() for path in course.rglob("*") if path.is_file())
    sign_in(course, "--out")
    assert not kept.exists()


def test_a_token_that_has_run_out_is_refreshed_and_the_new_one_is_kept(course, entra):
    entra.lifetime = 60
    sign_in(course)
    for person in (ADA, BRAM):
        queue(course, [person])
        assert set(send(course, "email").values()) == {"sent"}
    assert entra.grants[-2:] == ["refresh_token", "refresh_token"]


def test_a_sign_in_that_was_withdrawn_keeps_the_approvals(course, entra):
    entra.lifetime = 60
    sign_in(course)
    entra.refusals = [("invalid_grant", "AADSTS700082: The refresh token has expired due to inactivity.")] * 3
    id = queue(course)
    with pytest.raises(TeamLensError, match=r"AADSTS700082.*teamlens sign-in"):
        send(course, "email")
    assert status(course, id) == "approved"


def test_the_preview_asks_for_a_sign_in_and_another_mail_server_gets_no_token(course, entra):
    queue(course)
    with Course(course) as opened, pytest.raises(TeamLensError, match="not signed in"):
        opened.preview("email")
    sign_in(course)
    with pytest.raises(TeamLensError, match="not signed in"):
        send(course, "email", smtp={"host": "localhost"})


@pytest.mark.parametrize(
    ("refusal", "settings", "advice"),
    [
        (("authorization_declined", "AADSTS70000: Declined."), {}, "declined in the browser"),
        (("expired_token", "AADSTS70020: The code has expired."), {}, "not entered in time"),
        (("invalid_client", "AADSTS7000218: It must contain client_secret."), {}, "public client flows"),
        (("invalid_grant", "AADSTS65001: No consent."), {}, "administrator's consent"),
        (("invalid_grant", "AADSTS53003: Blocked by Conditional Access."), {}, r"access policy.*\.eml"),
        (None, {"CLIENT_ID": "0"}, "Check client_id"),
        (None, {"TENANT": "other.example.edu"}, "Check tenant"),
    ],
)
def test_each_refusal_of_the_sign_in_is_explained(tmp_path, course, entra, monkeypatch, refusal, settings, advice):
    entra.refusals = [refusal]
    for name, value in settings.items():
        monkeypatch.setenv(f"TEAMLENS_SMTP__{name}", value)
    with pytest.raises(TeamLensError, match=advice) as error:
        sign_in(course)
    assert "Trace ID" not in str(error.value)
    assert not (tmp_path / "home").exists()
