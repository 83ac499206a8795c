import json
import os
import shutil
import subprocess
from datetime import timedelta

import pandas as pd
import pytest

from teamlens.classifiers.models import SHIPPED
from teamlens.classifiers.scoring import score_utterances
from teamlens.course.errors import TeamLensError
from teamlens.live import Watcher, follower
from teamlens.live import watcher as watcher_module
from teamlens.live.meeting import RECENT
from teamlens.pipeline import Course
from teamlens.store import Store
from tests.support.captions import even, one_voice, settle, speak
from tests.support.command import COMMAND, teamlens
from tests.support.courses import PEOPLE, talk, write_roster


@pytest.fixture
def course(tmp_path):
    write_roster(tmp_path)
    with Course(tmp_path) as opened:
        yield opened


def nudged(course):
    """A watcher that has seen one voice take over a meeting, and the nudge that it proposes."""
    watcher = Watcher(course, "Ines")
    speak(course.folder / "live.vtt", even(lines=3))
    settle(watcher)
    speak(course.folder / "live.vtt", one_voice())
    return watcher, settle(watcher).nudges["Team 1"]


def let_pass(course, minutes):
    with Store(course.folder) as store:
        for item in store.feedback.all(nudges=True):
            store.feedback.change(item, "clock", "wait", expires=item.expires - timedelta(minutes=minutes))


def go_on(watcher, rows=None):
    speak(watcher.course.folder / "live.vtt", rows or one_voice(lines=4))
    return settle(watcher).nudges["Team 1"]


def outbox(course):
    return [path.read_text(encoding="utf-8").strip() for path in course.folder.glob("outbox/*/*.md")]


def test_only_new_lines_and_their_neighbours_are_scored_and_they_score_as_in_a_run(course, monkeypatch):
    sizes = []

    def counted(table, **options):
        sizes.append(len(table))
        return score_utterances(table, **options)

    monkeypatch.setattr(watcher_module, "score_utterances", counted)
    watcher = Watcher(course, "Ines")
    sizes.clear()
    speak(course.folder / "live.vtt", talk(lines=200))
    settle(watcher)
    settle(watcher)
    speak(course.folder / "live.vtt", talk(lines=2))
    [live] = settle(watcher).meetings
    assert sizes == [RECENT + 8, 2 + 16]
    pd.testing.assert_frame_equal(live.scored, score_utterances(live.said).tail(RECENT), atol=1e-3)


def test_a_corrected_caption_is_scored_again(course):
    watcher, path = Watcher(course, "Ines"), course.folder / "live.vtt"
    speak(path, [*talk(lines=20), (PEOPLE[0], "We should by a moat or."), *talk(lines=20)])
    settle(watcher)
    path.write_text(path.read_text().replace("by a moat or", "buy a motor"))
    [live] = settle(watcher).meetings
    assert live.scored.loc[21, "text"] == "We should buy a motor."


def test_half_a_cue_loses_nothing_and_is_reported_only_if_it_lasts(course, monkeypatch):
    monkeypatch.setattr(follower, "_SETTLE_SECONDS", 3600)
    watcher, path = Watcher(course, "Ines"), course.folder / "live.vtt"
    speak(path, talk(lines=6))
    settle(watcher)
    whole = path.read_text()
    path.write_text(f"{whole}00:00:30.000 --> 00:")
    board = settle(watcher)
    assert ([len(live.said) for live in board.meetings], board.problems) == ([6], [])
    monkeypatch.setattr(follower, "_SETTLE_SECONDS", 0)
    assert "live.vtt: The cue at line" in settle(watcher).problems[0]
    path.write_text(f"{whole}00:00:30.000 --> 00:00:33.000\n{PEOPLE[1]}: And the rest.\n")
    board = settle(watcher)
    assert ([len(live.said) for live in board.meetings], board.problems) == ([7], [])


def test_old_files_stay_off_the_board_and_a_finished_transcript_gets_no_nudge(course):
    speak(course.folder / "old.vtt", talk())
    os.utime(course.folder / "old.vtt", (0, 0))
    watcher = Watcher(course, "Ines")
    assert not settle(watcher).meetings
    speak(course.folder / "finished.vtt", one_voice())
    board = settle(watcher)
    assert [live.meeting.files for live in board.meetings] == [["finished.vtt"]]
    assert "dominant_speaker" in [finding.kind for finding in board.meetings[0].concerns]
    assert not board.nudges
    (course.folder / "finished.vtt").unlink()
    assert not settle(watcher).meetings


def test_a_student_who_opted_out_is_neither_shown_nor_nudged(tmp_path):
    people = (*PEOPLE, "Dara Finch")
    write_roster(tmp_path, people)
    with Course(tmp_path, reading={"opted_out": ["Dara Finch"]}) as course:
        watcher, nudge = nudged(course)
        speak(tmp_path / "live.vtt", [("Dara Finch", "Keep this to yourselves.")])
        [live] = settle(watcher).meetings
    assert "Dara Finch" not in {*live.said["speaker"], *nudge.to}


