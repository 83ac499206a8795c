import shlex
import sys

from teamlens.eval.scripted_llm import GOOD_DRAFT, error, serve
from teamlens.pipeline import Course
from tests.support.review import reviewing, statuses, stored


def edit_elsewhere(folder, team, text):
    with Course(folder) as other:
        other.store.feedback.edit(stored(folder)[team], text, "Omar")


async def test_an_edit_withdraws_the_approval_and_shows_what_changed(folder):
    async with reviewing(folder) as user:
        await user.press("enter", "a", "up", "e", *"Ta ", "ctrl+s", "d")
        await user.sees("{+Ta+}", "approve by Ines", "edit by Ines")
    assert stored(folder)["Wasp"].status == "draft"
    assert stored(folder)["Wasp"].text.startswith("Ta ")


async def test_discarding_asks_first_and_quitting_saves(folder):
    drafted = stored(folder)["Wasp"].text
    async with reviewing(folder) as user:
        await user.press("enter", "e", "1", "ctrl+g", "y", "e", "2", "ctrl+g", "enter", "3", "ctrl+q")
    assert stored(folder)["Wasp"].text == f"23{drafted}"


async def test_a_draft_that_another_review_has_changed_is_not_approved_unread(folder):
    async with reviewing(folder) as user:
        await user.press("enter")
        edit_elsewhere(folder, "Wasp", "Words of a colleague.")
        await user.app.catch_up()
        await user.sees("changed outside this window")
        await user.press("a")
        await user.sees("Words of a colleague.")
        assert statuses(folder)["Wasp"] == "draft"
        await user.press("a")
        assert statuses(folder)["Wasp"] == "approved"


async def test_in_a_conflict_neither_text_is_lost(folder):
    drafted = stored(folder)["Wasp"].text
    async with reviewing(folder) as user:
        await user.press("enter", "e", *"Mine ")
        edit_elsewhere(folder, "Wasp", "Words of a colleague.")
        await user.press("escape")
        await user.sees("Not saved", "Mine ", "Words of a colleague.")
        assert stored(folder)["Wasp"].text == "Words of a colleague."
        await user.press("escape")
        assert stored(folder)["Wasp"].text == f"Mine {drafted}"
        await user.press("u")
        assert stored(folder)["Wasp"].text == "Words of a colleague."


async def test_an_edit_of_a_message_that_was_sent_meanwhile_is_left_in_the_terminal(folder):
    async with reviewing(folder) as user:
        await user.press("enter", "e", *"Mine ")
        with Course(folder) as other:
            other.approve(stored(folder)["Wasp"].id)
            other.send("files")
        await user.press("escape")
        await user.sees("is sent, so it cannot be edited", "Mine ")
        await user.press("ctrl+q")
    assert "could not be saved:\n\nMine " in user.app.farewell()
    assert "Mine" not in stored(folder)["Wasp"].text


async def test_the_users_own_editor(folder, monkeypatch):
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", "no-such-editor")
    async with reviewing(folder) as user:
        await user.press("enter", "E")
        await user.sees("no-such-editor")
        script = "import sys; open(sys.argv[1], 'w', encoding='utf-8').write('Bien joué, all of you.')"
        monkeypatch.setenv("EDITOR", shlex.join([sys.executable, "-c", script]))
        await user.press("E")
        await user.sees("Bien joué, all of you.", "edited")
    assert stored(folder)["Wasp"].text == "Bien joué, all of you."
    assert not list(folder.rglob("feedback.txt"))


async def test_a_redraft_by_rules_and_a_note_that_they_cannot_follow(folder):
    drafted = stored(folder)["Wasp"].text
    async with reviewing(folder) as user:
        await user.press("enter", "r", *"rhyme", "enter")
        await user.sees("Without an LLM")
        await user.press("r", "enter")
        await user.sees("Redrafted for Wasp")
        assert stored(folder)["Wasp"].text != drafted
        await user.press("u")
        assert stored(folder)["Wasp"].text == drafted


async def test_a_note_reaches_the_llm_and_its_failure_leaves_the_draft(folder):
    with serve() as server:
        async with reviewing(folder, llm="openai:m", base_url=server.url, agent={"attempts": 1}) as user:
            await user.press("end", "enter", "r", *"exam", "enter")
            await user.sees("drafted by openai:m")
            assert "asks: exam" in server.prompts("Messages")[-1]
            server.script = lambda _: error(401)
            await user.press("r", *"no", "enter")
            await user.rests()
            assert [note.severity for note in user.app._notifications] == ["error"]
    assert GOOD_DRAFT["next_step"] in stored(folder)["Dove"].text


async def test_keys_that_arrive_together_act_in_the_order_typed(folder):
    before = stored(folder)
    async with reviewing(folder) as user:
        user.burst("enter", "slash", *"dove", "enter", "e", *"Thanks", "escape", "a")
        await user.until(lambda: "approved" in statuses(folder).values())
    after = stored(folder)
    assert (after["Dove"].status, after.pop("Dove").text) == ("approved", "Thanks" + before.pop("Dove").text)
    assert after == before
