from teamlens.live import Watcher
from teamlens.pipeline import Course
from teamlens.tui.board import BoardApp
from tests.support.captions import even, one_voice, speak
from tests.support.review import driving

OWLS, WRENS = ("Ada Quill", "Bram Oyelaran", "Cleo Vance"), ("Dara Finch", "Emil Roth", "Fay Okoro")


async def test_new_lines_show_and_one_key_sends_the_nudge_that_is_shown(tmp_path):
    owls, wrens = tmp_path / "Owls" / "live.vtt", tmp_path / "Wrens" / "live.vtt"
    with Course(tmp_path) as course:
        async with driving(BoardApp(Watcher(course, "Ines")), (80, 24)) as user:
            await user.sees("No file has changed lately", "rules, no LLM")
            for path, people in ((wrens, WRENS), (owls, OWLS)):
                path.parent.mkdir()
                speak(path, even(people, lines=3))
                await user.sees(path.parent.name)
            speak(wrens, [(WRENS[1], "[b]Is this[/nope] on?")])
            await user.sees("[b]Is this[/nope] on?")

            speak(owls, one_voice(OWLS))
            await user.sees("1 nudge waiting", "One voice dominates")
            await user.press("a")
            await user.sees("This team has no nudge to approve")
            await user.press("n")
            await user.sees("Nudge for Owls", "expires in", ", ".join(OWLS))
            await user.press("a")
            await user.sees("Sent to 3 students", "» sent")
        [nudge] = course.store.feedback.all(nudges=True)
    assert [path.read_text(encoding="utf-8").strip() for path in tmp_path.glob("outbox/*/*.md")] == [nudge.text] * 3
