"""The right student for every line, and no line of one who opted out."""

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.intake.who_is_who import ANSWERS_FILE, NOBODY, PEER_LEADER, STAFF, settle
from tests.readers.writers import meeting, table, whisperx, zoom_vtt

ROSTER = """name,email,team,role
María López,mlopez@example.edu,Red,
Alex Kim,akim@example.edu,Red,
Alex Moss,amoss@example.edu,Red,
Elizabeth van der Berg,evdb@example.edu,Red,
Thảo Vy Nguyễn,tn@example.edu,Red,
Samantha Cole,sc@example.edu,Red,
Søren Lund,sl@example.edu,Red,
Sam Ito,si@example.edu,Blue,
Maria Rossi,mr@example.edu,Blue,
Bo Chan,bc@example.edu,Blue,
Pat Doyle,pd@example.edu,,Peer leader
Jo Okoye,jo@example.edu,,Teacher
"""
RED = ["Alex Kim", "Søren Lund"]


def who(course, label, roster=ROSTER, **reading):
    intake, lines = course({"roster.csv": roster, "week1.csv": table(meeting([label, *RED], 6))}, **reading)
    return intake, lines


@pytest.mark.parametrize(
    ("label", "name"),
    [
        *((label, "María López") for label in ("Lopez, Maria", "MARIA LOPEZ (she/her)", "Maria's iPad", "maria")),
        *((label, "María López") for label in ("Maria Lopez (Guest)", "iPhone de María", "mlopez@example.edu")),
        *((label, "María López") for label in ("maria.lopez", "Maria J. Lopez", "Maria Lopez - Team 4", "mlopez")),
        *((label, "María López") for label in ("iPhone (Maria Lopez)", "Marias iPhone", "Maria L.", "M. López")),
        *((label, "Elizabeth van der Berg") for label in ("Liz", "Liz van der Berg", "van der Berg, Elizabeth (EXT)")),
        *((label, "Thảo Vy Nguyễn") for label in ("Nguyễn Thảo Vy", "Vy", "Thao Nguyen")),
        ("Alex M", "Alex Moss"),
        ("Soren Lund he/him", "Søren Lund"),
        ("Bo Chan", "Bo Chan"),
    ],
)
def test_a_sure_match_is_automatic(course, label, name):
    intake, lines = who(course, label)
    assert (lines.speaker[0], lines.role[0], lines.team[0], intake.questions) == (name, "student", "Red", [])
    assert label in next(person.aliases for person in intake.people if person.name == name)


@pytest.mark.parametrize(
    ("label", "first_candidates", "once"),
    [
        ("Alex", ["Alex Kim", "Alex Moss"], False),
        ("Alex's iPad", ["Alex Kim", "Alex Moss"], False),
        ("Sam", ["Samantha Cole", "Sam Ito"], False),
        ("Bo", ["Bo Chan"], False),
        ("Maria Lopes", ["María López"], False),
        ("Maria Garcia", ["María López"], False),
        ("Maria & Liz", ["María López", "Elizabeth van der Berg"], False),
        ("Liz (Maria Lopez)", ["María López", "Elizabeth van der Berg"], False),
        ("Jordan (Maria's laptop)", ["María López"], False),
        *((label, [], True) for label in ("SPEAKER_01", "Speaker 2", "iPhone", "Library Room 204", "A", "Zoom user")),
    ],
)
def test_any_other_label_waits(course, label, first_candidates, once):
    intake, lines = who(course, label)
    [question] = intake.questions
    assert (lines.speaker[0], lines.role[0]) == (label, "unsettled")
    assert (question.label, question.team, question.meeting) == (label, "Red", "week1" if once else "")
    assert question.candidates[: len(first_candidates)] == first_candidates
    assert question.samples == list(lines.text[lines.speaker == label])
    assert not set(question.candidates) & set(intake.meetings[0].absent)


@pytest.mark.parametrize(
    ("label", "role"),
    [
        *((label, "staff") for label in ("Instructor", "Dr. Okoye", "Jo Okoye", "Lee (TA)", "Maria's Notetaker")),
        *((label, "peer_leader") for label in ("Pat", "Peer leader", "Kit Vale")),
    ],
)
def test_staff_bots_and_peer_leaders(course, label, role):
    intake, lines = who(course, label, peer_leaders=["Vale, Kit"])
    assert (lines.role[0], intake.questions) == (role, [])


def test_with_no_roster_each_label_is_a_person_in_its_team(course):
    labels = ["A", "SPEAKER_01", "Otter", "Instructor", "TA", "Otter.ai", ""]
    files = {f"{team}/a.csv": table(meeting(labels, 7, seed)) for seed, team in enumerate(["red", "blue"])}
    intake, lines = course(files, staff=["TA"])
    assert list(lines.speaker[:7]) == labels
    assert list(lines.role[:7]) == ["student"] * 3 + ["peer_leader", "staff", "staff", "unsettled"]
    assert [person.team for person in intake.people if person.name == "A"] == ["blue", "red"]
    assert not intake.questions


