import re

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient
from teamlens.course.findings import KINDS
from teamlens.course.intake import Meeting
from teamlens.course.minutes import Idea, Item, Summary, Task
from teamlens.course.settings import CourseContext
from teamlens.feedback.brief import make_brief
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
POINTLESS = [(who, "Yes, that is fine.") for who, *_ in ORDINARY]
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


def line(number, speaker, text):
    return {"meeting": "m", "line": number, "speaker": speaker, "start": None, "text": text}


MINUTES = Summary(
    topics=["steel frame", "tubing supplier", "motor mount", "map"],
    decisions=[Item(**line(3, CLEO, "We are going with the uh steel frame."))],
    open_questions=[Item(**line(9, ADA, "Who supplies the tubing?"))],
    tasks=[
        Task(**line(5, BRAM, "I'll order the wheels by Friday."), owner=BRAM),
        Task(**line(6, ADA, "Cleo, can you test the brakes?"), owner=CLEO),
        Task(**line(7, ADA, "I could maybe do the thing."), owner=ADA, clarity=0.2),
        Task(**line(8, ADA, "I'll paint it."), owner=ADA, confidence=0.3),
    ],
    ideas=[
        Idea(**line(1, ADA, TALK[3]), outcome="taken_up", response=Item(**line(2, CLEO, "Yes, that lowers it."))),
    ],
)


def draft(rows, addressee="", *, team="T", earlier=None, take=0, prompts=PROMPTS, summary=None, **course):
    analysis = analysed(rows, meeting=Meeting(team=team, name="m"))
    analysis.summary = summary or Summary()
    brief = make_brief("p", [analysis], addressee, [Recipient(name=addressee or ADA)], earlier)
    return Wording(brief, prompts, CourseContext(**course), take).draft()


@pytest.mark.parametrize("kind", MEETINGS)
def test_a_teams_message_takes_up_the_concern_and_points_at_nobody(kind):
    for take in range(4):
        message = draft(MEETINGS[kind], take=take)
        assert message.focus == kind
        assert message.step in message.text
        assert not re.search("Ada|Bram|Cleo|fool|drop the whole|match|%", message.text)


def test_a_teams_message_gives_the_minutes_that_are_sure_and_read_well():
    message = draft(POINTLESS, summary=MINUTES, words=160)
    for said in (
        "- “We are going with the … steel frame.”",
        "- Bram: “I'll order the wheels by Friday.”",
        "- “Cleo, can you test the brakes?”",
        "- “Who supplies the tubing?”",
        f"- Ada: “{TALK[3]}” (a teammate took this up)",
    ):
        assert said in message.text
    assert not re.search("maybe do the thing|paint|tubing supplier", message.text)
    assert all(claim.text in message.text for claim in message.claims)
    assert {quote.line for quote in message.quotes} == {1, 3, 5, 6, 9}
    assert {quote.line for claim in message.claims for quote in claim.lines} == {1, 2, 3, 5, 6, 9}


def test_a_students_message_quotes_nobody_else():
    for who in PEOPLE:
        assert {quote.speaker for quote in draft(ORDINARY, who, summary=MINUTES).quotes} <= {who}
    assert "order the wheels" in draft(ORDINARY, BRAM, summary=MINUTES).text
    assert TALK[3][:-1] in draft(ORDINARY, ADA, summary=MINUTES).text


@pytest.mark.parametrize("addressee", ["", ADA])
def test_without_a_concern_the_step_follows_from_what_is_quoted(addressee):
    message, bare = draft(ORDINARY, addressee), draft(POINTLESS, addressee)
    assert message.quotes
    assert not bare.quotes
    assert bare.step in PROMPTS.variants(f"{bare.level}.step_for.nothing")
    assert message.step not in ("", bare.step)
    assert not (message.focus or message.concern)


def test_a_students_step_fits_their_part_in_the_talk():
    rows = [(ADA, f"{TALK[0]} {TALK[3]}"), (BRAM, "We could try that other one too."), (CLEO, TALK[1])] * 15
    assert "well placed" in draft(rows, ADA).step
    assert "turns were short" in draft(rows, BRAM).step
    assert not re.search("well placed|turns were short", draft(rows, CLEO).step)


def test_a_student_who_was_rude_is_not_praised_and_nor_is_the_team():
    assert [quote.text for quote in draft(MEETINGS["rudeness"], BRAM).quotes] == ["Only a fool would suggest that."]
    assert TALK[3][:-1] not in draft(MEETINGS["rudeness"], summary=MINUTES, words=400).text


@pytest.mark.parametrize("kind", ["rudeness", "giving_up", "dominant_speaker", "quiet_member", "interruptions"])
def test_only_the_student_concerned_hears_of_it_and_each_is_quoted_alone(kind):
    for who in PEOPLE:
        for take in range(3):
            message = draft(MEETINGS[kind], who, take=take)
            assert (message.focus == kind) == (who == BRAM)
            assert {quote.speaker for quote in message.quotes} <= {who}
            assert not [other for other in PEOPLE if other != who and other.split()[0] in message.text]


