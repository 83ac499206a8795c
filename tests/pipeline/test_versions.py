"""Which file is newer, which week a meeting is from, and what a run says of it."""

import shutil
import stat

import pandas as pd
import pytest

from teamlens.reports.overview import overview
from tests.support.command import teamlens
from tests.support.courses import write_meeting
from tests.support.term import ADA, BLUE, BRAM, CLEO, DOV, FINN, RED, Term, address, said

FIRST = said(RED, "red 1")


def people(result):
    return {person.name: (person.team, person.email) for person in result.intake.people}


def texts(term):
    return {text for *_, text in term.lines()}


@pytest.mark.parametrize(
    ("first", "second", "run_between"),
    [
        ("Project Groups.csv", "Project Groups (1).csv", False),
        ("Project Groups.csv", "Project Groups (1).csv", True),
        ("2026-09-01 groups.csv", "2026-10-01 groups.csv", False),
        ("zebra.csv", "a newer one.csv", True),
    ],
)
def test_the_newer_roster_wins(term, first, second, run_between):
    (term.folder / "roster.csv").rename(term.folder / first)
    if run_between:
        term.run()
    term.row(CLEO)["team"], term.row(BRAM)["email"] = "Blue", "bo@example.edu"
    term.rows.remove(term.row(FINN))
    term.roster(second)
    result = term.run()
    assert people(result) == {row["name"]: (row["team"], row["email"]) for row in term.rows}
    assert {report.path: report.skipped for report in result.fresh}[first] == f"{second} is a newer version of it."
    told = result.changes if run_between else [note for report in result.fresh for note in report.notes]
    assert len(told) == 3 and f"{CLEO} moved from Red to Blue." in told


def test_a_copy_of_an_old_roster_is_old_but_the_next_download_is_new_whatever_it_says(term):
    term.run()
    old = (term.folder / "roster.csv").read_bytes()
    term.change(CLEO, team="Blue")
    term.run()
    (term.folder / "backup.csv").write_bytes(old)
    assert people(term.run())[CLEO][0] == "Blue"
    (term.folder / "roster (1).csv").write_bytes(old)
    assert people(term.run())[CLEO][0] == "Red"


def test_where_it_cannot_be_known_which_roster_is_newer_the_run_asks_and_uses_neither_address(term):
    term.row(BRAM)["email"] = "bo@example.edu"
    term.roster("class list.csv")
    result = term.run()
    assert (len(people(result)), people(result)[BRAM]) == (6, ("Red", None))
    assert "Please check: class list.csv gives Bram" in teamlens("run", term.folder).stdout
    (term.folder / "roster.csv").unlink()
    result = term.run()
    assert (people(result)[BRAM], result.intake.doubts) == (("Red", "bo@example.edu"), [])


def test_a_short_list_of_corrections_drops_nobody_and_an_older_rosters_opt_out_holds(term):
    term.change(DOV, opted_out="yes")
    del term.row(DOV)["opted out"]
    term.roster("roster (1).csv")
    term.run()
    (term.folder / "fixes.csv").write_text(f"name,email,team\n{BRAM},bo@example.edu,Red\n")
    result = term.run()
    assert (len(people(result)), people(result)[BRAM]) == (6, ("Red", "bo@example.edu"))
    assert [person.name for person in result.intake.people if person.opted_out] == [DOV]


@pytest.mark.parametrize("copy", ["m - Copy.csv", "backup/m.csv", "m.vtt"])
@pytest.mark.parametrize("when", ["before", "after"])
def test_a_correction_wins_over_a_longer_copy(term, copy, when):
    (term.folder / "red 2026-09-14.vtt").unlink()
    term.meeting("m.csv", FIRST)
    if when == "before":
        term.meeting(copy, FIRST)
    term.run()
    term.meeting("m.csv", FIRST[:4] + FIRST[5:])
    term.meeting(copy, FIRST)
    result = term.run()
    assert (FIRST[4][1] in texts(term), len(result.intake.meetings), result.intake.doubts) == (False, 2, [])
    assert result.changes == ["m of Red was corrected, and is now read from m.csv."]


