"""What release 0.1.0 saved for a researcher still opens, and gives what it gave."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from teamlens import quality
from teamlens.eval.compare import compare, rescore
from teamlens.quality.simulation import simulate

RELEASED = Path(__file__).parent / "released"


@pytest.mark.parametrize("name", ["all", "paper"])
def test_a_quality_model_predicts_the_same(name, tmp_path):
    table = quality.QualityModel.load(RELEASED / f"{name}.npz").predict(simulate(tmp_path / "class", teams=8))
    expected = pd.read_csv(RELEASED / f"{name}.csv")
    pd.testing.assert_frame_equal(table[expected.columns], expected, atol=0.05, check_dtype=False)
    assert set(table["trained_on"]) == {"unknown"}


def test_a_comparison_is_scored_again_to_the_same_figures(tmp_path):
    found = rescore(shutil.copytree(RELEASED / "comparison", tmp_path / "saved")).agreement
    both = pd.read_csv(RELEASED / "comparison" / "agreement.csv").merge(found, "left", on=list(found.columns[:5]))
    assert both["value_y"].tolist() == pytest.approx(both["value_x"].tolist(), abs=1e-4, nan_ok=True)


def test_an_own_model_codes_lines_and_says_that_it_does_not_know_its_teams():
    talk = pd.DataFrame({"text": ["What do we do next?", "I'll try it now."], "asks": [1, 0]})
    result = compare(talk, classifier=RELEASED / "own-model", codebook={"codes": {"asks": {}}})
    assert result.summary[["rater", "kappa"]].to_numpy().tolist() == [["trained", 1]]
    assert any("too old to know" in caution for caution in result.cautions)
