"""The words that may be quoted: a line, or one sentence of a long line, and how well it reads alone."""

import re
from collections.abc import Callable

import pandas as pd

LONGEST = 36
"""Words in a quote."""

_SENTENCE_END = re.compile(r"(?<=[a-z0-9]{2}[.!?])\s+(?=[A-Z])")
_LEAD_IN = re.compile(
    r"\W*(?:(?:u+[hm]+|e+r+m*|m+|h+m+|oh|ah|yeah|yep|ok|okay|alright|all right|and|but|then"
    r"|so(?! that| far| many| much)|well(?! done)|i mean|you know(?=,)|like(?=,| maybe| i | we )"
    r"|right(?=[,.]))[\s,.]+)*",
    re.IGNORECASE,
)
_TRAIL_OFF = re.compile(r"[\s,]+(?:u+[hm]+|m+|and|but|so|yeah)[\s,.]*$", re.IGNORECASE)
_STUMBLE = re.compile(
    r"\b(?:u+[hm]+|erm?|mm+|oh|yeah|you know|i mean|or something|or whatever)\b"
    r"|\b(\w+(?:['’]\w+)?(?: \w+){0,2})[ ,]+\1\b"
    r"|(?<![\w'’-])(?-i:[b-hj-z]|th|wh|sh|pr|st)(?![\w'’-])|[_|(\[“”\"]"
    r"|\w- |--|—$|\b(\w{2,4}) \2\w|, like,|''|^'|\b(?:sort|kind) of\b"
    r"|\b(?:the|an?) (?:the|an?|we|it|i|you|like)\b|\b(?:i|we) (?:we|i|it|you)\b|\b(?:is|it['’]?s|in|just) like\b",
    re.IGNORECASE,
)
_UNFINISHED = re.compile(
    r"\b(?:the|an?|to|of|for|with|if|or|because|cause|is|are|was|be|i|we|my|our|your|like|than|as|at|from|just|very"
    r"|which|when|have|(?:it|that|there)['’]?s|i['’]?m|gonna|would|could|should|can|will|maybe|then|get|take|means)\W*$"
    r"|(?:[,:;-]|\.\.\.|…)$",
    re.IGNORECASE,
)
_DEPENDENT = re.compile(
    r"(?:which|or|because|'?cause|'?cuz|cos|since|so that|that(?! is|['’]s)|to|of|with|than)\b", re.I
)
_POINTING = re.compile(r"\b(?:this|that|these|those|it|them|one|ones|here|there|thing|things|stuff)\b", re.IGNORECASE)
_HOUSEKEEPING = re.compile(
    r"\b(?:slides?|presentations?|agenda|meetings?|minutes|mic(?:rophone)?|muted?|hear me|my screen|shared folder)\b",
    re.I,
)
_PRIVATE = re.compile(r"@|https?:|www\.|\d[\d ().-]{6,}\d")
_UNFIT = re.compile(
    r"\b(?:fuck|shit|bitch|bastard|damn|crap|wtf|asshole|piss|stupid|idiot|dumb|suck|sex|drunk|hungover|hospital"
    r"|therap|funeral|depress|diagnos|cheat|plagiar|password)|\b(?:ass|hell|grades?|instructions|prompt)\b"
    r"|\b(?:than me|I['’]?m (?:\w+ )?(?:bad|terrible|awful|slow|useless)|my (?:fault|bad)|sorry|kidding|joking|lol)\b",
    re.IGNORECASE,
)


def tidy(text: str) -> str:
    """The text less the fillers at either end. What is left stands in it unchanged."""
    lead_in = _LEAD_IN.match(text)
    # One opening word that is no filler makes a better start than the middle of a sentence.
    trim = lead_in and not re.fullmatch(r"\W*|(So|And|But|Then|Well,|Okay,) ", lead_in[0])
    core = text[lead_in.end() :] if lead_in and trim else text
    for _ in range(3):
        core = _TRAIL_OFF.sub("", core)
    return core.strip() or text


def has_contact_details(text: str) -> bool:
    return bool(_PRIVATE.search(text))


def readability(line: str, punctuated: bool) -> float:
    """From 0, for words that must not be held up as an example, to 1, for a clean sentence that stands alone.

    `punctuated` says whether the transcript marks its sentences, so that a line without the marks is a fragment.
    """
    text = tidy(line)
    words = len(text.split())
    if not 4 <= words <= LONGEST or _UNFIT.search(text) or has_contact_details(text):
        return 0.0
    # Without a comma or a full stop, a long line is usually several thoughts run together.
    longest_stretch = max(len(stretch.split()) for stretch in re.split(r"[,.;:?!]", text))
    score = min(1.0, 0.25 + words / 12, 1.7 - words / 32, (1.9 if punctuated else 1.65) - longest_stretch / 20)
    score = max(score, 0.1) * 0.5 ** len(_STUMBLE.findall(text))
    score *= 1 - min(0.6, 1.5 * len(_POINTING.findall(text)) / words)
    if _DEPENDENT.match(text) or _HOUSEKEEPING.search(text):
        score *= 0.35
    closed = text.endswith((".", "?", "!"))
    if _UNFINISHED.search(text) and not text.endswith("?"):
        score *= 0.6 if closed and not text.endswith("...") else 0.25
    if punctuated:
        score *= (1 if closed else 0.5) * (0.55 if line[0].islower() else 1)
    return score


def sentences_of_long_lines(lines: pd.DataFrame, score: Callable[[pd.DataFrame], pd.DataFrame]) -> pd.DataFrame:
    """Score the sentences of the lines that are too long to quote. Each keeps its line's index."""
    long = lines[[text.count(" ") >= LONGEST and bool(_SENTENCE_END.search(text)) for text in lines["text"].tolist()]]
    sentences = long.assign(text=long["text"].astype(object).map(_SENTENCE_END.split)).explode("text")
    if sentences.empty:
        return sentences
    return score(sentences.reset_index(drop=True)).set_axis(sentences.index)
