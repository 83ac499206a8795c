"""SentiWordNet polarity of a line, with part of speech, lemma and negation."""

import gzip
import re
from functools import cache, lru_cache
from pathlib import Path

from teamlens.classifiers.models import SHIPPED

LEXICON = "sentiwordnet.tsv.gz"
_SHIPPED_LEXICON = str(SHIPPED / LEXICON)
"""A string, as it is in the key of every word's cached score, and paths are slow to compare."""
PARTS_OF_SPEECH = "nvar"
OTHER = "-"
"""The usual part of speech of a word such as "like", which counts only where it is plainly a verb."""

_TOKEN = re.compile(r"[^\W\d_]+(?:'[a-z]+)?|[.,;:!?]")
_NEGATION_REACH = 3
_NEGATORS = frozenset(
    "not no never nothing nobody none neither nor without hardly barely cannot "  # noqa: SIM905
    "dont doesnt didnt isnt arent wasnt werent cant couldnt wont wouldnt shouldnt havent hasnt aint".split()
)
_CLAUSE_ENDS = frozenset([*".,;:!?", "but", "because", "though", "although"])
# SentiWordNet scores these for senses that talk hardly ever means: "well" as healthy, "have" as suffer.
_FILLERS = frozenset(
    "am is are was were be been being have has had having do does did doing done get gets got getting "  # noqa: SIM905
    "well just so mean know think gonna wanna um uh er mm hmm oh kind sort other too still then there".split()
)
_BEFORE_VERB = frozenset("i we you they to will would can could should might must don't didn't let's really".split())  # noqa: SIM905
_BEFORE_NOUN = frozenset("a an the my our your his their its".split())  # noqa: SIM905


@lru_cache(maxsize=20_000)
def polarity(text: str, lexicon: str = _SHIPPED_LEXICON) -> float:
    """Sum the words' scores. A negator reverses the next three words, within its clause."""
    total, negated, previous = 0.0, 0, ""
    for word in _TOKEN.findall(text.lower().replace("’", "'")):
        if word in _CLAUSE_ENDS:
            negated = 0
        elif word in _NEGATORS or word.endswith("n't"):
            negated = _NEGATION_REACH
        else:
            expected = "v" if previous in _BEFORE_VERB else "n" if previous in _BEFORE_NOUN else ""
            score = _word_score(word, expected, lexicon)
            total += -score if negated else score
            negated = max(0, negated - 1)
        previous = word
    return total


def usual_part(word: str) -> str:
    """Look up the commonest of `PARTS_OF_SPEECH` for a word in lower case; "" if the lexicon lacks it."""
    return _table(_SHIPPED_LEXICON).get(word, "")[:1]


@lru_cache(maxsize=50_000)
def _word_score(word: str, expected: str, lexicon: str) -> float:
    """Score a word. `expected`, the part of speech that the word before calls for, settles noun against verb."""
    if word in _FILLERS or word not in _table(lexicon):
        return 0.0
    usual, *cells = _table(lexicon)[word].split("\t")
    scores = dict(zip(PARTS_OF_SPEECH, cells, strict=True))
    open_to = {"n": "nv", "v": "nv", OTHER: "v"}.get(usual, "")
    part = expected if expected and expected in open_to and scores[expected] else usual
    return 0.0 if part == OTHER else float(scores[part] or scores["a"] or 0)


@cache
def _table(path: str) -> dict[str, str]:
    rows = gzip.decompress(Path(path).read_bytes()).decode().splitlines()
    return dict(row.split("\t", 1) for row in rows if row[0] != "#")
