"""Cut a line into the stretches of words that could be quoted, and tell which of them make a point by themselves."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from teamlens.classifiers.lexicon import usual_part
from teamlens.classifiers.minutes.clarity import is_aside, is_readable, sense_clues, word_clues, word_pairs
from teamlens.classifiers.minutes.fillers import fluent_parts, trim
from teamlens.classifiers.minutes.model import Clues, load_minutes_model
from teamlens.classifiers.minutes.remarks import content_words
from teamlens.classifiers.minutes.vectors import WordVectors
from teamlens.classifiers.models import SHIPPED
from teamlens.classifiers.passages import boundary_features, boundary_weights
from teamlens.classifiers.scoring import load_scorer
from teamlens.classifiers.spoken import spoken_words
from teamlens.classifiers.vocabulary import FUNCTION_WORDS

FEWEST_WORDS = 7
_MOST_WORDS, _MOST_EDGES, _MOST_STRETCHES = 34, 5, 5
_ASIDE = -3.0
"""Nothing else marks a point as part of the work, so a fainter hint of chat rules it out than rules out a task."""
_FILLER_LETTERS = 14
_EDGE = 1.0
"""The weight from which a gap between words may part two clauses."""
_MARKS = {".": 6.0, "?": 6.0, "!": 6.0, ";": 3.0, ",": 1.0}
"""What a mark adds to the weight of the gap after it."""
_ENDED = re.compile(r"[.?!] ")
_UNFINISHED = re.compile(r"\.\.\.|[a-z][-_](?!\w)|(?i:\b(\w\S* \S+ \S+) (?:\S+ ){0,2}\1\b)")
"""A sentence that trails off, a broken word, or three words that are begun again."""
_LINK = re.compile(r"^(?:(?:because|'?cause|cuz|like|is that|wait),? )+", re.IGNORECASE)
"""What ties a clause to the one before, and so is no part of it when it stands alone."""


class Stretch(NamedTuple):
    """The characters of a `line` from `start` to `end`."""

    line: str
    start: int
    end: int

    @property
    def text(self) -> str:
        return self.line[self.start : self.end]


def stretches(line: str, part: str) -> list[Stretch]:
    """List the readable runs of clauses within a sentence that begin in one `part` of a line, trimmed of fillers."""
    gaps, offset = _gaps(line), line.find(part)
    edges = [at for at, weight in gaps.items() if weight >= _EDGE and at >= offset]
    spans = [
        (start, end)
        for n, start in enumerate(edges)
        if start < offset + len(part)
        for end in edges[n + 1 : n + 1 + _MOST_EDGES]
        if FEWEST_WORDS <= line.count(" ", start, end) + 1 <= _MOST_WORDS and not _ENDED.search(line, start, end - 1)
    ]
    found: dict[Stretch, None] = {}
    for start, end in sorted(spans, key=lambda span: -gaps[span[0]] - gaps[span[1]])[:_MOST_STRETCHES]:
        text = trim(_LINK.sub("", trim(line[start:end].strip())))
        shown = " ".join(fluent_parts(text))
        if is_readable(text) and shown.count(" ") >= FEWEST_WORDS - 1 and not _UNFINISHED.search(shown):
            first = line.index(text, start)
            found[Stretch(line, first, first + len(text))] = None
    return list(found)


def best_stretches(options: Mapping[int, Sequence[Stretch]], most: int) -> Iterator[tuple[int, Stretch, float]]:
    """Yield the best stretch of the `most` best lists, with its key and the chance that it makes a clear point.

    The words alone make the shortlist, so that the encoder has few to read.
    """
    model, encoder = load_minutes_model(), load_scorer(None).encoder
    joins = model.choosers["joins"].weights
    clues = {one: stretch_clues(one, model.vectors, joins) for own in options.values() for one in own}
    promise = {one: model.choosers["promise"].chance(own) for one, own in clues.items()}
    best = [(key, max(own, key=promise.__getitem__)) for key, own in options.items() if own]
    best = sorted(best, key=lambda pair: -promise[pair[1]])[:most]
    for (key, one), sense in zip(best, sense_clues([one.text for _, one in best], encoder), strict=True):
        if not is_aside(sense, encoder, _ASIDE):
            yield key, one, round(model.choosers["point"].chance(clues[one] | sense), 3)


def stretch_clues(stretch: Stretch, vectors: WordVectors, joins: Mapping[str, float]) -> Clues:
    """Describe a stretch by its words, and by how cleanly it parts from the rest of its line."""
    line, start, end = stretch
    # Transcribers differ in their commas, and in how they write a formula or a compound.
    text = " uh ".join(fluent_parts(stretch.text)).replace(",", "").replace("-", "")
    gaps, words = _gaps(line), spoken_words(" ".join(fluent_parts(text)))
    inner = [weight for at, weight in gaps.items() if start < at < end]
    # Fillers that were trimmed may lie between the stretch and the edge of its clause.
    opening = max(weight for at, weight in gaps.items() if start - _FILLER_LETTERS <= at <= start)
    closing = max((weight for at, weight in gaps.items() if end <= at <= end + 2), default=0)
    shapes, near = word_pairs(words), [(word, later) for n, word in enumerate(words) for later in words[n + 1 : n + 4]]
    return word_clues(text, vectors, joins) | {
        "size": 2 * np.log(len(words)),
        "nouns": min(sum(usual_part(word) == "n" for word in content_words(text)), 6) / 2,
        "opening": min(opening, 8) / 3,
        "closing": min(closing, 8) / 3,
        "inner edge": min(max(inner, default=0), 8) / 3,
        "inner edges": sum(weight >= _EDGE for weight in inner) / 2,
        "restarts": 2 * min(sum(word == later for word, later in near), 2),
        "broken off": 2 * any(len(word) > 1 and word != later and later.startswith(word) for word, later in near),
        "pairs said twice": 2 * min(len(words) - 1 - len(set(pairwise(words))), 2),
        "unknown words": min(sum(not usual_part(word) and word not in FUNCTION_WORDS for word in words), 3),
        "subject": 3 * np.mean([vectors.direction(word) for word in content_words(text) or words], axis=0),
        f"after {''.join(spoken_words(line[max(start - 30, 0) : start])[-1:])}": 0.7,
        f"before {''.join(spoken_words(line[end : end + 30])[:1])}": 0.7,
        f"opens {shapes[1]}": 1,
        f"closes {shapes[-2]}": 1,
        f"closes {shapes[-1]}": 1,
    }


@lru_cache(maxsize=500)
def _gaps(line: str) -> dict[int, float]:
    """Weigh how likely a clause is to begin at each word of a line, by the word's position, and at the line's end."""
    tokens, weights = list(re.finditer(r"\S+", line)), boundary_weights(SHIPPED / "boundaries.json")
    words = ["".join(spoken_words(token[0])) for token in tokens]
    inner = {
        tokens[at].start(): sum(weights.get(name, 0) for name in boundary_features(words, at))
        + _MARKS.get(tokens[at - 1][0][-1], 0)
        for at in range(1, len(tokens))
    }
    return {0: _MARKS["."], **inner, len(line): _MARKS["."]}
