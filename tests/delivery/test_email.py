import socket

import keyring
import pytest
from keyring.backend import KeyringBackend

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient
from teamlens.delivery.pace import RateLimit
from tests.delivery.mail_server import DROP, KEEP_AND_DROP, certified, mail_server
from tests.delivery.messages import ADA, BRAM, CLEO, TEXT, approve, queue, send, status

ALL_SENT = {"Ada": "sent", "Bram": "sent", "Cleo": "sent"}


@pytest.fixture
def guarded(tmp_path):
    """A server that insists on STARTTLS and a sign-in."""
    with mail_server(tls_context=certified(tmp_path), require_starttls=True, auth_required=True) as room:
        room.secret = "open sesame"
        room.options = room.settings(security="starttls", ca_file="ca.pem")
        yield room


def test_each_student_gets_a_message_of_their_own_with_the_exact_text(tmp_path, mail):
    queue(tmp_path)
    assert send(tmp_path, "email", **mail.settings(reply_to="ta@example.edu")) == ALL_SENT
    for person, (envelope, letter) in zip((ADA, BRAM, CLEO), mail.letters, strict=True):
        assert envelope == [person.email]
        assert [(to.display_name, to.addr_spec) for to in letter["To"].addresses] == [(person.name, person.email)]
        assert (letter["From"], letter["Reply-To"]) == ("Dr Reyes <reyes@example.edu>", "ta@example.edu")
        assert letter.get_content().splitlines() == TEXT.splitlines()
    assert len({letter["Message-ID"] for _, letter in mail.letters}) == 3


@pytest.mark.parametrize(
    "hostile",
    ["Eve\r\nBcc: spy@example.edu", "=?utf-8?q?Eve=0D=0ABcc:_spy@example.edu?=", "é" * 70 + ', spy@example.edu, "<x>'],
)
def test_a_name_cannot_add_a_header_or_an_address(tmp_path, mail, hostile):
    queue(tmp_path, [Recipient(name=hostile, email="eve@example.edu")], team=hostile)
    send(tmp_path, "email", **mail.settings())
    [(envelope, letter)] = mail.letters
    assert envelope == [to.addr_spec for to in letter["To"].addresses] == ["eve@example.edu"]
    assert "Bcc" not in letter
    assert "\n" not in letter["Subject"]


