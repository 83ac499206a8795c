"""Blackboard's and Brightspace's downloads, and teams under headers of the instructor's own."""

import pytest

from teamlens.course.errors import TeamLensError
from teamlens.readers.rosters import ConsentUnknown

PEOPLE = [
    ("0417", "alee", "Lee", "Ann", "Red"),
    ("0418", "bchan", "Chan", "Bo", "Red"),
    ("0419", "cd", "Dunn", "Cy", "Blue"),
]


def download(header, row):
    return "\n".join([header, *(row.format(*person) for person in PEOPLE)])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Gruppencode;Benutzername;Teilnehmer-ID;Vorname;Nachname", "{4};{1};{0};{3};{2}"),
        ("Código de grupo,Nombre de usuario,ID de estudiante,Nombre,Apellidos", "{4},{1},{0},{3},{2}"),
        (
            "OrgDefinedId,Last Name,First Name,Sections,Bridges,Quiz 1 Points Grade,End-of-Line Indicator",
            "#{0},{2},{3},L0{0},{4},7,#",
        ),
        ("Code,Nom de famille,Prénom,Équipes de projet,Indicateur de fin de ligne", "#{0},{2},{3},{4},#"),
        ("Org Defined ID,Last Name,First Name,Lab Groups,Design Teams", "{0},{2},{3},Lab {0},{4}"),
        ("Student ID,Name,Age group,Capstone Group #", "{0},{3} {2},18-24,{4}"),
    ],
)
def test_teams_and_ids_are_found(read, header, row):
    assert read(download(header, row), "a.csv") == [(f"{p[3]} {p[2]}", None, p[4], p[0]) for p in PEOPLE]


def test_a_column_filled_like_teams_holds_them_whatever_its_header(read):
    assert (
        read("name,email,Bridges\nAnn Lee,a@example.edu,Team 1\nBo Chan,b@example.edu,Team 2\n", "a.csv")[1][2]
        == "Team 2"
    )


def test_a_column_that_parts_the_class_like_teams_is_asked_about(read):
    rows = "".join(
        f"\nStudent {name},{name}@example.edu,{team}" for name, team in zip("abcd", ["Rossi", "Blu"] * 2, strict=True)
    )
    with pytest.raises(TeamLensError, match='team = "Squadra"'):
        read(f"Name,Email,Squadra{rows}", "a.csv")
    assert read(f"Name,Email,Squadra{rows}", "a.csv", columns={"team": "Squadra"})[1][2] == "Blu"
    assert read(f"Name,Email,Major{rows}", "a.csv")[1][2] is None


def test_blackboards_grade_centre_is_text_that_calls_itself_xls(read):
    header = "Last Name\tFirst Name\tUsername\tStudent ID\tLast Access\tAvailability\tTotal [Total Pts: 9] |4711"
    text = (
        download(header, "{2}\t{3}\t{1}\t{0}\t2026-10-06 10:00:00\tYes\t8") + "\nReyes_PreviewUser\tJo\tjr\t\t\tYes\t"
    )
    assert read(text.encode("utf-16"), "gc.xls") == [(f"{p[3]} {p[2]}", None, None, p[0]) for p in PEOPLE]


@pytest.mark.parametrize(
    ("header", "row", "columns", "cause"),
    [
        ("Name,Email,Lab Group,Essay Group", "{3},{1}@example.edu,{4},{1}", {}, '"Lab Group" or "Essay Group"'),
        ("Name,Email,Lab Group", "{3},{1}@example.edu,{4}", {"team": "Crew"}, '"Crew" .* matched none.*"Lab Group"'),
        ("Group Category Name,Group Name,Name", "{1},{4},{3}", {}, "several sets of groups"),
    ],
)
def test_a_roster_whose_teams_would_be_lost_is_refused(read, header, row, columns, cause):
    with pytest.raises(TeamLensError, match=cause):
        read(download(header, row), "a.csv", columns=columns)
    with pytest.raises(ConsentUnknown):
        read(download(f"{header},Opted out", f"{row},no"), "a.csv", columns=columns)