def test_a_correction_outlasts_its_file_being_saved_over_though_an_older_copy_remains(tmp_path):
    term = Term(tmp_path)
    for name in ("m.csv", "backup/first.csv"):
        term.meeting(name, FIRST)
    term.roster()
    term.run()
    term.meeting("m.csv", FIRST[1:])
    term.run()
    term.meeting("m.csv", said(RED, 2))
    for minutes in (5, 10):
        assert len(term.run(window_minutes=minutes).intake.meetings) == 2
        assert FIRST[1][1] in texts(term) and FIRST[0][1] not in texts(term)


def test_two_versions_that_arrive_together_are_asked_about_and_no_deleted_line_is_read(term):
    term.meeting("red 2026-09-14 - Copy.vtt", FIRST)
    term.meeting("red 2026-09-14.vtt", FIRST[:4] + FIRST[5:])
    [doubt] = term.run().intake.doubts
    assert "cannot tell which is newer" in doubt and FIRST[4][1] not in texts(term)


def test_a_meeting_saved_over_another_is_new_and_the_first_is_kept_under_the_same_rules(tmp_path):
    term = Term(tmp_path)
    term.roster()
    for week in range(3):
        term.meeting("transcript.csv", said(RED, week))
        result = term.run()
        assert (len(result.intake.meetings), len(result.drafted)) == (week + 1, 4)
        assert any("saved over" in change for change in result.changes) == bool(week)
        term.approve_all()
        term.send()
    everything = [row for week in range(3) for row in said(RED, week)]
    assert [(speaker, text) for _, _, speaker, text in term.lines()] == everything
    term.change(CLEO, opted_out="yes")
    term.rename_team("Red", "Kestrel")
    assert term.run().drafted == []
    term.forget(student=BRAM)
    term.meeting("found again.csv", said(RED, 0))
    assert term.run().drafted == []
    assert [(speaker, text) for _, _, speaker, text in term.lines()] == [row for row in everything if row[0] == ADA]
    assert not [text for who, text in everything if who != ADA and text in term.stored()]


def test_a_file_that_leaves_and_returns_stays_sent_and_its_name_is_never_anothers(tmp_path):
    term = Term(tmp_path)
    term.meeting("blue/sync.vtt", said(BLUE, 0))
    path = term.meeting("red/sync.vtt", FIRST)
    term.run()
    term.approve_all()
    term.send()
    path.unlink()
    assert term.run().changes == ["sync of red was removed from the course, as its file is gone."]
    term.meeting("red/sync.vtt", FIRST)
    assert term.run().drafted == []
    path.unlink()
    term.run()
    term.meeting("red/sync.vtt", said(RED, 2))
    assert len(term.run().drafted) == 4


@pytest.mark.parametrize("fresh_store", [False, True])
def test_our_own_output_is_never_talk(sent, tmp_path, fresh_store):
    before = texts(sent)
    with sent.open() as course:
        course.report()
    shutil.move(shutil.make_archive(tmp_path / "backup", "zip", sent.folder), sent.folder)
    merge = next(sent.folder.glob("outbox/*/mail-merge.csv"))
    shutil.copy(merge, sent.folder / "to send.csv")
    if fresh_store:
        shutil.rmtree(sent.folder / ".teamlens")
    else:
        pd.read_csv(merge)[["name", "text"]].to_excel(sent.folder / "merge.xlsx", index=False)
    for name in ("outbox", "reports"):
        (sent.folder / name).rename(sent.folder / f"old {name}")
    result = sent.run()
    assert (len(result.intake.meetings), texts(sent), result.problems, result.changes) == (2, before, [], [])
    assert people(result)[ADA] == ("Red", address(ADA))


@pytest.mark.parametrize("names", [("Sep 24", "Oct 1"), ("24 September", "1st October"), ("Dec 17", "Jan 7")])
def test_month_names_put_meetings_in_order(tmp_path, names):
    term = Term(tmp_path)
    for name in names:
        term.meeting(f"red/{name}.csv", said(RED, name))
    assert {item.meeting for item in term.run().drafted} == {names[1]}


@pytest.fixture
def numbered(tmp_path):
    """Teams' files have no date. Only one team has handed in its second week."""
    term = Term(tmp_path)
    term.roster()
    term.meeting("week1/sync.vtt", FIRST)
    term.meeting("week2/sync.vtt", said(RED, 2))
    return term


