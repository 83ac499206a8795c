import pandas as pd
import pytest

from teamlens.classifiers.heads import load_arrays, save_arrays
from teamlens.classifiers.scoring import model_version, score_utterances
from teamlens.course.errors import TeamLensError
from teamlens.course.utterances import COLUMNS, SCORE_COLUMNS
from teamlens.training.own_codes import train_codes
from tests.support.talk import coded_talk, talk

NEW = talk(("A", "the wheels cost nine dollars"), ("B", "the report is due in two weeks"))


@pytest.fixture
def train(tmp_path):
    def run(table, **options):
        table.to_csv(tmp_path / "coded.csv", index=False)
        return train_codes(tmp_path / "coded.csv", tmp_path / "model", **options), str(tmp_path / "model")

    return run


def test_an_own_codebook_adds_its_columns(train):
    report, model = train(coded_talk().assign(rare=lambda table: (table.index == 0).astype(int)))
    assert report.by_team
    assert report.accuracy["auroc"].min() > 0.9
    assert list(report.skipped) == ["rare"]
    scored = score_utterances(NEW, model=model)
    assert list(scored.columns) == [
        *COLUMNS,
        *SCORE_COLUMNS,
        "money",
        "money_coded",
        "topic",
        "topic_cost",
        "topic_date",
        "topic_look",
        "topic_coded",
    ]
    assert (scored["money"] > 0.5).tolist() == [True, False]
    assert scored["topic"].tolist() == ["cost", "date"]


def test_cross_validation_does_not_reward_memory(train):
    table = coded_talk(8)
    report, _ = train(table.assign(money=table["money"].sample(frac=1, random_state=0).to_numpy()), codes=["money"])
    assert report.accuracy.loc["money", "auroc"] < 0.65


def test_one_of_our_columns_is_replaced_unless_it_means_something_else(train):
    table = coded_talk().rename(columns={"money": "rude", "topic": "role"})
    _, model = train(table.assign(rude=table["rude"].map({1: "x", 0: ""})))
    scored = score_utterances(NEW.assign(role="student"), model=model)
    assert scored["rude"][0] > 0.5 > score_utterances(NEW)["rude"][0]
    assert (scored["role"][0], scored["own_role"][0]) == ("student", "cost")


def test_training_again_changes_the_version_and_the_scores(train):
    _, model = train(coded_talk(), codes=["money"])
    version, before = model_version(model), score_utterances(NEW, model=model)["money"][0]
    train(coded_talk().assign(money=lambda table: 1 - table["money"]), codes=["money"])
    assert model_version(model) != version
    assert score_utterances(NEW, model=model)["money"][0] == pytest.approx(1 - before, abs=0.01)


def test_a_table_of_one_team_is_flagged(train):
    report, _ = train(coded_talk()[["text", "money"]])
    assert not report.by_team


def test_heads_for_another_encoder_are_refused(train, tmp_path):
    _, model = train(coded_talk(), codes=["money"])
    about, arrays = load_arrays(tmp_path / "model" / "codes.npz")
    save_arrays(tmp_path / "model" / "codes.npz", about | {"encoder": "older"}, arrays)
    with pytest.raises(TeamLensError, match="another version of the encoder"):
        score_utterances(NEW, model=model)


@pytest.mark.long
def test_the_papers_method_on_own_codes(train):
    report, model = train(coded_talk(3), method="forest-categories")
    assert report.accuracy.loc["money", "auroc"] > 0.9
    assert "topic" in report.skipped
    assert (score_utterances(NEW, model=model)["money"] > 0.5).tolist() == [True, False]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (coded_talk().drop(columns="text"), {}, "no text column"),
        (coded_talk(), {"codes": ["mood"]}, "no column mood"),
        (coded_talk()[["team", "text"]], {}, "has no codes"),
        (coded_talk().head(6), {}, "at least 5 examples"),
        (coded_talk(), {"method": "svm"}, "heads, forest"),
        (pd.DataFrame({"text": ["我觉得第二个方案更好"] * 12, "code": [0, 1] * 6}), {}, "English"),
    ],
)
def test_refusals(train, table, options, message):
    with pytest.raises(TeamLensError, match=message):
        train(table, **options)
