import re

from teamlens.course.records import PARTS, Estimate, OutlookEstimate, Window
from teamlens.pipeline import Course
from tests.support.courses import TALK
from tests.support.rated import graded
from tests.support.review import INSULT, calm, disagree, lopsided, reviewing, rude, stock, stored


def at_cursor(user):
    """The row of the transcript that has the cursor."""
    return next((line for line in user.screen.splitlines() if "│› ▌" in line), "")


async def test_a_claim_leads_to_each_of_its_lines_with_the_indicator_marked(folder):
    async with reviewing(folder, (80, 24)) as user:
        await user.press("enter", "1")
        await user.until(lambda: INSULT in at_cursor(user))
        seen = set()
        for _ in range(4):
            await user.press("n")
            assert "‹−rude›" in at_cursor(user)
            seen.add(at_cursor(user).split("▌")[1].split()[0])
        assert seen == {"10", "19", "28", "37"}


async def test_the_llms_view_leads_to_the_lines_that_it_cited(folder):
    disagree(folder, "Wasp")
    async with reviewing(folder) as user:
        await user.press("m", "down")
        await user.sees("LLM: negotiation is high. The classifiers say: low.")
        assert "▌13 " in at_cursor(user)


async def test_a_dismissed_finding_leaves_the_draft_and_can_be_restored(folder):
    async with reviewing(folder) as user:
        await user.press("enter", "1", "x")
        await user.sees("✗ dismissed: Sharp words")
        assert stored(folder)["Wasp"].focus != "rudeness"
        with Course(folder) as course:
            labels = course.store.database.query("SELECT kind, lines, actor FROM dismissals")
        assert labels == [("rudeness", "[10, 19, 28, 37]", "Ines")]
        await user.press("escape")
        await user.sees("Team message · Wasp", "Scores")
        assert "Sharp words" not in user.screen
        await user.press("escape", "m", "x")
        await user.sees("Restored")
        assert stored(folder)["Wasp"].focus == "rudeness"


async def test_the_timeline_shows_who_spoke_when_and_a_click_goes_there(tmp_path):
    rows = calm(["Early Bird"]) + calm(["Night Owl"])
    async with reviewing(stock(tmp_path / "course", {"T": [rows]})) as user:
        await user.press("m")
        await user.sees("Night Owl      ")
        early, late = (next(x for x in user.screen.splitlines() if x.startswith(f"  {n}")) for n in ("Early", "Night"))
        assert early.rindex("▆") <= late.index("▆") < late.rindex("▆")
        await user.pilot.click("Timeline", offset=(late.rindex("▆") - 2, 0))
        await user.sees("›  90 ")


async def test_what_was_not_measured_is_said_to_be_so(tmp_path):
    folder = stock(tmp_path / "course", {"T": [calm()]}, start=float("nan"), end=float("nan"), negotiation=float("nan"))
    async with reviewing(folder, (80, 50)) as user:
        await user.press("m", "o")
        await user.sees("lines 1–45", "Negotiation      not measured", "Talk time was not measured")
        assert user.screen.count("not measured  not measured") == 3


async def test_the_class_opens_on_who_needs_attention_and_leads_to_earlier_meetings(tmp_path):
    teams = {"Dove": [calm(), calm()], "Heron": [lopsided()] * 2, "Late": [calm()], "Wasp": [calm(), rude()]}
    async with reviewing(stock(tmp_path / "course", teams), (80, 24)) as user:
        await user.sees("1 team handed in nothing", "Sharp words to a teammate (Ada Quill)")
        assert sorted(teams, key=user.screen.index) == ["Wasp", "Late", "Heron", "Dove"]
        await user.press("slash", *"voice", "enter")
        await user.sees("2 times running")
        assert "Wasp" not in user.screen
        await user.press("m", "left_square_bracket")
        await user.sees("Heron · 14 Sep")


