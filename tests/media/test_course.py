"""Recordings in a course, with the signal processing scripted: each file holds the result that it is to give."""

import csv
import json
import pickle
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from teamlens import Course, Progress, TeamLensError
from teamlens.eval.scripted_llm import reading, serve, shape_of
from teamlens.intake.who_is_who import ANSWERS_FILE, settle
from teamlens.media.work import work_on
from teamlens.readers.tracks import track_speaker
from teamlens.readers.transcript import POORLY_SEPARATED
from tests.readers.writers import save, zoom_vtt
from tests.support.command import teamlens
from tests.support.courses import PEOPLE, TALK, talk

VOICES = ("SPEAKER_00", "SPEAKER_01", "SPEAKER_02")
OTHERS = ("Dov Marsh", "Eun Park")
SECRET = "The zeppelin needs a quokka."
ZOOM = "Red/2026-09-15 10.00.00 Zoom Meeting"
SEEN = {
    "voice": {"start": [0], "end": [300], "voice": [0.75]},
    "faces": {"start": [0], "end": [300], "head": [1.0], "face": [0.5], "people": [3], "neutral": [1.0]},
}


def timed(rows):
    return [(who, 5 * n, 5 * n + 4, text) for n, (who, text) in enumerate(rows)]


def recording(rows=None, separated=True):
    return json.dumps({"lines": timed(talk(VOICES) if rows is None else rows), "separated": separated, "notes": []})


class Studio:
    """Stands in for `work_on`, and keeps the tasks."""

    def __init__(self):
        self.tasks, self.stop_at = [], None

    def __call__(self, task, progress=None):
        self.tasks.append(pickle.loads(pickle.dumps(task)))
        if task.path.name == self.stop_at:
            (task.checkpoints / "words.json").write_text(SECRET)
            raise KeyboardInterrupt
        if task.kind != "transcript":
            return {"spans": SEEN[task.kind], "notes": []}
        try:
            heard = [json.loads(path.read_text()) for path in task.tracks or [task.path]]
        except ValueError:
            return TeamLensError("It is damaged.")
        return heard[0] | {"lines": sorted((line for one in heard for line in one["lines"]), key=lambda line: line[1])}


@pytest.fixture
def studio(monkeypatch):
    monkeypatch.setattr("teamlens.media.work.work_on", scripted := Studio())
    return scripted


@pytest.fixture
def run(tmp_path, studio):
    def run(files=None, out=(), roster=True, **options):
        rows = [(name, team) for team, names in (("Red", PEOPLE), ("Blue", OTHERS)) for name in names]
        listed = [f"{name},{name[:3]}@example.edu,{team},{'yes' * (name in out)}\n" for name, team in rows]
        if roster:
            save(tmp_path / "roster.csv", "name,email,team,opted out\n" + "".join(listed))
        for name, content in (files or {}).items():
            save(tmp_path / name, content)
        studio.tasks.clear()
        with Course(tmp_path, **options) as course:
            result = course.run()
            result.files = {report.path: report for report in result.intake.files}
            result.meetings = {analysis.meeting.team: analysis for analysis in course.meetings()}
            result.texts = [item.text for item in course.feedback() if item.status == "draft"]
        return result

    return run


def name_the_voices(folder, result, names=PEOPLE):
    for question in result.intake.questions:
        if question.team == "Red":
            settle(folder, question, names[VOICES.index(question.label)])


def held(folder, words=SECRET):
    """Whether anything that TeamLens wrote holds the words."""
    files = [*(folder / ".teamlens").rglob("*"), *folder.glob("reports/**/*"), folder / ANSWERS_FILE]
    return any(path.is_file() and words.encode() in path.read_bytes() for path in files)


def tracks(*names):
    rows = timed([*talk(names), (names[0], SECRET)])
    return {
        f"{ZOOM}/Audio Record/audio{name.replace(' ', '')}{n}1234.m4a": json.dumps(
            {"lines": [(name.replace(" ", ""), *row[1:]) for row in rows if row[0] == name], "separated": True}
            | {"notes": []}
        )
        for n, name in enumerate(names)
    }


