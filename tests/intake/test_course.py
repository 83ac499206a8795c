"""A downloads folder becomes the right meetings."""

import datetime
import pickle
import random
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from teamlens.course.settings import load_settings
from teamlens.course.sketch import SAME_MEETING, overlap, shingles, sketch
from teamlens.course.utterances import COLUMNS, COURSE_COLUMNS
from teamlens.intake.course import read_course
from teamlens.store.known import Known
from tests.readers import writers
from tests.readers.test_formats import slack_export
from tests.readers.writers import meeting, table, zipped, zoom_vtt

RED, BLUE = ["Ann Lee", "Bo Chan", "Cy Dunn"], ["Di Eze", "Ed Fox", "Flo Gil"]
ROSTER = table([(name, "Team 1") for name in RED] + [(name, "Team 2") for name in BLUE], ("name", "team"))


def named(intake):
    return [(found.team, found.name) for found in intake.meetings]


def reports(intake):
    return {report.path: report for report in intake.files}


def test_an_empty_folder_has_no_meeting_and_stays_empty(course, tmp_path):
    intake, lines = course()
    assert (intake.meetings, tuple(lines), len(lines), list(tmp_path.iterdir())) == ([], COURSE_COLUMNS, 0, [])


def test_every_file_is_accounted_for_and_a_bad_one_stops_nothing(course):
    talk = zoom_vtt(meeting(RED))
    ours = [
        "outbox/a.vtt",
        "reports/a.vtt",
        "prompts/a.vtt",
        ".git/a.vtt",
        ".DS_Store",
        "README.txt",
        "~$a.docx",
        "codebook.toml",
    ]

    intake, lines = course(
        dict.fromkeys(ours, zoom_vtt(meeting(BLUE, seed=1)))
        | {"roster.csv": ROSTER, "week1.vtt": talk, "bad.vtt": talk.replace("00:00:05.000", "soon")}
        | {"syllabus.docx": writers.docx(["Course: Pumps", "Week 1: Pipes"]), "slides.pdf": "%PDF", "call.mp4": b"\0"}
        | {"scored.csv": "speaker,text,sentiwordnet,sentiment_score\nAnn Lee,Hi,0,0\n", "who.csv": "speaker,start\nA,1"}
    )
    found = reports(intake)
    week = found["week1.vtt"]
    assert (week.format, week.teams, week.speakers, week.lines, len(lines)) == ("WebVTT", ["Team 1"], 3, 12, 12)
    assert found["roster.csv"].students == 6
    assert {path for path in found if found[path].problem} == {"bad.vtt", "who.csv"}
    assert {path for path in found if found[path].skipped} == {"call.mp4", "scored.csv", "slides.pdf", "syllabus.docx"}
    assert len(found) == 8


def test_the_team_is_the_column_then_the_speakers_then_the_folder(course):
    strangers = ["Gus Hay", "Hal Ito"]
    intake, _ = course(
        {
            "roster.csv": ROSTER,
            "a.csv": table([("team 02", *row) for row in meeting(RED)], ("team", "speaker", "start", "end", "text")),
            "Team 2/b.vtt": zoom_vtt(meeting(["Ann", "Bo", "Di Eze"], seed=1)),
            "week3/team2/c.vtt": zoom_vtt(meeting(["Ann Lee", "Di Eze"], seed=2)),
            "transcripts/Owls/d.vtt": zoom_vtt(meeting(strangers, seed=3)),
            "lecture.vtt": zoom_vtt(meeting(RED + BLUE, seed=4)),
        }
    )
    assert named(intake) == [("Owls", "d"), ("Team 1", "b"), ("Team 2", "a"), ("Team 2", "week3 c")]
    assert "several teams" in reports(intake)["lecture.vtt"].skipped


def test_loose_files_with_no_roster_are_grouped_by_who_speaks_and_keep_their_team(course, tmp_path):
    intake, _ = course(
        {f"{name}.vtt": zoom_vtt(meeting(who, seed=name)) for name, who in (("b", RED), ("c", RED))}, keep=True
    )
    intake, _ = course({"a.vtt": zoom_vtt(meeting(BLUE))})
    assert named(intake) == [("Unnamed team 1", "b"), ("Unnamed team 1", "c"), ("Unnamed team 2", "a")]


