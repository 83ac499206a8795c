"""What code refuses in a draft, even when the LLM that checks it finds everything sound."""

import pytest

from teamlens.eval.scripted_llm import serve
from tests.support.agent import MODEL, run, writes
from tests.support.courses import PEOPLE, talk, write_meeting, write_roster

ADA, BRAM, CLEO = PEOPLE
OPENING = [
    (ADA, "Um, the motor draws 12 volts, you know, so we"),
    (BRAM, "Yeah."),
    (ADA, "can keep the old battery."),
    (BRAM, "Cleo has the drawings, and mail goes to parts@example.com."),
    (CLEO, "I can do the wiring after my appointment."),
    (BRAM, "Has anyone heard from Priyanka Desai?"),
    (CLEO, "We could ask whether the brief allows it."),
]
NOTES = {"private_lines": [5], "flags": [{"lines": [7], "kind": "wants_help"}]}


@pytest.fixture
def drafted(small_course):
    write_roster(small_course, (*PEOPLE, "Priyanka Desai"))
    write_meeting(small_course / "week1.csv", OPENING + talk())

    def drafted(text, lines=(1,), level="team", **changes):
        with serve(writes(text, lines, NOTES, **changes)) as server:
            drafts = run(small_course, server, level=level)[1]
        return {item.addressee: item for item in drafts}

    return drafted


@pytest.mark.parametrize(
    ("written", "sent"),
    [
        ("You were quite right to make a mockup and predict the rainfall.", None),
        ("You noticed that the motor draws 12 volts.", None),
        ("You don't need more; your teammates' ideas are enough.", None),
        ("Person1 spotted it.", "Ada spotted it."),
        ('You said "The motor draws 12 volts."', "You said “the motor draws 12 volts.”"),
        (
            "You said ‘the motor draws 12 volts... so we can keep the old battery’.",
            "You said “the motor draws 12 volts … so we can keep the old battery”.",
        ),
    ],
)
def test_what_the_talk_holds_passes_with_its_own_words_and_names(drafted, written, sent):
    draft = drafted(written)[""]
    assert draft.drafted_by == MODEL
    assert (sent or written) in draft.text
    assert all(quote.speaker == ADA and quote.text in OPENING[quote.line - 1][1] for quote in draft.quotes)
    assert bool(draft.quotes) == ("said" in written)


@pytest.mark.parametrize(
    ("text", "lines", "fault"),
    [
        ('You said "this project is doomed".', [1], "is not what anyone said"),
        ('You said "so we yeah can keep".', [1], "is not what anyone said"),
        ('You said "this project is doomed.', [1], "has no partner"),
        ('You offered to "do the wiring".', [5], "may not be quoted"),
        ("You thought of asking me.", [7], "for the instructor alone"),
        ("You spoke 47% of the time.", [1], "the figure 47"),
        ("This deserves a B+ overall.", [1], "the figure B+"),
        ("Jennifer had the best idea.", [1], "names Jennifer"),
        ("Person9 had the best idea.", [1], "names Person9"),
        ("You waited for Name1.", [6], "may not stand in a message"),
        ("You wrote to Address1.", [4], "may not stand in a message"),
        ("See https://example.com for more.", [1], "a link"),
        ("You began well.", [999], "do not exist"),
        ("You began well and went on. " * 40, [1], "far over 120 words"),
    ],
)
def test_what_it_does_not_hold_is_refused(drafted, text, lines, fault):
    draft = drafted(text, lines)[""]
    assert draft.drafted_by == "rules"
    assert fault in draft.note


def test_a_students_message_quotes_only_that_student(drafted):
    drafts = drafted('You said "the motor draws 12 volts".', level="individual")
    assert drafts[ADA].drafted_by == MODEL
    assert "another person's words" in drafts[BRAM].note


def test_a_step_may_set_a_figure_of_its_own_but_invents_no_quote(drafted, small_course):
    assert drafted("You began well.", next_step="Take 15 minutes to test it.")[""].drafted_by == MODEL
    write_meeting(small_course / "week1.csv", OPENING + talk(shift=1))
    assert "not what anyone said" in drafted("You began well.", next_step='Recall "we give up".')[""].note
