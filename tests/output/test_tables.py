import datetime

import numpy as np
import openpyxl
import pandas as pd
import pytest

from teamlens.output.tables import as_written, csv_rows, write_table

TEXTS = ["=1+1", "{=A1}", "@SUM(A1)", "-2+3", "-", "https://example.edu", "<r><t>a</t></x></r>", "007", "Łukasz"]


@pytest.mark.parametrize("name", ["table.csv", "table.xlsx"])
def test_text_stays_text_and_the_file_is_its_owners(tmp_path, name):
    table = pd.DataFrame({"=text": TEXTS, "n": [-0.25, *[np.nan] * 8], "day": datetime.date(2026, 9, 21)})
    write_table(table, path := tmp_path / name)
    assert path.stat().st_mode & 0o077 == 0
    if name.endswith("csv"):
        rows = csv_rows(path)
        assert [as_written(row[0]) for row in rows] == ["=text", *TEXTS]
        assert [row[0][0] for row in rows].count("'") == 4
        assert [rows[1][1:], rows[2][1]] == [["-0.25", "2026-09-21"], ""]
    else:
        sheet = openpyxl.load_workbook(path).active
        assert [(cell.value.strip(), cell.data_type) for cell in sheet["A"]] == [
            (text, "s") for text in ("=text", *TEXTS)
        ]
        assert [sheet["B2"].value, sheet["B3"].value, sheet["C2"].value.day] == [-0.25, None, 21]
