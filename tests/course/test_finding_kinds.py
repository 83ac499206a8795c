"""A kind of finding is whole, or one of these fails."""

import pytest

from teamlens.analysis import findings, weeks
from teamlens.course.cps import INDICATORS
from teamlens.course.findings import CONCERNS, KINDS
from teamlens.prompts import Prompts

PROMPTS = Prompts()


def test_every_concern_has_a_detector_where_its_kind_says():
    in_one_meeting = {*findings.DETECTORS, *findings.MINUTES_DETECTORS, "too_little_talk"}
    assert set(weeks.DETECTORS) == {key for key in CONCERNS if KINDS[key].across_weeks}
    assert in_one_meeting == CONCERNS.keys() - weeks.DETECTORS.keys()


@pytest.mark.parametrize("key", CONCERNS)
def test_every_concern_has_wording_for_just_the_messages_that_may_raise_it(key):
    kind = KINDS[key]
    for level in ("team", "individual"):
        has = {part: bool(PROMPTS.variants(f"{level}.{key}.{part}")) for part in ("notice", "step", "aim", "better")}
        assert has["notice"] == has["step"] == (level in kind.told_to)
        assert has["aim"] == has["better"]
    assert kind.about != "team" or "individual" not in kind.told_to
    assert kind.indicator in ("", *INDICATORS)
