import re
from pathlib import Path

import typer
from typer.testing import CliRunner

import teamlens
from teamlens.cli import app


def test_help_lists_every_command_once_under_those_who_use_it():
    shown = CliRunner().invoke(app, ["--help"]).output
    assert sorted(re.findall(r"^  ([a-z][\w-]+)  ", shown, re.M)) == sorted(typer.main.get_command(app).commands)
    places = [shown.index(text) for text in ("For instructors", "  approve ", "For researchers", "  compare ")]
    assert places == sorted(places)


def test_the_version_is_the_same_everywhere():
    assert CliRunner().invoke(app, ["--version"]).output == f"teamlens {teamlens.__version__}\n"
    assert f"\nversion: {teamlens.__version__}\n" in (Path(__file__).parents[2] / "CITATION.cff").read_text()
    assert {"Course", "score", "__version__"} <= set(dir(teamlens))
