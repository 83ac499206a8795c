import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from teamlens import Course
from teamlens.classifiers.heads import load_arrays, save_arrays
from teamlens.classifiers.scoring import model_version, score_utterances
from teamlens.course.errors import TeamLensError
from teamlens.course.utterances import COLUMNS, SCORE_COLUMNS
from teamlens.readers import read_transcript
from teamlens.training.held_out import held_out_scores
from teamlens.training.own_codes import train_codes
from tests.support.courses import talk as meeting_talk
from tests.support.courses import write_meeting
from tests.support.talk import SHARED_DATA, coded_talk, talk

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


def test_a_code_that_cannot_be_learned_is_left_out_and_replaces_nothing(train):
    table = coded_talk(8)
    report, model = train(table.assign(rude=table["money"].sample(frac=1, random_state=0).to_numpy()))
    assert report.accuracy.loc["rude", "auroc"] < 0.65
    assert "no better than chance" in report.skipped["rude"]
    assert score_utterances(NEW, model=model)["rude"].equals(score_utterances(NEW)["rude"])


def test_a_trained_team_is_scored_by_a_fit_that_never_saw_its_codes(train):
    table = coded_talk().assign(meeting="one", start=None, end=None)
    own = table["team"] == "team 0"
    found = []
    for coded in (table, table.assign(money=table["money"].where(table.index > 2, 1 - table["money"]))):
        model = train(coded, codes=["money"])[1]
        renamed = table.assign(team="Other " + table["team"])
        held = held_out_scores(renamed, model, table[[]].assign(money="yes"))
        assert "trained on 4 teams here" in held.notes[0]
        found.append(held.scores["money"])
    assert (found[0] == found[1]).tolist() == own.tolist()


def test_a_model_of_one_team_gives_that_team_no_figure(train):
    table = coded_talk().assign(team="one", meeting="one", start=None, end=None)
    held = held_out_scores(table, train(table, codes=["money"])[1], table[[]].assign(money="yes"))
    assert held.scores[["money", "money_coded"]].isna().all(axis=None)
    assert "cannot score them as new" in held.notes[0]


def test_own_codes_reach_the_export_and_the_reports_tables(tmp_path):
    train_codes(coded_talk(), str(tmp_path / "model"))
    (course := tmp_path / "course").mkdir()
    table = coded_talk(2)[["team", "speaker", "text"]]
    table.assign(start=table.index * 5.0).to_csv(course / "talk.csv", index=False)
    with Course(course, classifier=str(tmp_path / "model")) as opened:
        opened.run(draft=False)
        opened.report()
        scores = opened.export()["meetings"][0]["scores"]
    assert scores["money"] == pytest.approx(1 / 3, abs=0.05)
    for name in ("students", "windows", "meetings"):
        rows = pd.read_csv(course / "reports" / "instructor" / f"{name}.csv")
        assert rows[["money", "topic_date"]].mean().tolist() == pytest.approx([1 / 3] * 2, abs=0.05)


@pytest.mark.shared
def test_a_rare_code_of_the_weights_task_is_found_about_as_often_as_it_occurs(tmp_path):
    table = pd.read_csv(SHARED_DATA / "weights_task" / "utterances.csv", keep_default_na=False)
    report = train_codes(table, tmp_path, codes=["situation"])
    figures = report.accuracy.loc["situation"]
    assert figures["kappa"] >= 0.3
    assert 0.7 < figures["recall"] / figures["precision"] < 1.4
    lines = read_transcript(table)
    held = held_out_scores(lines, str(tmp_path), lines[[]].assign(situation="yes"))
    assert cohen_kappa_score(table["situation"], held.scores["situation_coded"]) == pytest.approx(
        figures["kappa"], abs=0.02
    )


def test_one_of_our_columns_is_replaced_unless_it_means_something_else(train):
    table = coded_talk().rename(columns={"money": "rude", "topic": "role"})
    report, model = train(table.assign(rude=table["rude"].map({1: "x", 0: ""})))
    assert "Your rude replaces the shipped one" in repr(report)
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


@pytest.mark.parametrize("place", ["model", "."])
def test_a_model_in_a_course_is_not_read_as_talk_and_hides_no_meeting(tmp_path, place):
    write_meeting(tmp_path / "week1.csv", meeting_talk())
    train_codes(coded_talk(), tmp_path / place, codes=["money"])
    with Course(tmp_path) as course:
        intake = course.run(draft=False).intake
    assert [meeting.name for meeting in intake.meetings] == ["week1"]
    assert not [file.path for file in intake.files if file.path.startswith("model/") and not file.skipped]
