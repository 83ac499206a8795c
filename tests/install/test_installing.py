"""Install as a user would, into a clean environment outside the checkout, and use it there."""

import csv
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.long
CHECKOUT = Path(__file__).resolve().parents[2]
MEETINGS = CHECKOUT.parent / "shared" / "data" / "weights_task" / "utterances.csv"
AS_ON_WINDOWS = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "core.autocrlf", "GIT_CONFIG_VALUE_0": "true"}
"""Git for Windows changes every text file's line ends as it clones."""


@pytest.fixture
def call(tmp_path):
    def call(*command, **variables):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")} | variables
        options = {"capture_output": True, "encoding": "utf-8", "stdin": subprocess.DEVNULL}
        done = subprocess.run(command, cwd=tmp_path, env=environment, **options)
        assert done.returncode == 0, done.stderr[-3000:]
        return done.stdout

    return call


def make_environment(call, version, place):
    """With the Python on the path or in pyenv, else with conda-forge's."""
    python, chosen = f"python{version}", {"PYENV_VERSION": version}
    if not shutil.which(python) or subprocess.run([python, "-V"], env=os.environ | chosen).returncode:
        call(
            "micromamba", "create", "-q", "-y", "-p", place.with_name("conda"), "-c", "conda-forge", f"python={version}"
        )
        python = place.with_name("conda") / "bin" / "python"
    call(python, "-m", "venv", place, **chosen)
    assert call(place / "bin" / "python", "-V").startswith(f"Python {version}.")
    return place / "bin"


def megabytes(place):
    """Of the whole environment: without bytecode, and with it."""
    sizes = {path: path.lstat().st_size for path in place.rglob("*") if path.is_file()}
    return sum(size for path, size in sizes.items() if path.suffix != ".pyc") / 1e6, sum(sizes.values()) / 1e6


@pytest.mark.parametrize(("version", "source"), [("3.11", "wheel"), ("3.12", "git"), ("3.13", "wheel")])
def test_the_demo_and_a_real_course(tmp_path, call, version, source, capsys):
    bin = make_environment(call, version, tmp_path / "environment")
    empty, _ = megabytes(bin.parent)
    if source == "wheel":
        call(sys.executable, "-m", "pip", "wheel", "--no-deps", "-q", CHECKOUT)
        call(bin / "pip", "install", "-q", *tmp_path.glob("teamlens-*.whl"))
    else:
        call(bin / "pip", "install", "-q", f"git+{CHECKOUT.as_uri()}", **AS_ON_WINDOWS)
    call(bin / "pip", "check")
    assert call(bin / "python", "-c", "import teamlens; print(teamlens.__file__)").startswith(str(bin.parent))
    installed = {package["name"] for package in json.loads(call(bin / "pip", "list", "--format", "json"))}
    assert not installed & {"torch", "tensorflow"}
    plain, compiled = megabytes(bin.parent)
    with capsys.disabled():
        print(f"\nPython {version}: {plain:.0f} MB, and {compiled:.0f} MB with bytecode")  # noqa: T201
    assert plain - empty < 600  # pip and setuptools were there before

    teamlens = bin / "teamlens"
    printed = call(teamlens, "demo", "demo")
    assert "\r" not in (exported := call(teamlens, "export", "demo")).replace("\\r", "\r")
    assert len(feedback := json.loads(exported)["feedback"]) >= 6
    assert all(item["id"] in printed for item in feedback)

    (tmp_path / "real").mkdir()
    shutil.copy(MEETINGS, tmp_path / "real")
    with MEETINGS.open(encoding="utf-8", newline="") as file:
        teams = {row["team"] for row in csv.DictReader(file)}
    call(teamlens, "run", "real")
    feedback = json.loads(call(teamlens, "export", "real"))["feedback"]
    assert {item["team"] for item in feedback} == teams
    call(teamlens, "approve", "real", feedback[0]["id"])
    call(teamlens, "send", "real", "--via", "files")
    assert len(list(tmp_path.glob("real/outbox/*/*.eml"))) == len(feedback[0]["to"]) > 0
    assert Path(tmp_path, json.loads(call(teamlens, "report", "real", "--json"))["index"]).is_file()
    call(bin / "python", "-c", REVIEW)
    shutil.rmtree(bin.parent)


REVIEW = """
import asyncio, teamlens
from teamlens.tui.app import ReviewApp

async def approve_one(course):
    async with ReviewApp(course, "Ines").run_test() as pilot:
        await pilot.press("enter", "a")

with teamlens.Course("demo") as course:
    asyncio.run(approve_one(course))
    assert sum(item.status == "approved" for item in course.feedback()) == 1
"""
