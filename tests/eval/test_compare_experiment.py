"""`teamlens compare` with a researcher's codebook, sheets and model, and several conditions of an LLM."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score, precision_score, roc_auc_score

from teamlens import TeamLensError
from teamlens.coding import draw_sample, write_sheet
from teamlens.eval.compare import compare, rescore
from teamlens.eval.scripted_llm import prompt_of, serve
from teamlens.training.own_codes import train_codes
from tests.support.guides import run_guide
from tests.support.talk import SHARED_DATA, coded_talk

LLM = "vllm:m"
BOOK = {
    "codes": {
        "money": {"definition": "Names a cost.", "examples": ["it is ten dollars", "the frame costs 4 dollars"]},
        "main topic": {"values": {"cost": "What it costs.", "date": "When it is due.", "look": ""}},
    }
}


def talk():
    return (
        coded_talk(5)
        .rename(columns={"topic": "main topic"})
        .replace({"speaker": {"A": "Ada Quill", "B": "Bram Oyelaran"}})
    )


def about_money(request):
    """Finds only dollars, unless it is shown examples. Its second answer is always no."""
    prompt = prompt_of(request)
    said = dict(re.findall(r"^(\d+) [^:]+: (.*)", prompt, re.MULTILINE))
    words = "dollars|euros|pounds" if "For example" in prompt else "dollars"
    keys = request["response_format"]["json_schema"]["schema"]["required"]
    found = {key: request["seed"] != 2 and re.search(words, said[key.removeprefix("line")]) for key in keys}
    return {
        key: {"main topic": "cost" if yes else "date", "codes": ["money"] if yes else []} for key, yes in found.items()
    }


def given(result, rater, field="label"):
    return result.ratings.query("measure == 'money' and rater == @rater and repeat == 1")[field].to_numpy()


@pytest.fixture
def course(tmp_path):
    (tmp_path / "course").mkdir()
    talk()[["team", "speaker", "text"]].to_csv(tmp_path / "course" / "talk.csv", index=False)
    return tmp_path / "course"


@pytest.fixture(scope="module")
def experiment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("experiment")
    table = talk()
    table.loc[table.index % 11 == 0, "money"] = 1
    train_codes(table, folder / "model", codebook=BOOK)
    with serve(about_money) as server:
        options = {"examples": [0, 1], "temperatures": 0.7, "repeats": 3, "classifier": folder / "model"}
        return (
            compare(table, LLM, base_urls=server.url, codebook=BOOK, out=folder / "out", **options),
            server,
            folder / "out",
        )


def test_the_codebook_gives_the_prompt_and_the_schema_and_its_examples_are_no_test(experiment):
    result, server, _ = experiment
    prompt, schema = prompt_of(server.requests[-1]), json.dumps(server.requests[-1]["response_format"])
    assert 'money: Names a cost. For example: "it is ten dollars"\n' in prompt
    assert "date: When it is due." in prompt
    assert '["cost", "date", "look"]' in schema
    assert {request["temperature"] for request in server.requests} == {0.7}
    assert "the frame costs 4 dollars" not in set(result.lines["text"])
    assert len(result.lines) == 89


def test_conditions_stand_side_by_side_with_paired_differences(experiment):
    result, bare, shown = experiment[0], f"{LLM} (examples 0)", f"{LLM} (examples 1)"
    truth, summary = given(result, "human"), result.summary.query("measure == 'money'").set_index("rater")
    kappas = {rater: cohen_kappa_score(truth, given(result, rater)) for rater in (bare, shown, "trained")}
    assert summary.loc[list(kappas), "kappa"].to_dict() == pytest.approx(kappas)
    assert summary.loc[f"{shown}, vote", "kappa"] == pytest.approx(kappas[shown])
    assert summary.loc["trained", "auroc"] == pytest.approx(roc_auc_score(truth, given(result, "trained", "score")))
    lead = result.differences.query("measure == 'money' and rater_a == @bare and rater_b == @shown").iloc[0]
    assert lead["difference"] == pytest.approx(kappas[bare] - kappas[shown])
    assert lead["low"] < lead["difference"] < lead["high"] < 0
    classes = result.classes.set_index(["measure", "rater", "label"])
    assert classes.loc[("money", bare, "no"), "precision"] == pytest.approx(
        precision_score(truth, given(result, bare), pos_label="no")
    )
    assert any("trained on 5 teams here, so each is scored by a fit that left it out" in c for c in result.cautions)


def test_the_page_opens_with_its_conclusion_links_its_tables_and_has_no_empty_column(experiment):
    result, _, out = experiment
    page = (out / "index.html").read_text(encoding="utf-8")
    assert re.search(
        rf"money: .* agrees best .* is clearly ahead of {re.escape(LLM)} \(examples 0\)", result.conclusions[0]
    )
    assert page.index(result.conclusions[0]) < page.index("Contents") < page.index("<table")
    assert set(re.findall(r'href="([^#"]+\.csv)"', page)) == {path.name for path in out.glob("*.csv")}
    assert all(f'id="{part}"' in page for part in re.findall(r'href="#(\w+)"', page))
    for table in page.split("<table")[1:]:
        cells = np.array([re.findall(r"<td[^>]*>(.*?)</td>", row) for row in table.split("<tr>")[2:]])
        assert (cells != "").any(axis=0).all()


def test_names_go_unmasked_only_on_request_and_never_with_a_roster(course):
    (prompt := course.parent / "terse.j2").write_text("Money?\n<data>\n{{ transcript }}\n</data>")
    options = {"codebook": BOOK, "sample": 10, "prompts": ["default", prompt]}
    with serve(about_money) as server:
        masked = compare(course, LLM, base_urls=server.url, **options)
        assert [llm.name for llm in masked.manifest.llms] == [f"{LLM} (prompt default)", f"{LLM} (prompt terse)"]
        assert not any("Quill" in sent for sent in server.prompts())
        compare(course, LLM, base_urls=server.url, unmasked=True, **options)
        assert any("Ada Quill" in sent for sent in server.prompts())
        (course / "roster.csv").write_text("name,email\nAda Quill,ada@example.edu\n")
        with pytest.raises(TeamLensError, match="has a roster"):
            compare(course, LLM, base_urls=server.url, unmasked=True, **options)


def test_a_sheet_has_the_lines_of_the_same_sample_and_its_coders_are_compared(course):
    sample = draw_sample(course, 25, ["money"], seed=3)
    compared = compare(course, sample=25, seed=3, windows=0).lines
    assert len(compared.merge(sample, on=["team", "line", "text"])) == 25
    sample["money"] = sample["text"].str.contains("dollars|euros|pounds").astype(int)
    write_sheet(sample, course / "ana.xlsx")
    write_sheet(
        sample.assign(money=sample["money"].mask(sample.index == 0, 1 - sample["money"])),
        outside := course.parent / "ben.csv",
    )
    result = compare(course, codebook={"codes": {"money": {}}}, coding=outside)
    assert result.summary[["rater", "n"]].to_numpy().tolist() == [["coder ana and coder ben", len(sample)]]
    assert len(given(result, "human")) == len(given(rescore(course), "human")) == len(sample) - 1


def test_coding_typed_into_the_lines_is_used_and_never_overwritten(course):
    compare(course, sample=20, windows=0)
    path = course / "reports" / "compare" / "lines.csv"
    pd.read_csv(path).assign(sentiment=["neutral", "positive"] * 10, note="mine").to_csv(path, sep=";", index=False)
    typed = path.read_bytes()
    for source in (course, path.parent):
        assert set(rescore(source).summary["n"]) == {20}
    with pytest.raises(TeamLensError, match="never overwritten"):
        compare(course)
    assert path.read_bytes() == typed
    path.rename(course / "ana.csv")
    assert set(compare(course, windows=0).summary["n"]) == {20}


@pytest.mark.shared
def test_the_shipped_model_is_not_measured_on_the_public_teams_that_it_learned_from():
    weights = pd.read_csv(SHARED_DATA / "weights_task" / "utterances.csv", keep_default_na=False)
    result = compare(weights.query("team < 'Group_07'"), codebook={"codes": {"negotiation": {}}})
    assert any("fitted to the other teams' codes" in caution for caution in result.cautions)
    assert result.summary["auroc"].item() < 0.79
    multicat = pd.read_csv(SHARED_DATA / "multicat" / "utterances.csv", keep_default_na=False)
    result = compare(multicat.query("team in ['TM000204', 'TM000207']"), windows=0)
    assert set(result.ratings.query("measure == 'sentiment' and rater == 'trained'")["team"]) == {"TM000207"}


@pytest.mark.shared
def test_the_worked_example_compares_people_the_lexicon_a_trained_model_and_an_llm(tmp_path, monkeypatch):
    def by_a_word(request):
        said = dict(re.findall(r"^(\d+) [^:]+: (.*)", prompt_of(request), re.MULTILINE))
        keys = request["response_format"]["json_schema"]["schema"]["required"]
        return {
            key: {"sentiment": "positive" if "thank" in said[key.removeprefix("line")] else "neutral"} for key in keys
        }

    monkeypatch.chdir(tmp_path)
    with serve(by_a_word) as server:
        run_guide("compare.md", {"DATA": SHARED_DATA.as_posix(), "http://127.0.0.1:11434/v1": server.url})
    summary = pd.read_csv("comparison/summary.csv").set_index("rater")
    assert {"trained", "sentiwordnet", "vader"} < set(summary.index)
    assert sum(rater.startswith("ollama:") for rater in summary.index) == 2
    assert summary["n"].nunique() == 1
    assert summary.loc["trained", "weighted_kappa"] > summary.loc["sentiwordnet", "weighted_kappa"] > 0
