import pandas as pd

from tests.quality.tables import change
from tests.support.command import teamlens
from tests.support.guides import run_guide


def test_the_guides_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_guide("quality.md")
    assert list(pd.read_csv("predictions.csv").columns[:3]) == ["team", "segment", "prediction"]
    assert set(pd.read_csv("predictions.csv")["trained_on"]) == {"no"}
    assert len(pd.read_csv("table1.csv")) == 12


def test_the_commands_warn_of_a_model_at_chance_and_keep_text_as_text(copied, tmp_path):
    for name in ("utterances", "events", "outcomes"):
        change(copied, name, lambda table: table.replace("Team 1", "=1+1"))
    model, out = tmp_path / "model", tmp_path / "out.csv"
    trained = teamlens("quality", "train", copied, "--target", "luck", "-o", model)
    predicted = teamlens("quality", "predict", copied, "--model", model, "-o", out)
    for done in (trained, predicted):
        assert done.returncode == 0
        assert "no better than chance" in done.stderr
    table = pd.read_csv(out)
    assert (list(table.columns[:2]), len(table), table["prediction"].dtype) == (["team", "prediction"], 20, float)
    assert "'=1+1" in set(table["team"])


def test_no_input_is_overwritten(copied):
    before = (copied / "outcomes.csv").read_bytes()
    done = teamlens("quality", "train", copied, "--target", "mark", "-o", copied / "outcomes.csv")
    assert (done.returncode, (copied / "outcomes.csv").read_bytes()) == (1, before)
    assert "one of the inputs" in done.stderr
