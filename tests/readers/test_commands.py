"""`teamlens read` and `teamlens speakers`."""

import json

from typer.testing import CliRunner

from teamlens.cli import app
from tests.readers.test_cases import CASES, expected
from tests.readers.writers import save


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_read_prints_the_fixed_json():
    for path in (CASES / "zoom_cloud.vtt", CASES / "rosters/canvas_groups.csv"):
        assert json.loads(run("read", path, "--json")) == expected(path)


def test_read_prints_words_as_text(tmp_path):
    path = save(tmp_path / "a.csv", "speaker,start,text\n[red]Ann,65,[/x] \x1b]0;title\x07hi\n")
    assert run("read", path).splitlines() == [
        "Table: 1 utterance",
        "speaker   start  end  text",
        "[red]Ann  1:05        [/x] ]0;titlehi",
    ]


def test_speakers_lists_what_waits_and_how_to_answer(tmp_path):
    save(tmp_path / "roster.csv", "name,team\nAl Kim,Red\nAl Moss,Red\n")
    save(tmp_path / "a.txt", "Al Kim: Hi\nAl Moss: Yes\n")
    assert run("speakers", tmp_path) == "Every speaker is identified.\n"
    save(tmp_path / "a.txt", "Al: The pump stalls\nAl Moss: Yes\n")
    shown = run("speakers", tmp_path)
    assert all(part in shown for part in ("Al  (Red)", "Al Kim; Al Moss", "The pump stalls", "who-is-who.csv"))
