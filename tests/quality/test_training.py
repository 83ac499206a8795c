import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from teamlens import TeamLensError, quality
from teamlens.quality import network
from teamlens.quality.outcomes import find_outcome
from teamlens.quality.simulation import simulate
from teamlens.training.own_codes import train_codes
from tests.quality.tables import change, material
from tests.support.talk import coded_talk


def truth(folder, target):
    found = material(folder)
    return find_outcome(found.data, target).of(found.units("segment"), "", [])


def test_table_one_finds_each_outcome_in_the_modality_where_it_was_planted(simulated):
    table = quality.compare(simulated, ["phrase_count", "lexical_density"], methods="ridge").set_index(
        ["target", "inputs"]
    )
    for target, planted, other in (("phrase_count", "log", "dialogue"), ("lexical_density", "dialogue", "log")):
        rows = table.loc[target]
        assert (rows.loc[[planted, "early", "late"], "auc_low"] > 0.6).all()
        assert rows.loc[other, "auc_low"] < 0.5
        assert rows.loc["early", "gain_over"] == planted
        assert rows.loc["early", "gain"] == pytest.approx(rows.loc["early", "auc"] - rows.loc[planted, "auc"])
        assert rows.loc["early", "gain_low"] < 0
        assert rows.loc[planted, "mae"] < rows.loc[planted, "baseline_mae"]
    assert set(table["teams"]) <= {6, 7}


def test_a_saved_model_predicts_new_teams_within_its_intervals(density_model, unseen, tmp_path):
    table = quality.QualityModel.load(density_model.save(tmp_path / "model")).predict(unseen)
    pd.testing.assert_frame_equal(table, density_model.predict(unseen))
    real = truth(unseen, "lexical_density")
    assert np.corrcoef(real, table["prediction"])[0, 1] > 0.5
    assert ((table["low"] <= real) & (real <= table["high"])).mean() > 0.85
    assert 0.7 < (table["reliable"] == "yes").mean() < 1


@pytest.mark.parametrize(("method", "inputs"), [("ridge", "late"), ("elastic-net", "log")])
def test_contributions_add_up_to_the_prediction_and_name_the_planted_cause(simulated, unseen, method, inputs):
    table, shares = quality.train(simulated, "phrase_count", method=method, inputs=inputs).predict_and_explain(unseen)
    sums = shares.groupby(["team", "segment"], sort=False)["contribution"].sum()
    assert sums.tolist() == pytest.approx(table["prediction"].tolist())
    sizes = shares["contribution"].abs().groupby(shares["feature"]).sum().drop("baseline")
    assert sizes.idxmax().startswith('"add_phrase" (events)')


def test_yes_or_no_gives_a_chance_whose_log_odds_are_explained(copied, unseen):
    change(copied, "outcomes", lambda t: t.assign(passed=np.where(t["mark"] > t["mark"].median(), "Yes", "no")))
    model = quality.train(copied, "passed")
    assert model.chosen.skill.brier.value < model.chosen.skill.baseline_brier
    table, shares = model.predict_and_explain(unseen)
    assert ((table["low"] > 0) & (table["low"] < table["prediction"]) & (table["high"] < 1)).all()
    odds = shares.groupby("team", sort=False)["contribution"].sum()
    assert expit(odds).tolist() == pytest.approx(table["prediction"].tolist())


def test_a_model_of_noise_says_so_and_still_gives_numbers(simulated, unseen):
    table = quality.train(simulated, "luck").predict(unseen)
    assert len(table) == 8
    assert table["prediction"].notna().all()
    assert (set(table["reliable"]), set(table["reasons"])) == ({"no"}, {""})
    assert table["note"].str.contains("no better than chance").all()


def test_a_handful_of_teams_is_never_called_reliable(unseen):
    model = quality.train(unseen, "phrase_count", inputs="log")
    assert model.chosen.skill.beats_chance
    assert model.predict(unseen)["note"].str.contains("too few teams").all()


