"""Zoom's reactions and quoted replies are never the sender's words, and a student's own quotations are."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamlens.readers.reactions import Chat

REACTIONS = [
    'Reacted to "{}" with 👍🏼',
    'Reacted to {} with "❤️"',
    'Removed a 👍 reaction from "{}"',
    'Heeft gereageerd op "{}" met 🔥',
    'Hat auf "{}" mit ❤️ reagiert',
    "Hat auf „{}“ mit 2️⃣ reagiert",
    "A réagi à « {} » avec 😮",
    '已使用👍回应"{}"',
    # The rest are invented, to show that no wording is needed.
    "「{}」に👍を付けました",
    'Đã bày tỏ cảm xúc "{}" bằng 🎉',
    'Ha quitado 👍 de "{}"',
    'Αντέδρασε στο {} με "👏"',
]
REPLIES = ['Replying to "{}"', 'Antwoord verzenden naar "{}"', '正在回复 "{}"', "「{}」への答え", 'Trả lời "{}":']
MESSAGES = [
    "the deck sags again",
    'I said "steel", and\n\nthen "wood"\nand nobody listened',
    "We cannot finish both by Friday. " * 40,
]


def chat(*messages):
    return "".join(f"00:0{at}:00\t{who}:\t{text}\n" for at, (who, text) in enumerate(messages))


def forms(message):
    return [message, f"{message[:18]}...", f"{message[:20]}…"]


@pytest.mark.parametrize("frame", REACTIONS)
def test_a_reaction_is_no_message(read, frame):
    for message in MESSAGES:
        for quotation in forms(message):
            rows = read(chat(("Ann", message), ("Bo", frame.format(quotation)), ("Cy", "Next")))
            assert [who for who, *_ in rows] == ["Ann", "Cy"], quotation


@pytest.mark.parametrize("frame", REPLIES)
@pytest.mark.parametrize("gap", ["\n\n", " \n \n ", "\n", "\u2028"])
def test_a_reply_keeps_only_the_answer(read, frame, gap):
    for message in MESSAGES:
        for quotation in forms(message):
            rows = read(chat(("Ann", message), ("Bo", f'{frame.format(quotation)}{gap}Say "yes"')))
            assert rows[1][::3] == ("Bo", 'Say "yes"'), quotation


@pytest.mark.parametrize("quotation", ["I think we need to s...", "we cannot finish both by Friday " * 9])
def test_the_quoted_message_need_not_be_in_the_file(read, quotation):
    reacts, replies = f'Đã bày tỏ cảm xúc "{quotation}" bằng 🎉', f'Trả lời "{quotation}"\n\nNo'
    assert read(chat(("Bo", reacts), ("Cy", replies))) == [("Cy", 60, None, "No")]


def test_a_public_answer_does_not_bring_back_a_private_message(read):
    text = (
        "10:00:00 From Ann to Bo (Direct Message):\n\tI am ill\n"
        '10:00:05 From Bo to Everyone:\n\tTrả lời "I am ill"\n\t\n\tSorry, wrong window\n'
    )
    assert read(text) == [("Bo", 0, None, "Sorry, wrong window")]


@pytest.mark.parametrize(
    "own",
    [
        'I love "Bridge Trolls" 😂',
        '"Bridge Trolls" 😂',
        'just answer with "👍"',
        'He was like "I would not know about that one..." all day 😂',
        'The title is "Spans"\n\nwhat do you think?',
        'The reaction was "slow" at best',
        "Done:\nStatus:✅",
        "My list\nPump: ✅",
        "👍",
    ],
)
def test_a_students_own_quotations_and_emoji_stay(read, own):
    assert read(chat(("Ann", "Bridge Trolls"), ("Bo", own)))[1][3] == " ".join(own.split())


@pytest.mark.parametrize(
    "tally", ["Bo Chan:👍", "Bo Chan, Lena Quist:🎉\n\t李明:❤️", "Lena Quist: 👍🏽", "bo:👍 Lena Quist:😂", "Lena：1️⃣"]
)
def test_the_list_of_who_reacted_is_no_part_of_the_message(read, tally):
    assert read(f"2026-10-06 15:02:10 From Ann to Everyone:\n\tIt holds.\n\t{tally}\n\t\n")[0][3] == "It holds."


def test_an_answer_in_a_thread_is_its_own_senders(read):
    text = "10:00:00 From Ann to Everyone:\n\tSteel?\n\t10:00:09 From Bo to Everyone:\n\t\tWood.\n"
    assert read(text) == [("Ann", 0, None, "Steel?"), ("Bo", 9, None, "Wood.")]


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text('ab "“”\n.…👍', min_size=20).map(lambda text: f"secret {text} end"), st.data())
def test_no_message_comes_back_under_another_name(message, data):
    chat = Chat(["Ann", "Bo"])
    chat.own_words([message])
    quotation = data.draw(st.sampled_from(forms(message)))
    assert chat.own_words([data.draw(st.sampled_from(REACTIONS)).format(quotation)]) == ""
    assert "secret" not in chat.own_words([data.draw(st.sampled_from(REPLIES)).format(quotation), "", "Yes"])
