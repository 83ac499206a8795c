"""Leave hesitations and stammers out of a quote, without changing a word of the rest."""

import re
from functools import lru_cache

_FILLER = r"(?:u+[hm]+|e+r+m*|m+(?:-h+m+)?|h+m+)"
_OPENER = (
    rf"(?:{_FILLER}|oh|ah|yeah|yep|yes|ok|okay|'kay|alright|all right|and|but|then|i mean"
    r"|so(?! far| that| much| many)|well(?! done)|(?:right|like|you know|anyway|cool|great)(?=[,.]))"
)
_LEAD_IN = re.compile(rf"\W*(?:{_OPENER}[\s,.]+)*", re.IGNORECASE)
_TRAIL_OFF = re.compile(rf"(?:[\s,]+(?:{_FILLER}|and|but|so|yeah|you know|okay)\b[,.]?)*[\s,]*$", re.IGNORECASE)
# What is left out of the middle: a hesitation, or the first try at words that are then said again.
_STUMBLE = re.compile(
    rf"[\s,]+(?:{_FILLER}(?![\w'-])[\s,.]*)+"
    r"|, (?:you know|i mean|like), "
    rf"|(?<![\w'-])(?:((?:[\w']+ ){{0,5}}[\w']+),? (?:{_FILLER},? )*(?=\1(?![\w'-]))|(\w+) (?=\2')|[^\W_]+[-_] )+",
    re.IGNORECASE,
)


def trim(text: str) -> str:
    """Remove the fillers at either end. What is left stands in the text unchanged."""
    start = _LEAD_IN.match(text)
    return _TRAIL_OFF.sub("", text[start.end() if start else 0 :]) or text


@lru_cache(maxsize=2000)
def fluent_parts(text: str) -> list[str]:
    """Split trimmed words at their hesitations and stammers, leaving those out."""
    edges = [0, *(edge for stumble in _STUMBLE.finditer(text) for edge in stumble.span()), len(text)]
    parts = (text[start:end].strip(" ,") for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [part for part in parts if part]
