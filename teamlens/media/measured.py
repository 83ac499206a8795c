"""What an analysis of a recording's sound or picture gives."""

from dataclasses import dataclass, field

import pandas as pd


@dataclass
class Measurement:
    spans: pd.DataFrame
    """Consecutive spans: `start` and `end` in seconds, and a column for each part, from 0 to 1. NaN is not measured."""
    notes: list[str] = field(default_factory=list)
    """What the instructor should know about these figures."""
