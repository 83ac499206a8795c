import numpy as np
import pandas as pd
import pytest

from teamlens.course.errors import TeamLensError
from teamlens.course.roster import Student
from teamlens.studies.cohort import Cohort
from teamlens.studies.outcomes import read_outcomes

PEOPLE = [
    Student(name="Ada Quill", email="ada@example.edu", id="11", team="Team 1"),
    Student(name="Bram Muñoz", email="bram@example.edu", id="12", team="Team 1"),
    Student(name="Cleo Vance", email="cleo@example.edu", id="13", team="Team 2"),
    Student(name="Dov Hale", email="dov@example.edu", id="14", team="Team 2", opted_out=True),
]
MARKS = {0: 71.5, 1: -2, 2: 80}


def read(tmp_path, text, people=PEOPLE, encoding="utf-8", **options):
    (tmp_path / "marks.csv").write_text(text, encoding=encoding)
    return read_outcomes(tmp_path / "marks.csv", Cohort(people, ()), **options)


@pytest.mark.parametrize(
    "text",
    [
        "name,mark\nAda Quill,71.5\nBram Muñoz,-2\nCleo Vance,80\nDov Hale,3",
        "Marks, autumn\n\nStudent;Group;mark\nQuill, Ada;1;71,5\n\nMUNOZ, BRAM;team 1;-2\nCleo;2;80\nAverage;;49,8\n",
        "E-mail\tmark\nADA@example.edu\t71.5 %\nbram@example.edu\t-2%\ncleo@example.edu\t80%",
        "Student ID,mark\n11,71.5/100\n12.0,-2/100\n13,80/100",
        "First name,Surname,mark\nAda,Quill,71.5\nBram,Muñoz,-2\nCleo,Vance,8e1\nCleo,Vance,8e1\nEli,Gone,",
        "Student,ID,SIS Login ID,Section,mark\n    Points Possible,,,,100\n"
        '"Quill, Ada",901,aq,1,71.5\n"Muñoz, Bram",902,bm,1,-2\n"Vance, Cleo",903,cv,2,80\n"Student, Test",9,t,1,0',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252"])
def test_marks_as_people_save_them(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding=encoding).overall().values.to_dict() == {"mark": MARKS}


def test_a_workbook_and_a_frame(tmp_path):
    table = pd.DataFrame({"name": [person.name for person in PEOPLE[:3]], "mark": MARKS.values()})
    with pd.ExcelWriter(tmp_path / "marks.xlsx") as book:
        pd.DataFrame({"About": ["Autumn term"]}).to_excel(book, sheet_name="Notes", index=False)
        table.to_excel(book, sheet_name="Marks", startrow=2)
    for source in (tmp_path / "marks.xlsx", table, table.set_index("name")):
        assert read_outcomes(source, Cohort(PEOPLE, ())).overall().values.to_dict() == {"mark": MARKS}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,mark\nAda Quill,1\nAda Quil,2", 'Row 3 names an unknown student, "Ada Quil"'),
        ("name,mark\nAda,1\nCleo Vance,2", 'Row 2 names an unknown student, "Ada"'),
        ("team,mark\nTeam 1,1\nTeam 9,2", r'Row 3 names an unknown team, "Team 9" \(the teams are Team 1, Team 2\)'),
        ("name,team,mark\nAda Quill,Team 9,1", "unknown team"),
        ("name,team,mark\nAda Quill,Team 2,1", "in Team 2, which has no such student"),
        ("name,mark\nAda Quill,1\nada@example.edu,2", "Row 3 is about the same student as row 2"),
        ("name,mark\nAda Quill,5\nCleo Vance,5.0\nDov Hale,1", '"mark" is constant: every value is 5'),
        ("name,mark\nAda Quill,1\nBram Muñoz,7O\nCleo Vance,2", 'Row 3 has "7O" under "mark", which is not a number'),
        ('name,mark\nAda Quill,"1,250"\nCleo Vance,2', "decimals or thousands"),
        ("name,mark\nAda Quill,7/10\nCleo Vance,70%", "another scale"),
        ("name,grade\nAda Quill,A\nCleo Vance,B", "no column of numbers"),
        ("a,b\n1,2\n3,4", "needs a column headed name"),
        ("name,mark\n", "no rows"),
    ],
)
def test_a_refusal_names_the_file_and_the_cause(tmp_path, text, cause):
    with pytest.raises(TeamLensError, match=f"marks.csv: .*{cause}"):
        read(tmp_path, text)


def test_covariates_may_be_answers_or_categories_and_a_mark_may_be_missing(tmp_path):
    text = "name,Level,Knew team,Post-test,flat\nAda Quill,average,Yes,1,0\nBram Muñoz,High,no,EX,0\nCleo Vance,,N,3,0"
    found = read(tmp_path, text, covariates=["level", "knew_team"])
    np.testing.assert_array_equal(found.values, [[1], [np.nan], [3]])
    np.testing.assert_array_equal(found.covariates[["Level: high", "Knew team"]], [[0, 1], [1, 0], [np.nan, 0]])
    assert found.notes == ['The outcome "flat" is left out, as it is constant: every value is 0.']
    with pytest.raises(TeamLensError, match=r'no column "exam"\. The columns found are: name, Level'):
        read(tmp_path, text, outcomes=["exam"])


def test_labels_that_repeat_need_their_team_which_merged_cells_give(tmp_path):
    people = [Student(name=name, team=team) for team in "AB" for name in ("P1", "P2")]
    found = read(tmp_path, "team,speaker,mark\nB,P1,1\n,P2,2\nA,P1,3\n,P2,4", people)
    assert found.overall().values["mark"].to_dict() == {2: 1, 3: 2, 0: 3, 1: 4}
    with pytest.raises(TeamLensError, match="could be any of 2 students"):
        read(tmp_path, "speaker,mark\nP1,1\nP2,2", people)


def test_the_table_can_itself_say_who_did_not_consent(tmp_path):
    found = read(tmp_path, "name,consent,mark\nAda Quill,yes,1\nBram Muñoz,no,2\nCleo Vance,yes,3")
    assert (found.overall().values.to_dict(), found.declined) == ({"mark": {0: 1, 2: 3}}, {1})


def test_the_mark_of_a_team_that_opted_out_altogether_stays_out(tmp_path):
    people = [*PEOPLE, Student(name="Eli Roth", team="Team 3", opted_out=True)]
    assert read(tmp_path, "group,mark\n1,5\n2,6\n3,7", people).overall().values["mark"].to_dict() == {
        "Team 1": 5,
        "Team 2": 6,
    }
