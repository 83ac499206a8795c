"""Four weeks of a real course through the keys, with a move, an absence, a flag and two reviewers."""

import datetime
import random

from teamlens.pipeline import Course
from tests.support.courses import TALK, write_meeting
from tests.support.pages import page, table
from tests.support.review import MONDAY, reviewing

OWLS, WRENS = ["Ada Quill", "Bram Oyelaran", "Cleo Vance"], ["Dara Finch", "Emil Roth", "Fay Okoro", "Gil Soto"]
CLEO, GIL = OWLS[2], WRENS[3]
SIZE = (160, 80)
"""Room for all of a team's glance, however many findings the models see in this talk."""
WORRY = "I haven't really been eating. Some days I think it'd be easier if I just didn't wake up."


def enrol(folder, teams):
    rows = [f"{name},{name.split()[0].lower()}@example.edu,{team}" for team, names in teams.items() for name in names]
    (folder / "roster.csv").write_text("\n".join(["name,email,team", *rows]) + "\n", encoding="utf-8")


def meet(folder, team, week, people, said=()):
    chance, day = random.Random(f"{team}{week}"), MONDAY + datetime.timedelta(weeks=week - 1)
    rows = [(people[n % len(people)], f"On part {chance.randrange(999)}, {chance.choice(TALK)}") for n in range(48)]
    rows[20:20] = said
    write_meeting(folder / f"{team} {day}.csv", rows, team)


async def approve_and_send(user):
    await user.press("enter")
    while user.app.session.tally()["draft"]:
        await user.press("a")
    await user.press("s", "enter")
    await user.sees("will go by files")
    await user.press("s", "y")
    await user.sees("sent by files")
    await user.press("escape", "escape")


async def read_again(user):
    await user.press("R")
    await user.sees("The drafts are up to date")
    if "What has changed" in user.screen:
        await user.press("escape")


async def test_four_weeks(tmp_path):
    (folder := tmp_path / "course").mkdir()
    (folder / "teamlens.toml").write_text(f'level = "needed"\n[course]\nfirst_day = {MONDAY}\n')
    enrol(folder, {"Owls": OWLS, "Wrens": WRENS})
    meet(folder, "Owls", 1, OWLS)
    meet(folder, "Wrens", 1, WRENS)
    with Course(folder) as course:
        course.run()

    async with reviewing(folder, SIZE, actor="Ines") as ines:
        await ines.press("v", "D", *"Omar, Pia", "enter")
        await ines.rests()
        await ines.press("escape")
        await ines.sees("Week 1", "not finished: Omar", "Pia (")
    async with reviewing(folder, SIZE, actor="Omar") as omar:
        await omar.sees("your 1 team", "Owls")
        await approve_and_send(omar)
        # In week 2 Cleo is away.
        meet(folder, "Owls", 2, OWLS[:2])
        meet(folder, "Wrens", 2, WRENS)
        await read_again(omar)
        await omar.sees("2 of 3 heard", "Cleo Vance was not heard this time")
        await approve_and_send(omar)
        await omar.sees("not finished: Pia")
    async with reviewing(folder, SIZE, actor="Pia") as pia:
        await approve_and_send(pia)
        # In week 3 Gil moves to the Owls, and Cleo is still away.
        enrol(folder, {"Owls": [*OWLS, GIL], "Wrens": WRENS[:3]})
        meet(folder, "Owls", 3, [*OWLS[:2], GIL])
        meet(folder, "Wrens", 3, WRENS[:3])
        await read_again(pia)
        await pia.press("i")
        await pia.sees("Gil Soto is no longer in the team")
        await pia.press("escape")
        await approve_and_send(pia)
    async with reviewing(folder, SIZE, actor="Omar") as omar:
        await omar.sees("1 ! Not heard in two meetings (Cleo Vance)")
        await omar.press("1")
        await omar.sees("heard in 1 of 3 meetings", "To Cleo Vance, Week 3, waits for review")
        await omar.press("N", "enter", *"Rang her", "enter")
        await omar.sees("The note is kept")
        await omar.press("escape")
        await approve_and_send(omar)

    # In week 4 Cleo is back, and Emil says something that must be read.
    meet(folder, "Owls", 4, [*OWLS, GIL])
    meet(
        folder,
        "Wrens",
        4,
        WRENS[:3],
        list(zip(WRENS, ("Emil, are you okay? You look exhausted.", WORRY, "Oh, Emil. I'm so sorry."), strict=False)),
    )
    async with reviewing(folder, SIZE, actor="Ines") as ines:
        await read_again(ines)
        await ines.sees("Week 4", "1 ⚑ Read this: someone may be struggling", "1 flag unread")
        await ines.press("enter", "A")
        await ines.sees("with an unread flag")
        await ines.press("n", "escape", "1")
        await ines.sees("› ▌22 ")
        await ines.press("r")
        await ines.sees("Marked as read")
        await ines.press("escape", "home")
        await approve_and_send(ines)
        assert "not finished" not in ines.screen
        await ines.press("slash", *"gil", "enter", "1")
        await ines.sees(
            "Wrens → Owls · heard in 4 of 4 meetings", "To Wrens, Week 2, sent on", "To Owls, Week 4, sent on"
        )

    with Course(folder) as course:
        written = course.report()
        assert not any("wake up" in item.text for item in course.feedback())
    rows = {row["name"]: row for row in table(folder, "term")}
    assert [rows[GIL][key] for key in ("team", "earlier_teams", "heard", "not_heard")] == ["Owls", "Wrens", "4", "0"]
    assert [rows[CLEO][key] for key in ("heard", "not_heard")] == ["2", "2"]
    assert len(rows) == len(written.student_pages) == 7
    assert "Rang her" in page(folder, "instructor/student_*Cleo*")
    assert all(f"Week {week}" in page(folder, "for-students/*Gil*") for week in (2, 3, 4))
