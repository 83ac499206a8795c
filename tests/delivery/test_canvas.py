import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient
from teamlens.course.progress import Progress
from teamlens.pipeline import Course
from teamlens.readers import read_file
from tests.delivery.canvas_server import HANG, SAVE_AND_502, SAVE_AND_HANG, canvas_server
from tests.delivery.messages import ADA, BRAM, TEXT, approve, queue, send, status


def test_comments_reach_the_recipients_alone_and_touch_no_grade(tmp_path, canvas):
    queue(tmp_path)
    queue(tmp_path, [BRAM], "For you alone.", level="individual")
    send(tmp_path, "canvas", **canvas.settings())
    assert canvas.comments == {11: [TEXT], 12: [TEXT, "For you alone."], 13: [TEXT], 14: [], 15: []}
    assert {key for form in canvas.forms for key in form} == {"comment[text_comment]", "comment[group_comment]"}


def test_a_comment_goes_on_the_students_latest_attempt(tmp_path, canvas):
    queue(tmp_path)
    canvas.attempts = {11: 3, 12: 1}
    send(tmp_path, "canvas", **canvas.settings())
    assert [form.get("comment[attempt]") for form in canvas.forms] == ["3", "1", None]


def test_a_student_with_an_observer_waits_unless_the_instructor_allows_it(tmp_path, canvas):
    queue(tmp_path, [ADA, BRAM])
    canvas.observers = [12]
    assert send(tmp_path, "canvas", **canvas.settings()) == {"Ada": "sent", "Bram": "waiting"}
    assert not canvas.comments[12]
    assert send(tmp_path, "canvas", **canvas.settings(observers=True)) == {"Bram": "sent"}


def test_nobody_is_guessed(tmp_path, canvas):
    people = [
        Recipient(name="Dev Anand", id="14"),
        Recipient(name="Esme Holt", email="esme@example.edu"),
        Recipient(name="Ada Quill"),
        Recipient(name="Finn Berg", id="13"),
        Recipient(name="Cleo Vance", id="13", email="ada@example.edu"),
    ]
    queue(tmp_path, people)
    with Course(tmp_path, **canvas.settings()) as course:
        parcels = course.preview("canvas")
    assert [(p.address, bool(p.obstacle)) for p in parcels] == [("14", False), ("15", False), *[("", True)] * 3]
    assert not canvas.forms


@pytest.mark.parametrize(
    ("steps", "outcome", "comments"),
    [
        ([(429, ""), (403, "403 Forbidden (Rate Limit Exceeded)")], "sent", 1),
        ([(429, "")] * 5, "waiting", 0),
        ([(403, "Not allowed")], "failed", 0),
        ([(401, "Not allowed")], "failed", 0),
        ([SAVE_AND_502], "sent", 1),
        ([SAVE_AND_HANG], "sent", 1),
        ([(502, "")], "unknown", 0),
        ([HANG], "unknown", 0),
    ],
)
def test_throttling_is_retried_and_a_timeout_is_looked_into(tmp_path, canvas, steps, outcome, comments):
    queue(tmp_path, [ADA, BRAM])
    canvas.script[11] = list(steps)
    timeout = 2 if {HANG, SAVE_AND_HANG} & set(steps) else 60
    assert send(tmp_path, "canvas", **canvas.settings(timeout=timeout)) == {"Ada": outcome, "Bram": "sent"}
    assert (len(canvas.comments[11]), len(canvas.comments[12])) == (comments, 1)


def test_a_comment_that_appeared_late_is_not_posted_again(tmp_path, canvas):
    id = queue(tmp_path, [ADA])
    canvas.script[11] = [(504, "")]
    send(tmp_path, "canvas", **canvas.settings())
    canvas.comments[11].append(TEXT)
    approve(tmp_path, id)
    assert send(tmp_path, "canvas", **canvas.settings()) == {"Ada": "sent"}
    assert canvas.comments[11] == [TEXT]


def test_last_weeks_identical_comment_is_no_proof_of_this_one(tmp_path, canvas):
    queue(tmp_path, [ADA, BRAM])
    canvas.comments[11], canvas.comments[12], canvas.script[11] = [TEXT], [TEXT], [(504, "")]
    assert send(tmp_path, "canvas", **canvas.settings()) == {"Ada": "unknown", "Bram": "sent"}
    assert canvas.comments[12] == [TEXT, TEXT]


@pytest.mark.parametrize(
    ("token", "fault", "message"),
    [
        ("expired", {}, "refused the token"),
        ("", {}, "TEAMLENS_CANVAS__TOKEN"),
        (None, {"assignment": 404}, "does not exist"),
        (None, {"assignment": None}, "Set assignment"),
        (None, {"url": ""}, "needs url and course"),
        (None, {"url": "ftp://127.0.0.1"}, "must begin with https"),
    ],
)
def test_a_wrong_setting_leaves_the_messages_approved(tmp_path, canvas, monkeypatch, token, fault, message):
    if token is not None:
        monkeypatch.setenv("TEAMLENS_CANVAS__TOKEN", token)
    id = queue(tmp_path)
    with pytest.raises(TeamLensError, match=message):
        send(tmp_path, "canvas", **canvas.settings(**fault))
    assert (status(tmp_path, id), canvas.forms) == ("approved", [])


def test_the_token_does_not_follow_a_link_to_another_server(tmp_path, canvas):
    queue(tmp_path)
    with canvas_server() as other, pytest.raises(TeamLensError, match="your token goes only to"):
        canvas.link_base = other.url
        send(tmp_path, "canvas", **canvas.settings())


def test_the_instructor_is_told_when_comments_stay_hidden(tmp_path, canvas):
    queue(tmp_path, [ADA])
    canvas.assignment["post_manually"], progress, said = True, Progress(), []
    progress.say = said.append
    with Course(tmp_path, **canvas.settings()) as course:
        course.send("canvas", progress=progress)
    assert "after you post" in said[0]


def test_the_pulled_roster_has_every_page_and_reads_back(tmp_path, canvas):
    with Course(tmp_path, **canvas.settings()) as course:
        path, _ = course.pull_canvas_roster()
        with pytest.raises(TeamLensError, match="--replace"):
            course.pull_canvas_roster()
    assert [(s.name, s.email, s.team, s.id) for s in read_file(path).students] == [
        ("Ada Quill", "Ada@example.edu", "Team 1", "11"),
        ("Bram Muñoz", "bram@example.edu", "Team 1", "12"),
        ("Cleo Vance", "cleo@example.edu", "Team 1", "13"),
        ("Dev Anand", None, "Team 1", "14"),
        ("Esme Holt", "esme@example.edu", None, "15"),
    ]


def test_of_several_group_sets_the_instructor_chooses(tmp_path, canvas):
    canvas.group_sets.insert(0, {"id": 2, "name": "Labs"})
    with Course(tmp_path, **canvas.settings()) as course, pytest.raises(TeamLensError, match="'Labs', 'Project'"):
        course.pull_canvas_roster()
    with Course(tmp_path, **canvas.settings(group_set="project")) as course:
        assert course.pull_canvas_roster()[1][0].team == "Team 1"
