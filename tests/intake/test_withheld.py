import json

import pytest

from teamlens import Course, TeamLensError, score
from teamlens.intake.who_is_who import settle
from tests.readers.writers import save, zoom_vtt
from tests.support.command import teamlens
from tests.support.courses import PEOPLE, talk

ROSTER = "name,email,team,opted out\nAda Quill,a@example.edu,Red,\nBram Oyelaran,b@example.edu,Red,{}\n"
ROSTER += "Cleo Vance,c@example.edu,Blue,\nDov Marsh,d@example.edu,Blue,\n"


def vtt(labels, lines=9):
    return zoom_vtt([(who, 5 * n, 5 * n + 4, text) for n, (who, text) in enumerate(talk(labels, lines))])


def test_read_and_score_leave_out_a_student_who_has_just_opted_out_under_any_label(tmp_path):
    save(tmp_path / "roster.csv", ROSTER.format(""))
    save(tmp_path / "Red/week1.vtt", vtt(PEOPLE[:2]))
    with Course(tmp_path) as course:
        course.run(draft=False)
    save(tmp_path / "roster.csv", ROSTER.format("yes"))
    new = save(tmp_path / "Red/week2.vtt", vtt(["Ada Quill", "Bram's iPad", "SPEAKER_01"]))
    done = teamlens("read", new, "--json")
    assert [line["speaker"] for line in json.loads(done.stdout)["utterances"]] == ["Ada Quill"] * 3
    assert "6 lines left out" in done.stderr
    assert score(new)["speaker"].tolist() == ["Ada Quill"] * 3
    assert len(score(save(tmp_path / "Blue/week2.vtt", vtt(["Cleo Vance", "SPEAKER_01"])))) == 9


def test_anonymous_talk_of_no_known_team_says_how_to_go_on(tmp_path, course):
    intake, _ = course({"roster.csv": ROSTER.format("yes"), "call.vtt": vtt(["SPEAKER_00", "SPEAKER_01"])})
    first = intake.questions[0]
    assert not first.samples and "Cleo Vance" in first.candidates and "folder named after its team" in first.reason
    with Course(tmp_path) as opened, pytest.raises(TeamLensError, match=r"call\.vtt: .*To go on"):
        opened.run()
    settle(tmp_path, first, "Cleo Vance")
    [second] = course()[0].questions
    assert (second.team, second.candidates, len(second.samples)) == ("Blue", ["Cleo Vance", "Dov Marsh"], 3)


def test_such_labels_are_still_asked_about_after_something_was_forgotten(tmp_path, course):
    course({"roster.csv": ROSTER.format(""), "Red/week1.vtt": vtt(PEOPLE[:2])})
    with Course(tmp_path) as opened:
        opened.run(draft=False)
        opened.forget(student=PEOPLE[1])
    intake, _ = course({"call.vtt": vtt(["SPEAKER_00", "SPEAKER_01"], 30).replace("the", "a")})
    assert [question.label for question in intake.questions] == ["SPEAKER_00", "SPEAKER_01"]
    assert PEOPLE[1] not in intake.questions[0].candidates


def test_an_opt_out_in_a_new_download_beside_the_roster_counts_at_once(tmp_path):
    save(tmp_path / "admin/roster.csv", ROSTER.format(""))
    path = save(tmp_path / "Red/week1.vtt", vtt(PEOPLE[:2]))
    with Course(tmp_path) as course:
        course.run(draft=False)
    save(tmp_path / "admin/roster (1).csv", ROSTER.format("yes"))
    assert set(score(path)["speaker"]) == {"Ada Quill"}


@pytest.mark.parametrize("label", ["Bram Oyelaran (note taker)", "Bram Oyelaran - Notetaker"])
def test_a_student_who_takes_notes_is_no_bot_and_so_may_opt_out(course, label):
    speakers = ["Ada Quill", label, "Ada's Notetaker (Otter.ai)"]
    _, table = course({"roster.csv": ROSTER.format("yes"), "Red/week1.vtt": vtt(speakers)})
    assert dict(zip(table["speaker"], table["role"], strict=True)) == {"Ada Quill": "student", speakers[2]: "staff"}