def test_an_answer_about_a_name_holds_for_later_meetings(course, tmp_path):
    intake, _ = who(course, "Alex")
    settle(tmp_path, intake.questions[0], "Alex Moss")
    intake, lines = course({"week2.vtt": zoom_vtt(meeting(["Alex", *RED], 3, seed=2))})
    assert list(lines.speaker[::3]) == ["Alex Moss"] * 3
    assert not intake.questions


def test_an_answer_about_an_anonymous_label_holds_for_its_meeting_and_shows_the_team(course, tmp_path):
    voices = ["SPEAKER_00", "SPEAKER_01", "SPEAKER_02", "SPEAKER_03"]
    intake, _ = course({"roster.csv": ROSTER, **{f"w{n}.json": whisperx(meeting(voices, 4, n)) for n in (1, 2)}})
    asked = [question for question in intake.questions if question.meeting == "w1"]
    for question, answer in zip(asked, ["Bo Chan", STAFF, PEER_LEADER, NOBODY], strict=True):
        settle(tmp_path, question, answer)
    intake, lines = course()
    assert lines[lines.meeting == "w1"][["team", "speaker", "role"]].to_numpy().tolist() == [
        ["Blue", "Bo Chan", "student"],
        ["Blue", "SPEAKER_01", "staff"],
        ["Blue", "SPEAKER_02", "peer_leader"],
        ["Blue", "SPEAKER_03", "unsettled"],
    ]
    assert [(question.meeting, question.label) for question in intake.questions] == [("w2", voice) for voice in voices]


def test_the_file_lists_what_waits_and_takes_answers_by_hand(course, tmp_path):
    _, lines = who(course, "=Alex")
    path = tmp_path / ANSWERS_FILE
    listed = path.read_text(encoding="utf-8-sig")
    assert lines.text[0] in listed
    path.write_text(listed.replace("'=Alex,,", "'=Alex,Alex Mos,"), encoding="cp1252")
    intake, _ = course()
    assert '"Alex Mos"' in intake.files[-1].problem
    assert len(intake.questions) == 1
    path.write_text(path.read_text(encoding="utf-8-sig").replace("Alex Mos,", '"moss, alex",'), encoding="utf-16")
    assert course()[1].speaker[0] == "Alex Moss"
    assert lines.text[0] not in path.read_text(encoding="utf-8-sig")


def test_a_broken_file_of_answers_is_reported_and_left_alone(course, tmp_path):
    (tmp_path / ANSWERS_FILE).write_text("my,notes\n1,2\n")
    intake, _ = who(course, "Alex")
    assert 'needs the columns "label" and "who"' in intake.files[-1].problem
    assert (tmp_path / ANSWERS_FILE).read_text() == "my,notes\n1,2\n"


@pytest.mark.parametrize("label", ["Alex Moss", "Moss, Alex", "Alex", "Alx Mos", "iPhone", "SPEAKER_01", "xX_ace", ""])
def test_no_word_that_may_be_an_opted_out_students_gets_out(course, tmp_path, label):
    rows = [(label, 0, 1, "my secret"), *meeting(RED, 4)]
    intake, lines = course({"roster.csv": ROSTER, "a.csv": table(rows)}, opted_out=["amoss@example.edu"])
    written = b"".join(path.read_bytes() for path in tmp_path.glob(ANSWERS_FILE))
    assert "secret" not in f"{lines.to_csv()}{intake.model_dump_json()}{written}"
    assert (len(lines), intake.meetings[0].withheld) == (4, 1)
    assert "Alex Moss" not in intake.meetings[0].absent
    assert [person.name for person in intake.people if person.opted_out] == ["Alex Moss"]


def test_held_back_lines_return_once_they_are_known_to_be_anothers(course, tmp_path):
    intake, lines = who(course, "Alex", opted_out=["Alex Moss"])
    assert len(lines) == 4
    settle(tmp_path, intake.questions[0], "Alex Kim")
    assert len(course(opted_out=["Alex Moss"])[1]) == 6


def test_an_opt_out_in_another_team_holds_nothing_back(course):
    assert len(who(course, "SPEAKER_01", opted_out=["Bo Chan"])[1]) == 6


def test_opting_out_with_no_roster(course):
    files = {"red/a.csv": table(meeting(["Al Moss (he/him)", "Al", "Al Kim", "iPhone"], 4))}
    files["blue/a.csv"] = table(meeting(["P1", "P2"], 2, seed=1))
    intake, lines = course(files, opted_out=["Al Moss", "P2", "Cy Dunn"])
    assert list(lines.speaker) == ["P1", "Al Kim"]
    assert [question.label for question in intake.questions] == ["Al", "iPhone"]
    assert '"Cy Dunn"' in intake.files[-1].notes[0]


@pytest.mark.parametrize(("entry", "message"), [("Alx Mos", "not on the roster"), ("Alex", "Alex Kim or Alex Moss")])
def test_an_opt_out_that_names_no_one_student_stops_the_run(course, entry, message):
    with pytest.raises(TeamLensError, match=message):
        who(course, "Alex Moss", opted_out=[entry])
