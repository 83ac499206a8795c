import subprocess
import sys

import pytest

from teamlens.pipeline import Course
from tests.support.review import INSULT, calm, disagree, reviewing, statuses, stock, stored


async def test_one_key_approves_and_moves_on_and_is_saved_at_once(folder):
    async with reviewing(folder) as user:
        await user.press("enter", "a")
        assert statuses(folder) == {"Wasp": "approved", "Heron": "draft", "Dove": "draft"}
        await user.sees("Team message · Heron")
        await user.press("x", "a")
        assert statuses(folder) == {"Wasp": "approved", "Heron": "rejected", "Dove": "approved"}
        await user.sees("No listed draft is waiting")
    with Course(folder) as course:
        assert [entry[1:] for entry in course.store.feedback.log(stored(folder)["Wasp"].id)] == [("Ines", "approve")]


async def test_undo_walks_back_through_what_was_done(folder):
    drafted = stored(folder)["Wasp"].text
    async with reviewing(folder) as user:
        await user.press("enter", "e", "Z", "escape", "a", "x", "u")
        assert statuses(folder) == {"Wasp": "approved", "Heron": "draft", "Dove": "draft"}
        await user.press("u")
        assert (stored(folder)["Wasp"].status, stored(folder)["Wasp"].text) == ("draft", f"Z{drafted}")
        await user.press("u", "u")
        assert stored(folder)["Wasp"].text == drafted
        await user.sees("nothing to undo")


async def test_after_moving_by_hand_undo_is_about_the_draft_that_is_shown(folder):
    async with reviewing(folder) as user:
        await user.press("enter", "a", "a", "home", "u")
    assert statuses(folder) == {"Wasp": "draft", "Heron": "approved", "Dove": "draft"}


async def test_approving_all_asks_first_and_leaves_out_what_needs_a_close_look(folder):
    disagree(folder, "Heron")
    async with reviewing(folder) as user:
        await user.press("enter", "A")
        await user.sees("Approve 1 draft?", "1 with a sensitive finding", "1 with a disagreement")
        await user.press("enter")
        assert set(statuses(folder).values()) == {"draft"}
        await user.press("A", "y")
        await user.sees("Approved 1 draft")
        assert statuses(folder) == {"Wasp": "draft", "Heron": "draft", "Dove": "approved"}
        await user.press("u")
        assert set(statuses(folder).values()) == {"draft"}


async def test_search_and_filter_narrow_what_is_approved_together(tmp_path):
    folder = stock(tmp_path / "course", {"Dove": [calm()], "Ibex": [calm()]}, level="both")
    async with reviewing(folder) as user:
        await user.press("enter", "slash", *"ibex", "enter", "f", *["down"] * 5, "enter")
        await user.sees("To students: 1 of 3")
        await user.press("A", "y")
        await user.sees("Approved 3 drafts")
    with Course(folder) as course:
        approved = [item for item in course.feedback() if item.status == "approved"]
    assert [(item.team, item.level) for item in approved] == [("Ibex", "individual")] * 3


async def test_keys_typed_into_the_search_are_no_commands(folder):
    async with reviewing(folder) as user:
        theme = user.app.theme
        await user.press("enter", "slash", *"axqts?", "enter")
        await user.sees("No draft is listed")
        await user.press("a", "x", "e", "r", "d", "enter", "A", "escape")
        await user.sees("Open: 1 of 3")
        assert user.app.theme == theme
    assert set(statuses(folder).values()) == {"draft"}


async def test_both_views_and_the_summary_stand_beside_the_draft(folder):
    disagree(folder, "Wasp")
    async with reviewing(folder, (180, 60)) as user:
        await user.press("enter")
        await user.sees(INSULT, "LLM: openai:m", "kept its own view. They argue.", "Minutes")
        [row] = [line for line in user.screen.splitlines() if "Negotiation" in line]
        assert row.split("Negotiation")[1].split()[:8] == [
            "low",
            "0.01",
            "(0.00",
            "to",
            "0.04)",
            "high",
            "≠",
            "disagree",
        ]


