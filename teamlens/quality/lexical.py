"""Three measures of submitted text: how many phrases it has, how dense they are, and how varied."""

import re
import warnings

import numpy as np

from teamlens.classifiers.language import is_english

MEASURES = ("phrase_count", "lexical_density", "lexical_variation")

_BREAK = re.compile(r"[\n|;]|(?<=[.?!])(?<!\b\w\.\w\.)\s+")
_TOKEN = re.compile(r"[^\W\d_]+(?=n't)|n't|'[a-z]{1,2}\b|[^\W\d_]+|\d+")
_CONTENT = ("NN", "JJ", "VB", "RB")
"""Penn's tags for nouns, adjectives, verbs and adverbs."""
_AUXILIARY = frozenset("be am is are was were been being do does did have has had not n't ca wo".split())  # noqa: SIM905


def measure_text(text: str) -> tuple[float, float, float]:
    """Compute `MEASURES`.

    Density is content words over all words, and variation distinct content words over content words.

    A ratio is NaN where it has nothing to divide by, and for text that is not in English.
    """
    phrases = [tokens for part in _BREAK.split(text.replace("’", "'").lower()) if (tokens := _TOKEN.findall(part))]
    if not phrases or not is_english([text]):
        return len(phrases), np.nan, np.nan
    words = (word for word, tag in _tagged(phrases) if tag[:2] in _CONTENT)
    content = [word for word in words if word not in _AUXILIARY and word[0] != "'"]
    return len(phrases), len(content) / sum(map(len, phrases)), len(set(content)) / len(content) if content else np.nan


def _tagged(phrases: list[list[str]]) -> list[list[str]]:
    from textblob.en import parser

    with warnings.catch_warnings():
        # It leaves the file of its lexicon open.
        warnings.simplefilter("ignore", ResourceWarning)
        tagged = (parser.find_tags(["I" if word == "i" else word for word in words]) for words in phrases)
        return [pair for pairs in tagged for pair in pairs]
