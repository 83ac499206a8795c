import csv
import io
import re

import openpyxl
import pytest

from teamlens import TeamLensError
from teamlens.course.intake import Meeting
from tests.support.courses import analysed, scored
from tests.support.rated import QUALITY, rate_weeks, standing


def filled(panel, path, number=6):
    """The rows of a new sheet for Bo, rated truly."""
    panel.write_sheet(path, "Bo", number)
    header, *rows = csv.reader(io.StringIO(path.read_text("utf-8-sig")))
    return [header, *([*row[:-1], str(QUALITY[row[1], row[2]])] for row in rows)]


def saved(rows, separator=",", encoding="utf-8"):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(rows)
    return text.getvalue().encode(encoding)


def rewritten(rows, form):
    return [rows[0], *([*row[:-1], form.format(row[-1])] for row in rows[1:])]


WAYS = {
    "as it is": saved,
    "German Excel": lambda rows: saved(rewritten(rows, "{},0"), ";", "cp1252"),
    "Unicode text": lambda rows: saved(rewritten(rows, " {}/5 "), "\t", "utf-16"),
    "title and gaps": lambda rows: saved([["My ratings"], [], rows[0], [""] * 6, *rows[:0:-1], []]),
    "capitals": lambda rows: saved([[cell.upper() for cell in row] for row in rows]).replace(b",BO,", b",Bo,"),
    "notes first": lambda rows: saved([["notes", *rows[0][::-1]], *(["hm, 2?", *row[::-1]] for row in rows[1:])]),
    "only id and rating": lambda rows: saved([[row[0], row[-1]] for row in rows]),
    "no id": lambda rows: saved([row[1:] for row in rows]),
    "an average below": lambda rows: saved([*rewritten(rows, "{}.00E+00"), ["Average:", *[""] * 4, "3.2"]]),
    "a row twice": lambda rows: saved([*rows, rows[1]]),
}


@pytest.mark.parametrize("way", WAYS)
def test_a_sheet_comes_back_however_it_was_saved_and_twice_is_once(panel, tmp_path, way):
    rows = filled(panel, path := tmp_path / "sheet.csv")
    path.write_bytes(WAYS[way](rows))
    assert panel.read_sheet(path).new == 6
    assert standing(panel) == {(row[1], row[2], "Bo"): int(row[-1]) for row in rows[1:]}
    assert str(panel.read_sheet(path)) == "From Bo: 0 new ratings, 6 already there."


def test_an_excel_sheet_half_filled_by_someone_else(panel, tmp_path):
    panel.write_sheet(path := tmp_path / "sheet.xlsx", "Bo", 4)
    book = openpyxl.load_workbook(path)
    book.active["F2"], book.active["F3"], book.active["F4"] = 4.0, "2 - Poorly", "n/a"
    book.create_sheet("Notes", 0)["A1"] = "Team"
    book.save(path)
    assert str(panel.read_sheet(path, "Cy")) == "From Cy: 2 new ratings, 2 left blank."
    assert sorted((rater, value) for (*_, rater), value in standing(panel).items()) == [("Cy", 2), ("Cy", 4)]


@pytest.mark.parametrize("cell", ["0", "6", "3.5", "3-4", "3 or 4", "45", "good", "2026-04-05 00:00:00", "4/10"])
def test_one_bad_rating_stops_the_whole_sheet_and_is_pointed_at(panel, tmp_path, cell):
    rows = filled(panel, path := tmp_path / "sheet.csv")
    rows[4][-1] = cell
    path.write_bytes(saved(rows))
    with pytest.raises(TeamLensError, match=f"sheet.csv: Row 5: '{re.escape(cell)}' is no rating"):
        panel.read_sheet(path)
    assert not standing(panel)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("team,meeting,rater,rating\nTeam 77,week1,Bo,3", "Row 2: No meeting fits 'Team 77, week1'"),
        ("team,meeting,rating\nTeam 1,week1,3", "names no rater"),
        ("team,meeting,rater,rating\nTeam 1,week1,Bo,3\nteam 1,2026-09-07,bo,4", "gives 4 here, and 3 .* in Row 2"),
        ("team,meeting,rater,rating\nTeam 1,week1,Bo,", "rating column is empty"),
        ("team,meeting,rating (Bo),rating (Cy)\nTeam 1,week1,3,4", "Two columns are headed rating"),
        ("team,meeting,verdict\nTeam 1,week1,3", "no column headed rating"),
        ("team,rating\nTeam 1,3", "needs the column id, or team and meeting"),
        ("", "empty"),
    ],
)
def test_a_sheet_that_cannot_be_used_says_why(panel, tmp_path, text, cause):
    (path := tmp_path / "own.csv").write_text(text)
    with pytest.raises(TeamLensError, match=cause):
        panel.read_sheet(path)
    assert not standing(panel)


def test_a_second_look_in_a_sheet_is_unmarked_and_an_older_sheet_does_not_undo_it(panel, tmp_path):
    rate_weeks(panel, "Bo", 1, 2)
    (old := tmp_path / "old.csv").write_text("team,meeting,rater,rating\nTeam 1,week3,Bo,1\n")
    panel.read_sheet(old)
    rows = filled(panel, path := tmp_path / "sheet.csv", 30)
    assert rows[1][1:] == ["Team 1", "week3", "whole meeting", "Bo", "5"]
    path.write_bytes(saved(rows))
    assert str(panel.read_sheet(path)) == "From Bo: 9 new ratings, 1 changed."
    assert "has since looked at it again" in panel.read_sheet(old).left_out[0]
    assert standing(panel)["Team 1", "week3", "Bo"] == 5
    with pytest.raises(TeamLensError, match="Nothing is left for Bo"):
        panel.write_sheet(tmp_path / "more.csv", "Bo")


def test_what_a_rater_gets_does_not_depend_on_what_the_other_gave(panel, tmp_path):
    given = []
    for value in (1, 5):
        rate_weeks(panel, "Ines", 1, change=lambda _, value=value: value)
        _, page = panel.write_sheet(path := tmp_path / str(value) / "sheet.csv", "Bo", 10)
        given.append(re.sub(r"\b[^aeiou\W]{8}\b", "", path.read_text("utf-8") + page.read_text("utf-8")))
    assert given[0] == given[1]
    assert "Mark 44." in given[0]
    assert "Ines" not in given[0]


def test_words_stay_text_and_no_file_is_written_over(panel, tmp_path):
    rows, team = [("<b>Ada", "<script>alert(1)</script> {0}")] * 3, "=SUM(1)"
    panel.store.meetings.save(analysed(rows, meeting=Meeting(team=team, name="m")), scored(rows))
    _, page = panel.write_sheet(tmp_path / "a.csv", "Bo", 99)
    assert "&lt;script&gt;alert(1)&lt;/script&gt; {0}" in page.read_text("utf-8")
    assert ",'=SUM(1)," in (tmp_path / "a.csv").read_text("utf-8")
    panel.write_sheet(tmp_path / "b.xlsx", "Bo", 99)
    cell = openpyxl.load_workbook(tmp_path / "b.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == (team, "s")
    for name, cause in (("a.csv", "exists"), ("a.xlsx", "a-transcripts.html exists"), ("a.pdf", "must end in")):
        with pytest.raises(TeamLensError, match=cause):
            panel.write_sheet(tmp_path / name, "Bo")