def test_other_outcomes_and_submitted_text_are_no_features(simulated, copied, unseen):
    change(copied, "outcomes", lambda t: t.assign(leak=t["luck"], mark=0))
    luck = pd.read_csv(copied / "outcomes.csv").set_index("team")["luck"]
    for name in ("events", "utterances"):
        change(copied, name, lambda t: t.assign(hint=t["team"].map(luck)))
    change(copied, "events", lambda t: t.assign(text=np.where(t["hint"] > 50, "good", "bad")))
    pd.testing.assert_frame_equal(*(quality.train(folder, "luck").predict(unseen) for folder in (simulated, copied)))


def test_a_prediction_depends_on_no_other_team_and_no_outcome(density_model, unseen, tmp_path):
    alone = shutil.copytree(unseen, tmp_path / "alone")
    (alone / "outcomes.csv").write_text("not a table")
    for name in ("events", "utterances"):
        change(alone, name, lambda t: t[t["team"] == "Team 2"])
    among = density_model.predict(unseen).query("team == 'Team 2'")
    assert density_model.predict(alone)["prediction"].tolist() == pytest.approx(among["prediction"].tolist(), abs=1e-5)


def test_a_missing_log_is_not_taken_for_an_idle_team(simulated, copied):
    change(copied, "events", lambda t: t[t["team"] != "Team 2"])
    change(copied, "utterances", lambda t: t[t["team"] != "Team 3"])
    table = quality.train(simulated, "mark").predict(copied).set_index("team")
    assert table.loc[["Team 1", "Team 2", "Team 3"], "based_on"].tolist() == ["both", "dialogue", "log"]
    assert table.loc[["Team 2", "Team 3"], "reliable"].tolist() == ["no", "yes"]


@pytest.mark.parametrize(
    ("name", "how", "cause"),
    [
        (
            "events",
            lambda t: t.replace({"add_phrase": "Add", "test_chatbot": "Test", "edit_response": "Edit"}),
            "kinds",
        ),
        ("utterances", lambda t: t.assign(text="Creo que es la respuesta, pero no por eso"), "not in English"),
    ],
)
def test_another_kind_of_log_or_language_is_not_called_reliable(density_model, copied, name, how, cause):
    change(copied, name, how)
    table = density_model.predict(copied)
    assert set(table["reliable"]) == {"no"}
    assert table["note"].str.contains(cause).all()


def test_a_model_holds_no_speakers_name_and_no_words_of_one_team(copied):
    def with_names(talk):
        talk["speaker"] = np.where(talk["speaker"].str.endswith("a"), "Quillon Vance", "Zed")
        return talk.assign(text=talk["text"] + np.where(talk["team"] == "Team 1", " quillon xylophone", " Quillon"))

    change(copied, "utterances", with_names)
    parts = quality.train(copied, "mark").chosen.members[0].design.parts
    terms = " ".join(name for part in parts for name in part.names)
    assert "weather" in terms
    assert "quillon" not in terms
    assert "xylophone" not in terms


def test_an_outcome_of_each_meeting_may_stand_in_the_transcript(copied):
    for name in ("events", "outcomes"):
        (copied / f"{name}.csv").unlink()

    def halves(talk):
        talk["meeting"] = np.where(talk["start"] < 500, "first", "second")
        return talk.assign(score=talk.groupby(["team", "meeting"])["text"].transform("size"))

    change(copied, "utterances", halves)
    model = quality.train(copied, "score")
    assert (model.chosen.skill.rows, model.chosen.skill.teams, model.chosen.doubt) == (40, 20, "")
    assert list(model.predict(copied).columns[:3]) == ["team", "meeting", "prediction"]


@pytest.mark.parametrize(
    ("how", "cause"),
    [
        (lambda t: t.replace("Team 12", "Teem 12"), r'1 unknown team.*"Teem 12".*meant as "Team 12"'),
        (lambda t: t.assign(mark=70), "mark is constant: it is always 70"),
        (lambda t: t.assign(mark=(t.index == 0) * 1), "almost constant"),
        (lambda t: t.head(4), "Too few teams: 4"),
        (lambda t: t.assign(mark="B+"), r'Row 2 has "B\+" under "mark"'),
        (lambda t: t.rename(columns={"mark": "grade"}), 'no column "mark". Choose from: grade'),
        (lambda t: pd.concat([t, t.head(1).assign(mark=1)]), '"Team 1" has two values'),
    ],
)
def test_outcomes_that_cannot_be_learned_are_refused_with_the_cause(copied, how, cause):
    change(copied, "outcomes", how)
    with pytest.raises(TeamLensError, match=cause):
        quality.train(copied, "mark")


