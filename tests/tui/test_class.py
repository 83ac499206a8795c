"""The first screen: who needs the instructor, finding a student, reviewers, and the settings."""

import pytest

from teamlens.course.judgment import Episode, Judgment, Ruling
from teamlens.course.minutes import Item, Summary
from teamlens.pipeline import Course
from teamlens.store import Store
from tests.support.by_hand import WORRY, flag, quote, saying
from tests.support.courses import PEOPLE, TALK, talk, write_meeting, write_roster
from tests.support.review import calm, reviewing, rude, statuses, stock, stored

OTHERS = ("Dara Finch", "Emil Roth", "Fay Okoro")


@pytest.mark.parametrize("size", [(80, 24), (120, 40)])
async def test_a_flag_heads_the_review_and_holds_drafts_back_until_it_is_read(tmp_path, size):
    teams = {"Dove": [calm()], "Wasp": [rude()], "Yak": [saying(calm(OTHERS), line_5=WORRY)]}
    folder = flag(stock(tmp_path / "course", teams), "Yak", "week1", 5)
    async with reviewing(folder, size) as user:
        await user.sees(
            "1 ⚑ Read this: someone may be struggling", "not a crisis service", TALK[3][:30], "not to wake up"
        )
        assert user.app.screen.team.name == "Yak"
        await user.press("enter", "A")
        await user.sees("Approve 1 draft?", "1 with an unread flag")
        await user.press("n", "escape", "1")
        await user.sees("› ▌ 5 ", "misses some")
        await user.press("r")
        await user.sees("Marked as read")
        await user.press("escape")
        await user.sees("1 ! Sharp words")
        await user.press("enter", "A", "y")
        await user.sees("Approved 2 drafts")
    assert statuses(folder) == {"Dove": "approved", "Wasp": "draft", "Yak": "approved"}


async def test_a_flag_of_an_earlier_week_stays_until_it_is_read(tmp_path):
    folder = stock(tmp_path / "course", {"Dove": [calm()] * 3, "Yak": [saying(calm(), line_5=WORRY), calm(), calm()]})
    async with reviewing(flag(folder, "Yak", "week1", 5)) as user:
        await user.press("1")
        await user.sees("Yak · 14 Sep", "Some mornings")


async def test_among_many_flags_a_sensitive_finding_is_still_one_key_away(tmp_path):
    folder = stock(tmp_path / "course", {f"Team {n}": [calm()] for n in range(6)} | {"Wasp": [rude()]})
    for n in range(6):
        flag(folder, f"Team {n}", "week1", 5)
    async with reviewing(folder, (80, 24)) as user:
        await user.sees("5 ! Sharp words", "2 more among the teams")
        await user.press("5")
        await user.sees(f"TeamLens  {PEOPLE[0]}")


async def test_nothing_found_says_what_was_looked_for(tmp_path):
    async with reviewing(stock(tmp_path / "course", {"Dove": [calm()]}), (250, 70)) as user:
        await user.sees("No unread flag", "Nothing found", "signs of distress", "giving up")


async def test_team_2_lists_and_approves_only_team_2(tmp_path):
    folder = stock(tmp_path / "course", {f"Team {n}": [calm()] for n in (1, 2, 12, 20)})
    async with reviewing(folder) as user:
        await user.press("slash", *"Team 2", "enter")
        assert [team.name for team in user.app.screen.teams] == ["Team 2"]
        await user.press("enter", "slash", *"Team 2", "enter", "A", "y")
        await user.sees("Approved 1 draft")
    assert [team for team, status in statuses(folder).items() if status == "approved"] == ["Team 2"]


async def test_a_student_is_found_by_name(tmp_path):
    async with reviewing(stock(tmp_path / "course", {"Dove": [calm()], "Yak": [calm(OTHERS)] * 2})) as user:
        await user.press("slash", *"emi", "enter", "1")
        await user.sees("TeamLens  Emil Roth", "Yak · heard in 2 of 2 meetings", "of the words", "waits for review")


