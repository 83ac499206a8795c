import html
import os
import re
import shutil
from pathlib import Path

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient
from teamlens.output.tables import csv_bytes, csv_rows
from tests.delivery.messages import queue, send, status

DOWNLOAD = Path(__file__).with_name("worksheet.csv")
LINNEA = Recipient(name="Linnea Obuya", email="LObuya@example.edu")
CASIMIR = Recipient(name="Casimir Holt", id="Participant 30412")

FLATTEN = {"moodle": {"flatten_comments": True}}


@pytest.fixture
def worksheet(tmp_path):
    return Path(shutil.copy(DOWNLOAD, tmp_path))


def upload(folder):
    [path] = (folder / "outbox").iterdir()
    return csv_rows(path)


def test_comments_are_added_as_html_and_nothing_else_changes(tmp_path, worksheet):
    queue(tmp_path, [LINNEA, CASIMIR, Recipient(name="Evander Moss")], "Good: “a <b> & c”.\nMore.\n\nNext.")
    assert send(tmp_path, "moodle", **FLATTEN) == {"Linnea": "sent", "Casimir": "sent", "Evander": "waiting"}
    added = "<p>Good: “a &lt;b&gt; &amp; c”.<br>More.</p><p>Next.</p>"
    header, linnea, casimir, _ = csv_rows(DOWNLOAD)
    assert upload(tmp_path) == [header, [*linnea[:-1], added], [*casimir[:-1], f"<p>Clear demo, thank you.</p>{added}"]]
    assert worksheet.read_bytes() == DOWNLOAD.read_bytes()


def test_a_second_send_from_the_same_download_keeps_the_first(tmp_path, worksheet):
    for text in ("One.", "Two."):
        queue(tmp_path, [CASIMIR], text)
        send(tmp_path, "moodle", **FLATTEN)
    assert [row[-1] for row in upload(tmp_path)[1:]] == ["<p>Clear demo, thank you.</p><p>One.</p><p>Two.</p>"]


@pytest.mark.parametrize("decode", [html.unescape, str], ids=["current", "older"])
def test_our_earlier_comments_keep_their_paragraphs_through_a_new_download(tmp_path, worksheet, decode):
    expected = ""
    for week in range(3):
        queue(tmp_path, [LINNEA], f"Week {week}: a <b> & c.\nMore.\n\nNext.")
        assert send(tmp_path, "moodle") == {"Linnea": "sent"}
        expected += f"<p>Week {week}: a &lt;b&gt; &amp; c.<br>More.</p><p>Next.</p>"
        header, row = upload(tmp_path)
        assert row[-1] == expected
        # As Moodle's tablelib exports a cell.
        row[-1] = decode(re.sub("<[^>]*>", "", row[-1].replace("</p>", "   ")))
        worksheet.write_bytes(csv_bytes([header, row]))
        shutil.rmtree(tmp_path / "outbox")


def test_an_instructors_own_comment_is_not_replaced_with_plain_text(tmp_path, worksheet):
    id = queue(tmp_path, [LINNEA, CASIMIR])
    assert send(tmp_path, "moodle") == {"Linnea": "sent", "Casimir": "waiting"}
    assert ([row[1] for row in upload(tmp_path)[1:]], status(tmp_path, id)) == (["Linnea Obuya"], "approved")


def test_in_another_language_the_date_is_one_that_moodles_importer_can_read(tmp_path):
    header = ["ID", "Vollständiger Name", "E-Mail-Adresse", "Bewertung", "Zuletzt geändert (Bewertung)", "Kommentar"]
    row = ["Teilnehmer/in30411", LINNEA.name, LINNEA.email, "82,00", "Donnerstag, 8. Oktober 2026, 09:25", ""]
    (tmp_path / "Bewertungen.csv").write_bytes(csv_bytes([header, row]))
    os.utime(tmp_path / "Bewertungen.csv", (0, 1791540000))
    queue(tmp_path, [LINNEA], "Gut.")
    send(tmp_path, "moodle", moodle={"comments_column": "Kommentar"})
    assert upload(tmp_path)[1] == [*row[:4], "2026-10-09T10:00:00+00:00", "<p>Gut.</p>"]


def test_cells_stay_inert_in_a_spreadsheet(tmp_path, worksheet):
    text = worksheet.read_text("utf-8").replace("Team 4", "=1+1").replace("Clear demo", "- Clear demo")
    worksheet.write_text(text, "utf-8")
    queue(tmp_path, [CASIMIR], "=2+2")
    send(tmp_path, "moodle", **FLATTEN)
    row = upload(tmp_path)[1]
    assert (row[4], row[-1]) == ("'=1+1", "<p>- Clear demo, thank you.</p><p>=2+2</p>")


def test_a_worksheet_in_another_language_needs_only_its_comments_column(tmp_path, worksheet):
    text = worksheet.read_text("utf-8").replace("Feedback comments", "Kommentar").replace("Identifier", "ID")
    worksheet.write_text(text, "utf-8")
    id = queue(tmp_path, [LINNEA])
    with pytest.raises(TeamLensError, match="comments_column"):
        send(tmp_path, "moodle", moodle={"worksheet": worksheet.name})
    assert status(tmp_path, id) == "approved"
    assert send(tmp_path, "moodle", moodle={"comments_column": "Kommentar"}) == {"Linnea": "sent"}


@pytest.mark.parametrize("copies", [0, 2])
def test_the_worksheet_is_not_guessed(tmp_path, copies):
    for n in range(copies):
        shutil.copy(DOWNLOAD, tmp_path / f"assignment{n}.csv")
    queue(tmp_path, [LINNEA])
    with pytest.raises(TeamLensError, match="--worksheet"):
        send(tmp_path, "moodle")