def test_rows_are_contiguous_and_in_the_order_spoken(course):
    rows = [("m2", "A", 5, "d"), ("m1", "A", 9, "b"), ("m1", "B", "", "c"), ("m2", "B", 7, "e"), ("m1", "B", 1, "a")]
    frame = pd.DataFrame(rows, columns=["meeting", "speaker", "start", "text"]).assign(team="Red")
    assert list(course(tables=[frame])[1].text) == list("abcde")


def test_meetings_are_ordered_by_date_then_naturally(course):
    names = ["red/week10", "red/week9", "blue/GMT20261013-150212_Recording.transcript", "blue/a 20 Oct 2026"]
    files = {f"{name}.vtt": zoom_vtt(meeting(RED, seed=name)) for name in [*names, "blue/z 03-04-2026"]}
    intake, _ = course(files | {"blue/kickoff.docx": writers.teams_word(meeting(RED))})
    assert [(found.name, found.date and found.date.day, found.position) for found in intake.meetings] == [
        ("kickoff", 6, 0),
        ("GMT20261013-150212_Recording", 13, 1),
        ("a 20 Oct 2026", 20, 2),
        ("z 03-04-2026", None, 3),
        ("week9", None, 0),
        ("week10", None, 1),
    ]
    assert "ambiguous" in reports(intake)["blue/z 03-04-2026.vtt"].notes[0]


def test_a_date_in_the_talk_does_not_date_the_meeting(course):
    intake, _ = course({"red/a.txt": "Ann: Due on 2026-12-01.\nBo: Yes, 1 December 2026.\nAnn: Good.\n"})
    assert intake.meetings[0].date is None


def test_a_cloud_transcript_its_chat_and_its_recording_are_one_meeting(course):
    stem, rows = "GMT20261006-150212_Recording", meeting(RED, 3)
    files = {
        f"{stem}.transcript.vtt": zoom_vtt(rows),
        f"{stem}newChat.txt": writers.zoom_cloud_chat([("Bo Chan", 7, 0, "the link")]),
        f"{stem}.cc.vtt": zoom_vtt([("", 0, 9, "other words altogether")]),
        f"{stem}_640x360.mp4": b"\0",
    }
    intake, lines = course(files | {"roster.csv": ROSTER})
    assert [found.files for found in intake.meetings] == [list(files)]
    assert list(zip(lines.start, lines.medium, strict=True)) == [
        (0, "speech"),
        (5, "speech"),
        (7, "chat"),
        (10, "speech"),
    ]


def test_a_saved_chat_is_placed_by_the_wall_clock_or_else_after_the_talk(course):
    chat = writers.zoom_new_chat([("Bo Chan", 7, 0, "the link")])
    intake, lines = course(
        {
            "red/2026-10-06 23.59.00 Call/meeting_saved_closed_caption.txt": writers.zoom_captions(meeting(RED, 3)),
            "red/2026-10-06 23.59.00 Call/meeting_saved_chat.txt": chat,
            "red/week2.vtt": zoom_vtt(meeting(RED, 2, seed=1)),
            "red/week2_chat.txt": chat.replace("link", "slides"),
        }
    )
    assert named(intake) == [("red", "2026-10-06 23.59.00 Call"), ("red", "week2")]
    assert list(lines.start.fillna(-1)) == [0, 5, 7, 10, 0, 5, -1]


@pytest.mark.parametrize("lines", [4, 60])
def test_a_meeting_saved_twice_or_in_other_formats_counts_once(course, lines):
    rows, rng = meeting(RED, lines), random.Random(0)
    misheard = [
        ("SPEAKER_00", a, b, " ".join(w for w in text.split() if rng.random() > 0.08)) for _, a, b, text in rows
    ]
    intake, read = course(
        {
            "roster.csv": ROSTER,
            "week1.vtt": zoom_vtt(rows),
            "week1 (1).vtt": zoom_vtt(rows),
            "Check-in.docx": writers.teams_word(rows),
            "audio.json": writers.whisperx(misheard),
            "week2.vtt": zoom_vtt(meeting(RED, lines, seed=1)),
        }
    )
    assert named(intake) == [("Team 1", "week1"), ("Team 1", "week2")]
    assert (len(read), len(intake.meetings[0].files), intake.questions) == (2 * lines, 4, [])
    assert reports(intake)["audio.json"].skipped == "It is the same meeting as week1.vtt."


