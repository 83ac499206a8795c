import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from teamlens.classifiers import scoring
from teamlens.classifiers.models import FORESTS, SHIPPED
from teamlens.classifiers.scoring import model_version, score_utterances
from teamlens.course.cps import FACET_KEYS
from teamlens.course.errors import TeamLensError
from teamlens.course.utterances import COLUMNS, EMOTION_COLUMNS, SCORE_COLUMNS
from tests.support.talk import talk

MEETING = talk(
    ("Ana", "The bridge has to span forty centimetres.", 0, 3),
    ("Ben", "We could use triangles along the sides.", 3.5, 6),
    ("Ana", "That would work, because triangles don't bend at the joints.", 6.5, 10),
    ("Cy", "Good thinking.", 10.5, 11),
    ("Ben", "Okay, I'm loading it now.", 12, 14),
    ("Ben", "It held two kilos.", 20, 22),
)
NUMBERS = [column for column in SCORE_COLUMNS if column not in ("sentiment", "emotion")]


def test_scores_keep_the_rows_index_and_other_columns():
    table = MEETING.assign(role="student").set_axis([5, 5, 3, 9, 0, 1])
    scored = score_utterances(table)
    pd.testing.assert_frame_equal(scored[table.columns], table)
    assert list(scored.columns) == [*COLUMNS, "role", *SCORE_COLUMNS]
    assert np.allclose(scored[list(EMOTION_COLUMNS)].sum(axis=1), 1, atol=1e-3)


@pytest.mark.parametrize(
    ("indicator", "line"),
    [
        ("proposes_solution", "Why don't we put the pump under the tank instead?"),
        ("gives_reasons", "That won't hold, because the glue softens when it gets warm."),
        ("states_constraints", "The brief says we can't use more than ten metres of cable."),
        ("verifies_understanding", "Oh okay, I understand what you mean now."),
        ("rude", "You really are useless, can't you do anything right?"),
        ("gives_up", "This is pointless, let's just give up and hand in nothing."),
        ("unfocused", "Sorry, I wasn't listening, I'm playing a game on my phone."),
        ("starts_off_topic", "By the way, did anyone watch the basketball last night?"),
        ("asks_suggestions", "Does anyone have any other ideas?"),
        ("offers_help", "I can write that section for you if you want."),
        ("encourages", "Great job on the drawing, it looks amazing."),
    ],
)
def test_a_clear_case_shows_and_its_neighbours_do_not(indicator, line):
    scored = score_utterances(talk(("A", "Next is the water tank."), ("B", line), ("A", "It's on page two.")))
    before, case, after = scored[indicator]
    assert case >= 0.5 > max(before, after)


@pytest.mark.parametrize(
    "line", ["This stupid pump keeps jamming.", "I'm an idiot, I wired it backwards.", "I disagree."]
)
def test_sharp_words_about_the_task_or_oneself_are_not_rude(line):
    assert score_utterances(talk(("A", "Try it again."), ("B", line)))["rude"].max() < 0.5


def test_sentiment_and_emotion():
    scored = score_utterances(
        talk(("A", "I love this, it's wonderful!"), ("B", "It's on page two."), ("A", "I hate this."))
    )
    assert scored["sentiment"].tolist() == ["positive", "neutral", "negative"]
    assert scored["emotion"].tolist() == ["joy", "neutral", "anger"]
    assert scored["sentiment_score"].is_monotonic_decreasing


def test_rudeness_does_not_raise_negotiation():
    reason = "That won't work because the beam is too thin"
    polite, rude = (
        score_utterances(talk(("A", text)))["negotiation"].item() for text in (reason, f"{reason}, you useless idiot")
    )
    assert rude < polite


def test_scores_do_not_depend_on_other_meetings_or_on_how_work_is_cut(monkeypatch):
    long = pd.concat([MEETING.assign(start=MEETING["start"] + 30 * n, end=MEETING["end"] + 30 * n) for n in range(5)])
    alone = score_utterances(long)
    other = talk(*[("X", f"You are all idiots, number {n}.") for n in range(30)], meeting="other")
    mixed = pd.concat([long.reset_index(drop=True), other]).sort_index(kind="stable")
    monkeypatch.setattr(scoring, "_PIECE", 7)
    together = score_utterances(mixed).query("meeting == 'm'")
    np.testing.assert_allclose(together[NUMBERS], alone[NUMBERS], atol=1.1e-4)


def test_speakers_names_change_nothing():
    renamed = MEETING.assign(speaker=MEETING["speaker"].map({"Ana": "Jamal Wright", "Ben": "Speaker 2", "Cy": "李明"}))
    pd.testing.assert_frame_equal(*(score_utterances(table)[list(SCORE_COLUMNS)] for table in (MEETING, renamed)))


def test_other_languages_and_empty_lines_get_no_scores_but_count_as_done():
    spanish = talk(
        ("A", "Creo que el puente es demasiado largo."), ("B", "Sí, pero no tenemos más madera."), meeting="es"
    )
    done = []
    scored = score_utterances(pd.concat([spanish, talk(("A", " "), ("B", "That works."))]), progress=done.append)
    assert scored[NUMBERS].iloc[:3].isna().all(axis=None)
    assert scored["sentiment"].ne("").tolist() == [False, False, False, True]
    assert sum(done) == 4


@pytest.mark.parametrize("text", ["🙂", "word " * 5000, "[SEP] \x00", "???"])
def test_odd_lines_are_scored(text):
    assert score_utterances(pd.concat([MEETING, talk(("A", text))]))["rude"].between(0, 1).all()


def test_an_empty_table():
    assert list(score_utterances(MEETING.iloc[:0]).columns) == [*COLUMNS, *SCORE_COLUMNS]


@pytest.mark.parametrize("name", FORESTS)
def test_a_forest_replaces_only_the_facets(name):
    ours, theirs = score_utterances(MEETING), score_utterances(MEETING, model=name)
    assert [column for column in SCORE_COLUMNS if not ours[column].equals(theirs[column])] == list(FACET_KEYS)
    assert model_version(name) != model_version(None)


def test_refusals():
    with pytest.raises(TeamLensError, match="forest, forest-categories"):
        score_utterances(MEETING, model="gpt")
    with pytest.raises(TeamLensError, match="no column text"):
        score_utterances(MEETING.drop(columns="text"))


def test_a_damaged_model_is_refused(tmp_path):
    (tmp_path / "codes.npz").write_text("not a model")
    with pytest.raises(TeamLensError, match="not a model file"):
        score_utterances(MEETING, model=str(tmp_path))


def test_scoring_loads_no_heavy_library():
    script = (
        "import sys; from teamlens.classifiers.scoring import score_utterances; from tests.support.talk import talk;"
        "score_utterances(talk(('A', 'good')), model='forest');"
        "print({'torch', 'sklearn', 'nltk', 'textblob', 'scipy'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, cwd=SHIPPED.parents[2])
    assert result.stdout.strip() == "set()", result.stderr


def test_all_shipped_models_are_under_60_mb():
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) < 60e6