def test_a_file_that_is_no_model_is_refused(density_model, tmp_path):
    path = density_model.save(tmp_path / "model")
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(TeamLensError, match="not a quality model"):
        quality.QualityModel.load(path)


def test_curves_and_correlations_show_what_was_planted_and_nothing_else(tmp_path):
    found = quality.describe(simulate(tmp_path / "class"), marks=["mark", "luck"])
    slopes, links = found.slopes.set_index("outcome"), found.correlations.set_index(["outcome", "with"])
    assert slopes.loc["lexical_variation", "low"] > 0
    assert slopes.loc["phrase_count", "low"] < 0 < slopes.loc["phrase_count", "high"]
    assert links.loc[("phrase_count", "mark"), "low"] > 0.3
    assert links.loc[("phrase_count", "luck"), "p"] > 0.05
    assert found.save(tmp_path / "out").read_text(encoding="utf-8").count("<svg") == 3


def test_a_team_that_was_learned_from_is_predicted_as_it_was_measured_whatever_its_name(copied, unseen, tmp_path):
    model = quality.QualityModel.load(quality.train(copied, "luck").save(tmp_path / "model"))
    for name in ("utterances", "events"):
        change(copied, name, lambda t: t.assign(team="New " + t["team"]))
    luck = pd.read_csv(copied / "outcomes.csv").set_index("team")["luck"].add_prefix("New ")
    table = model.predict(copied)
    assert set(table["trained_on"]) == {"yes"}
    assert np.abs(luck[table["team"]].to_numpy() - table["prediction"]).mean() == pytest.approx(
        model.chosen.skill.mae.value
    )
    others = {"utterances": pd.read_csv(unseen / "utterances.csv").assign(speaker="Zed")}
    assert set(model.predict(others)["trained_on"]) == {"no"}
    assert len(repr(model)) + len(repr(model.chosen)) < 1000


def test_table_one_is_by_default_the_papers_network_on_raw_features(simulated, monkeypatch):
    monkeypatch.setattr(network, "GRID", [((16, 8), 0.1)])
    table = quality.compare(simulated, "phrase_count", keep_long=True)
    assert set(table["method"]) == {"network"}
    assert (table["rows"] == 8 * table["teams"]).all()
    features, events = quality.feature_table(simulated, features="paper"), pd.read_csv(simulated / "events.csv")
    own = events[events["team"] == "Team 3"]
    assert features.loc["Team 3", ("event counts", "add_phrase")] == (own["event"] == "add_phrase").sum()
    assert features.loc["Team 3", ("raw timing", "seconds between events (mean)")] == pytest.approx(
        own["time"].diff().mean()
    )


def test_peoples_codes_and_an_own_models_are_features(simulated, tmp_path):
    talk, marks = (pd.read_csv(simulated / f"{name}.csv") for name in ("utterances", "outcomes"))
    chance = talk["team"].map(marks.set_index("team")["luck"].rank(pct=True))
    talk["keen"] = (np.random.default_rng(0).random(len(talk)) < chance).astype(int)
    tables = {"utterances": talk, "outcomes": marks}
    model = quality.train(tables, "luck", codebook={"codes": {"keen": {}}})
    assert model.chosen.skill.auc.value > 0.9
    assert model.predict(talk)["reasons"].str.contains("keen, as people coded it").mean() > 0.7

    train_codes(coded_talk(), own := tmp_path / "own", codes="money")
    model = quality.train(tables, "mark", classifier=own)
    assert "money (share of lines)" in model.chosen.members[0].design.parts[0].names
    train_codes(coded_talk(3), own, codes="money")
    with pytest.raises(TeamLensError, match="has changed or gone"):
        model.predict(talk)
