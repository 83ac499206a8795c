"""Rosters, alone and in parts."""

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import load_settings
from teamlens.intake.course import read_course
from teamlens.readers.source import Unrelated
from teamlens.store import Store
from teamlens.store.known import Known
from tests.readers.writers import save


@pytest.mark.parametrize(
    "text",
    [
        "Student Name;E-mail;Group #\nLee, Ann;Ann Lee <ann@example.edu>;4.0\n",
        "Timestamp,Name,Your university email,Team,Comments\n2026-09-01 10:00,Ann Lee,ann@example.edu,4,none\n",
        "Vorname,Nachname,E-Mail-Adresse,Gruppen\nAnn,Lee,ann@example.edu,4\n",
        "Name,Surname,Email,Team,Grade\nAnn,Lee,ann@example.edu,4,B\n",
    ],
)
def test_any_table_of_names_is_a_roster(read, text):
    assert read(text, "people.csv") == [("Ann Lee", "ann@example.edu", "4", None)]


@pytest.mark.parametrize(
    "text",
    [
        'Team,Members\nRed,"Ann Lee, Bo Chan"\nBlue,"Dunn, Cy; Eze, Di"\n',
        'Group,Member 1,Member 2,Member 3\nRed,Ann Lee,"Chan, Bo",\nBlue,Cy Dunn,Di Eze,\n',
        "Team,Name\nRed,Ann Lee\n,Bo Chan\nBlue,Cy Dunn\n,Di Eze\n",
    ],
)
def test_lists_by_team(read, text):
    assert [(name, team) for name, _, team, _ in read(text, "teams.csv")] == [
        ("Ann Lee", "Red"),
        ("Bo Chan", "Red"),
        ("Cy Dunn", "Blue"),
        ("Di Eze", "Blue"),
    ]


def test_an_unreadable_list_of_opt_outs_stops_the_run(course, tmp_path):
    with pytest.raises(TeamLensError, match=r"r\.csv: Row 2 has 4 cells.*cannot tell who opted out"):
        course({"r.csv": "name,team,opted out\nLee, Ann,Red,yes\n"})
    intake, _ = course({"r.csv": "name,team,opted out\nAnn Lee,Red,yes\n"})
    with Store(tmp_path, create=True) as store:
        store.meetings.save_intake(intake)
    with pytest.raises(TeamLensError, match=r"is empty.*who is enrolled or opted out"):
        course({"r.csv": ""})


def test_a_gradebook_with_split_names(read):
    text = "LastName;FirstName;ID;SIS Login ID;Section;Final Score\n    Points Possible;;;;;1\nLee;Ann;7;al;A;1\n"
    assert read(text + "Student;Test;9;x;A;\n", "grades.csv") == [("Ann Lee", None, None, "7")]


@pytest.mark.parametrize(
    ("header", "kind"),
    [
        ("Name (Original Name),User Email,Join Time,Leave Time,Duration (Minutes)", "an attendance report"),
        ("Time,User full name,Email,Event context,IP address", "a log"),
        ("Name,Student ID,Quiz 1,Midterm,Total", "a list of marks"),
        ("Name,Team,Mark,Out of,Marker", "a list of marks"),
    ],
)
def test_other_tables_of_names_are_not(read, header, kind):
    with pytest.raises(Unrelated, match=f"looks like {kind}, and has no text column"):
        read(f"{header}\nAnn Lee,ann@example.edu,1,2,3\nA second,table,with,more,cells,below\n", "table.csv")


def test_several_files_each_hold_a_part(course):
    intake, _ = course(
        {
            "a addresses.csv": "name,email\nElizabeth Moss,em@example.edu\nBo Chan,bo@example.edu\n",
            "b teams.csv": "email,team\nEM@example.edu,Red\nbo@example.edu,Blue\n",
            "c consent.csv": "name,consent\nLiz Moss,no\nBo Chan,yes\n",
            "d gradebook.csv": 'Student,ID,SIS Login ID,Section\n"Chan, Bo",41,bchan,A\n',
        }
    )
    assert [(p.name, p.email, p.team, p.id, p.opted_out) for p in intake.people] == [
        ("Bo Chan", "bo@example.edu", "Blue", "41", False),
        ("Elizabeth Moss", "em@example.edu", "Red", None, True),
    ]


def test_students_who_share_a_name_stay_two_and_get_names_of_their_own(course):
    intake, _ = course({"r.csv": "name,email,team\nAl Kim,ak1@example.edu,Red\nAl Kim,ak2@example.edu,Blue\n"})
    assert [(p.name, p.aliases) for p in intake.people] == [("Al Kim (ak1)", ["Al Kim"]), ("Al Kim (ak2)", ["Al Kim"])]


def test_a_later_list_moves_a_student_but_does_not_absorb_one_with_a_like_name(course):
    intake, _ = course({"1.csv": "name,team\nAl Kim,A\nSamantha Lee,A\n", "2.csv": "name,team\nAl Kim,B\nSam Lee,B\n"})
    assert [(p.name, p.teams) for p in intake.people] == [
        ("Al Kim", ["A", "B"]),
        ("Samantha Lee", ["A"]),
        ("Sam Lee", ["B"]),
    ]


def test_of_several_moodle_groups_the_section_is_no_team(course):
    rows = "".join(f'S{n},Lee,s{n}@example.edu,"Lab 1, Team {n // 2}"\n' for n in range(4))
    intake, _ = course({"r.csv": f"First name,Last name,Email address,Groups\n{rows}"})
    assert [person.team for person in intake.people] == ["Team 0", "Team 0", "Team 1", "Team 1"]


@pytest.mark.parametrize(
    ("header", "cells", "opted_out"),
    [
        ("Opted out", ("", "no", "Yes", "ask me"), [False, False, True, True]),
        ("Consent to recording", ("Yes", "TRUE", "", "ask me"), [False, False, True, True]),
    ],
)
def test_only_a_plain_answer_lets_words_through(course, header, cells, opted_out):
    rows = "".join(f"Student {number},{cell}\n" for number, cell in enumerate(cells))
    intake, _ = course({"r.csv": f"name,{header}\n{rows}"})
    assert [person.opted_out for person in intake.people] == opted_out
    assert "Row 5" in intake.files[0].notes[-1]


def test_a_named_roster_may_lie_elsewhere_and_must_be_readable(tmp_path):
    folder = save(tmp_path / "course" / "a.txt", "Ann: Hi\nBo: Yes\n").parent
    roster = save(tmp_path / "list.txt", "Name\nAnn Lee\nBo Chan\n")
    table = read_course(folder, load_settings(folder, roster=roster), Known()).table()
    assert list(table.speaker) == ["Ann Lee", "Bo Chan"]
    for bad, message in ((tmp_path / "gone.csv", "no such file"), (folder / "a.txt", "not a roster|no text column")):
        with pytest.raises(TeamLensError, match=message):
            read_course(folder, load_settings(folder, roster=bad), Known())
