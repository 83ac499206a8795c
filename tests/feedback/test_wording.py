import re

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient
from teamlens.course.findings import CONCERNS, STRENGTHS
from teamlens.course.intake import Meeting
from teamlens.course.settings import CourseContext
from teamlens.feedback.brief import make_brief
from teamlens.feedback.goal import next_goal
from teamlens.feedback.wording import Wording
from teamlens.prompts import Prompts
from tests.support.courses import PEOPLE, TALK, analysed, talk

ADA, BRAM, CLEO = PEOPLE
PROMPTS = Prompts()
SHOWN = dict(
    zip(
        TALK,
        ("proposes_solution", "gives_reasons", "asks_suggestions", "proposes_solution", "offers_help"),
        strict=False,
    )
)
ORDINARY = [(who, text, SHOWN.get(text)) for who, text in talk(lines=66)]
MEETINGS = {
    "rudeness": ORDINARY + [(BRAM, "Only a fool would suggest that.", "rude")] * 5,
    "giving_up": ORDINARY + [(BRAM, "We may as well drop the whole thing.", "gives_up")] * 5,
    "dominant_speaker": [row for other in ORDINARY for row in (other, *[(BRAM, TALK[3], "proposes_solution")] * 2)],
    "quiet_member": [*(row for row in ORDINARY if row[0] != BRAM), (BRAM, TALK[0], "proposes_solution")],
    "off_topic": ORDINARY + [(BRAM, "Did you see the match?", "joins_off_topic")] * 9 + ORDINARY,
    "interruptions": [(*row, "interrupts") if row[0] == BRAM else row for row in ORDINARY],
    "unanswered_questions": ORDINARY + [(BRAM, TALK[5], "ignores")] * 4,
    "few_reasons": [(who, text, "proposes_solution") for who, text in talk()],
    "too_little_talk": ORDINARY[:6],
}


def draft(rows, addressee="", *, team="T", earlier=None, take=0, prompts=PROMPTS, **course):
    analysis = analysed(rows, meeting=Meeting(team=team, name="m"))
    brief = make_brief("p", [analysis], addressee, [Recipient(name=addressee or ADA)], earlier)
    return Wording(brief, prompts, CourseContext(**course), take).draft()


@pytest.mark.parametrize("kind", [k for k in CONCERNS if Prompts().variants(f"team.{k}.step")])
def test_a_teams_message_takes_up_the_concern_and_points_at_nobody(kind):
    for take in range(8):
        message = draft(MEETINGS[kind], take=take)
        assert message.focus == kind
        assert message.quotes
        assert not re.search("Ada|Bram|Cleo|fool|drop the whole|match|%", message.text)
        assert 45 <= len(message.text.split()) <= 140


@pytest.mark.parametrize("kind", ["rudeness", "giving_up", "dominant_speaker", "quiet_member", "interruptions"])
def test_only_the_student_concerned_hears_of_it_and_each_is_quoted_alone(kind):
    for who in PEOPLE:
        for take in range(6):
            message = draft(MEETINGS[kind], who, take=take)
            assert (message.focus == kind) == (who == BRAM)
            assert {quote.speaker for quote in message.quotes} == {who}
            assert not [other for other in PEOPLE if other != who and other.split()[0] in message.text]


def test_a_student_who_said_little_gets_an_invitation_without_figures():
    message = draft([*(row for row in ORDINARY if row[0] != BRAM), (BRAM, "Yeah.")], BRAM)
    assert message.focus == "quiet_member"
    assert not re.search(r"\d|share of|score", message.text)


def test_teammates_and_teams_with_the_same_meeting_get_different_words():
    assert len({draft(ORDINARY, who).text.split("\n", 1)[1] for who in PEOPLE}) == 3
    assert len({draft(ORDINARY, team=f"t{n}").text for n in range(40)}) == 40


