"""The lower bounds in pyproject.toml are true."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.long
CHECKOUT = Path(__file__).resolve().parents[2]


def test_the_quick_tests_pass_at_the_lowest_declared_versions(tmp_path):
    def uv(*arguments):
        subprocess.run([sys.executable, "-m", "uv", "-q", *arguments], cwd=CHECKOUT, check=True)

    place, pins = tmp_path / "environment", tmp_path / "lowest.txt"
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    uv("venv", "--python", sys.executable, place)
    uv("pip", "compile", "--python", place, "--resolution", "lowest-direct", "pyproject.toml", "-o", pins)
    # The tools of testing come at their newest.
    uv("pip", "install", "--python", place, "-r", pins, "-e", ".", *project["optional-dependencies"]["dev"])
    done = subprocess.run([place / "bin" / "pytest", "-q", "-n", "2"], cwd=CHECKOUT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:]
