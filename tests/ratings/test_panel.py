import numpy as np
import pytest
from scipy.stats import spearmanr

from teamlens import Course, TeamLensError
from teamlens.ratings.strategies import STRATEGIES
from teamlens.ratings.units import FEATURES, units_of
from tests.support.courses import analysed, talk
from tests.support.rated import QUALITY, graded, rate_weeks, standing


def key(thing):
    return thing.unit.team, thing.unit.name


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_the_loop_learns_a_raters_taste_and_ranks_the_rest(panel, strategy):
    for rated in range(20):
        assert rated >= 12 or not panel.learn().ranking
        [offer] = panel.ask("Ines", strategy=strategy)
        panel.rate(offer, QUALITY[key(offer)], "Ines")
    ranking = panel.learn().ranking
    assert len(ranking) == 10
    assert spearmanr(range(10), [QUALITY[key(guess)] for guess in ranking])[0] > 0.8
    assert all(guess.low <= QUALITY[key(guess)] <= guess.high for guess in ranking)


def test_ratings_that_mean_nothing_rank_nothing(panel):
    rng = np.random.default_rng(0)
    rate_weeks(panel, "Ines", 1, 2, change=lambda _: int(rng.integers(1, 6)))
    learner = panel.learn()
    assert not learner.ranking
    assert not learner.contradicted
    assert "not yet clearly better than chance" in " ".join(learner.account())
    assert panel.table()["guess"].isna().all()


def test_a_second_rater_gets_the_firsts_meetings_and_the_two_are_averaged(panel):
    rate_weeks(panel, "Ines", 1)
    offers = panel.ask("Bo", 11)
    assert [offer.unit.name == "week1" for offer in offers] == [True] * 10 + [False]
    rate_weeks(panel, "Bo", 1, change=lambda quality: min(quality + 1, 5))
    learner = panel.learn()
    assert learner.means[panel.offer("Team 1", "week1").unit] == 1.5
    assert "Bo and Ines, on 10 that both rated: the same on 20%, within one point on 100%" in learner.account()[1]
    assert all(offer.unit.name != "week1" for offer in panel.ask("Third", 30))


def test_one_person_is_one_rater_however_the_name_is_typed(panel):
    panel.rate(panel.offer("Team 1", "week1"), 1, "Ines Ames")
    panel.rate(panel.offer("Team 1", "week1"), 4, " ines  AMES")
    assert list(standing(panel).values()) == [4]


@pytest.mark.parametrize("second", [1, 5])
def test_a_contradicted_rating_is_offered_once_more_after_a_while(panel, second):
    rate_weeks(panel, "Ines", 1, 2)
    slip = panel.offer("Team 1", "week3")
    panel.rate(slip, 1, "Ines")
    assert QUALITY[key(slip)] == 5
    assert panel.learn().contradicted == [slip.unit]
    for _ in range(3):
        [offer] = panel.ask("Ines")
        assert not offer.second_look
        panel.rate(offer, QUALITY[key(offer)], "Ines")
    [again] = panel.ask("Ines")
    assert (again.unit, again.second_look) == (slip.unit, True)
    panel.rate(again, second, "Ines")
    assert slip.unit not in [offer.unit for offer in panel.ask("Ines", 30)]
    assert standing(panel)["Team 1", "week3", "Ines"] == second


def test_windows_hold_each_line_once_and_their_ratings_rank_whole_meetings(tmp_path):
    with Course(graded(tmp_path / "course", window_minutes=1)) as course:
        panel = course.ratings
        windows = [panel.offer("Team 1", "week1", n).unit for n in (1, 2, 3, 4)]
        assert [line.number for unit in windows for line in panel.lines(unit)] == list(range(1, 46))
        for offer in panel.ask("Ines", 25, windows=True):
            assert offer.unit.span
            panel.rate(offer, QUALITY[key(offer)], "Ines")
        ranking = panel.learn().ranking
        assert len(ranking) == 30
        assert {QUALITY[key(guess)] for guess in ranking[:6]} == {1}
        graded(course.folder, window_minutes=2)
        course.store.database.query("UPDATE meetings SET analysis = json_set(analysis, '$.fingerprint', 'other')")
        assert "Not used: 25 ratings" in panel.learn().account()[-1]


def test_it_learns_from_a_voice_that_only_some_meetings_have(panel):
    store, rng = panel.store, np.random.default_rng(0)
    voices = {}
    for n, analysis in enumerate(store.meetings):
        analysis.scores, analysis.windows[0].scores = {}, {}
        if n % 6:
            voices[analysis.meeting.team, analysis.meeting.name] = voice = rng.random()
            analysis.windows[0].parts["voice"], analysis.windows[0].basis = voice, ["polarity", "voice"]
        store.meetings.update(analysis)
    for (team, name), voice in voices.items():
        if name != "week1":
            panel.rate(panel.offer(team, name), 1 + int(5 * voice), "Ines")
    heard, silent = ([g for g in panel.learn().ranking if (key(g) in voices) == side] for side in (True, False))
    assert [voices[key(guess)] for guess in heard] == sorted(voices[key(guess)] for guess in heard)
    assert min(guess.high - guess.low for guess in silent) > 1.5 * max(guess.high - guess.low for guess in heard)


def test_a_part_that_covers_too_little_is_no_feature():
    analysis = analysed(talk())
    analysis.windows[0].parts["head"] = 0.9
    figures = dict(zip(FEATURES, units_of(analysis)[0].features, strict=True))
    assert np.isnan([figures[part] for part in ("voice", "head", "face")]).all()
    assert figures["speakers"] == 3


def test_talk_that_is_not_scored_can_be_rated_but_is_never_ranked(panel):
    for name in ("week1", "week3"):
        analysis = panel.store.meetings.analysis("Team 1", name)
        analysis.participants = [person.model_copy(update={"counts": {}}) for person in analysis.participants]
        panel.store.meetings.update(analysis)
    rate_weeks(panel, "Ines", 1, 2)
    assert len(panel.learn().ranking) == 9
    assert key(panel.ask("Ines", 30)[-1]) == ("Team 1", "week3")


def test_refusals_name_the_cause(panel):
    offer = panel.offer("Team 1", "week1")
    for value in (0, 6, 2.5, True, "3"):
        with pytest.raises(TeamLensError, match="whole number from 1 to 5"):
            panel.rate(offer, value, "Ines")
    with pytest.raises(TeamLensError, match="no name"):
        panel.rate(offer, 3, " ")
    with pytest.raises(TeamLensError, match="'Team 99' has no meeting"):
        panel.offer("Team 99", "week1")
    with pytest.raises(TeamLensError, match="no window 2"):
        panel.offer("Team 1", "week1", 2)
    panel.store.meetings.remove("Team 1", "week1")
    with pytest.raises(TeamLensError, match="no longer in the course"):
        panel.rate(offer, 3, "Ines")
