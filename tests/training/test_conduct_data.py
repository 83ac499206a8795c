import csv
import tomllib
from importlib.resources import files
from pathlib import Path

import pandas as pd
import pytest

from teamlens.classifiers.conduct import UNFIT
from teamlens.course.errors import TeamLensError
from teamlens.training import conduct_data
from teamlens.training.twins import twins
from tests.support.talk import SHARED_DATA

CASES = Path(__file__).parents[1] / "cases"


def case_lines():
    for path in CASES.rglob("*.vtt"):
        yield from (line.partition(": ")[2] for line in path.read_text(encoding="utf-8").splitlines())
    for path in CASES.rglob("m.csv"):
        yield from (row["text"] for row in csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_a_reworded_line_is_a_twin_and_another_on_its_subject_is_not():
    training = [
        "Honestly, you have no clue what you are talking about.",
        "The belt slips because the roller is too small.",
    ]
    tests = ["you have no clue what you are talking about", "We should order a longer belt and a bigger roller."]
    assert twins(training, tests) == [(training[0], tests[0])]


def test_no_test_line_has_a_twin_in_the_written_training_lines():
    lines = pd.concat([conduct_data.scenes(), conduct_data.exchanges()])
    plants = tomllib.loads(files("teamlens.eval").joinpath("plants.toml").read_text(encoding="utf-8"))
    tests = [*lines.loc[lines["split"] == "test", "text"], *plants["questions"]]
    tests += [line for run in plants["small_talk"] for line in run]
    assert twins(lines.loc[lines["split"] == "train", "text"].tolist(), tests) == []
    # The cases were written after the first encoder was trained, and before the scenes were.
    assert twins(conduct_data.scenes().query("split == 'train'")["text"].tolist(), list(set(case_lines()))) == []


def test_the_splits_share_no_subject_and_each_has_every_label():
    scenes = conduct_data.scenes()
    assert scenes.groupby("team")["split"].nunique().max() == 1
    assert scenes.groupby("split")[list(UNFIT)].sum().min(axis=None) >= 10


def test_a_bad_line_is_named(tmp_path):
    (tmp_path / "train.txt").write_text("# maths\nA|ok|fine\nB|ponders|hm\n")
    with pytest.raises(TeamLensError, match="line 3"):
        conduct_data.read_scenes(tmp_path / "train.txt")


@pytest.mark.shared
def test_every_mined_row_is_a_passage_of_a_training_team():
    talk = pd.concat([conduct_data.ordinary_talk(SHARED_DATA), conduct_data.informal_talk(SHARED_DATA)])
    mined = talk[talk["mined"]]
    assert set(mined["split"]) == {"train"}
    assert len(mined.drop_duplicates(["corpus", "row"])) == len(
        pd.read_csv(conduct_data.DATA / "conduct" / "mined.csv")
    )
    assert "micase" not in set(talk["corpus"])
