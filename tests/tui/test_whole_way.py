from email import message_from_bytes, policy

from teamlens.eval.scripted_llm import serve
from teamlens.pipeline import Course
from tests.support.command import teamlens
from tests.support.courses import PEOPLE, talk, write_meeting, write_roster
from tests.support.review import reviewing, stored


async def test_run_edit_approve_send_and_only_that_text_is_in_the_outbox(small_course):
    assert teamlens("run", small_course, "--level", "both").returncode == 0
    drafts = stored(small_course)
    async with reviewing(small_course, (80, 24)) as user:
        await user.press("enter", "down", "e", "f7", *"Well led, Ada.", "escape", "a", "s", "enter")
        await user.sees("1 message will go by files", "Well led, Ada.")
        await user.press("s", "y")
        await user.sees("1 message sent by files")
    [page], [letter], [merge] = (list(small_course.glob(f"outbox/*/*.{kind}")) for kind in ("md", "eml", "csv"))
    assert page.read_text(encoding="utf-8") == "Well led, Ada.\n"
    mail = message_from_bytes(letter.read_bytes(), policy=policy.default)
    assert (mail["To"], mail.get_content().strip()) == ("Ada Quill <ada@example.edu>", "Well led, Ada.")
    assert not any(item.text.splitlines()[2] in merge.read_text(encoding="utf-8") for item in drafts.values())
    assert [item.status for item in stored(small_course).values()] == ["draft", "sent", "draft", "draft"]


async def test_settling_a_speaker_runs_the_course_as_before_and_asks_no_llm(tmp_path):
    folder = tmp_path / "course"
    folder.mkdir()
    write_roster(tmp_path)
    write_meeting(folder / "week1.csv", talk((PEOPLE[0], "SPEAKER_01", "SPEAKER_02")))
    with Course(folder, roster=tmp_path / "roster.csv", level="both") as course:
        course.run()
    with serve() as server:
        (folder / "teamlens.toml").write_text(f'llm = "openai:m"\nbase_url = "{server.url}"\n')
        async with reviewing(folder, (80, 24)) as user:
            await user.sees("2 speakers to identify")
            await user.press("w")
            await user.sees("Who is “SPEAKER_01”?", "1 Bram Oyelaran", "They said")
            await user.press("2", "u", "1")
            await user.sees("Who is “SPEAKER_02”?")
            await user.press("s", "escape")
            await user.sees("The drafts are up to date")
            assert "to identify" not in user.screen
    assert not server.requests
    drafts = stored(folder)
    assert list(drafts) == ["Team 1", "Ada Quill", "Bram Oyelaran"]
    assert drafts["Bram Oyelaran"].recipients[0].email == "bram@example.edu"


async def test_the_cursor_stays_with_its_team_when_settling_a_speaker_reorders_the_class(tmp_path):
    (folder := tmp_path / "course").mkdir()
    others = ("Dara Finch", "Emil Roth", "Fay Okoro")
    members = [f"{name},{team}" for team, names in (("Ants", others), ("Bees", PEOPLE)) for name in names]
    (folder / "roster.csv").write_text("\n".join(["name,team", *members]))
    write_meeting(folder / "a.csv", talk(others, shift=3), "Ants", "week1")
    write_meeting(folder / "b.csv", talk((*PEOPLE, *["SPEAKER_01"] * 9), lines=144), "Bees", "week1")
    with Course(folder) as course:
        course.run()
    async with reviewing(folder, (80, 24)) as user:
        await user.press("home")
        before = [team.name for team in user.app.screen.teams]
        await user.press("w", "n", *PEOPLE[0], "enter", "escape")
        await user.sees("The drafts are up to date")
        assert [team.name for team in user.app.screen.teams] == before[::-1]
        assert user.app.screen.team.name == before[0]
