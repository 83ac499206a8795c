"""The guide's examples, run as they are written."""

import re
import shlex
from pathlib import Path

import pandas as pd

from teamlens import Course
from teamlens.ratings.strategies import DEFAULT
from tests.support.command import teamlens
from tests.support.rated import QUALITY, graded, rate_weeks

GUIDE = (Path(__file__).parents[2] / "docs" / "ratings.md").read_text(encoding="utf-8")


def example(language):
    [code] = re.findall(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)
    return code


def test_the_guide(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in example("sh").splitlines():
        if line.startswith("#"):
            sheet = pd.read_csv("bo.csv")
            sheet[sheet.columns[-1]] = [1, 2, 3, 4, 5, 3]
            sheet.to_csv("bo.csv", sep=";")
        else:
            done = teamlens(*shlex.split(line)[1:])
            assert done.returncode == 0, done.stderr
    assert "Rated: 6 of 18 meetings (Bo 6)" in done.stdout
    assert "Nothing is ranked" in done.stdout
    assert pd.read_csv("ratings.csv")["rating"].tolist() == [1, 2, 3, 4, 5, 3]
    exec(example("python"), names := {})
    assert "Bo and Ines, on 6 that both rated" in capsys.readouterr().out
    assert len(names["table"]) == 12
    assert f"`{DEFAULT}` (the default)" in GUIDE


def test_show_ranks_the_unrated_and_writes_over_nobodys_file(tmp_path):
    with Course(folder := graded(tmp_path / "course")) as course:
        rate_weeks(course.ratings, "Ines", 1, 2)
    (own := tmp_path / "marks.csv").write_text("mine")
    done = teamlens("ratings", "show", folder, "--top", 4, "-o", own)
    assert [QUALITY[key] for key in re.findall(r"(Team \d+), (week\d) +\d\.\d \(", done.stdout)] == [1, 1, 2, 2]
    assert (done.returncode, own.read_text()) == (1, "mine")
    assert "ratings sheet" in teamlens("rate", folder).stderr