BLUE = {"Blue/week1.mp4": recording(talk(VOICES[:2], shift=3))}
BESIDE = {"Red/week1.vtt": zoom_vtt(timed(talk())), "Red/week1.mp4": "never decoded"}
WITH_SECRET = {"Red/week1.mp4": recording([*talk(VOICES), (VOICES[1], SECRET)])}


def test_a_recording_alone_is_transcribed_once_and_its_labels_wait(run, studio, tmp_path):
    result = run({"Red/week1.mp4": recording()})
    assert [(task.kind, task.speakers) for task in studio.tasks] == [("transcript", 3)]
    assert [(q.label, q.candidates, len(q.samples)) for q in result.intake.questions] == [
        (label, list(PEOPLE), 3) for label in VOICES
    ]
    assert result.meetings["Red"].windows[0].basis == ["polarity"]
    assert "SPEAKER_02" in teamlens("speakers", tmp_path).stdout
    name_the_voices(tmp_path, result)
    result = run()
    assert not studio.tasks and result.meetings["Red"].meeting.name == "week1"
    assert [item.to for item in result.drafted] == [list(PEOPLE)]


def test_the_transcript_beside_a_recording_is_used_and_nothing_heavy_loads(run, studio, tmp_path):
    result = run(BESIDE)
    assert not studio.tasks and result.ok and result.meetings["Red"].meeting.files == list(BESIDE)
    assert not (tmp_path / ".teamlens" / "recordings").exists()
    script = "import sys, teamlens; teamlens.Course(sys.argv[1]).run(); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=True).stdout
    assert not {"teamlens.media", "av", "librosa", "faster_whisper", "cv2"} & set(loaded.split())


def test_the_switches_fill_all_four_parts_only_while_they_are_on(run, studio, tmp_path):
    said = []

    class Listener(Progress):
        say = said.append

    [window] = run(BESIDE, faces=True, voice=True).meetings["Red"].windows
    assert window.basis == ["polarity", "voice", "head", "face"] and window.parts["voice"] == 0.75
    with Course(tmp_path) as course:
        assert course.run_again(Listener()).scored == 0
        assert course.export()["meetings"][0]["windows"][0]["coverage"]["head"] == 1
        course.report()
    assert "Art. 5(1)(f)" in said[0]
    [row] = csv.DictReader((tmp_path / "reports/instructor/windows.csv").open(encoding="utf-8-sig"))
    assert (row["head"], row["head_coverage"], row["basis"]) == ("1.0", "1.0", "polarity; voice; head; face")
    assert "Heads up" in next(tmp_path.glob("reports/instructor/meeting_Red*")).read_text(encoding="utf-8")
    assert run().meetings["Red"].windows[0].parts["head"] is None
    assert run(faces=True).meetings["Red"].windows[0].basis == ["polarity", "head", "face"]
    assert not studio.tasks


def test_the_llm_compares_with_the_windows_and_the_drafter_hears_nothing_of_them(run, tmp_path):
    def lively(request):
        return reading(request, "high") if shape_of(request) == "Notes" else None

    with serve(lively) as server:
        result = run(BESIDE, faces=True, voice=True, llm="openai:scripted", base_url=server.url)
    [prompt] = [prompt for prompt in server.prompts("Settlement") if "Engagement (" in prompt]
    assert "voice 0.75, head 1.00, face 0.50" in prompt
    assert not any(
        "0.75" in other or re.search("(engagement|outlook) is", other)
        for other in server.prompts("Notes") + server.prompts("Messages")
    )
    with Course(tmp_path) as course:
        compared = {one["dimension"]: one for one in course.export()["meetings"][0]["judgment"]["comparisons"]}
    assert compared["engagement"]["index"] == result.meetings["Red"].engagement


def test_the_voices_of_staff_are_left_out(run, studio):
    run(BESIDE | {"Red/week1.vtt": zoom_vtt(timed([("Instructor", "Welcome, all."), *talk()]))}, voice=True)
    assert [task.leave_out for task in studio.tasks] == [((0, 4),)]


