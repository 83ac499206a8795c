"""The int8 encoder takes another path through each family of x86 processors. Needs QEMU's user-mode emulator."""

import subprocess
import sys
from importlib.resources import files

import pandas as pd
import pytest

from tests.support.command import teamlens

pytestmark = pytest.mark.long
MEETING = str(files("teamlens.sample") / "course" / "Tern" / "meeting_2026-09-17.csv")
SCORE = """
import sys, numpy, teamlens
has = numpy._core._multiarray_umath.__cpu_features__
print(*(name for name in ("AVX2", "AVX512F", "AVX512VNNI") if has[name]))
teamlens.score(sys.argv[1]).to_csv(sys.argv[2], index=False)
"""


SECOND_LOOK = ["rude", "gives_up", "starts_off_topic", "joins_off_topic"]
"""Without AVX, floats round otherwise, and the conduct model's twelve int8 layers magnify that."""


@pytest.mark.parametrize(("processor", "features"), [("Haswell", "AVX2"), ("Nehalem", "")])
def test_a_processor_without_vnni_gives_the_same_scores(tmp_path, processor, features, capsys, monkeypatch):
    monkeypatch.delenv("OPENBLAS_CORETYPE", raising=False)  # it would force instructions that the processor lacks
    assert teamlens("score", MEETING, "-o", tmp_path / "here.csv").returncode == 0
    command = ["qemu-x86_64", "-cpu", processor, sys.executable, "-c", SCORE, MEETING, tmp_path / "there.csv"]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == features
    here, there = (pd.read_csv(tmp_path / name) for name in ("here.csv", "there.csv"))
    gaps = (here.select_dtypes("number") - there.select_dtypes("number")).abs()
    with capsys.disabled():
        print(f"\n{processor}: {len(here)} lines differ by at most {gaps.max().max():.4f}")  # noqa: T201
    pd.testing.assert_frame_equal(here[SECOND_LOOK] >= 0.5, there[SECOND_LOOK] >= 0.5)
    loose = [] if features else SECOND_LOOK
    pd.testing.assert_frame_equal(here.drop(columns=loose), there.drop(columns=loose), rtol=0, atol=0.01)
