import json
import os
import pty
import re
import subprocess

import pytest

from teamlens.course.feedback import Recipient
from tests.delivery.mail_server import KEEP_AND_DROP
from tests.delivery.messages import ADA, BRAM, queue, status
from tests.support.command import COMMAND, teamlens


@pytest.fixture
def post(mail, monkeypatch):
    for key, value in mail.settings()["smtp"].items():
        monkeypatch.setenv(f"TEAMLENS_SMTP__{key.upper()}", str(value))
    return mail


def test_files_need_no_terminal_and_no_addresses(tmp_path):
    id = queue(tmp_path, [Recipient(name="A")], "Approved words.")
    queue(tmp_path, text="Draft words.", approve=False)
    done = teamlens("send", tmp_path, "--via", "files")
    assert (done.returncode, status(tmp_path, id)) == (0, "sent")
    written = [path.read_text("utf-8") for path in (tmp_path / "outbox").rglob("*.*")]
    assert len(written) == 3
    assert all("Approved words." in text and "Draft words." not in text for text in written)


def test_a_dry_run_shows_all_and_sends_nothing(tmp_path, post):
    id = queue(tmp_path, [ADA, Recipient(name="Dev\x1b[2J")], "The whole text.")
    shown = teamlens("send", tmp_path, "--via", "email", "--dry-run", "--yes").stdout
    assert all(part in shown for part in (ADA.email, "The whole text.", "Dev[2J: waits. No email address"))
    assert (status(tmp_path, id), post.letters) == ("approved", [])


def test_without_a_terminal_email_and_canvas_need_yes(tmp_path, post, canvas):
    id = queue(tmp_path)
    (tmp_path / "teamlens.toml").write_text(f'[canvas]\nurl = "{canvas.url}"\ncourse = 7\nassignment = 9\n')
    for via in ("email", "canvas"):
        done = teamlens("send", tmp_path, "--via", via)
        assert (done.returncode, "--yes" in done.stderr) == (1, True)
    assert (status(tmp_path, id), post.letters, canvas.forms) == ("approved", [], [])
    assert "5 students in 1 team" in teamlens("canvas-roster", tmp_path).stdout


@pytest.mark.parametrize(("typed", "delivered"), [(b"\n", []), (b"y\n", [ADA.email])])
def test_in_a_terminal_it_asks_and_the_default_is_no(tmp_path, post, typed, delivered):
    queue(tmp_path, [ADA])
    keyboard, terminal = pty.openpty()
    os.write(keyboard, typed)
    command = [*COMMAND, "send", tmp_path, "--via", "email"]
    done = subprocess.run(command, stdin=terminal, stdout=terminal, stderr=subprocess.PIPE, text=True)
    os.close(keyboard), os.close(terminal)
    assert ADA.email in done.stderr
    assert post.delivered == delivered


def test_exit_codes_json_and_the_log_of_an_unattended_send(tmp_path, post):
    id = queue(tmp_path, [ADA, BRAM, Recipient(name="Dev")])
    post.script["DATA", BRAM.email] = [KEEP_AND_DROP]
    done = teamlens("send", tmp_path, "--via", "email", "--yes", "--json", "--as", "cron")
    summary = json.loads(done.stdout)
    assert (done.returncode, summary["sent"], summary["unknown"], summary["waiting"]) == (1, 1, 1, 1)
    assert re.search(rf"teamlens arrived \S+ {id}", done.stderr)
    assert "now approved" in teamlens("arrived", tmp_path, id).stdout
    assert teamlens("send", tmp_path, "--via", "email", "--yes").returncode == 3
    log = teamlens("log", tmp_path).stdout
    assert all(part in log for part in ("Dr Reyes: approve", f"cron: sent to Ada Quill ({ADA.email}) by email"))
    assert post.delivered == [ADA.email, BRAM.email]