def test_a_password_goes_over_starttls(tmp_path, guarded, monkeypatch):
    monkeypatch.setenv("TEAMLENS_SMTP__PASSWORD", guarded.secret)
    queue(tmp_path)
    assert send(tmp_path, "email", **guarded.options) == ALL_SENT
    assert guarded.logins == [("reyes@example.edu", guarded.secret)]
    assert not any(guarded.secret.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_token_from_the_keyring_signs_in_by_oauth(tmp_path, guarded):
    class Ring(KeyringBackend):
        priority = -1
        set_password = None

        def get_password(self, service, key):
            return {("teamlens:127.0.0.1", "token"): guarded.secret}.get((service, key))

    queue(tmp_path)
    usual = keyring.get_keyring()
    keyring.set_keyring(Ring())
    try:
        assert send(tmp_path, "email", **guarded.options) == ALL_SENT
    finally:
        keyring.set_keyring(usual)
    assert guarded.logins == [("user=reyes@example.edu", f"auth=Bearer {guarded.secret}")]


@pytest.mark.parametrize(
    ("variable", "advice"),
    [("PASSWORD", "password may be right"), ("TOKEN", "refused the sign-in"), (None, "TEAMLENS_SMTP__PASSWORD")],
)
def test_a_failed_sign_in_leaves_the_messages_approved(tmp_path, guarded, monkeypatch, variable, advice):
    if variable:
        monkeypatch.setenv(f"TEAMLENS_SMTP__{variable}", "wrong")
    id = queue(tmp_path)
    with pytest.raises(TeamLensError, match=advice):
        send(tmp_path, "email", **guarded.options)
    assert (status(tmp_path, id), guarded.letters) == ("approved", [])


def test_a_password_never_goes_to_another_machine_in_clear(tmp_path, monkeypatch):
    monkeypatch.setenv("TEAMLENS_SMTP__PASSWORD", "open sesame")
    monkeypatch.setattr("teamlens.delivery.smtp.is_local", lambda host: False)
    queue(tmp_path)
    with mail_server(auth_require_tls=False) as room, pytest.raises(TeamLensError, match="without TLS"):
        send(tmp_path, "email", **room.settings())
    assert not room.logins


def test_tls_from_the_first_byte(tmp_path):
    queue(tmp_path)
    with mail_server(implicit_tls=certified(tmp_path)) as room:
        assert send(tmp_path, "email", **room.settings(security="tls", ca_file="ca.pem")) == ALL_SENT


@pytest.mark.parametrize("security", ["starttls", "tls"])
@pytest.mark.parametrize(("name", "ca_file"), [("127.0.0.1", None), ("other.example.edu", "ca.pem")])
def test_a_certificate_from_a_stranger_or_for_another_host_is_refused(tmp_path, security, name, ca_file):
    id, context = queue(tmp_path), certified(tmp_path, name)
    with mail_server(**{"tls_context" if security == "starttls" else "implicit_tls": context}) as room:
        with pytest.raises(TeamLensError, match="cannot be trusted"):
            send(tmp_path, "email", **room.settings(security=security, ca_file=ca_file))
        assert (status(tmp_path, id), room.letters) == ("approved", [])


def test_a_server_without_starttls_gets_nothing_in_clear(tmp_path, mail):
    queue(tmp_path)
    with pytest.raises(TeamLensError, match="STARTTLS"):
        send(tmp_path, "email", **mail.settings(security=None))
    assert not mail.letters


def test_a_server_that_is_down_or_not_set_leaves_the_messages_approved(tmp_path, mail):
    id = queue(tmp_path)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for fault, message in [
            ({"port": closed.getsockname()[1]}, "Cannot use the mail server"),
            ({"host": ""}, "TEAMLENS_SMTP__HOST"),
            ({"sender": "nobody"}, "TEAMLENS_SMTP__SENDER"),
        ]:
            with pytest.raises(TeamLensError, match=message):
                send(tmp_path, "email", **mail.settings(**fault))
    assert status(tmp_path, id) == "approved"


@pytest.mark.parametrize(
    ("command", "replies", "outcome", "state"),
    [
        ("RCPT", ["450 4.2.0 Busy", "450 4.2.0 Busy"], "sent", "sent"),
        ("DATA", ["451 4.3.0 Later"], "sent", "sent"),
        ("RCPT", [DROP], "sent", "sent"),
        ("RCPT", ["450 4.2.0 Busy"] * 3, "waiting", "approved"),
        ("RCPT", ["550 5.1.1 No such user"], "failed", "failed"),
        ("DATA", ["554 5.7.1 Spam"], "failed", "failed"),
        ("DATA", [DROP], "unknown", "unknown"),
    ],
)
def test_one_recipients_trouble_is_theirs_alone(tmp_path, mail, command, replies, outcome, state):
    id = queue(tmp_path)
    mail.script[command, BRAM.email] = list(replies)
    assert send(tmp_path, "email", **mail.settings()) == ALL_SENT | {"Bram": outcome}
    assert status(tmp_path, id) == state
    assert mail.delivered == [ADA.email, *[BRAM.email] * (outcome == "sent"), CLEO.email]
    assert send(tmp_path, "email", **mail.settings()) == ({"Bram": "sent"} if outcome == "waiting" else {})


def test_a_second_attempt_carries_the_same_message_id(tmp_path, mail):
    id = queue(tmp_path, [ADA])
    mail.script["DATA", ADA.email] = [KEEP_AND_DROP]
    send(tmp_path, "email", **mail.settings())
    approve(tmp_path, id)
    send(tmp_path, "email", **mail.settings())
    (_, first), (_, second) = mail.letters
    assert first["Message-ID"] == second["Message-ID"]


def test_a_daily_limit_leaves_the_rest_for_tomorrow(tmp_path, mail):
    id = queue(tmp_path)
    mail.script["DATA", BRAM.email] = ["550 5.4.5 Daily user sending limit exceeded"]
    assert send(tmp_path, "email", **mail.settings()) == {"Ada": "sent", "Bram": "waiting", "Cleo": "waiting"}
    assert status(tmp_path, id) == "approved"


def test_a_server_that_defers_everything_is_left_in_peace(tmp_path, mail):
    queue(tmp_path, [Recipient(name=f"S{n}", email=f"s{n}@example.edu") for n in range(20)])
    mail.script["MAIL", None] = replies = ["432 4.3.2 Too many connections"] * 60
    with pytest.raises(TeamLensError, match="Too many connections"):
        send(tmp_path, "email", **mail.settings())
    assert len(replies) == 60 - 5 * 3


def test_the_send_pauses_at_the_providers_limit(tmp_path, mail, monkeypatch):
    pauses = []
    monkeypatch.setattr("teamlens.delivery.smtp.sleep", lambda _: pauses.append(len(mail.letters)))
    queue(tmp_path)
    assert send(tmp_path, "email", **mail.settings(per_minute=2)) == ALL_SENT
    assert pauses == [2]


def test_an_opt_out_during_a_pause_stops_the_send(tmp_path, mail, monkeypatch):
    opt_out = f'[reading]\nopted_out = ["{CLEO.email}"]'
    monkeypatch.setattr("teamlens.delivery.smtp.sleep", lambda _: (tmp_path / "teamlens.toml").write_text(opt_out))
    queue(tmp_path)
    assert send(tmp_path, "email", **mail.settings(per_minute=2)) == ALL_SENT | {"Cleo": "waiting"}


def test_no_minute_holds_more_than_the_limit():
    times = [0.0]
    pace = RateLimit(30, lambda: times[-1])
    for _ in range(100):
        times.append(times[-1] + pace.delay() + 0.1)
        pace.count()
    assert min(later - earlier for earlier, later in zip(times[1:], times[31:], strict=False)) >= 60
    assert times[-1] < 200


def test_a_secret_in_the_settings_file_is_refused_without_showing_it(tmp_path):
    (tmp_path / "teamlens.toml").write_text('[smtp]\npassword = "hunter2"\n')
    with pytest.raises(TeamLensError, match="TEAMLENS_SMTP__PASSWORD or the keyring") as refusal:
        send(tmp_path, "email")
    assert "hunter2" not in str(refusal.value)