async def test_a_changed_setting_holds_without_a_restart(folder):
    async with reviewing(folder) as user:
        (folder / "teamlens.toml").write_text("[course]\nwords = 'many'\n")
        await user.sees("Bad setting")
        (folder / "teamlens.toml").write_text("[course]\nsignature = 'Dr Vale'\n")
        await user.sees("The new settings are in use")
        await user.press("enter", "r", "enter")
        await user.sees("Redrafted for Wasp")
    assert stored(folder)["Wasp"].text.endswith("Dr Vale")


async def test_a_label_is_not_offered_to_who_already_speaks_or_has_left(small_course):
    ada, bram, cleo = PEOPLE
    write_roster(small_course, [*PEOPLE, "Dev Rao"])
    write_meeting(small_course / "week1.csv", talk([*PEOPLE, "Dev Rao"]))
    with Course(small_course) as course:
        course.run()
        roster = small_course / "roster.csv"
        roster.write_text(roster.read_text().replace("dev@example.edu,Team 1", "dev@example.edu,Team 2"))
        write_meeting(small_course / "week2.csv", talk([ada, bram, "SPEAKER_03"], shift=2))
        course.run()
    async with reviewing(small_course) as user:
        await user.press("w")
        await user.sees("Who is “SPEAKER_03”?", f"1 {cleo}")
        assert not any(name in user.screen for name in (ada, bram, "Dev Rao"))


async def test_each_reviewer_sees_and_sends_their_own_and_she_sees_who_has_not_finished(folder):
    async with reviewing(folder, actor="Ines") as user:
        await user.press("v", "D", *"Omar, Pia", "enter")
        await user.sees("2 teams", "2 drafts waiting")
    with Course(flag(folder, "Heron", "week1", 5)) as course:
        course.approve(stored(folder)["Heron"].id)
    async with reviewing(folder, actor="omar") as user:
        await user.sees("your 2 teams", "1 unread flag in other teams")
        assert "Heron" not in user.screen
        await user.press("enter", "a", "a", "s", "enter")
        await user.sees("6 messages will go")
        await user.press("escape", "escape", "y")
        await user.sees("Heron")
    async with reviewing(folder, actor="Ines") as user:
        await user.sees("not finished: Pia (1 flag unread)", "Reviewer")
        assert "Omar (" not in user.screen


async def test_all_transcripts_are_searched_as_she_types(tmp_path):
    teams = {"Dove": [calm()], "Yak": [saying(calm(), line_7="Is the [b]quokka[/b] sensor in?"), calm()]}
    async with reviewing(stock(tmp_path / "course", teams), (80, 24)) as user:
        await user.press("f", *"the ")
        await user.sees("lines, the newest first")
        await user.press(*"[b]quo")
        await user.sees("1 line, the newest first", "[b]quokka[/b]", TALK[5][:30])
        await user.press("enter")
        await user.sees("Yak · 14 Sep", "› ▌ 7 ")


async def test_the_llms_minutes_stand_and_she_sees_both_with_its_episodes_and_rulings(folder):
    decision = Item(**quote(folder, "Wasp", "week1", 7).model_dump(), says="They will order the wheels first.")
    judgment = Judgment(
        model="openai:m",
        fingerprint="",
        comparisons=[],
        summary=Summary(decisions=[decision]),
        episodes=[Episode(lines=[3, 4], happened="The motor came up twice.", result="It was moved.")],
        rulings=[Ruling(kind="rudeness", speaker=PEOPLE[0], stands=False, why="It is a running joke.")],
    )
    with Store(folder) as store:
        store.meetings.save_judgment("Wasp", "week1", judgment)
    async with reviewing(folder, (180, 60)) as user:
        await user.sees("They will order the wheels first.")
        await user.press("m")
        await user.sees("The LLM overruled", "It is a running joke.", "Episode: The motor came")
        await user.press("o")
        await user.sees("Minutes by the LLM, used for the drafts", "Minutes by the classifiers")