def test_a_nudge_goes_only_when_approved_and_apart_from_the_weekly_queue(course):
    speak(course.folder / "last-week.vtt", talk(shift=3))
    [draft] = course.run().drafted
    [approved] = course.approve(draft.id)
    watcher, nudge = nudged(course)
    assert (nudge.to, outbox(course)) == (list(PEOPLE), [])
    assert not any(name.split()[0] in nudge.text for name in PEOPLE)
    course.approve(nudge.id)
    assert {parcel.feedback.id for parcel in course.preview("files")} == {draft.id}

    watcher.approve_and_send(course.store.feedback.get(nudge.id))
    assert outbox(course) == [nudge.text] * 3
    assert course.feedback() == [approved]
    assert ("Ines", "sent") in {(event.actor, event.action) for event in course.log() if event.id == nudge.id}
    course.run()
    assert course.store.feedback.get(nudge.id).status == "sent"


def test_a_weekly_send_leaves_an_approved_nudge_alone(course):
    course.approve(nudged(course)[1].id)
    assert course.send("files") == []


def test_a_stale_nudge_cannot_be_approved_or_sent(course):
    watcher, nudge = nudged(course)
    course.approve(nudge.id)
    let_pass(course, 4)
    assert course.preview("files", nudges=True) == []
    with pytest.raises(TeamLensError, match="has expired"):
        watcher.approve_and_send(course.store.feedback.get(nudge.id))
    assert settle(watcher).nudges["Team 1"].status == "superseded"
    assert not outbox(course)


def test_the_rate_holds_through_a_restart(course):
    _, first = nudged(course)
    let_pass(course, 12)
    watcher = Watcher(course, "Ines")
    settle(watcher)
    assert go_on(watcher).id == first.id
    let_pass(course, 2)
    second = go_on(watcher)
    assert (second.status, second.focus) == ("draft", first.focus)
    assert second.text != first.text


def test_what_was_rejected_is_not_proposed_again(course):
    watcher, first = nudged(course)
    watcher.reject(first)
    let_pass(course, 30)
    assert go_on(watcher).id == first.id


def test_a_nudge_is_withdrawn_when_its_finding_passes(course):
    watcher, _ = nudged(course)
    assert go_on(watcher, even(lines=RECENT)).status == "superseded"


def test_forgetting_a_student_reaches_the_nudges(course):
    nudged(course)
    course.run()
    course.forget(student=PEOPLE[2])
    assert PEOPLE[2].encode() not in course.store.database.path.read_bytes()


def test_without_a_terminal_it_prints_and_sends_what_the_command_approves(course):
    speak(course.folder / "live.vtt", even(lines=3))
    with subprocess.Popen([*COMMAND, "watch", course.folder], stdout=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stdout if "3 lines" in line)
            speak(course.folder / "live.vtt", one_voice())
            offer = next(line for line in process.stdout if line.startswith("Nudge for Team 1"))
            assert teamlens("approve", course.folder, offer.split("COURSE ")[1].split(")")[0]).returncode == 0
            next(line for line in process.stdout if line.endswith("sent.\n"))
        finally:
            process.kill()
    assert len(outbox(course)) == 3


@pytest.mark.parametrize(("via", "section"), [("canvas", "canvas"), ("email", "smtp")])
def test_a_route_that_is_not_set_up_is_refused_at_the_start(course, via, section):
    with pytest.raises(TeamLensError, match=rf"(?i){section}"):
        Watcher(course, "Ines", via)


@pytest.mark.parametrize("change", ["opt out", "new address"])
def test_a_nudge_follows_a_roster_that_changed_after_it_was_proposed(course, change):
    watcher, nudge = nudged(course)
    if change == "opt out":
        (course.folder / "consent.csv").write_text(f"name,opted out\n{PEOPLE[1]},yes\n")
    else:
        write_roster(course.folder, domain="other.example")
    with pytest.raises(TeamLensError, match="roster has changed"):
        watcher.approve_and_send(nudge)
    assert outbox(course) == []


def test_a_retrained_model_is_judged_on_its_own_ranges(course, tmp_path_factory):
    model = shutil.copytree(SHIPPED, tmp_path_factory.mktemp("models") / "own")
    reference = json.loads((model / "reference.json").read_text())
    reference["ranges"]["negotiation"] = [0.98, 0.99]
    (model / "reference.json").write_text(json.dumps(reference))
    with Course(course.folder, classifier=str(model)) as retrained:
        watcher = Watcher(retrained, "Ines")
        speak(course.folder / "live.vtt", talk())
        [live] = settle(watcher).meetings
    assert live.analysis.usual["negotiation"] == (0.98, 0.99)
