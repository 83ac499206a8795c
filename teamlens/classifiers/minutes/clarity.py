"""The clues from which a chooser tells whether a quote reads well alone, and shows what it is cited for."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.lexicon import usual_part
from teamlens.classifiers.minutes.fillers import fluent_parts
from teamlens.classifiers.minutes.model import Clues, load_minutes_model
from teamlens.classifiers.minutes.remarks import content_words, is_content
from teamlens.classifiers.minutes.vectors import WordVectors
from teamlens.classifiers.scoring import load_scorer
from teamlens.classifiers.spoken import spoken_words

_MOST_PARTS, _MOST_WORDS = 3, 29
_ASIDES = ("off_topic", "rude", "goemotions:amusement", "goemotions:annoyance", "ami:be-negative")
_POINTERS = frozenset({"this", "that", "these", "those", "it", "them", "they", "one", "ones", "here", "there", "thing"})


class Citation(NamedTuple):
    """Trimmed words that are to be cited as a `kind`, which they show with this `chance`."""

    text: str
    kind: str
    chance: float


def clarities(citations: Sequence[Citation]) -> list[float]:
    """Estimate for each the chance that a student who reads it in a message finds it clear, and a true example."""
    model = load_minutes_model()
    readable = [one for one in dict.fromkeys(citations) if is_readable(one.text)]
    encoder = load_scorer(None).encoder
    clues = clarity_clues(readable, encoder, model.vectors, model.choosers["joins"].weights)
    chances = {
        one: round(model.choosers["clarity"].chance(own), 3)
        for one, own in zip(readable, clues, strict=True)
        if not is_aside(own, encoder)
    }
    return [chances.get(one, 0) for one in citations]


def is_aside(clues: Clues, encoder: Encoder, logit: float = -1.5) -> bool:
    """Say whether words, read alone, hint at chat, a joke or annoyance, so that to quote them could seem mocking."""
    return bool(max(clues["cue"][encoder.cues.index(cue)] for cue in _ASIDES) >= _cue_scale(logit))


def _cue_scale(logits: Any) -> Any:
    return (logits + 4) / 6


def is_readable(text: str) -> bool:
    """Refuse what is too long, or has a transcriber's brackets, a broken-off word or a false start ("the like the")."""
    parts = fluent_parts(text)
    words = " ".join(parts).split()
    broken_off = any(len(word) == 1 and word in "bcdfghjlmnpqstw" for word in words)
    restarts = any(word == later and word in ("a", "an", "the") for word, later in zip(words, words[2:], strict=False))
    marked = not set(text).isdisjoint("()[]")
    return 0 < len(parts) <= _MOST_PARTS and len(words) <= _MOST_WORDS and not (broken_off or restarts or marked)


def clarity_clues(
    citations: Sequence[Citation], encoder: Encoder, vectors: WordVectors, joins: Mapping[str, float]
) -> list[Clues]:
    """Describe each citation by its words and its sense."""
    described = []
    for (text, kind, chance), sense in zip(citations, sense_clues([c.text for c in citations], encoder), strict=True):
        own: Clues = {f"{kind} word {word}": 0.7 for word in spoken_words(" ".join(fluent_parts(text)))}
        described.append(own | {kind: 1, "chance": 3 * chance} | word_clues(text, vectors, joins) | sense)
    return described


def sense_clues(texts: Sequence[str], encoder: Encoder) -> list[Clues]:
    """Describe each text by what the encoder makes of it with no context, as a reader has."""
    encoded = encoder.transform([" ".join(fluent_parts(text)) for text in texts])
    senses = encoded.sentence / np.linalg.norm(encoded.sentence, axis=1, keepdims=True)
    return [{"cue": cues, "sense": 3 * sense} for cues, sense in zip(_cue_scale(encoded.logits), senses, strict=True)]


def word_pairs(words: Sequence[str]) -> list[str]:
    """Name each pair of neighbours, with a word of content as its part of speech, and marks for the start and end."""
    shapes = [usual_part(word).upper() or "?" if is_content(word) else word for word in words]
    return [f"{first} {second}" for first, second in pairwise(["^", *shapes, "$"])]


def word_clues(text: str, vectors: WordVectors, joins: Mapping[str, float]) -> Clues:
    """Describe a text by its words, and how odd their joins are. A broken-off or restarted sentence has an odd one."""
    parts = fluent_parts(text)
    words = spoken_words(" ".join(parts)) or [""]
    content = content_words(text)
    size, pairs = len(words), word_pairs(words)
    odd = [joins.get(pair, 0) for pair in pairs]
    clues: Clues = {f"pair {pair}": size**-0.5 for pair in pairs}
    clues |= {f"word {word}": 0.7 for word in words if not is_content(word)}
    return clues | {
        "oddest join": min(odd),
        "odd joins": sum(odd),
        "first join": odd[0],
        "last join": odd[-1],
        f"first {words[0]}": 1,
        f"last {words[-1]}": 1,
        f"ends {text[-1:] if not text[-1:].isalnum() else ''}": 1,
        "omissions": len(parts) - 1,
        "short": max(7 - size, 0) / 2,
        "long": max(size - 16, 0) / 4,
        "content": 1.5 * np.log1p(len(content)),
        "no content": 2 * (not content),
        "dense": 4 * sum(map(vectors.rarity, content)) / size,
        "pointers": 10 * sum(word in _POINTERS for word in words) / size,
        "broken words": sum(
            (len(word) <= 2 and vectors.rarity(word) > 0.6) or word in "bcdefghjklmnopqrstuvwxyz" for word in words
        ),
        "said twice": 5 * (1 - len(set(words)) / size),
        "commas": 5 * text.count(",") / size,
    }