async def test_a_note_for_the_instructor_stands_above_the_text_and_bars_approval_in_bulk(folder):
    with Course(folder) as course:
        course.store.feedback.change(stored(folder)["Dove"], "teamlens", "flag", note="Its recipients have changed.")
    async with reviewing(folder, (80, 24)) as user:
        await user.press("end", "enter")
        await user.sees("! Its recipients have changed.")
        await user.press("A")
        await user.sees("1 with a note for you")


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
async def test_every_screen_says_that_the_drafts_come_from_rules(folder, size):
    async with reviewing(folder, size) as user:
        for keys in ([], ["enter"], ["enter"], ["o"], ["escape", "a", "s", "enter"]):
            await user.press(*keys)
            await user.rests()
            assert "drafts by rules, no LLM" in user.screen.splitlines()[0]
        await user.sees("Preview:")


async def test_the_palette_and_the_help_offer_what_the_keys_do(folder):
    async with reviewing(folder) as user:
        await user.press("enter", "question_mark")
        await user.sees("Edit the text in your own editor", "? unknown")
        await user.press("escape", "ctrl+p", *"reject")
        await user.sees("› Reject")
        assert "$EDITOR" not in user.screen
        await user.press("enter")
        await user.until(lambda: statuses(folder)["Wasp"] == "rejected")
        await user.press("t")
        assert not user.app.current_theme.dark


async def test_the_mouse_picks_a_draft_and_opens_a_claim(folder):
    async with reviewing(folder) as user:
        await user.press("enter")
        await user.pilot.click("#queue", offset=(6, 2))
        await user.sees("Team message · Heron", "1 ▲ One voice dominates")
        await user.pilot.click("#evidence", offset=(10, 1))
        await user.sees("› ▲ One voice dominates")


async def test_markup_and_escapes_in_names_and_speech_stay_text(tmp_path):
    team, name, said = "[/b]Owls", "[@click=app.quit]Zed[/]", "[bold]No[/nope] \x1b[2J\x1b]0;x\x07 $accent"
    rows = calm((name, "Bo \\[x]", "Cy"))
    rows[3:6] = [(name, said, "rude")] * 3
    folder = stock(tmp_path / "course", {team: [rows]}, level="both")
    async with reviewing(folder, (180, 50)) as user:
        for keys, texts in (
            ([], [team, name]),
            (["enter"], [team, name, "[bold]No[/nope]"]),
            (["enter"], [name, "[bold]No[/nope]"]),
            (["o"], [name]),
            (["escape", "r", "enter"], [f"Redrafted for {team}"]),
            (["a", "s", "enter"], [f"your team: {team}", name]),
        ):
            await user.press(*keys)
            await user.sees(*texts)
            assert not {"\x1b", "\x07"} & set(user.screen)


async def test_a_rejected_draft_leaves_the_queue_once_its_team_has_met_again(folder):
    with Course(folder) as course:
        course.store.feedback.reject(stored(folder)["Dove"], "Ines")
    async with reviewing(stock(folder, {"Dove": [calm(), calm()]})) as user:
        await user.press("enter")
        await user.sees("Open: 1 of 3")
        await user.press("f", *["down"] * 8, "enter")
        await user.sees("Rejected: 1 of 1", "Dove · the week of 14 September")


def test_reading_and_approving_load_no_heavy_library(folder):
    script = f"""
import asyncio, sys
from teamlens.pipeline import Course
from teamlens.tui.app import ReviewApp

async def main():
    async with ReviewApp(Course({str(folder)!r}), "Ines").run_test() as pilot:
        await pilot.press("enter", "a", "enter", "o")

asyncio.run(main())
print(sorted({{"numpy", "pandas", "onnxruntime", "langgraph"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "[]\n"
    assert statuses(folder)["Wasp"] == "approved"
