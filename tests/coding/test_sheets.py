from itertools import combinations

import numpy as np
import openpyxl
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score
from typer.testing import CliRunner

from teamlens.cli import app
from teamlens.coding import coder_agreement, draw_sample, read_codebook, read_coding, write_sheet
from teamlens.course.cps import INDICATORS
from teamlens.course.errors import TeamLensError
from teamlens.course.settings import load_settings
from teamlens.intake.course import read_course
from teamlens.sample import write_sample
from teamlens.store.known import recall
from tests.support.talk import coded_talk


@pytest.fixture
def transcript(tmp_path):
    table = coded_talk()[["team", "speaker", "text"]]
    table.loc[0, "text"] = "=1+1 is what the cell says"
    table.to_csv(tmp_path / "week1.csv", index=False)
    return tmp_path / "week1.csv"


def test_a_sample_has_passages_from_every_team(transcript):
    sample = draw_sample([transcript], 30)
    assert 30 <= len(sample) < 40
    assert sample["team"].nunique() == 4
    assert (sample.groupby("passage")["line"].diff().dropna() == 1).all()
    assert list(sample.columns[8:]) == list(INDICATORS)
    assert sample.equals(draw_sample([transcript], 30))


def test_a_sheet_keeps_words_as_text_and_is_never_overwritten(transcript, tmp_path):
    sample = draw_sample([transcript], 100)
    write_sheet(sample, tmp_path / "sheet.xlsx")
    cell = openpyxl.load_workbook(tmp_path / "sheet.xlsx").active["H2"]
    assert (cell.value, cell.data_type) == ("=1+1 is what the cell says", "s")
    write_sheet(sample, tmp_path / "sheet.csv")
    assert pd.read_csv(tmp_path / "sheet.csv")["text"][0].startswith("'=")
    with pytest.raises(TeamLensError, match="exists"):
        write_sheet(sample, tmp_path / "sheet.xlsx")


def test_agreement_matches_lines_whatever_their_order(tmp_path):
    first = coded_talk()
    second = first.assign(money=first["money"].mask(first.index % 7 == 0, 1 - first["money"]))
    first.to_csv(tmp_path / "a.csv", index=False)
    second.iloc[::-1].to_csv(tmp_path / "b.csv", index=False)
    table = coder_agreement([tmp_path / "a.csv", tmp_path / "b.csv"]).codes
    money = table.loc["money"]
    assert money["kappa"] == pytest.approx(cohen_kappa_score(first["money"], second["money"]))
    assert money["low"] < money["kappa"] < money["high"] < table.loc["topic", "kappa"] == 1


def test_blanks_mean_no_among_marks_and_not_coded_among_numbers(tmp_path):
    (tmp_path / "coded.csv").write_text("Text,marked,numbered\none,x,1\ntwo,,0\nthree,,\n")
    codes = read_coding(tmp_path / "coded.csv").labels
    assert codes["marked"].tolist() == ["yes", "no", "no"]
    assert codes["numbered"].tolist() == ["yes", "no", ""]


