import email
import email.policy

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient
from teamlens.output.tables import csv_rows
from tests.delivery.messages import ADA, BRAM, TEXT, queue, send, status


def test_each_recipient_gets_markdown_a_letter_and_a_row(tmp_path):
    id = queue(tmp_path, [ADA, Recipient(name="B")])
    assert send(tmp_path, "files") == {"Ada": "sent", "B": "sent"}
    [batch] = (tmp_path / "outbox").iterdir()
    assert [path.read_text("utf-8") for path in batch.glob("*.md")] == [f"{TEXT}\n"] * 2
    letters = [
        email.message_from_bytes(p.read_bytes(), policy=email.policy.default) for p in sorted(batch.glob("*.eml"))
    ]
    assert [letter["To"] for letter in letters] == ["Ada Quill <ada@example.edu>", None]
    assert all(letter.get_content().splitlines() == TEXT.splitlines() for letter in letters)
    assert [(letter["X-Unsent"], letter["Date"]) for letter in letters] == [("1", None)] * 2
    subject = "Feedback for your team: Team 1, the week of 14 September"
    assert csv_rows(batch / "mail-merge.csv")[1:] == [
        [id, "Team 1", ADA.name, ADA.email, subject, TEXT],
        [id, "Team 1", "B", "", subject, TEXT],
    ]
    assert not any(path.stat().st_mode & 0o077 for path in (batch.parent, batch, *batch.iterdir()))


def test_a_later_mail_merge_does_not_hold_the_earlier_rows(tmp_path):
    for person in (ADA, BRAM):
        queue(tmp_path, [person])
        send(tmp_path, "files")
    tables = sorted(tmp_path.glob("outbox/*/mail-merge.csv"))
    assert [[row[2] for row in csv_rows(path)[1:]] for path in tables] == [[ADA.name], [BRAM.name]]


def test_hostile_names_and_words_stay_text_inside_the_outbox(tmp_path):
    course, text = tmp_path / "course", "=1+1 <script>x</script> ``` ![a](b.png)"
    names = ["../../escape", "a/b", "a\\b", "A/B", "=cmd", "名" * 200]
    queue(course, [Recipient(name=name) for name in names], text, team="../..")
    send(course, "files")
    [batch] = (course / "outbox").iterdir()
    assert [path.read_text("utf-8") for path in batch.glob("*.md")] == [f"````text\n{text}\n````\n"] * len(names)
    assert len({path.name.casefold() for path in tmp_path.rglob("*.md")}) == len(names)
    assert not any(cell.startswith("=") for row in csv_rows(batch / "mail-merge.csv") for cell in row)


def test_an_outbox_that_cannot_be_written_leaves_the_message_approved(tmp_path):
    id = queue(tmp_path)
    (tmp_path / "outbox").write_text("a file is in the way")
    with pytest.raises(TeamLensError, match="Cannot write to"):
        send(tmp_path, "files")
    assert status(tmp_path, id) == "approved"
