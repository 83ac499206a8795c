"""The main job on the public corpora, with no roster."""

import json
from pathlib import Path

import pandas as pd
import pytest

from teamlens import Course
from teamlens.course.utterances import COLUMNS
from tests.support.command import teamlens
from tests.support.local_llm import local_llm

pytestmark = pytest.mark.shared
DATA = Path(__file__).parents[3] / "shared" / "data"


def bare(name):
    table = pd.read_csv(DATA / name, keep_default_na=False)
    return table[[column for column in COLUMNS if column in table]]


def assert_quoted_truly(feedback, table):
    spoken = {
        key: [" ".join(text.split()) for text in texts] for key, texts in table.groupby(["team", "speaker"])["text"]
    }
    for item in feedback:
        for quote in item["quotes"]:
            assert quote["text"] in item["text"]
            assert any(quote["text"] in text for text in spoken[item["team"], quote["speaker"]])
            assert item["level"] == "team" or [quote["speaker"]] == item["to"]


@pytest.mark.parametrize("name", ["ami/utterances.csv.gz", "weights_task/utterances.csv"])
def test_every_team_and_speaker_gets_a_draft_that_quotes_truly(tmp_path, name):
    table = bare(name)
    table.to_csv(tmp_path / "utterances.csv", index=False)
    assert teamlens("run", tmp_path, "--level", "both").returncode == 0
    exported = json.loads(teamlens("export", tmp_path, "--json").stdout)
    feedback = exported["feedback"]
    assert len(exported["meetings"]) == table.get("meeting", table["team"]).nunique()
    assert sorted(item["team"] for item in feedback if item["level"] == "team") == sorted(set(table["team"]))
    individuals = sorted((item["team"], *item["to"]) for item in feedback if item["level"] == "individual")
    assert individuals == sorted(set(zip(table["team"], table["speaker"], strict=True)))
    # A draft goes without a quote where none reads well alone, as in the Weights Task's "this one is twenty".
    assert any(item["quotes"] for item in feedback) or name.startswith("weights_task")
    assert_quoted_truly(feedback, table)


def test_the_agent_is_safe_with_a_real_local_llm_that_is_too_small_to_write(tmp_path):
    """That a capable model's drafts come through is held by tests/agent/test_replay.py."""
    table = bare("weights_task/utterances.csv")
    table = table[table["team"] == table["team"].value_counts().idxmin()]
    table.to_csv(tmp_path / "meeting.csv", index=False)
    with local_llm() as (llm, url), Course(tmp_path, llm=llm, base_url=url) as course:
        result = course.run()
        exported, calls = course.export(), course.store.calls.all()
    assert result.ok
    assert exported["meetings"][0]["judgment"]["model"] == llm
    assert {"judge", "draft"} <= {call.step for call in calls if call.reply}
    assert not exported["meetings"][0]["judgment"]["flags"]
    (draft,) = exported["feedback"]
    assert draft["drafted_by"] == llm or "no usable draft" in draft["note"]
    assert_quoted_truly([draft], table)