async def test_each_window_shows_its_parts_and_only_like_indices_are_drawn(folder):
    def window(n, index, basis, parts, coverage):
        parts, coverage = (dict(zip(PARTS, values, strict=True)) for values in (parts, coverage))
        return Window(start=900 * n, end=900 * n + 900, engagement=index, basis=basis, parts=parts, coverage=coverage)

    with Course(folder) as course:
        analysis = course.store.meetings.analysis("Wasp", "week1")
        analysis.windows = [
            window(0, 0.6, ["polarity", "voice"], (0.2, 0.61, None, None), (0.9, 0.85, 0, None)),
            window(1, 0.4, ["polarity", "voice"], (-0.3, 0.45, 0.9, None), (0.8, 0.7, 0.04, None)),
            window(2, 0.9, ["polarity"], (0.8, None, None, None), (0.5, 0, 0, None)),
        ]
        course.store.meetings.update(analysis)
    async with reviewing(folder, (120, 50)) as user:
        await user.press("m", "o")
        await user.sees("Engagement, by window", "made of words + voice")
        rows = [" ".join(row.split()) for row in user.screen.splitlines()]
        assert "0:00–15:00 0.60 ■■■■■■ 0.20 90% 0.61 85% not measured not measured" in rows
        assert "15:00–30:00 0.40 ■■■■ -0.30 80% 0.45 70% (0.90) 4% not measured" in rows
        assert "30:00–45:00 0.90* 0.80 50% not measured not measured not measured" in rows


async def test_a_message_leaves_the_evidence_in_view_on_a_small_terminal(folder):
    async with reviewing(folder, (80, 24)) as user:
        await user.press("enter")
        await user.sees("1 ! Sharp words")
        before = user.screen.splitlines()
        await user.press("u")
        await user.sees("nothing to undo")
        assert user.screen.splitlines()[:-1] == before[:-1]


async def test_the_cursor_stays_with_its_team_when_a_dismissal_lands_late(folder):
    async with reviewing(folder) as user:
        await user.press("enter")
        course = user.app.session.course
        analysis = course.store.meetings.analysis("Wasp", "week1")
        user.app.change_course("Updating", lambda: course.dismiss(analysis.meeting, analysis.findings[0]))
        await user.rests()
        assert re.search("│› .*Wasp", user.screen)
        assert "Open: 3 of 3" in user.screen
        await user.press("escape")
        await user.sees("› · Wasp")


async def test_the_cursor_stays_with_a_team_that_gets_another_name(tmp_path):
    async with reviewing(graded(tmp_path / "course")) as user:
        await user.press("down", "down")
        name, meetings = user.app.screen.team.name, user.app.session.store.meetings

        def rename():
            for analysis in meetings.analyses(name):
                lines, analysis.meeting.team = meetings.lines(name, analysis.meeting.name), "Zebra"
                meetings.remove(name, analysis.meeting.name)
                meetings.save(analysis, lines)

        user.app.change_course("Reading", rename)
        await user.rests()
        assert user.app.screen.team.name == "Zebra"


async def test_a_screen_that_is_opened_again_keeps_nothing_of_the_last_time(folder):
    async with reviewing(folder, (120, 40)) as user:
        await user.press("enter", "d", "f", "down", "enter", "m", "o", "escape", "escape", "down")
        await user.pilot.resize_terminal(80, 24)
        user.burst("enter", "a", "m")
        await user.sees("Dove · 14 Sep", "What was found", TALK[1][:30])
        assert [team for team, item in stored(folder).items() if item.status == "approved"] == ["Heron"]
        assert "Who spoke when" not in user.screen
        assert INSULT not in user.screen
        assert user.app.screen.has_class("-narrow")
        await user.press("escape")
        await user.sees("Open: 3 of 3", "Team Dove,")


async def test_the_outlook_comes_with_its_interval_and_its_meaning(folder):
    with Course(folder) as course:
        analysis = course.store.meetings.analysis("Wasp", "week1")
        estimate = Estimate(value=1730.4, low=1412.2, high=2048.9, lines=45)
        analysis.outlook = OutlookEstimate(
            estimate=estimate, level="high", meaning="expected score", reasons=["even talk"]
        )
        analysis.levels["outlook"] = "high"
        course.store.meetings.update(analysis)
    async with reviewing(folder, (80, 70)) as user:
        await user.press("m", "o")
        await user.sees("Project outlook  high       1730 (1412 to 2049)", "The expected score: even talk. It is a")
        await user.press("escape", "down", "m", "o")
        await user.sees("Project outlook  not measured")


async def test_a_kept_screen_follows_a_change_of_theme_made_while_it_was_away(folder):
    async with reviewing(folder) as user:
        pictures = []
        for keys in (["enter"], ["t"], ["escape", "t", "enter"]):
            await user.press(*keys)
            await user.pilot.pause(0.2)
            pictures.append(set(re.findall("#[0-9a-f]{6}", user.app.export_screenshot())))
        assert pictures[0] == pictures[2] != pictures[1]
