"""What every reader of a log returns."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

EVENT_COLUMNS = ("team", "meeting", "segment", "time", "order", "actor", "co_authors", "event", "text", "row")
"""`time` is seconds: since the start, or since 1970 on the log's own wall clock. `text` is what was submitted, and
`row` the row's number in its table."""

CO_AUTHORS = "; "
"""What stands between the names in `co_authors`."""
MAX_EVENTS = 1_000_000


@dataclass
class Log:
    format: str
    events: "pd.DataFrame"
    """`EVENT_COLUMNS`, and then a table's other columns as text. What is not known is "" or NaN."""
    dated: bool = False
    """Whether its times hold a date."""
    zone: float | None = None
    """Seconds by which its clock is ahead of UTC, if it says."""
    addresses: dict[str, str] = field(default_factory=dict)
    """The address of each name that has one."""
    notes: list[str] = field(default_factory=list)


def event_frame(size: int, columns: dict[str, Any]) -> "pd.DataFrame":
    """Build the columns that are given and the rest empty, oldest event first."""
    import numpy as np
    import pandas as pd

    table = {}
    for name in dict.fromkeys((*EVENT_COLUMNS, *columns)):
        numeric = name in ("time", "order")
        table[name] = pd.Series(columns.get(name, np.nan if numeric else ""), range(size), float if numeric else str)
    events = pd.DataFrame(table)
    # A row with no time stays behind the one above it.
    places = events.groupby(["team", "meeting"])[["time", "order"]].ffill().fillna(-np.inf)
    return events.iloc[np.lexsort((places["order"], places["time"]))].reset_index(drop=True)
