"""Help with coding by people: a sample to code, and the agreement between two coders."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.course.cps import INDICATORS
from teamlens.course.errors import TeamLensError
from teamlens.course.settings import load_settings
from teamlens.course.utterances import COLUMNS
from teamlens.intake.course import read_course
from teamlens.intake.withheld import withheld_labels
from teamlens.output.files import write_whole
from teamlens.output.tables import frame_rows, table_bytes
from teamlens.readers import read_transcript
from teamlens.stats import kappa, same_share, team_interval
from teamlens.training.coded_table import LINE, CodedTable, read_coded

_PASSAGE = 10


def draw_sample(paths: Sequence[Path], lines: int, codes: Sequence[str] = (), seed: int = 0) -> pd.DataFrame:
    """About `lines` lines, in passages of ten so that coders have context, drawn evenly from the teams.

    There is an empty column for each code; by default, for each indicator.
    """
    in_folders = len({path.absolute().parent for path in paths}) > 1
    table = pd.concat([_lines(path, in_folders)[list(COLUMNS)] for path in paths], ignore_index=True)
    if table.empty:
        raise TeamLensError(f"{paths[0]} holds no line to draw. Give a course's folder, or transcripts.")
    meetings = table.groupby(["team", "meeting"], sort=False)
    table.insert(0, LINE, meetings.cumcount() + 1)
    passage = table.groupby([meetings.ngroup(), (table[LINE] - 1) // _PASSAGE]).ngroup()
    passages = table.groupby(passage)["team"].agg(["first", "size"]).sample(frac=1, random_state=seed)
    passages = passages.iloc[np.argsort(passages.groupby("first").cumcount().to_numpy(), kind="stable")]
    chosen = passages.index[passages["size"].cumsum() - passages["size"] < lines]
    sample = table.loc[passage[passage.isin(chosen)].sort_values(kind="stable").index]
    if taken := [code for code in codes if code in sample]:
        raise TeamLensError(f"A code cannot be called {taken[0]!r}: the sheet has such a column already.")
    return sample.assign(**dict.fromkeys(codes or INDICATORS, ""))


def write_sheet(sample: pd.DataFrame, path: Path) -> None:
    """As .xlsx or .csv. What students said is never taken for a formula."""
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise TeamLensError(f"{path} must end in .xlsx or .csv.")
    if path.exists():
        raise TeamLensError(f"{path} exists, and may hold someone's codes. Name a new file.")
    meanings = [(key, f"The speaker {INDICATORS[key].meaning}.") for key in sample.columns if key in INDICATORS]
    write_whole(path, table_bytes(path, {"Lines": frame_rows(sample)} | ({"Codebook": meanings} if meanings else {})))


def coder_agreement(first: Path, second: Path, codes: Sequence[str] = ()) -> pd.DataFrame:
    """A row per code: lines that both coded, the share on which they agree, and Cohen's kappa with a 95% interval."""
    ours, theirs = (_by_line(read_coded(path, codes)) for path in (first, second))
    common = ours.index.intersection(theirs.index)
    rows = {}
    for code in ours.columns.intersection(theirs.columns):
        pair = pd.DataFrame({"first": ours.loc[common, code], "second": theirs.loc[common, code]}).dropna().astype(str)
        if len(pair):
            rows[code] = _agreement(pair)
    if not rows:
        raise TeamLensError(f"{first} and {second} have no coded lines in common. Give two copies of the same sample.")
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("code")


def _lines(path: Path, in_folders: bool) -> pd.DataFrame:
    """Less those of students who opted out. A file that names no team takes its folder's name, or else its own."""
    if path.is_dir():
        return read_course(path, load_settings(path), skip=())[1]
    table = read_transcript(path)
    table = table[~table["speaker"].isin(withheld_labels(path, table["speaker"].unique().tolist()))]
    return table.assign(team=table["team"].replace("", path.absolute().parent.name if in_folders else path.stem))


def _by_line(table: CodedTable) -> pd.DataFrame:
    """Indexed by what was said, so that a sheet that was sorted or cut short still matches the other."""
    keys = table.lines[["team", "speaker", "start", "text"]].fillna(-1).assign(line=table.numbers)
    keys["repeat"] = keys.groupby(list(keys.columns)).cumcount()
    return table.codes.rename(columns=str.lower).set_axis(pd.MultiIndex.from_frame(keys))


def _agreement(pair: pd.DataFrame) -> dict[str, float]:
    labels = np.unique(pair.to_numpy(str), return_inverse=True)[1].reshape(-1, 2)
    found = team_interval(partial(kappa, size=labels.max() + 1), *labels.T, teams=np.arange(len(pair)) // _PASSAGE)
    same = same_share(labels, labels.max() + 1)
    return {
        "lines": len(pair),
        "agreement": same,
        **dict(zip(("kappa", "low", "high"), found.within(-1, 1), strict=True)),
    }