def test_meetings_that_follow_one_script_are_not_copies(course):
    rows = meeting(RED, 40)
    files = {"red/week1.vtt": zoom_vtt(rows), "red/week2.vtt": zoom_vtt(rows[:-1])}
    files |= {"red/retro.vtt": zoom_vtt([(*row[:3], other[3]) for row, other in zip(rows, rows[::-1], strict=True)])}
    assert len(course(files | {"blue/week1.vtt": zoom_vtt(rows)})[0].meetings) == 4


def test_a_name_stays_when_a_better_copy_arrives(course, tmp_path):
    intake, _ = course({"red/notes.txt": writers.plain(meeting(RED))}, keep=True)
    intake, lines = course({"red/call.vtt": zoom_vtt(meeting(RED)), "red/notes.csv": table(meeting(RED, seed=1))})
    assert {found.name: found.files[0] for found in intake.meetings} == {
        "notes": "red/call.vtt",
        "notes (red/notes.csv)": "red/notes.csv",
    }
    assert lines.end.notna().all()


def test_a_channel_is_cut_at_long_silences_and_its_exports_count_once(course):
    rows = [
        (who, at + hours * 3600, 0, f"{text} {hours}") for hours in (0, 1, 48) for who, at, _, text in meeting(RED, 3)
    ]
    accounts = [(who.lower()[:2], *rest) for who, *rest in rows]
    files = {"a.json": writers.discord_json(rows), "Studio - red [1].csv": writers.discord_csv(accounts)}
    intake, lines = course(files | {"old.json": writers.discord_json(rows[:2])})
    assert named(intake) == [("red", "red 2026-10-06 12.00"), ("red", "red 2026-10-08 12.00")]
    assert list(lines.start) == [0, 5, 10, 3600, 3605, 3610, 0, 5, 10]
    assert (set(lines.speaker), set(lines.medium)) == (set(RED), {"chat"})
    assert len(course(chat_gap_hours=72)[0].meetings) == 1


def test_a_slack_zip_in_a_course(course):
    intake, lines = course({"Studio Slack.zip": zipped(slack_export()), "roster.csv": ROSTER})
    assert [(found.team, found.date) for found in intake.meetings] == [
        ("Team 1", datetime.date(2026, 10, 6)),
        ("Team 1", datetime.date(2026, 10, 7)),
    ]
    assert list(lines.speaker) == ["Ann Lee", "Bo Chan"]
    assert "secret" not in intake.model_dump_json()


def test_the_whole_classs_channel_is_no_teams_meeting(course):
    rows = meeting(RED, 3) + [(who, at + 86400, 0, text) for who, at, _, text in meeting(BLUE, 3, seed=1)]
    intake, _ = course({"roster.csv": ROSTER, "general/2026-10-06.json": writers.slack(rows)})
    assert not intake.meetings
    assert "several teams" in intake.files[0].skipped


def test_a_chat_stays_with_its_transcript_whoever_typed(course):
    chat = writers.zoom_cloud_chat([("Di Eze", 7, 0, "just visiting")])
    intake, _ = course({"roster.csv": ROSTER, "call.vtt": zoom_vtt(meeting(RED)), "call chat.txt": chat})
    assert [(found.team, len(found.files)) for found in intake.meetings] == [("Team 1", 2)]


def test_a_table_with_dates_holds_a_meeting_for_each(course):
    intake, _ = course({"red/log.csv": "date,speaker,text\n13/10/2026,A,Later\n06/10/2026,A,First\n06/10/2026,B,Yes\n"})
    assert [(found.name, found.date.day) for found in intake.meetings] == [("log", 6), ("log 2026-10-13", 13)]


def test_a_student_who_changed_teams_keeps_their_lines_and_was_not_absent(course):
    intake, lines = course(
        {
            "roster.csv": ROSTER,
            "a 2026-10-06.vtt": zoom_vtt(meeting(["Ann Lee", "Bo Chan", "Flo Gil"], seed=1)),
            "b 2026-10-07.vtt": zoom_vtt(meeting(["Di Eze", "Ed Fox"], seed=2)),
            "b 2026-10-14.vtt": zoom_vtt(meeting(["Di Eze", "Flo Gil"], seed=3)),
        }
    )
    assert list(lines.team[lines.speaker == "Flo Gil"].unique()) == ["Team 1", "Team 2"]
    assert [found.absent for found in intake.meetings] == [["Cy Dunn"], [], ["Ed Fox"]]