def test_a_student_who_said_little_gets_an_invitation_without_figures():
    message = draft([*(row for row in ORDINARY if row[0] != BRAM), (BRAM, "Yeah.")], BRAM)
    assert message.focus == "quiet_member"
    assert not re.search(r"\d|share of|score", message.text)


@pytest.mark.parametrize("addressee", ["", BRAM])
@pytest.mark.parametrize(
    ("now", "outcome"),
    [(ORDINARY, "better"), (MEETINGS["dominant_speaker"], "persists"), (ORDINARY[:6], "unmeasured")],
)
def test_the_next_draft_speaks_of_the_last_step_only_if_it_has_worked(addressee, now, outcome):
    then = MEETINGS["dominant_speaker"]
    sent = draft(then, addressee)
    brief = make_brief("q", [analysed(now)], addressee, sent.recipients, (sent, [analysed(then)]))
    message = Wording(brief, PROMPTS, CourseContext()).draft()
    assert brief.follow_up.outcome == outcome
    assert (PROMPTS.variants(f"{brief.level}.dominant_speaker.aim")[0] in message.text) == (outcome == "better")
    assert not re.search("no clear|cannot show", message.text)
    assert outcome != "better" or message.focus != sent.focus  # it never praises and asks for the same thing
    assert message.step != sent.step


def test_a_step_that_the_instructor_took_out_is_not_followed_up():
    then = MEETINGS["dominant_speaker"]
    sent = draft(then)
    sent.text = sent.text.replace(sent.step, "finish the wiring diagram.")
    assert "the floor more evenly" not in draft(ORDINARY, earlier=(sent, [analysed(then)])).text


def test_length_and_signature_follow_the_course():
    short, usual = (draft(ORDINARY, summary=MINUTES, words=words, signature="Dr Ames") for words in (50, 160))
    assert short.text.endswith("\n\nDr Ames")
    assert len(short.quotes) < len(usual.quotes)


def test_speech_is_never_read_as_a_template():
    text = "We will try {{ 7*7 }} on the {% raw %} motor mount."
    assert text in draft(ORDINARY, summary=Summary(decisions=[Item(**line(1, ADA, text))])).text


def test_a_kind_with_no_wording_is_refused_by_name(monkeypatch):
    monkeypatch.setitem(KINDS, "late", KINDS["off_topic"])
    analysis = analysed(MEETINGS["off_topic"])
    analysis.findings[0].kind = "late"
    with pytest.raises(TeamLensError, match=r"team\.late\.notice"):
        Wording(make_brief("p", [analysis], "", [], None), PROMPTS, CourseContext()).draft()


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


def test_a_team_is_not_praised_for_evenness_when_one_lopsidedness_gave_way_to_another():
    then = MEETINGS["dominant_speaker"]
    assert draft(MEETINGS["quiet_member"], earlier=(draft(then), [analysed(then)])).progress == ""


def test_a_sent_step_of_a_kind_without_wording_is_passed_over():
    sent = draft(ORDINARY).model_copy(update={"focus": "attempts"})
    assert draft(ORDINARY, earlier=(sent, [analysed(ORDINARY)])).text.count("\n\n") == sent.text.count("\n\n")


def test_a_team_that_is_asked_to_share_the_floor_hears_no_praise_of_the_one_who_held_it():
    summary = Summary(ideas=[MINUTES.ideas[0].model_copy(update={"speaker": BRAM})])
    assert draft(ORDINARY, summary=summary).quotes[0].speaker == BRAM
    assert BRAM not in {quote.speaker for quote in draft(MEETINGS["dominant_speaker"], summary=summary).quotes}


def test_any_number_of_earlier_tasks_is_counted():
    then, now = analysed(ORDINARY), analysed(ORDINARY, meeting=Meeting(team="T", name="n"))
    then.summary.tasks = [Task(**line(n, ADA, "I'll do it."), status="done" if n else "not_done") for n in range(10)]
    brief = make_brief("q", [now], "", [], None, [then])
    assert "9 done and one still to do" in Wording(brief, PROMPTS, CourseContext()).draft().text


def test_a_student_is_told_what_they_did_most_and_only_if_it_was_several_times():
    rows = [(who, text, "gives_reasons" if who == BRAM or n == 0 else None) for n, (who, text) in enumerate(talk())]
    assert re.search("Several times you (also )?said why", draft(rows, BRAM).text)
    assert "Several times" not in draft(rows, ADA).text


def test_beside_rudeness_nothing_of_the_accused_is_quoted_and_nobody_gets_a_tip():
    assert "order the wheels" not in draft(MEETINGS["rudeness"], summary=MINUTES, words=400).text
    message = draft(MEETINGS["rudeness"], CLEO, summary=MINUTES)
    assert not message.step
    assert "glad to hear" in message.text
