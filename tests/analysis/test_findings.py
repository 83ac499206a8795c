import numpy as np
import pandas as pd
import pytest

from teamlens import Course
from teamlens.analysis.excerpts import sentences_of_long_lines
from teamlens.course.intake import Meeting
from teamlens.course.utterances import SCORE_COLUMNS
from tests.support.courses import PEOPLE, TALK, analysed, concerns, scored, talk

ADA, BRAM, CLEO = PEOPLE
INSULT = (BRAM, "Only a fool would suggest that.", "rude")
LONG = "We need to go over every single part of the frame again and again until I am content with how it looks."


def among(extra, lines=60):
    rows = talk(lines=lines)
    for n, row in enumerate(extra):
        rows.insert(8 + 7 * n, row)
    return rows


def lopsided():
    return [row for n in range(20) for row in ((ADA, f"{LONG} {LONG}"), (PEOPLE[1 + n % 2], TALK[n % 5]))]


def test_an_even_meeting_raises_nothing_and_is_praised_for_it():
    analysis = analysed(talk())
    assert concerns(analysis) == []
    assert "shared_floor" in [finding.kind for finding in analysis.findings]


@pytest.mark.parametrize("seed", range(30))
def test_chance_alone_makes_nobody_dominant_or_quiet(seed):
    random = np.random.default_rng(seed)
    people, lines = [f"P{n}" for n in range(random.integers(2, 8))], random.integers(25, 200)
    rows = [(random.choice(people), " ".join(["word"] * int(random.lognormal(2, 0.6) + 1))) for _ in range(lines)]
    assert not {kind for kind, _ in concerns(analysed(rows))} & {"dominant_speaker", "quiet_member"}


def test_one_sharp_line_or_two_doubtful_ones_are_not_a_rude_student():
    assert concerns(analysed(among([INSULT]))) == []
    doubtful = among([INSULT, (BRAM, "Are you sure about that?", "rude")])
    assert concerns(analysed(doubtful, rude=[0.75 * ("rude" in row) for row in doubtful])) == []
    analysis = analysed(among([INSULT] * 5))
    assert concerns(analysis) == [("rudeness", BRAM)]
    assert {(quote.speaker, quote.text) for quote in analysis.findings[0].quotes} == {INSULT[:2]}


def test_a_dominant_speaker_is_named_unless_they_lead_or_teach():
    assert ("dominant_speaker", ADA) in concerns(analysed(lopsided()))
    for role in ("peer_leader", "staff"):
        assert concerns(analysed(lopsided(), {ADA: role})) == []


def test_lines_that_were_withheld_can_make_a_share_look_larger_than_it_is():
    assert (
        concerns(analysed(lopsided(), meeting=Meeting(team="T", name="m", withheld=40))).count(
            ("dominant_speaker", ADA)
        )
        == 0
    )


def test_a_quiet_member_is_not_named_while_unsettled_lines_may_be_theirs():
    rows = [*talk((ADA, BRAM), 60), (CLEO, "Sounds fine to me.")]
    assert concerns(analysed(rows)) == [("quiet_member", CLEO)]
    analysis = analysed([*rows, *[("iPad", TALK[0])] * 20], {"iPad": "unsettled"})
    assert concerns(analysis) == []
    assert "quiet_member" not in analysis.measured


def test_ten_lines_support_no_verdict():
    analysis = analysed([INSULT] * 6 + talk(lines=4))
    assert concerns(analysis) == [("too_little_talk", None)]
    assert set(analysis.levels.values()) == {None}


def test_small_talk_counts_in_the_middle_but_not_while_people_arrive():
    chat = [(PEOPLE[n % 3], "Did you see the match?", "joins_off_topic") for n in range(6)]
    assert concerns(analysed(chat + talk(lines=90))) == []
    assert concerns(analysed(talk() + chat + talk())) == [("off_topic", None)]
    assert concerns(analysed(among(chat))) == []


def test_giving_up_is_laid_on_one_student_only_if_it_is_mostly_theirs():
    assert concerns(analysed(among([(CLEO, "Let's just quit.", "gives_up")] * 5))) == [("giving_up", CLEO)]
    assert concerns(analysed(among([(who, "Let's just quit.", "gives_up") for who in PEOPLE * 2]))) == [
        ("giving_up", None)
    ]


def test_proposals_without_reasons_and_questions_without_answers():
    proposals = [(*row, "proposes_solution") for row in talk()]
    assert concerns(analysed(proposals)) == [("few_reasons", None)]
    assert concerns(analysed(proposals, gives_reasons=[0.9, 0.1, 0.1] * 15)) == []
    assert concerns(analysed(among([(BRAM, TALK[3], "ignores")] * 4))) == [("unanswered_questions", None)]