def weeks(result):
    return {(meeting.team, result.intake.week_title(meeting.week)) for meeting in result.intake.meetings}


def test_week_folders_line_up_with_a_dated_file_in_one_of_them(numbered):
    numbered.meeting("week1/GMT20260908-182233_Recording.transcript.vtt", said(BLUE, 1))
    first, second = "the week of 7 September", "the week of 14 September"
    assert weeks(numbered.run()) == {("Blue", first), ("Red", first), ("Red", second)}
    with numbered.open() as course:
        assert overview(course.store).period == "2026-W38"
        assert [team.name for team in overview(course.store).teams if team.handed_in_nothing] == ["Blue"]


def test_weeks_that_cannot_be_lined_up_are_asked_about_until_the_first_day_is_set(numbered):
    numbered.meeting("2026-09-15.vtt", said(BLUE, 1))
    numbered.meeting("chat about it.vtt", said(BLUE, 2))
    result = numbered.run()
    assert "first_day" in result.intake.doubts[0]
    assert [report.path for report in result.fresh if "which week" in "".join(report.notes)] == ["chat about it.vtt"]
    numbered.approve_all()
    numbered.send()
    (numbered.folder / "teamlens.toml").write_text("[course]\nfirst_day = 2026-09-07\n")
    result = numbered.run()
    assert (result.intake.doubts, result.drafted) == ([], [])
    assert weeks(result) == {("Red", "Week 1"), ("Red", "Week 2"), ("Blue", "Week 2"), ("Blue", "")}


def test_a_run_names_each_meeting_that_gets_no_draft_and_each_draft_that_it_supersedes(sent):
    sent.meeting("red 2026-09-07.vtt", said(RED, "late"))
    sent.meeting("blue 2026-09-17.vtt", said(BLUE, "second"))
    late, second = sorted(sent.run().undrafted, reverse=True)
    assert late.startswith("red 2026-09-07 of Red has no draft") and "--all" in late
    assert second.startswith("blue 2026-09-17 of Blue is not in") and 'period = "meeting"' in second
    assert {item.meeting for item in sent.run(period="meeting").drafted} == {"blue 2026-09-17"}
    sent.meeting("red 2026-09-21.vtt", said(RED, 2))
    sent.run()
    sent.meeting("red 2026-09-28.vtt", said(RED, 3))
    [note] = sent.run().undrafted
    assert "4 drafts for the week of 21 September (Red)" in note


def test_a_run_lists_only_what_is_new_and_still_names_what_it_skips(term):
    (term.folder / "slides.pdf").write_text("%PDF")
    term.run()
    term.meeting("red 2026-09-21.vtt", said(RED, 2))
    printed = teamlens("run", term.folder, "--level", "both").stdout
    assert "red 2026-09-21.vtt: " in printed and "blue 2026-09-15" not in printed
    assert "3 files unchanged since the last run" in printed and "Skipped as before: slides.pdf" in printed


def test_scores_are_written_for_their_owner_alone(term, tmp_path):
    teamlens("score", term.folder / "red 2026-09-14.vtt", "-o", tmp_path / "scores.csv")
    assert stat.S_IMODE((tmp_path / "scores.csv").stat().st_mode) == 0o600


def test_a_table_that_names_its_meeting_is_saved_over_in_the_same_way(tmp_path):
    term = Term(tmp_path)
    for week in range(2):
        write_meeting(tmp_path / "transcript.csv", said(RED, week))
        assert len(term.run().drafted) == 4
        term.approve_all()
        term.send()
    result = term.run(window_minutes=5)
    assert ([meeting.name for meeting in result.intake.meetings], result.drafted) == (
        ["transcript", "transcript (2)"],
        [],
    )


def test_no_label_is_a_greeting(tmp_path):
    term = Term(tmp_path)
    term.meeting("week1.vtt", said(("SPEAKER_00", "SPEAKER_01", "P3"), 1))
    greetings = [item.text.splitlines()[0] for item in term.run().drafted]
    assert len(greetings) == 4 and not [line for line in greetings if "SPEAKER" in line or "P3" in line]
