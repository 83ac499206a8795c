"""The one gate through which every quote passes, whoever drafted the message."""

from collections.abc import Sequence

import pandas as pd

from teamlens.analysis.excerpts import has_contact_details
from teamlens.classifiers.conduct import LABELS, LINES_AROUND
from teamlens.classifiers.conversation import given_name
from teamlens.classifiers.language import is_english
from teamlens.classifiers.names import without_names
from teamlens.classifiers.scoring import load_scorer

_DOUBT = 0.25


def quotable(lines: pd.DataFrame, numbers: Sequence[int], model: str | None = None) -> list[bool]:
    """Say for each numbered line of a scored meeting whether a message may quote it. `lines` is indexed from 1.

    The conduct model reads each line in its context, and stops what may be private, unkind, sarcastic, dishonest or
    said of someone who is away. Its threshold is low, so a doubt is enough. Talk that is not in English cannot be
    judged, and never passes. A line takes a few milliseconds, so ask only about those that you mean to quote.
    """
    speakers, texts = lines["speaker"].tolist(), lines["text"].tolist()
    positions, names = lines.index.get_indexer(pd.Index(numbers)), {given_name(name) for name in set(speakers)}
    # A line that was not scored has NaN, and so is not calm.
    calm = (lines["rude"] < _DOUBT).to_numpy()
    open_to = [at for at in positions.tolist() if at >= 0 and calm[at] and is_english([texts[at]])]
    open_to = [at for at in open_to if not has_contact_details(texts[at])]
    for near in {n for at in open_to for n in range(max(at - LINES_AROUND, 0), min(at + LINES_AROUND + 1, len(texts)))}:
        texts[near] = without_names(texts[near], names)
    logits = load_scorer(model).conduct.decision_function(speakers, texts, open_to)
    passed = {at for at, unfit in zip(open_to, logits[:, LABELS.index("unfit")], strict=True) if unfit < 0}
    return [at in passed for at in positions]
