"""Score each word of a line for being a person's name, in lower-case speech too.

A small network reads the three tokens on either side, what the lexicon knows of them, and how the word is spelt.
"""

import re
import zlib
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np

from teamlens.agent.words import LEXICON, TAGS, WORD, is_compound, is_cut_short, look_up, romanise

WEIGHTS = LEXICON.with_name("name-tagger.npz")
REACH = 3
SPELLING_BUCKETS = 2**17
CLASSES = ("<edge>", "<number>", "<name>", "<foreign>", *(f"<{tag}>" for tag in TAGS))
"""What stands in for a token that has no embedding of its own."""

_CLITIC = r"['’](?:s|ll|re|ve|d|m)\b"
_TOKEN = re.compile(
    rf"(?:[a-z]{{2,6}}n['’]t|o['’]clock|d['’]you)\b|{_CLITIC}|(?:\b[odn]['’](?=\w\w\w))?{WORD.pattern}|\d+|[^\w\s]",
    re.IGNORECASE,
)
_LEVELS = (16, 16, 4, 6, 8, 4, 3)


def tokenize(text: str) -> list[re.Match[str]]:
    """Split a line into words, endings such as "'s", numbers and punctuation."""
    return list(_TOKEN.finditer(text))


def is_word_token(token: str) -> bool:
    """Tell words from endings, negations, numbers and punctuation."""
    return token[0].isalpha() and not token.lower().endswith(("n't", "n’t", "'clock", "’clock", "'you", "’you"))


def spelling_buckets(word: str) -> list[int]:
    """Hash a romanised word's runs of two to five letters."""
    padded = f"^{word[:30]}$".encode()
    runs = (padded[at : at + size] for size in range(2, 6) for at in range(len(padded) - size + 1))
    return [zlib.crc32(run) % SPELLING_BUCKETS for run in runs]


class NameTagger:
    """The trained network. Before training, it needs only `vocabulary` and `spelling` to give features."""

    def __init__(self, weights: dict[str, np.ndarray]) -> None:
        self._ids = {word: at for at, word in enumerate(weights["vocabulary"].tolist())}
        self._weights = {name: array.astype("float32") for name, array in weights.items() if name != "vocabulary"}
        self._describe = lru_cache(maxsize=200_000)(self._description)

    def _description(self, token: str) -> np.ndarray:
        """Describe a token without its context: its embedding, its class, whether it can be a name, and its traits."""
        word = is_word_token(token)
        entry = look_up(token if word else "")
        kind = f"<{TAGS[entry.tag]}>"
        if token[0].isdigit():
            kind = "<number>"
        elif entry.is_name and not entry.is_word:
            kind = "<name>"
        elif entry.foreign > entry.english + 2:
            kind = "<foreign>"
        cased = word and token.lower() != token.upper()
        possible = cased and len(token) > 1 and (entry.is_name or entry.dictionary < 3)
        spelling = self._weights["spelling"][spelling_buckets(romanise(token))].sum() if possible else 0
        levels = [value / top for value, top in zip(entry, _LEVELS, strict=False)]
        flags = [entry.term == 1, entry.term == 2, entry.is_name, entry.is_word, word and not any(entry), word]
        shape = [token.istitle(), token.isupper(), token[1:] != token[1:].lower(), len(token) <= 2, len(token) == 3]
        own = self._ids.get(token.lower().replace("’", "'"), self._ids[kind])
        foreign = np.clip(entry.foreign - entry.english, -4, 4) / 4
        made_of = [is_cut_short(token), is_compound(token), np.tanh(spelling / 4)] if possible else [0, 0, 0]
        traits = [foreign, *levels, *flags, *shape, *made_of]
        return np.array([own, self._ids[kind], possible, *traits], dtype="float32")

    def features(self, tokens: Sequence[str], listed: Sequence[bool]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Find the places of the tokens that may be names, and for each its embeddings' rows and its traits.

        `listed` marks the tokens that are spelt like a name on the roster.
        """
        described = [self._describe(token) for token in tokens]
        edge = [np.zeros_like(described[0])] * REACH
        rows, marks = np.array(edge + described + edge), np.array([False] * REACH + [*listed] + [False] * REACH)
        places = np.flatnonzero((rows[:, 2] > 0) | marks)
        window = places[:, None] + np.arange(-REACH, REACH + 1)
        near = window[:, REACH - 1 : REACH + 2]
        foreign = rows[:, 3].sum() - rows[places, 3]
        lower = np.full(len(places), all(token == token.lower() for token in tokens))
        line = [foreign / len(tokens), np.tanh(foreign / 4), lower, marks[places]]
        traits = np.column_stack([*line, *rows[near, 3:].transpose(1, 0, 2)])
        ids = np.column_stack([rows[window, 0], rows[near, 1]])
        return places - REACH, ids.astype("int32"), traits.astype("float16")

    def scores(self, tokens: Sequence[str], listed: Sequence[bool]) -> list[float]:
        """Give each token's log odds of being a name: minus infinity where it cannot be."""
        scores = np.full(len(tokens), -np.inf)
        if tokens:
            places, ids, traits = self.features(tokens, listed)
            weights = self._weights
            hidden = np.column_stack([*weights["embeddings"][ids].transpose(1, 0, 2), traits])
            for layer in "012":
                output = hidden @ weights[f"weight{layer}"].T + weights[f"bias{layer}"]
                hidden = np.maximum(output, 0)
            scores[places] = output[:, 0]
        return scores.tolist()


@cache
def shipped_tagger() -> NameTagger:
    """Load the tagger that comes with TeamLens."""
    with np.load(WEIGHTS) as saved:
        return NameTagger(dict(saved))