def test_zooms_video_sound_tracks_and_chat_are_one_meeting(run, studio):
    files = {f"{ZOOM}/video1234.mp4": "picture", f"{ZOOM}/audio1234.m4a": "sound", **tracks(*PEOPLE)}
    result = run(files | {f"{ZOOM}/chat.txt": "10:01:02 From Ada Quill to Everyone:\n\tthe link\n"}, faces=True)
    [meeting] = result.intake.meetings
    assert (len(meeting.files), str(meeting.date), result.intake.questions) == (6, "2026-09-15", [])
    assert [(t.kind, t.path.name, len(t.tracks)) for t in studio.tasks] == [
        ("transcript", "audio1234.m4a", 3),
        ("faces", "video1234.mp4", 0),
    ]
    assert {person.speaker for person in result.meetings["Red"].participants} == set(PEOPLE)


def test_each_piece_of_a_recording_has_its_own_tracks(run, studio):
    names = ["audio1234.m4a", "audio5678.m4a", *(f"Audio Record/audioAdaQuill1{n}.m4a" for n in (1234, 5678))]
    run({f"{ZOOM}/{name}": recording([("AdaQuill", name)]) for name in names})
    assert [(task.path.stem[-4:], [track.stem[-4:] for track in task.tracks]) for task in studio.tasks] == [
        ("1234", ["1234"]),
        ("5678", ["5678"]),
    ]


def test_of_zooms_views_the_gallery_is_measured(run, studio):
    stem = "Red/GMT20260915-100000_Recording"
    views = {f"{stem}{ending}": ending for ending in ("_640x360.mp4", "_as_1600x900.mp4", "_gvo_1280x720.mp4", ".m4a")}
    run(views | {f"{stem}.transcript.vtt": BESIDE["Red/week1.vtt"]}, faces=True, voice=True)
    assert [task.path.read_text() for task in studio.tasks] == [".m4a", "_gvo_1280x720.mp4"]


def test_numbered_videos_are_different_meetings(run, studio):
    result = run({"Red/video1.mp4": "x", "Red/video1.vtt": BESIDE["Red/week1.vtt"], "Red/video2.mp4": recording([])})
    assert [task.path.name for task in studio.tasks] == ["video2.mp4"]
    assert "No speech" in result.files["Red/video2.mp4"].skipped


@pytest.mark.parametrize(
    ("path", "speaker"),
    [
        ("Audio Record/audioJohnSmith98796876.m4a", "JohnSmith"),
        ("audio record/audio_only_16778240_John Smith.m4a", "John Smith"),
        ("Red/audio98796876.m4a", None),
    ],
)
def test_a_track_is_known_by_its_folder_and_names_its_speaker(tmp_path, path, speaker):
    assert track_speaker(tmp_path / path) == speaker


def test_a_bad_recording_is_one_problem_and_the_rest_is_read(run, tmp_path):
    with zipfile.ZipFile(tmp_path / "late.zip", "w") as archive:
        archive.writestr("week3.mp4", recording())
        archive.writestr("week4.vtt", zoom_vtt(timed(talk())))
    result = run(BLUE | {"Red/week2.mp4": "cut sho"})
    assert [report.path for report in result.problems] == ["late.zip/week3.mp4", "Red/week2.mp4"]
    assert set(result.meetings) == {"Red", "Blue"}


def test_a_transcript_that_cannot_be_read_is_not_replaced_by_a_transcription(run, studio):
    run(BESIDE)
    result = run(BLUE | {"Red/week1.vtt": ""})
    assert [task.name for task in studio.tasks] == list(BLUE) and "Red" in result.meetings
    assert "Correct or remove" in result.files["Red/week1.mp4"].skipped


def test_a_missing_extra_is_one_problem_with_the_command_that_mends_it(run, tmp_path, monkeypatch):
    run(BESIDE)
    save(tmp_path / "Blue/week1.mp4", "x")
    monkeypatch.setattr("teamlens.media.work.work_on", work_on)
    monkeypatch.setattr("teamlens.media.models.missing_libraries", lambda: ["av"])
    with Course(tmp_path, faces=True) as course:
        result = course.run()
    assert [(report.path, "pip install" in report.problem) for report in result.problems] == [
        ("Blue/week1.mp4", True),
        ("Red/week1.mp4", True),
    ]
    assert [meeting.team for meeting in result.intake.meetings] == ["Red"]


