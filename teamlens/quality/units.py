"""Cuts the talk and the events into what gets one prediction: teams, meetings or working segments."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.quality.alignment import AlignedData
from teamlens.quality.students import listing

PER = ("team", "meeting", "segment")
MAX_UNITS = 20_000
_LONGEST = 0.9


@dataclass
class Units:
    table: pd.DataFrame
    """A row for each, with `keys`. A segment also has `length` and, if it was cut here, `start`, `end` and `text`."""
    keys: list[str]
    talk: pd.DataFrame
    events: pd.DataFrame
    """Both are in order, and their column `unit` is a row of `table`."""
    has: dict[str, np.ndarray]
    """For "dialogue" and "log", the units for which it was recorded, even if nothing was said or done."""
    measure: str
    """Of `length`: "seconds" or "rows"."""

    def longest(self) -> float:
        """Return the 90th percentile of the segments' lengths.

        Longer ones are mostly breaks, and are not learned from.
        """
        return float(self.table["length"].quantile(_LONGEST)) if "length" in self.table else np.inf

    def within(self, longest: float) -> np.ndarray:
        return ~(self.table.get("length", pd.Series(0.0, self.table.index)) > longest).to_numpy()


def cut(aligned: AlignedData, per: str, submit: str = "") -> Units:
    """Cut the talk and events into units. `submit` names the events that end a segment, with commas between them."""
    if per not in PER:
        raise TeamLensError(f"There is no unit {per!r}. Choose from {', '.join(PER)}.")
    tables = [table for table in (aligned.talk, aligned.events) if len(table)]
    if per == "segment" and not all((table["segment"] != "").any() for table in tables):
        units = _segments(aligned, submit)
    else:
        named = [(table["meeting"] != "").any() for table in tables]
        if per == "meeting" and any(named) and not all(named):
            raise TeamLensError(aligned.fault or "The log names meetings and the transcript does not. Add the column.")
        wanted = {"team": True, "meeting": per != "team" and all(named), "segment": per == "segment"}
        keys = [key for key in PER if wanted[key]]
        units = _labelled(aligned, keys)
    if len(units.table) > MAX_UNITS:
        raise TeamLensError(f"There are {len(units.table):,} {per}s, and the limit is {MAX_UNITS:,}. Split the folder.")
    return units


def submissions(events: pd.DataFrame, submit: str = "") -> np.ndarray:
    """Mark the named events; by default those with "submit" in their name, or else those with text, as commits have."""
    names = events["event"].str.casefold()
    if submit:
        wanted = {submit.strip().casefold(), *(name.strip().casefold() for name in submit.split(","))}
        return names.isin(wanted).to_numpy()
    found = names.str.contains("submit|^submission$").to_numpy(bool)
    return found if found.any() else (events["text"] != "").to_numpy()


def _labelled(aligned: AlignedData, keys: list[str]) -> Units:
    talk, events = (table[table[keys[-1]] != ""] for table in (aligned.talk, aligned.events))
    rows = pd.concat([talk[[*keys, "at"]], events[[*keys, "at"]]])
    groups = rows.groupby(keys, sort=False)
    unit, table = groups.ngroup().to_numpy(), rows[keys].drop_duplicates(ignore_index=True)
    if "segment" in keys:
        table["length"] = (groups["at"].max() - groups["at"].min()).to_numpy()
    talk, events = talk.assign(unit=unit[: len(talk)]), events.assign(unit=unit[len(talk) :])
    has = {
        name: (table["team"].isin(rows["team"]) if "segment" in keys else table.index.to_series().isin(rows["unit"]))
        for name, rows in (("dialogue", talk), ("log", events))
    }
    return Units(table, keys, talk, events, {name: known.to_numpy() for name, known in has.items()}, aligned.unit)


def _segments(aligned: AlignedData, submit: str) -> Units:
    """Cut working segments.

    Each runs from the first line or event after a submission to the next one. What follows the last is left.
    """
    talk, events = aligned.talk, aligned.events
    if events.empty:
        raise TeamLensError("Segments end at a submission, and the folder has no events. Add events.csv.")
    if aligned.fault:
        raise TeamLensError(aligned.fault)
    given = (events["segment"] != "").to_numpy()
    last = ~events.duplicated(["timeline", "segment"], keep="last").to_numpy()
    closes = given & last if given.any() else submissions(events, submit)
    if not closes.any():
        named = f" named {submit!r}" if submit else ""
        raise TeamLensError(
            f"No event is a submission{named}, so there are no segments. The events are "
            f"{listing(events['event'].value_counts().index.tolist())}. Name the right one with --submit."
        )
    table = events.loc[closes, ["team", "meeting", "segment", "timeline", "at", "text"]].reset_index(drop=True)
    if not given.any():
        table["segment"] = (table.groupby("team").cumcount() + 1).astype(str)
    closing = pd.Series(np.where(closes, closes.cumsum() - 1, np.nan))
    events = events.assign(unit=closing.groupby(events["timeline"].to_numpy()).bfill().to_numpy())
    ends = table[["timeline", "at"]].assign(unit=table.index).sort_values("at", kind="stable")
    lines = talk[["timeline", "at"]].astype(ends[["timeline", "at"]].dtypes).sort_values("at", kind="stable")
    found = pd.merge_asof(lines, ends, on="at", by="timeline", direction="forward")["unit"].set_axis(lines.index)
    talk, events = (rows.dropna(subset="unit").astype({"unit": int}) for rows in (talk.assign(unit=found), events))
    table["start"] = pd.concat([talk[["unit", "at"]], events[["unit", "at"]]]).groupby("unit")["at"].min()
    table["end"] = table.pop("at")
    table["length"] = table["end"] - table["start"]
    talked = table.pop("timeline").isin(aligned.talk["timeline"]).to_numpy()
    has = {"dialogue": talked, "log": np.ones(len(table), bool)}
    keys = ["team", "meeting", "segment"] if table.duplicated(["team", "segment"]).any() else ["team", "segment"]
    return Units(table, keys, talk, events, has, aligned.unit)
