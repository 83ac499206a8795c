"""`teamlens eval --study drafts --llm`: the agent, a plain request and the rules, rated blind."""

import re

import pandas as pd
import pytest

from teamlens import Course
from teamlens.eval.draft_ratings import CRITERIA
from teamlens.eval.scripted_llm import GOOD_DRAFT, prompt_of, serve, shape_of
from tests.support.command import teamlens


def script(request):
    prompt = prompt_of(request)
    if shape_of(request) == "PlainMessages":
        asked = re.search(r'"to" each of: (.*?)\. ', prompt)[1].split(", ")
        return {"messages": [{"to": to, "text": f"Well done, {to}. Plainly so."} for to in asked]}
    if shape_of(request) == "DraftRatings":
        ratings = []
        for id, text in re.findall(r"--- draft (\w+)\n(.*?)(?=\n--- |\n=== |</data>)", prompt, re.DOTALL):
            score = 5 if GOOD_DRAFT["next_step"] in text else 3 if "Plainly" in text else 2
            verdicts = {"sendable": score > 2, "could_hurt": False, "rank": 6 - score}
            ratings.append({"draft": id, "faults": "", **dict.fromkeys(CRITERIA, score), **verdicts})
        return {"ratings": ratings}
    return None


@pytest.fixture
def study(small_course, tmp_path):
    (small_course / "teamlens.toml").write_text('level = "both"\n')

    def study(server, *options):
        llm = ("--llm", "openai:a", "--base-url", server.url)
        return teamlens("eval", small_course, "--study", "drafts", *llm, "-o", tmp_path / "out.csv", *options)

    return study


def figures(tmp_path):
    return pd.read_csv(tmp_path / "out.csv").set_index(["what", "measure"])["value"]


def test_a_second_model_rates_without_names_or_sources_and_the_queue_stays_empty(study, small_course, tmp_path):
    with serve(script) as server:
        assert study(server, "--rater", "openai:b", "--rater-url", server.url).returncode == 0
    found = figures(tmp_path)
    assert [found[source, "mean"] for source in ("agent", "plain request", "rules")] == [5, 3, 2]
    assert found["agent against plain request, first week", "preferred"] == 1
    (prompt,) = server.prompts("DraftRatings")
    assert not re.search(r"\b(Ada|Bram|Cleo|agent|rules)\b", prompt)
    places = {
        block.split("--- draft").index(next(d for d in block.split("--- draft") if "Plainly" in d))
        for block in prompt.split("=== ")[1:]
    }
    assert len(places) > 1
    with Course(small_course) as course:
        assert course.feedback() == []


def test_a_person_rates_on_a_sheet(study, tmp_path):
    sheet = tmp_path / "sheet.csv"
    with serve(script) as server:
        assert "Keep sheet.key.csv from the rater" in study(server, "--sheet", sheet).stdout
        assert "no ratings yet" in study(server, "--sheet", sheet).stderr
        table = pd.read_csv(sheet)
        assert len(table) == 12
        assert "source" not in table
        plain = table["text"].str.contains("Plainly")
        table = table.assign(**dict.fromkeys(CRITERIA, 2 + 2 * plain), sendable="Yes", could_hurt="no")
        table.assign(kind=9).to_csv(sheet, index=False)
        assert "from 1 to 5" in study(server, "--sheet", sheet).stderr
        table[::-1].to_csv(sheet, index=False, sep=";")
        assert study(server, "--sheet", sheet).returncode == 0
    assert figures(tmp_path)["agent against plain request, first week", "mean_difference"] == -2
