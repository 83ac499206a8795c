"""A line's words as they were said, free of what a platform adds: case and punctuation."""

import re

_WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)*")
_HESITATIONS = frozenset({"uh", "um", "er", "erm", "uhm", "mm", "hmm"})


def spoken_words(text: str) -> list[str]:
    """Split a line into lower-case words without punctuation."""
    return _WORD.findall(text.lower().replace("’", "'"))


def fluent(text: str) -> str:
    """Drop hesitations and stammered words too, which some transcripts keep and others do not."""
    words = [word for word in spoken_words(text) if word not in _HESITATIONS]
    return " ".join(word for word, last in zip(words, ["", *words], strict=False) if word != last)