def test_an_interrupted_run_keeps_what_was_done(run, studio):
    studio.stop_at = "week2.mp4"
    with pytest.raises(KeyboardInterrupt):
        run(BLUE | {"Red/week2.mp4": recording()})
    checkpoints, studio.stop_at = studio.tasks[-1].checkpoints, None
    assert (checkpoints / "words.json").exists()
    assert len(run().meetings) == 2
    assert [task.checkpoints for task in studio.tasks] == [checkpoints] and not checkpoints.exists()


def test_answers_follow_a_moved_recording_and_lapse_with_a_new_transcription(run, studio, tmp_path):
    name_the_voices(tmp_path, run({"Red/week1.mp4": recording()}))
    run()
    shutil.move(tmp_path / "Red/week1.mp4", tmp_path / "Red/kickoff.mp4")
    result = run()
    assert (studio.tasks, result.intake.questions, result.meetings["Red"].meeting.name) == ([], [], "week1")
    assert len(run(media={"speakers": 4}).intake.questions) == 3
    assert len(list((tmp_path / ".teamlens/recordings").iterdir())) == 1


def test_a_student_who_joins_later_does_not_undo_earlier_transcriptions(run, studio):
    run({"Red/week1.mp4": recording()})
    run({"late.csv": "name,email,team\nFay Ng,fay@example.edu,Red\n"})
    assert not studio.tasks


LOPSIDED = [(VOICES[0] if n % 6 else VOICES[1], TALK[n % 11]) for n in range(90)] + [(VOICES[2], "Okay, see you.")]
OF_SHARES = re.compile(r"share of|evenly|airtime|the talking|of the (words|talk)|few of your|little of what|Not much")


@pytest.mark.parametrize("rows", [LOPSIDED, talk(VOICES, 90)], ids=["lopsided", "even"])
@pytest.mark.parametrize("separated", [True, False])
def test_poor_separation_tells_no_student_of_their_share(run, tmp_path, rows, separated):
    name_the_voices(tmp_path, run({"Red/week1.mp4": recording(rows, separated)}))
    result = run(level="both")
    analysis = result.meetings["Red"]
    kinds = {finding.kind for finding in analysis.findings}
    assert len(result.texts) == 4
    assert bool(kinds & {"dominant_speaker", "quiet_member", "shared_floor"}) == separated
    assert any(finding.speaker for finding in analysis.findings) == separated
    assert any(person.share for person in analysis.participants) == separated
    with Course(tmp_path) as course:
        drafts = [item for item in course.feedback() if item.status == "draft"]
        course.approve(*(item.id for item in drafts))
        pages = course.report().student_pages
    assert ["Your share" in page.read_text(encoding="utf-8") for page in pages] == [separated] * 3
    if not separated:
        assert not any(map(OF_SHARES.search, result.texts))
        assert not {item.focus for item in drafts} & {"quiet_member", "dominant_speaker"}


def test_a_transcript_can_say_that_its_speakers_were_poorly_separated(run):
    text = zoom_vtt(timed(talk())).replace("WEBVTT", f"WEBVTT\n\nNOTE {POORLY_SEPARATED}", 1)
    assert not run({"Red/week1.vtt": text}).meetings["Red"].meeting.separated


def test_a_recording_that_may_hold_a_student_who_opted_out_is_not_transcribed(run, studio):
    result = run(BLUE | WITH_SECRET | {"loose.mp4": recording(talk(VOICES, 20))}, out=[PEOPLE[1]])
    assert [task.name for task in studio.tasks] == ["Blue/week1.mp4"]
    assert "opted out" in result.files["Red/week1.mp4"].skipped
    assert "folder named after" in result.files["loose.mp4"].skipped


def test_with_no_roster_an_opt_out_who_is_not_heard_may_be_in_any_recording(run, studio):
    with pytest.raises(TeamLensError, match="opted out"):
        run(WITH_SECRET, roster=False, reading={"opted_out": [PEOPLE[1]]})
    assert not studio.tasks


