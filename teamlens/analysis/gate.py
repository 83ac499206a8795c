"""The one gate through which every quote passes, whoever drafted the message."""

from collections.abc import Sequence

import pandas as pd

from teamlens.analysis.excerpts import _UNFIT, is_private


def quotable(lines: pd.DataFrame, numbers: Sequence[int]) -> list[bool]:
    """Say for each numbered line of a meeting whether a message may quote it. `lines` is indexed from 1."""
    return [not (_UNFIT.search(text) or is_private(text)) for text in lines.loc[list(numbers), "text"]]
