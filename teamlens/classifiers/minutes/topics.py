"""The phrases that might name what a meeting was about, and the clues from which a chooser ranks them."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from teamlens.classifiers.lexicon import usual_part
from teamlens.classifiers.minutes.model import Clues
from teamlens.classifiers.minutes.remarks import Remarks, is_content
from teamlens.classifiers.minutes.vectors import WordVectors

_TOKEN = re.compile(r"[^\W_]+(?:['’_-][^\W_]*)*|[^\w\s]")
_LONGEST, _CANDIDATES = 3, 45


class Phrase(NamedTuple):
    text: str
    """As it was most often written."""
    remarks: list[int]
    clues: Clues


class _Use(NamedTuple):
    remark: int
    written: str
    before: str
    after: str


def stem(word: str) -> str:
    return word.lower().removesuffix("s")


def topic_candidates(remarks: Remarks, among: Iterable[int], vectors: WordVectors) -> list[Phrase]:
    """Describe the runs of up to three content words that are said more than once, and any pair."""
    places: dict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)
    written = {at: ["^", *_TOKEN.findall(remarks.nameless[at]), "$"] for at in among}
    for at, tokens in written.items():
        run: tuple[str, ...] = ()
        for last, word in enumerate(map(str.lower, tokens)):
            run = (*run[1 - _LONGEST :], word) if is_content(word) and word.replace("-", "").isalpha() else ()
            for size in range(len(run)):
                places[*run[-1 - size : -1], stem(word)].append((at, last))
    repeated = [key for key, found in places.items() if found[0][0] != found[-1][0] or len(key) == 2]
    repeated.sort(key=lambda key: -len(places[key]) * sum(vectors.rarity(word) ** 2 for word in key) * len(key))
    times = Counter({key[0]: len(found) for key, found in places.items() if len(key) == 1})

    def use(at: int, last: int, size: int) -> _Use:
        before, *words, after = written[at][last - size : last + 2]
        return _Use(at, " ".join(words), before.lower(), after.lower())

    return [
        _describe(key, [use(at, last, len(key)) for at, last in places[key]], times, remarks, vectors)
        for key in repeated[:_CANDIDATES]
    ]


def _describe(
    key: tuple[str, ...], uses: list[_Use], times: Counter[str], remarks: Remarks, vectors: WordVectors
) -> Phrase:
    places, share = sorted({use.remark for use in uses}), 1 / len(uses)
    # A capital at the start of a sentence says nothing of how the phrase is written.
    forms = Counter(
        use.written.lower() if use.before in "^.?!" and use.written[1:].islower() else use.written for use in uses
    )
    text = forms.most_common(1)[0][0]
    words = text.lower().split()
    clues: Clues = defaultdict(float)
    for use in uses:
        for side, word in (("before", use.before), ("after", use.after)):
            clues[f"{side} content {usual_part(word)}" if is_content(word) else f"{side} {word}"] += share
    for side in ("before", "after"):
        word, most = Counter(getattr(use, side) for use in uses).most_common(1)[0]
        clues[f"part of a longer phrase {side}"] = most * share * is_content(word)
    clues |= {
        f"{len(key)} words": 1,
        f"first {usual_part(words[0])}": len(key) > 1,
        f"last {usual_part(words[-1])}": 1,
        "times": np.log(len(places) / len(remarks) ** 0.5),
        "times as a phrase": np.log(len(places)) * (len(key) > 1),
        "once": len(places) == 1,
        "words' times": np.mean([np.log(times[stem(word)] / len(remarks) ** 0.5) for word in words]),
        "speakers": min(len({remarks.speaker[at] for at in places}), 3) / 3,
        "spread": (places[-1] - places[0]) / len(remarks),
        "rarity": max(map(vectors.rarity, words)),
        "last rarity": vectors.rarity(words[-1]),
    }
    clues["meaning"] = vectors.direction(words[-1])
    return Phrase(text, places, dict(clues))