def test_a_misspelt_opt_out_stops_the_run_before_anything_is_transcribed(run, studio):
    with pytest.raises(TeamLensError, match="not on the roster"):
        run(WITH_SECRET, reading={"opted_out": ["Brahm Oyelarin"]})
    assert not studio.tasks


def test_their_team_has_no_voice_or_face_figures_and_loses_those_that_it_had(run, studio, tmp_path):
    run(BESIDE, faces=True, voice=True)
    analysis = run(out=[PEOPLE[1]], faces=True, voice=True).meetings["Red"]
    assert not studio.tasks and analysis.windows[0].basis == ["polarity"]
    assert any("Voices and faces were not measured" in limit for limit in analysis.limits)
    assert not list((tmp_path / ".teamlens/recordings").iterdir())


def test_with_tracks_only_those_surely_of_others_are_transcribed(run, studio, tmp_path):
    run({f"{ZOOM}/audio1234.m4a": "sound", **tracks(*PEOPLE, "iPhone")})
    assert held(tmp_path)
    result = run(out=[PEOPLE[0]], voice=True)
    [task] = studio.tasks
    assert [track_speaker(track) for track in task.tracks] == ["BramOyelaran", "CleoVance"]
    assert not held(tmp_path) and not result.intake.questions
    assert [person.share for person in result.meetings["Red"].participants] == [None, None]


@pytest.mark.parametrize("named", [True, False])
def test_a_late_opt_out_erases_the_transcription_and_all_that_quotes_it(run, studio, tmp_path, named):
    result = run(WITH_SECRET | {"Blue/week1.mp4": recording([(VOICES[0], "Something else entirely.")])})
    if named:
        name_the_voices(tmp_path, result)
        run()
    with Course(tmp_path) as course:
        course.report()
    assert held(tmp_path)
    assert set(run(out=[PEOPLE[1]]).meetings) == {"Blue"}
    assert not studio.tasks and not any(held(tmp_path, words) for words in (SECRET, *TALK))


def test_a_voice_named_as_a_guest_who_opted_out_erases_the_transcription_for_good(run, studio, tmp_path):
    name_the_voices(
        tmp_path,
        run(WITH_SECRET | {"Blue/a.vtt": zoom_vtt(timed(talk(OTHERS, 8)))}, out=[OTHERS[0]]),
        (PEOPLE[0], OTHERS[0], PEOPLE[2]),
    )
    for _ in range(2):
        assert "Red" not in run(out=[OTHERS[0]]).meetings
        assert not studio.tasks and not held(tmp_path)


def test_an_opt_out_erases_the_checkpoints_of_an_interrupted_run(run, studio, tmp_path):
    studio.stop_at = "week1.mp4"
    with pytest.raises(KeyboardInterrupt):
        run(WITH_SECRET)
    assert held(tmp_path)
    with pytest.raises(TeamLensError, match="no meeting"):
        run(out=[PEOPLE[1]])
    assert not held(tmp_path)


@pytest.mark.parametrize("what", [{"student": PEOPLE[1]}, {"meeting": "week1", "team": "Red"}, {"everything": True}])
def test_forget_erases_the_transcription_and_it_is_not_made_again(run, studio, tmp_path, what):
    run(BLUE | WITH_SECRET, faces=True)
    with Course(tmp_path) as course:
        course.forget(**what)
    assert not held(tmp_path)
    shutil.move(tmp_path / "Red/week1.mp4", tmp_path / "Red/renamed.mp4")
    result = run({"Blue/later.vtt": zoom_vtt(timed([(OTHERS[0], "A new start.")]))}, faces=True)
    assert not studio.tasks and not held(tmp_path)
    assert len(result.intake.meetings) == (1 if "everything" in what else 2)


def test_forgetting_a_student_takes_the_voice_and_face_figures_from_their_teams_meetings(run, studio, tmp_path):
    run(BESIDE, faces=True, voice=True)
    with Course(tmp_path) as course:
        course.forget(student=PEOPLE[1])
        assert course.meetings()[0].windows[0].basis == ["polarity"]
    assert not list((tmp_path / ".teamlens/recordings").iterdir())
    run({"roster.csv": "name,email,team\nAda Quill,ada@example.edu,Red\n"}, roster=False, faces=True)
    assert not studio.tasks
