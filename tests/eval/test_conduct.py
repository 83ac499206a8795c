"""The published figures on flags, quotes and planted problems, each held a little short of what was measured."""

import pytest

from teamlens.eval.bench import Bench
from teamlens.eval.studies import run_study
from tests.support.talk import SHARED_DATA

pytestmark = pytest.mark.long


def figures(study):
    return run_study(study, Bench(SHARED_DATA)).set_index("what")["value"]


def test_grave_lines_are_flagged_and_sensitive_ones_are_stopped():
    found = figures("flags")
    assert found["grave lines flagged"] >= 0.8
    assert found["grave lines flagged in a meeting of two hours"] >= 0.75
    assert found["near misses flagged"] <= 0.05
    assert found["sensitive lines that pass the gate"] <= 0.02
    assert figures("incivility")["rude"] >= 0.82


def test_ordinary_meetings_are_left_in_peace():
    found = figures("false-flags")
    assert found["real meetings with a flag"] <= 0.08
    assert found["real meetings raised for rudeness or giving up"] <= 0.02
    assert found["real work lines that pass the gate"] >= 0.85


def test_the_same_talk_gives_the_same_result():
    assert figures("recutting").min() >= 0.9


def test_planted_lines_are_found_on_the_right_student():
    found = figures("planted")
    assert found[[f"{kind} found where planted" for kind in ("rudeness", "giving_up", "off_topic")]].min() >= 0.7