def test_from_a_sample_to_a_model_by_the_command_line(transcript, tmp_path):
    def run(*arguments):
        result = CliRunner().invoke(app, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.output

    sheet = tmp_path / "sheet.xlsx"
    assert "72 lines of 4 teams" in run("sample", transcript, "-o", sheet, "--codes", "money")
    book = openpyxl.load_workbook(sheet)
    for *_, text, code in book.active.iter_rows(min_row=2):
        code.value = int(any(word in text.value for word in ("dollars", "euros", "pounds")))
    book.save(sheet)
    assert "1.000" in run("agreement", sheet, sheet)
    assert "teams that the fit had not seen" in run("train", sheet, "-o", tmp_path / "model")
    assert pd.read_csv(tmp_path / "model" / "accuracy.csv")["code"].tolist() == ["money"]


@pytest.mark.parametrize("whole_course", [True, False])
def test_a_sample_knows_the_teams_and_holds_no_line_of_a_student_who_opted_out(tmp_path, whole_course):
    write_sample(tmp_path)
    (tmp_path / "teamlens.toml").write_text('[reading]\nopted_out = ["priya.raman@example.edu"]\n')
    sample = draw_sample(
        [tmp_path] if whole_course else [path for path in sorted(tmp_path.glob("*/*")) if path.parent.name != "logs"],
        5000,
    )
    assert sample["team"].nunique() == 6
    assert len(sample) > 700
    assert not sample["speaker"].str.contains("Priya").any()


def test_a_copy_that_is_half_done_or_has_its_header_in_capitals_still_agrees(tmp_path):
    sheet = pd.DataFrame({"text": [f"Line {n} of the talk" for n in range(200)], "asks_why": ["x", "", "", ""] * 50})
    sheet.to_csv(tmp_path / "whole.csv", index=False)
    sheet.assign(asks_why=sheet["asks_why"][:101]).rename(columns=str.upper).to_csv(tmp_path / "half.csv", index=False)
    agreement = coder_agreement([tmp_path / "whole.csv", tmp_path / "half.csv"]).codes.loc["asks_why"]
    assert (agreement["lines"], agreement["kappa"]) == (101, 1)


BOOK = """
[codes.money]
definition = "Names a cost."
examples = ["It is ten dollars."]

[codes.depth]
ordered = true
values = { none = "No reason.", some = "A reason.", deep = { definition = "Weighs two.", examples = ["A, but B."] } }
"""


def test_a_codebook_gives_the_sheet_its_columns_choices_and_definitions(transcript, tmp_path):
    (tmp_path / "book.toml").write_text(BOOK, encoding="utf-8-sig")
    write_sheet(draw_sample(str(transcript), codebook=tmp_path / "book.toml"), tmp_path / "sheet.xlsx")
    book = openpyxl.load_workbook(tmp_path / "sheet.xlsx")
    assert next(book["Lines"].values)[-2:] == ("money", "depth")
    assert [rule.formula1 for rule in book["Lines"].data_validations.dataValidation] == ['"1,0,x"', '"none,some,deep"']
    assert ("depth", "deep", "Weighs two.", "A, but B.", None) in list(book["Codebook"].values)
    (codebook := read_codebook(tmp_path / "book.toml")).table().to_csv(tmp_path / "book.csv", index=False)
    assert read_codebook(tmp_path / "book.csv") == read_codebook(pd.read_csv(tmp_path / "book.csv")) == codebook
    assert read_codebook(pd.DataFrame({"code": ["asks"], "Subfacet": ["takes_initiative"]})).codes["asks"].subfacet


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[codes.a]\ndefiniton = 'x'", "codes.a.definiton"),
        ("[codes.a]\nvalues = ['x', 'X']", "two or more values"),
        ("[codes.a_b]\n[codes.AB]", "differs from the others"),
        ("[codes", "not valid TOML"),
        ("[codes]", "has no codes"),
    ],
)
def test_a_faulty_codebook_is_refused_with_its_cause(tmp_path, text, message):
    (tmp_path / "book.toml").write_text(text)
    with pytest.raises(TeamLensError, match=message):
        read_codebook(tmp_path / "book.toml")


def test_three_coders_on_an_ordered_code():
    book = {"codes": {"depth": {"values": ["none", "some", "deep"], "ordered": True}}}
    rng, levels = np.random.default_rng(0), np.array(["none", "some", "deep"])
    truth = rng.integers(3, size=72)
    given = {name: np.clip(truth + rng.choice([-1, 0, 0, 0, 1], 72), 0, 2) for name in ("ana", "ben", "cy")}
    tables = {name: coded_talk().assign(depth=levels[own]) for name, own in given.items()}
    found = coder_agreement(tables, codebook=book)
    kappas = [cohen_kappa_score(a, b, weights="quadratic") for a, b in combinations(given.values(), 2)]
    assert found.pairs["weighted_kappa"].tolist() == pytest.approx(kappas)
    assert found.codes.loc["depth", "weighted_kappa"] == pytest.approx(np.mean(kappas))
    assert (
        found.codes.loc["depth", "alpha_low"]
        < found.codes.loc["depth", "alpha"]
        < found.codes.loc["depth", "alpha_high"]
    )
    assert len(found.disagreements) == (np.ptp(list(given.values()), axis=0) > 0).sum()
    stacked = pd.concat([table.assign(coder=name) for name, table in tables.items()])
    pd.testing.assert_frame_equal(coder_agreement(stacked, codebook=book).codes, found.codes)
    with pytest.raises(TeamLensError, match="under depth cannot be read, such as 'dep'"):
        coder_agreement(tables | {"di": coded_talk().assign(depth="dep")}, codebook=book)


def test_a_sheet_in_a_course_of_captions_is_its_coding_and_no_meeting(tmp_path):
    write_sample(tmp_path)
    meetings = len(read_course(tmp_path, load_settings(tmp_path), recall(tmp_path)).intake.meetings)
    sample = draw_sample(tmp_path, 120, ["asks"])
    sample["asks"] = sample["text"].str.endswith("?").astype(int)
    write_sheet(sample.iloc[::-1], tmp_path / "ana.xlsx")
    write_sheet(sample.assign(team="Renamed " + sample["team"]), tmp_path / "ben.csv")
    assert len(read_course(tmp_path, load_settings(tmp_path), recall(tmp_path)).intake.meetings) == meetings
    coding = read_coding(tmp_path, codes=["asks"])
    assert set(coding.coders) == {"ana", "ben"}
    for labels in coding.coders.values():
        coded = coding.lines[labels["asks"] != ""]
        assert coded["text"].str.endswith("?").tolist() == (labels["asks"][coded.index] == "yes").tolist()
        assert len(coded) >= len(sample) - 2