@pytest.mark.parametrize("addressee", ["", BRAM])
@pytest.mark.parametrize(
    ("now", "outcome"),
    [(ORDINARY, "better"), (MEETINGS["dominant_speaker"], "persists"), (ORDINARY[:6], "unmeasured")],
)
def test_the_next_draft_says_what_became_of_the_step(addressee, now, outcome):
    then = MEETINGS["dominant_speaker"]
    sent = draft(then, addressee)
    brief = make_brief("q", [analysed(now)], addressee, sent.recipients, (sent, [analysed(then)]))
    message = Wording(brief, PROMPTS, CourseContext()).draft()
    assert brief.follow_up.outcome == outcome
    assert PROMPTS.variants(f"{brief.level}.dominant_speaker.aim")[0] in message.text
    assert message.step != sent.step


def test_a_step_that_the_instructor_took_out_is_not_followed_up():
    then = MEETINGS["dominant_speaker"]
    sent = draft(then)
    sent.text = sent.text.replace(sent.step, "finish the wiring diagram.")
    assert "the floor more evenly" not in draft(ORDINARY, earlier=(sent, [analysed(then)])).text


def test_length_and_signature_follow_the_course():
    short, usual = draft(ORDINARY, words=60, signature="Dr Ames"), draft(ORDINARY, words=160)
    assert short.text.endswith("\n\nDr Ames")
    assert len(short.quotes) < len(usual.quotes)


def test_speech_is_never_read_as_a_template():
    line = "We should try {{ 7*7 }} on the {% raw %} motor mount."
    assert line in draft([(ADA, line, "proposes_solution")]).text


def test_a_course_overrides_wording_by_key(tmp_path):
    (tmp_path / "prompts").mkdir()
    own = tmp_path / "prompts" / "mine.toml"
    own.write_text('[team]\ngreeting = "Kia ora {{ name }},"')
    assert draft(ORDINARY, prompts=Prompts(tmp_path)).text.startswith("Kia ora ")
    assert Prompts(tmp_path).version != PROMPTS.version
    own.write_text('[team]\ngreeting = "Hi {{ nmae }}"')
    with pytest.raises(TeamLensError, match="nmae"):
        draft(ORDINARY, prompts=Prompts(tmp_path))
    own.write_text('[team]\ngreting = "Hi"')
    with pytest.raises(TeamLensError, match=r"team\.greting"):
        Prompts(tmp_path)


@pytest.mark.parametrize("praised", [*list(STRENGTHS)[:-2], ""])
def test_every_strength_leads_to_a_goal_that_is_neither_itself_nor_the_last_one(praised):
    analyses = [analysed(ORDINARY)]
    for addressee, level in (("", "team"), (ADA, "individual")):
        first, _ = next_goal(analyses, addressee, praised, "")
        second, _ = next_goal(analyses, addressee, praised, first)
        assert len({praised, first, second}) == 3
        for goal in (first, second):
            assert all(map(PROMPTS.variants, (f"goal.{goal}", f"{level}.{goal}.step", f"{level}.{goal}.aim")))


def test_a_somewhat_uneven_meeting_gets_a_goal_and_no_finding():
    rows = [row for n, row in enumerate(ORDINARY * 2) if row[0] != CLEO or n % 9 == 2] + [(ADA, TALK[0])] * 10
    assert not draft(rows).concern
    assert [draft(rows, who).focus for who in ("", CLEO)] == ["asks_suggestions", "proposes_solution"]


def test_a_team_is_not_praised_for_evenness_when_one_lopsidedness_gave_way_to_another():
    then = MEETINGS["dominant_speaker"]
    assert draft(MEETINGS["quiet_member"], earlier=(draft(then), [analysed(then)])).progress == "persists"


def test_a_sent_step_of_a_kind_without_wording_is_passed_over():
    sent = draft(ORDINARY).model_copy(update={"focus": "attempts"})
    assert draft(ORDINARY, earlier=(sent, [analysed(ORDINARY)])).text.count("\n\n") == sent.text.count("\n\n")


def test_a_team_that_is_asked_to_share_the_floor_hears_others_quoted():
    others = [(who, text, "proposes_solution" if text == TALK[0] else None) for who, text in talk(lines=66)]
    rows = [row for other in others for row in (other, *[(BRAM, TALK[1], "gives_reasons")] * 2)]
    assert "gives_reasons" in {finding.kind for finding in analysed(rows).findings if not finding.speaker}
    message = draft(rows)
    assert message.focus == "dominant_speaker"
    assert message.quotes
    assert BRAM not in {quote.speaker for quote in message.quotes}
