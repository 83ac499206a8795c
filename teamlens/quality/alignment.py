"""Puts the talk and the logs on one clock, and checks that they overlap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.text import count, natural_key
from teamlens.course.utterances import clock
from teamlens.quality.folder import Dataset, find_table, read_grid
from teamlens.quality.students import listing
from teamlens.readers.activity.table import event_times, is_dated
from teamlens.readers.formats import naming
from teamlens.readers.tables import filled_down

_NEAR = {"seconds": 300.0, "rows": 50.0}
"""A log that begins this soon after the last line still belongs to it."""
_REMEDY = "Give the difference with --offset SECONDS, or each meeting's start on the log's clock in clocks.csv."


@dataclass
class AlignedData:
    """Both tables in order, with `at`, a row's place, and `timeline`, which numbers the clocks that places are on."""

    talk: pd.DataFrame
    events: pd.DataFrame
    unit: str
    """Of `at`: "seconds" or "rows"."""
    fault: str = ""
    """Why the events cannot be set among the lines. Each can still be used as a whole."""


def align(data: Dataset, offset: float = 0) -> AlignedData:
    """Put the talk and the logs on one clock. `offset` is added to the logs' times."""
    if not np.isfinite(offset):
        raise TeamLensError(f"The offset is {offset}. Give it in seconds.")
    talk, events = _on_log_clock(data), data.events.assign(time=data.events["time"] + offset)
    timed = [bool(times.notna().any()) for times in (talk["start"], events["time"]) if len(times)]
    ordered = [bool(table["order"].notna().any()) for table in (talk, events) if len(table)]
    unit, fault = "seconds" if all(timed) else "rows", ""
    if offset and not events["time"].notna().any():
        raise TeamLensError(f"{data.folder} has no log with times, so --offset has nothing to move.")
    if len(timed) == 2 and not all(timed) and not all(ordered):
        fault = "The log and the transcript cannot be aligned: both need times, or both an `order` column."
    elif len(timed) == 2 and all(timed) and is_dated(talk["start"].min()) != is_dated(events["time"].min()):
        fault = f"The log does not overlap its transcript: only one of them has dates in its times. {_REMEDY}"
    talk = _placed(talk, "start" if unit == "seconds" or talk["order"].isna().all() else "order")
    events = _placed(events, "time" if unit == "seconds" or events["order"].isna().all() else "order")
    by_meeting = (events["meeting"] != "").any() if len(events) else True
    if by_meeting and len(events):
        # A transcript of one meeting need not name it.
        only = events.groupby("team")["meeting"].agg(lambda names: names.iloc[0] if names.nunique() == 1 else "")
        talk["meeting"] = talk["meeting"].where(talk["meeting"] != "", talk["team"].map(only).fillna("").astype(str))
    by_meeting = by_meeting and not is_dated(events["at"].min()) and (talk.empty or (talk["meeting"] != "").any())
    keys = ["team", "meeting"] if by_meeting else ["team"]
    numbers = pd.concat([talk[keys], events[keys]]).groupby(keys, sort=False).ngroup().to_numpy()
    talk, events = talk.assign(timeline=numbers[: len(talk)]), events.assign(timeline=numbers[len(talk) :])
    aligned = AlignedData(talk, events, unit)
    if len(talk) and len(events):
        aligned.fault = fault or _restarts(aligned.talk)
        if not aligned.fault:
            _check_overlap(aligned, data)
            _give_meetings(aligned)
    return aligned


def _on_log_clock(data: Dataset) -> pd.DataFrame:
    """Return the talk, with each meeting that clocks.csv lists moved to its `start`."""
    path, talk = find_table(data.folder, "clocks"), data.talk.copy()
    if path is None:
        return talk
    with naming(path):
        grid, at = read_grid(path, data.settings)
        table = pd.DataFrame({"team": data.spelled(filled_down(grid.column(at["team"])))})
        if "meeting" in at:
            table["meeting"] = filled_down(grid.column(at["meeting"]))
        keys = list(table.columns)
        starts = pd.Series(event_times(grid, at, data.settings), pd.MultiIndex.from_frame(table))
        if starts.isna().any() or starts.index.has_duplicates:
            raise TeamLensError('It needs one row for each team or meeting, with a time under "start".')
        shift = starts.reindex(pd.MultiIndex.from_frame(talk[keys])).to_numpy()
        if np.isnan(shift).any():
            missing = [" ".join(row) for row in talk.loc[np.isnan(shift), keys].drop_duplicates().to_numpy()]
            raise TeamLensError(f"It has no start for {listing(missing)}. Add a row for each.")
    if is_dated(talk["start"].min()):
        shift = shift - talk.groupby(keys)["start"].transform("min").to_numpy()
    return talk.assign(start=talk["start"] + shift, end=talk["end"] + shift)


