from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy.stats import chi2_contingency
from typer.testing import CliRunner

from teamlens import Course
from teamlens.cli import app
from teamlens.studies import sequences


@pytest.fixture
def talk():
    """Six teams, in which a question is mostly followed by an answer, and Ana mostly by Ben."""
    rng, rows = np.random.default_rng(0), []
    for team in range(6):
        asked, speaker = False, "Cy"
        for n in range(80):
            answers = rng.random() < (0.8 if asked else 0.1)
            asked = rng.random() < 0.3
            speaker = "Ben" if speaker == "Ana" and rng.random() < 0.8 else rng.choice(["Ana", "Ben", "Cy"])
            rows.append(
                (f"T{team}", f"m{n // 40}", speaker, f"This is line {n} of team {team}.", int(asked), int(answers))
            )
    return pd.DataFrame(rows, columns=["team", "meeting", "speaker", "text", "asks", "answers"])


@pytest.mark.parametrize("lag", [1, 2])
def test_the_statistics_are_those_of_each_pairs_table_within_meetings(talk, lag):
    found = sequences(talk, lag=lag).transitions.set_index(["from", "to"]).loc["asks", "answers"]
    table = pd.crosstab(talk["asks"], talk.groupby(["team", "meeting"])["answers"].shift(-lag)).to_numpy()
    test = chi2_contingency(table, correction=False)
    assert (found["count"], found["pairs"]) == (table[1, 1], 12 * (40 - lag))
    assert [found["z"] ** 2, found["p"], found["expected"]] == pytest.approx(
        [test.statistic, test.pvalue, test.expected_freq[1, 1]]
    )
    assert (found["low"] > 0) == (lag == 1)


def test_no_transition_crosses_a_gap_between_the_passages_of_a_sheet(talk):
    sheet = talk.assign(line=talk.index % 40 + 1).query("line <= 10 or line > 30")
    assert set(sequences(sheet).transitions["pairs"]) == {12 * 18}


def test_the_command_writes_a_network_and_tables_that_forgetting_takes_back(talk, tmp_path):
    (course := tmp_path / "course").mkdir()
    talk.to_csv(course / "talk.csv", index=False)
    out = tmp_path / "out"
    assert CliRunner().invoke(app, ["sequences", str(course), "-o", str(out)], catch_exceptions=False).exit_code == 0
    titles = [title.text for title in ElementTree.parse(out / "sequences.svg").iterfind(".//{*}title")]
    assert any(title.startswith("asks to answers") for title in titles)
    assert (out / "sequences-codes.csv").read_bytes().startswith(b"team,meeting,line,speaker,asks,answers")
    assert pd.read_csv(out / "sequences-codes.csv")[["asks", "answers"]].equals(talk[["asks", "answers"]])
    after = pd.read_csv(out / "sequences-speakers.csv").query("speaker == 'Ana' and followed_by == 'Ben'")
    assert (after["count"] > after["expected"]).all()
    with Course(course) as opened:
        opened.forget(everything=True)
    assert not (out / "sequences-speakers.csv").exists()


def test_talk_that_nobody_coded_is_coded_by_the_model(talk):
    found = sequences(talk[["team", "speaker", "text"]])
    assert list(found.codes.columns[4:]) == ["shared_knowledge", "negotiation", "team_function"]
    assert "a model's" in repr(found)
