import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore
from statsmodels.api import OLS, Logit, add_constant
from typer.testing import CliRunner

from teamlens.cli import app
from teamlens.course.errors import TeamLensError
from teamlens.pipeline import Course
from teamlens.studies import facet_models, facet_structure, simulate
from teamlens.studies.simulation import GAIN, SLOPE
from teamlens.training.own_codes import train_codes
from tests.support.guides import run_guide
from tests.support.talk import SHARED_DATA

QUICK = {"outcomes": ["posttest"], "classifiers": ["default"]}


@pytest.fixture
def small(tmp_path):
    """A simulated class: its course, its table of lines and its outcomes."""
    simulate(tmp_path / "class", teams=8)
    course = tmp_path / "class" / "course"
    return course, course / "simulated-talk.csv", pd.read_csv(tmp_path / "class" / "outcomes.csv")


def test_the_guide_runs_and_finds_what_was_planted(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_guide("studies.md")

    out = Path("teamlens-study")
    models = pd.read_csv(out / "facet-models-models.csv").set_index(["outcome", "facet", "source"])
    assert len(models) == 27
    assert set(models["simulated"]) == {"yes"}
    planted = models.loc["posttest", "shared_knowledge", "codes"]
    assert 0 < planted["low"] < SLOPE < planted["high"]
    # In one draw, one of the eight null effects often passes 5% by chance. The simulated study measures that rate.
    assert planted["p_holm"] < 0.05
    assert models["p"].idxmin() == planted.name
    assert len(ElementTree.parse(out / "facet-models.svg").findall(".//{*}circle")) == 27
    effect = pd.read_csv(out / "feedback-effects-effects.csv").set_index("comparison").loc["with vs without team"]
    assert 0 < effect["low"] < GAIN < effect["high"]
    assert not any("Sim 1a" in path.read_text(encoding="utf-8") for path in out.iterdir())


def test_a_course_and_its_table_give_the_same_means_of_each_students_lines(small):
    course, file, outcomes = small
    of_course, of_file = (facet_models(source, outcomes, **QUICK) for source in (course, file))
    pd.testing.assert_frame_equal(of_course.models, of_file.models, atol=1e-3)
    lines, students = pd.read_csv(file), of_course.students.set_index("name")
    assert students["codes: negotiation"].to_dict() == lines.groupby("speaker")["negotiation"].mean().to_dict()
    assert students.loc["Sim 1a", "words spoken"] == len(
        " ".join(lines.loc[lines["speaker"] == "Sim 1a", "text"]).split()
    )


def test_students_who_withdrew_stay_out_of_a_course_and_of_a_table_in_it(small):
    course, file, outcomes = small
    with Course(course) as opened:
        opened.run(draft=False)
        opened.forget(student="Sim 2a")
    (course / "teamlens.toml").write_text('[reading]\nopted_out = ["Sim 1a"]\n')
    outcomes["consent"] = np.where(outcomes["name"] == "Sim 3a", "no", "yes")
    for source in (file, course):
        result = facet_models(source, outcomes, **QUICK)
        assert set(outcomes["name"]) - set(result.students["name"]) == {"Sim 1a", "Sim 2a", "Sim 3a"}
        assert set(result.models["students"]) == {29}


def test_facets_follow_from_indicators_and_a_teams_mark_is_one_value(small):
    _, file, outcomes = small
    lines = pd.read_csv(file)
    marks = outcomes.groupby("team")[["posttest"]].mean()
    whole = facet_models(lines, marks, **QUICK)
    derived = facet_models(
        lines.drop(columns=["negotiation", "team_function"]).rename(columns=str.title), marks, **QUICK
    )
    pd.testing.assert_frame_equal(whole.models, derived.models)
    means = whole.students.groupby("team")[["posttest", "codes: negotiation", "words spoken"]].mean()
    plain = OLS(zscore(means["posttest"]), zscore(means.drop(columns="posttest"))).fit()
    slope = whole.models.query("source == 'codes' and facet == 'negotiation'")["estimate"].item()
    assert slope == pytest.approx(np.asarray(plain.params)[0])
    assert set(zip(whole.models["status"], whole.models["df"], strict=True)) == {("team means", 5)}
    with pytest.raises(TeamLensError, match="Only 3 teams can be studied"):
        facet_models(lines, marks[:3], **QUICK)
    with pytest.raises(TeamLensError, match="under negotiation cannot be read, such as '2'"):
        facet_models(lines.assign(negotiation=2), marks, **QUICK)


def test_a_model_without_an_estimate_shows_everywhere_and_text_stays_text(small, tmp_path):
    _, file, outcomes = small
    pd.read_csv(file).assign(team_function=0).to_csv(file, index=False)
    name, marks, out = "=<b>x</b>", tmp_path / "marks.csv", tmp_path / "out"
    outcomes[["name", "posttest"]].rename(columns={"posttest": name}).to_csv(marks, index=False)
    command = ["study", "facets", str(file), str(marks), "--classifier", "forest", "-o"]
    result = CliRunner().invoke(app, [*command, str(out)])
    assert result.exit_code == 1
    assert f"Not fitted: 1 model of {name}, as the facet is constant" in result.output
    page = (out / "facet-models.html").read_text(encoding="utf-8")
    assert name not in page
    assert "not fitted</text>" in page
    assert set(pd.read_csv(out / "facet-models-models.csv")["outcome"]) == {f"'{name}"}
    assert "in use for something else" in str(CliRunner().invoke(app, [*command, str(file.parent)]).exception)


def test_a_refitted_model_never_sees_the_codes_of_the_team_that_it_scores(small):
    _, file, outcomes = small
    lines = pd.read_csv(file).query("team < 'Team 5'").groupby("speaker").head(12)
    own, outcomes = lines["team"] == "Team 1", outcomes.query("team < 'Team 5'")
    flipped = lines.assign(negotiation=lines["negotiation"].where(~own, 1 - lines["negotiation"]))
    first, second = (facet_models(table, outcomes, refit=True, **QUICK).students for table in (lines, flipped))
    same = np.isclose(first["default: negotiation"], second["default: negotiation"])
    assert same.tolist() == (first["team"] == "Team 1").tolist()


def test_an_own_model_is_a_predictor_and_refit_applies_to_it(small, tmp_path):
    _, file, outcomes = small
    lines = pd.read_csv(file)[["team", "speaker", "text"]].groupby("speaker").head(10)
    lines["asks"] = lines["text"].str.endswith("?").astype(int)
    train_codes(lines, model := tmp_path / "model")
    options = {"outcomes": ["posttest"], "classifiers": [model], "codes": ["asks"]}
    kept = facet_models(lines, outcomes, **options)
    assert kept.models[["facet", "source"]].to_numpy().tolist() == [["asks", "codes"], ["asks", str(model)]]
    assert kept.students["codes: asks"].corr(kept.students[f"{model}: asks"]) > 0.8
    turned = facet_models(lines.assign(asks=1 - lines["asks"]), outcomes, refit=True, **options).students
    assert turned["codes: asks"].corr(turned[f"{model}: asks"]) > 0.8


def test_yes_or_no_gets_a_logistic_model(small):
    _, file, outcomes = small
    passed = outcomes[["name"]].assign(passed=np.where(outcomes["posttest"] > 60, "yes", "no"))
    result = facet_models(file, passed, classifiers=["default"])
    rows = result.students
    plain = Logit(rows["passed"], add_constant(zscore(rows[["codes: negotiation", "words spoken"]], ddof=1))).fit(
        disp=0
    )
    found = result.models.query("source == 'codes' and facet == 'negotiation'").iloc[0]
    assert (found["status"], found["df"]) == ("logistic", 7)
    assert found["estimate"] == pytest.approx(plain.params.iloc[1], abs=1e-4)


@pytest.mark.parametrize(("who", "status"), [(["team"], {"ok", "singular"}), (["team", "speaker"], {"clustered"})])
def test_an_outcome_of_each_meeting_is_set_against_that_meetings_talk(small, who, status):
    lines = pd.read_csv(small[1])
    lines["meeting"] = "week " + (lines.groupby("speaker").cumcount() % 3 + 1).astype(str)
    marks = lines.groupby([*who, "meeting"], as_index=False)["negotiation"].mean()
    marks["mark"] = marks.pop("negotiation") + np.random.default_rng(0).normal(0, 0.01, len(marks))
    found = facet_models(lines, marks, classifiers=["default"]).models.query("source == 'codes'").set_index("facet")
    assert found.loc["negotiation", "estimate"] > 0.9
    assert set(found["status"]) <= status
    with pytest.raises(TeamLensError, match='unknown meeting, "week 9"'):
        facet_models(lines, marks.replace("week 3", "week 9"), classifiers=["default"])


@pytest.mark.shared
def test_the_weights_task_is_known_under_other_names_and_scored_without_its_own_codes():
    lines = pd.read_csv(SHARED_DATA / "weights_task" / "utterances.csv", keep_default_na=False)
    result = facet_structure(lines.assign(team="t" + lines["team"].str[-2:]), classifiers=["forest"])
    assert "learned the facets from 7 teams here" in result.notes[0]
    assert set(result.correlations["students"]) == {21}
    # The shipped forest, which learned these very codes, reaches 0.9 and more.
    assert result.agreement["r"].max() < 0.8
    assert result.correlations.query("source == 'codes'")["r"].round(2).tolist() == [-0.30, -0.03, -0.31]
    facets = result.loadings.set_index("indicator")["facet"]
    assert facets[["situation", "results", "support"]].tolist() == ["shared_knowledge", "negotiation", "team_function"]


def test_without_the_studies_extra_the_structure_lacks_only_its_test_of_fit(small, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "semopy", None)
    command = ["study", "structure", str(small[1]), "--classifier", "default", "-o", str(tmp_path / "out")]
    result = CliRunner().invoke(app, command)
    assert result.exit_code == 0
    assert "Between facets" in result.output
    assert "needs the studies extra" in " ".join(result.output.split())