def _placed(table: pd.DataFrame, column: str) -> pd.DataFrame:
    """Sort the rows by their place.

    A row with no place takes that of the row before. Undated meetings follow each other by name.
    """
    meetings = [table["team"], table["meeting"]]
    at = table[column].groupby(meetings).ffill().groupby(meetings).bfill().fillna(table.groupby(meetings).cumcount())
    keys = [at.to_numpy(float)]
    for names in meetings[:1] if is_dated(at.min()) else meetings[::-1]:
        keys.append(pd.Index(sorted(names.unique(), key=natural_key)).get_indexer(pd.Index(names)))
    return table.assign(at=at).iloc[np.lexsort(keys)].reset_index(drop=True)


def _restarts(talk: pd.DataFrame) -> str:
    spans = talk.groupby(["timeline", "team", "meeting"])["at"].agg(["min", "max"]).sort_values(["timeline", "min"])
    again = spans[spans["min"] < spans.groupby("timeline")["max"].shift()]
    if again.empty or is_dated(talk["at"].min()):
        return ""
    return (
        f"The log cannot be aligned with the transcript: the meetings of {listing([again.index[0][1]])} each start "
        "their own clock. Give the log a `meeting` column, or each meeting's start on the log's clock in clocks.csv."
    )


def _check_overlap(aligned: AlignedData, data: Dataset) -> None:
    """Refuse if most logs miss their transcripts, as the clocks then differ. A few may have been written later."""
    talk, events = aligned.talk, aligned.events
    if not set(talk["team"]) & set(events["team"]):
        raise TeamLensError(
            f"The log and the transcript have no team in common: one has {listing(events['team'].unique().tolist())}, "
            f"the other {listing(talk['team'].unique().tolist())}. Spell them alike."
        )
    spoken, done = (
        table.groupby("timeline").agg(team=("team", "first"), first=("at", "min"), last=("at", "max"))
        for table in (talk, events)
    )
    both = spoken.join(done.add_suffix("_log"), how="inner")
    if both.empty:
        raise TeamLensError("The log does not overlap its transcript: they share no meeting's name. Rename them.")
    if aligned.unit == "seconds" and (both["last_log"] / both["last"]).between(300, 3000).mean() > 0.5:
        raise TeamLensError(
            "The log does not overlap its transcript: its times are about a thousand times as large. "
            'If they are milliseconds, head their column "time_ms".'
        )
    for kind, own, other in (("log", talk, events), ("talk", events, talk)):
        if lacking := sorted(set(own["team"]) - set(other["team"])):
            data.notes.append(f"{count(len(lacking), 'team')} with no {kind}: {listing(lacking)}.")
    near = _NEAR[aligned.unit]
    apart = both[(both["first_log"] > both["last"] + near) | (both["last_log"] < both["first"] - near)]
    if len(apart):
        one, teams = apart.iloc[0], apart["team"].unique().tolist()
        talked = " to ".join(_shown(at, aligned.unit) for at in one[["first", "last"]])
        logged = " to ".join(_shown(at, aligned.unit) for at in one[["first_log", "last_log"]])
        message = (
            f"The log does not overlap its transcript for {count(len(teams), 'team')} ({listing(teams)}). "
            f"In the first, the talk runs from {talked} and the log from {logged}. "
        ) + (_REMEDY if aligned.unit == "seconds" else "Number lines and events together under `order`.")
        if 2 * len(apart) >= len(both):
            raise TeamLensError(message)
        data.notes.append(message)


def _give_meetings(aligned: AlignedData) -> None:
    """Give each event a meeting.

    An event that names no meeting belongs to the latest one that has begun, or else to the first.
    """
    starts = aligned.talk[["timeline", "meeting", "at"]].drop_duplicates(["timeline", "meeting"]).sort_values("at")
    starts.loc[~starts["timeline"].duplicated(), "at"] = -np.inf
    events = aligned.events[["timeline", "at"]].sort_values("at")
    found = pd.merge_asof(events, starts, on="at", by="timeline")["meeting"].set_axis(events.index).fillna("")
    aligned.events["meeting"] = aligned.events["meeting"].where(aligned.events["meeting"] != "", found)


def _shown(at: float, unit: str) -> str:
    if unit == "rows":
        return f"row {at:.0f}"
    if is_dated(at) and at < 5e9:
        return f"{pd.Timestamp(at, unit='s'):%Y-%m-%d %H:%M}"
    return ("-" if at < 0 else "") + clock(abs(at))