def test_interruptions_need_times_that_can_show_them():
    rows = [(*row, "interrupts") if row[0] == BRAM else row for row in talk()]
    (finding, *_) = analysed(rows).findings
    assert (finding.kind, finding.speaker, finding.despite) == ("interruptions", BRAM, "shared_floor")
    for blind in ({"interrupts": np.nan}, {"end": 5.0 * np.arange(45) + 7}):
        analysis = analysed(rows, **blind)
        assert concerns(analysis) == []
        assert any("Interruptions were not measured" in limit for limit in analysis.limits)


def test_coming_in_early_is_not_held_against_one_who_answers_or_has_little_of_the_floor():
    def cutting_in(before, own, times=15):
        marks = [("interrupts",)] * times + [()] * (15 - times)
        rows = [row for mark in marks for row in ((ADA, before), (BRAM, own, *mark), (CLEO, TALK[1]))]
        return ("interruptions", BRAM) in concerns(analysed(rows))

    assert cutting_in(TALK[0], TALK[5])
    assert not cutting_in(TALK[2], TALK[5])
    assert not cutting_in(LONG, "We could try that too.")
    assert not cutting_in(TALK[0], TALK[5], times=5)


def test_a_reply_that_only_may_be_beside_the_point_is_not_an_unanswered_question():
    rows = among([(BRAM, text, "ignores") for text in TALK[3:9]])
    assert concerns(analysed(rows)) == [("unanswered_questions", None)]
    assert concerns(analysed(rows, ignores=[0.55 * ("ignores" in row) for row in rows])) == []


def test_a_dominated_team_that_works_well_together_is_told_both():
    assert analysed(lopsided(), team_function=0.95).findings[0].despite == "getting_along"
    assert analysed(lopsided()).findings[0].despite == ""


def test_unscored_talk_gets_participation_and_no_quotes_as_praise():
    analysis = analysed(lopsided(), **dict.fromkeys(SCORE_COLUMNS, np.nan) | {"sentiment": "", "emotion": ""})
    assert not analysis.scored
    assert analysis.scores == {}
    assert {finding.kind for finding in analysis.findings} <= {"dominant_speaker", "quiet_member"}
    assert "not in English" in analysis.limits[0]


@pytest.mark.parametrize(
    "unfit",
    [
        (ADA, "We should drop Bram's frame and build a steel one.", "proposes_solution"),
        (ADA, "We should order the steel frame by calling 555 010 4477 tonight.", "proposes_solution"),
        (ADA, "We should throw this shitty motor in the bin.", "proposes_solution"),
        (ADA, "We should leave the steel frame unbuilt and hand in nothing.", "proposes_solution", "gives_up"),
    ],
)
def test_praise_never_quotes_a_name_a_number_an_oath_or_a_concern(unfit):
    def praised(row):
        rows = talk((BRAM, CLEO), 40)
        findings = analysed([*rows[:20], row, *rows[20:]]).findings
        return [quote.text for f in findings if f.speaker == ADA and not f.concern for quote in f.quotes]

    assert praised((ADA, TALK[0], "proposes_solution")) == [TALK[0]]
    assert praised(unfit) == []


def test_a_paragraph_is_quoted_by_the_sentence_under_its_own_line_number():
    lines = scored([(ADA, TALK[0]), (BRAM, " ".join(TALK[:5]))])
    sentences = sentences_of_long_lines(lines, lambda table: table)
    assert set(sentences.index) == {2}
    assert " ".join(sentences["text"]) == " ".join(TALK[:5])
    assert sentences["text"].iloc[0] == TALK[0]


@pytest.mark.parametrize(("opening", "raised"), [("Yeah, exactly.", False), ("No, wait, that is not it at all.", True)])
def test_agreeing_over_a_teammate_and_then_taking_a_turn_is_no_interruption(tmp_path, opening, raised):
    rows = []
    for n in range(15):
        at = 20 * n + 0.1
        rows += [(ADA, at, at + 5, TALK[1]), (BRAM, at + 2.5, at + 5.2, opening), (BRAM, at + 5.2, at + 10, TALK[5])]
        rows += [(CLEO, at + 12, at + 17, TALK[10])]
    pd.DataFrame(rows, columns=["speaker", "start", "end", "text"]).to_csv(tmp_path / "week1.csv", index=False)
    with Course(tmp_path) as course:
        course.run(draft=False)
        assert (("interruptions", BRAM) in concerns(course.meetings()[0])) == raised
