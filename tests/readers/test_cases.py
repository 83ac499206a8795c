"""Every case file reads exactly as its `.expected.json` says."""

import json
from pathlib import Path

import pytest

from teamlens.cli.reading import understood
from teamlens.course.errors import TeamLensError
from teamlens.readers import read_file

CASES = Path(__file__).parent / "cases"
FILES = sorted(path for path in CASES.rglob("[!.]*.*") if not path.name.endswith(".expected.json"))
TEXTS = [path for path in FILES if path.suffix not in (".docx", ".xlsx") and not path.name.startswith("refuse")]


def expected(path):
    reading = json.loads(path.with_suffix(".expected.json").read_text(encoding="utf-8"))
    del reading["note"]
    return reading


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.name)
def test_case(path):
    if "error" in expected(path):
        with pytest.raises(TeamLensError, match=r"no text column.*speaker, start, end"):
            read_file(path)
    else:
        assert understood(read_file(path)) == expected(path)


@pytest.mark.parametrize("path", TEXTS, ids=lambda path: path.name)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-16", "\r\n"), ("utf-8-sig", "\r"), ("utf-8", " \n")])
def test_content_decides_whatever_the_name_encoding_and_line_ends(path, encoding, newline, tmp_path):
    text = path.read_text(encoding="cp1252" if "1252" in path.name else "utf-8-sig")
    (tmp_path / "download.txt").write_bytes(text.replace("\n", newline).encode(encoding))
    assert understood(read_file(tmp_path / "download.txt")) == expected(path)


@pytest.mark.parametrize("path", [path for path in TEXTS if path.suffix in (".txt", ".md")], ids=lambda path: path.name)
def test_no_break_spaces_from_pasting_change_nothing(path, tmp_path):
    (tmp_path / "pasted.txt").write_text(path.read_text(encoding="utf-8-sig").replace(" ", "\xa0"), "utf-8")
    assert understood(read_file(tmp_path / "pasted.txt")) == expected(path)


@pytest.mark.shared
@pytest.mark.parametrize(("theirs", "ours"), [("formats", CASES), ("cases/files", CASES / "layouts")])
def test_the_cases_are_the_shared_ones(theirs, ours):
    shared = Path(__file__).parents[3] / "shared" / theirs
    originals = [path for path in shared.rglob("*.*") if path.name != "README.md"]
    assert originals
    for path in originals:
        assert (ours / path.relative_to(shared)).read_bytes() == path.read_bytes()
