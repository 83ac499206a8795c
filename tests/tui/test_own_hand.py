"""What the instructor writes and corrects herself."""

from teamlens.course.feedback import Claim
from teamlens.pipeline import Course
from tests.support.by_hand import quote
from tests.support.courses import PEOPLE, TALK, talk, write_meeting
from tests.support.review import reviewing, stored

ADA, BRAM, CLEO = PEOPLE


async def test_a_new_message_is_saved_approved_and_sent_as_typed(folder):
    async with reviewing(folder, (80, 24)) as user:
        await user.press("W", "down", "down", "enter", *"A chat?", "ctrl+g", "n", *" Ta", "escape")
        await user.sees("Approve it now?", BRAM)
        await user.press("y")
        await user.sees("Approved. It will go out")
        await user.press("s", "enter")
        await user.sees("1 message will go by files")
        await user.press("s", "y")
        await user.sees("1 message sent")
    assert [path.read_text("utf-8") for path in folder.glob("outbox/*/*.md")] == ["A chat? Ta\n"]


async def test_a_message_that_is_being_typed_is_left_in_the_terminal_on_quitting(folder):
    async with reviewing(folder) as user:
        await user.press("W", "enter", *"Half", "ctrl+q")
    assert "Half" in user.app.farewell()


async def test_a_private_note_is_kept_and_can_be_deleted(folder):
    async with reviewing(folder) as user:
        await user.press("N", "down", "enter", *"Rang her", "enter")
        await user.sees("The note is kept")
        await user.press("i", "end")
        await user.sees(f"on {ADA}: Rang her")
        await user.press("x", "y")
        await user.until(lambda: "Rang her" not in user.screen and not user.app.session.store.notes.all())


async def test_each_claim_of_a_draft_opens_its_lines_in_the_whole_transcript(folder):
    claim = Claim(text="You tested the brakes.", lines=[quote(folder, "Dove", "week1", line) for line in (6, 39)])
    with Course(folder) as course:
        course.store.feedback.change(stored(folder)["Dove"], "teamlens", "refresh", claims=[claim])
    async with reviewing(folder) as user:
        await user.press("end", "enter")
        await user.sees("1 ” You tested the brakes.", TALK[5][:40])
        await user.press("1")
        await user.sees("› ▌ 6 ")
        await user.press("n")
        await user.sees("› ▌39 ")


async def test_her_corrections_outlast_a_run_and_reach_the_drafts(small_course):
    with Course(small_course) as course:
        course.run()
    async with reviewing(small_course) as user:
        await user.press("m", "tab", "home", *["down"] * 4, "T", "end", "up", "enter")
        await user.sees("Corrected.", f"› ○ {CLEO}")
        await user.press("c", "enter", "up", "enter")
        await user.sees(f"› ○ {BRAM}")
        await user.press("F")
        await user.sees("What does line 3 show?")
        await user.choose("Drifts off topic")
        await user.press("enter")
        await user.sees("Added.", "added by hand")
    assert stored(small_course)["Team 1"].focus == "off_topic"
    write_meeting(small_course / "week1.csv", [*talk(), (ADA, "See you all on Monday.")])
    with Course(small_course) as course:
        assert course.run().intake.meetings
        [analysis] = course.meetings()
    assert analysis.lines == 46
    assert [(task.line, task.owner) for task in analysis.summary.tasks if task.corrected] == [(3, BRAM)]
    assert stored(small_course)["Team 1"].focus == "off_topic"
