"""A capable model's recorded replies must still come through as drafts. The recordings are model-written."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from teamlens.eval.scripted_llm import serve, shape_of
from tests.support.agent import MODEL, run
from tests.support.talk import SHARED_DATA

HERE = Path(__file__).parent


def replay(folder, name):
    recorded = json.loads((HERE / "recorded" / f"{name}.json").read_text(encoding="utf-8"))
    with serve(lambda request: recorded.get(shape_of(request))) as server:
        result, drafts, _ = run(folder, server, level="both")
    assert result.ok
    assert [(item.drafted_by, item.note) for item in drafts] == [(MODEL, "")] * 5
    assert result.llm.calls <= 4
    for item in drafts:
        assert "Person" not in item.text
        assert all(claim.lines and claim.text in item.text for claim in item.claims)
        assert all(item.addressee in ("", quote.speaker) for quote in item.quotes)
    assert sum(len(item.quotes) for item in drafts) >= 3
    return {item.addressee: item for item in drafts}


def test_the_free_rider_hears_of_his_task_and_the_team_does_not(tmp_path):
    shutil.copytree(HERE.parent / "cases" / "free-rider", tmp_path, dirs_exist_ok=True)
    drafts = replay(tmp_path, "free-rider")
    assert drafts["Tyler Brandt"].text.startswith("Hi Tyler,\n\nThe API had been agreed for Friday")
    assert "the job passed to Priya" in drafts["Tyler Brandt"].text
    assert "API" not in drafts[""].text


@pytest.mark.shared
def test_a_real_meeting(tmp_path):
    talk = pd.read_csv(SHARED_DATA / "ami" / "utterances.csv.gz", keep_default_na=False)
    talk = talk.query("meeting == 'IS1003b' and text != ''").sort_values("start", kind="stable")
    names = {"A": "Noor Fujita", "B": "Kwame Gallo", "C": "Ingrid Haddad", "D": "Mateo Ivanov"}
    talk = talk[["team", "start", "end", "text"]].assign(speaker=talk["speaker"].map(names))
    talk.to_csv(tmp_path / "meeting.csv", index=False)
    replay(tmp_path, "ami")
