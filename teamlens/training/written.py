"""The project's own training data: model-written exchanges, and model-labelled rows of the public corpora."""

from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.course.cps import INDICATORS
from teamlens.course.errors import TeamLensError
from teamlens.course.utterances import SENTIMENTS

DATA = Path(__file__).parent / "data"
TEXT_INDICATORS = tuple(key for key in INDICATORS if key not in ("interrupts", "ignores"))
"""The indicators that show in a line's words. The other two are about time and absence."""

_SIGNS = dict(zip("-0+", SENTIMENTS, strict=True))


def read_exchanges(path: Path) -> pd.DataFrame:
    """Read `SPEAKER | text | indicators | sentiment` lines. The subject is the team, and each exchange a meeting."""
    rows = []
    subject, exchange = "", ""
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), start=1):
        if line.startswith("##") or not line.strip():
            continue
        if line.startswith("#"):
            subject, exchange = line[1:].strip(), f"{path.stem}:{number}"
            continue
        cells = [cell.strip() for cell in line.split("|")]
        if len(cells) != 4 or cells[3] not in _SIGNS or not set(cells[2].split()) <= set(INDICATORS):
            raise TeamLensError(f"{path}, line {number}: expected `SPEAKER | text | indicators | +, - or 0`.")
        rows.append((subject, exchange, *cells[:3], _SIGNS[cells[3]]))
    table = pd.DataFrame(rows, columns=["team", "meeting", "speaker", "text", "indicators", "sentiment"])
    return table.assign(start=np.nan, end=np.nan)


def written_lines() -> pd.DataFrame:
    """Load every model-written exchange. A file's name starts with its split."""
    paths = sorted((DATA / "written").glob("*.txt"))
    tables = [read_exchanges(path).assign(split=path.stem.split("_")[0]) for path in paths]
    table = pd.concat(tables, ignore_index=True)
    return table.join(_indicator_columns(table["indicators"]))


def model_labels(corpus: str) -> pd.DataFrame:
    """Load one column per text indicator, for the model-labelled rows of a corpus, indexed by row number."""
    paths = sorted((DATA / "labelled").glob(f"{corpus}*.csv"))
    if not paths:
        return pd.DataFrame(columns=list(TEXT_INDICATORS), dtype=float)
    table = pd.concat([pd.read_csv(path, keep_default_na=False, dtype={"indicators": str}) for path in paths])
    return _indicator_columns(table.drop_duplicates("row").set_index("row")["indicators"])


def _indicator_columns(keys: pd.Series) -> pd.DataFrame:
    return keys.str.get_dummies(sep=" ").reindex(columns=list(TEXT_INDICATORS), fill_value=0).astype(float)