def test_the_sample_course_needs_no_answers(course, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "teamlens/sample/course", tmp_path, dirs_exist_ok=True)
    intake, lines = course()
    assert (len(intake.meetings), intake.questions, set(lines.role)) == (18, [], {"student"})
    assert all(found.date for found in intake.meetings)


@pytest.mark.shared
@pytest.mark.parametrize(
    ("path", "meetings"),
    [("ami/utterances.csv.gz", 139), ("weights_task/utterances.csv", 7), ("delidata/utterances.csv", 400)],
)
def test_real_corpora_keep_every_row(course, tmp_path, path, meetings):
    original = pd.read_csv(Path(__file__).parents[3] / "shared/data" / path, keep_default_na=False, dtype=str)
    original[[name for name in COLUMNS if name in original]].to_csv(tmp_path / Path(path).name, index=False)
    intake, lines = course()
    texts = original.text.str.replace("\u00ad", "").str.split().str.join(" ")  # soft hyphens are dropped
    assert len(intake.meetings) == meetings
    assert sorted(zip(lines.team, lines.speaker, lines.text, strict=True)) == sorted(
        zip(original.team, original.speaker, texts, strict=True)
    )


def test_files_may_be_read_in_other_processes(course, tmp_path):
    with zipfile.ZipFile(tmp_path / "red.zip", "w") as archive:
        archive.writestr("week1.vtt", zoom_vtt(meeting(RED)))
    here = course({"roster.csv": ROSTER, "broken.vtt": "WEBVTT\n\n00:01 --> x\nhi", "slides.pdf": "%PDF"})

    def elsewhere(function, items):
        for item in items:
            copy, argument = pickle.loads(pickle.dumps((function, item)))
            yield pickle.loads(pickle.dumps(copy(argument)))

    there = read_course(tmp_path, load_settings(tmp_path), Known(), map=elsewhere)
    assert there.intake == here[0] and there.table().equals(here[1]) and len(here[1])


def test_activity_logs_and_repositories_are_no_meetings(course, tmp_path):
    log = "team,actor,time,event,text\nRed,Bo Chan,2026-10-06 18:00,commit,Mend the pump\n"
    files = {"red/week1.vtt": zoom_vtt(meeting(RED)), "events.csv": log, "red/code/people.csv": ROSTER}
    for folder in (tmp_path, tmp_path / "red/code"):
        (folder / ".git").mkdir(parents=True)
    intake, _ = course(files)
    assert len(intake.meetings) == 1
    assert {report.path for report in intake.files if "shown beside tasks" in report.skipped} == {
        "events.csv",
        "red/code",
    }


@pytest.mark.shared
@pytest.mark.parametrize("path", ["ami/utterances.csv.gz", "delidata/utterances.csv"])
def test_real_meetings_are_known_again_after_corrections_and_hardly_ever_taken_for_each_other(path):
    table = pd.read_csv(Path(__file__).parents[3] / "shared/data" / path, keep_default_na=False, dtype=str)
    texts, rng = (
        [list(lines) for _, lines in table.groupby([key for key in ("team", "meeting") if key in table])["text"]],
        random.Random(0),
    )
    hashes = [shingles(lines) for lines in texts]
    samples = [sketch(own) for own in hashes]
    confused = 0
    for sample, lines, own in zip(samples, texts, hashes, strict=True):
        corrected = ["misheard" if rng.random() < 0.05 else word for line in lines for word in line.split()]
        assert overlap(sample, shingles(corrected)) >= SAME_MEETING
        others = (other for other in hashes if other is not own and not other.isdisjoint(sample))
        confused += sum(overlap(sample, other) >= SAME_MEETING for other in others)
    assert confused <= len(texts) ** 2 / 100_000


@pytest.mark.parametrize(("first", "second"), [("Sep 24", "Oct 1"), ("Week 9", "Week 10"), ("46289", "46296")])
def test_a_tables_days_are_meetings_in_their_order_however_they_are_written(course, first, second):
    _, table = course({"Red/talk.csv": f"date,speaker,text\n{second},Ann,Later on\n{first},Bo,At first\n"})
    assert (table["text"].tolist(), table["meeting"].nunique()) == (["At first", "Later on"], 2)
