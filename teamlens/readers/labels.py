"""Tell a speaker's label from speech that happens to hold a colon."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from teamlens.readers.headers import listed

DEVICES = (
    r"i?phone|ipad|ipod|macbook|imac|mac|laptop|pc|computer|desktop|tablet|android|galaxy|samsung|pixel|chromebook"
)
PARTICLES = frozenset(listed("al bin binti da das de del della den der di do dos du e el ibn la le ten ter van von y"))

_LABELLED = re.compile(r"(?:>> ?|- )?([^:：\n]{1,80}?) ?(?::(?:\s+|$|(?=[^\W\d_]))|：\s*)")
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\b\w+/\w+(?:/\w+)?")
_DEVICE = re.compile(rf"\b(?:{DEVICES})\b", re.IGNORECASE)
_SPEECH_WORDS = frozenset(
    listed(
        """about are at be because but can could did does for from had has have here how i'll i'm if in is it it's its
        just let's like me not of on our said says should that that's the there these they this was we we'll we're were
        what when which with would your"""
    )
)
_HEADING = re.compile(
    r"""(?:action[ ]items?|actually|agenda|also|answer|anyway|assessments?|assignments?|attendance|attendees|basically
    |chapter|conclusion|contact|course|credits|date|day|deadlines?|decisions?|description|due(?:[ ]date)?|duration|edit
    |e-?mail|exams?|example|final(?:ly)?|first|fyi|goals?|grades?|grading|homework|honestly|idea|important|item
    |language|lecture|length|location|look|meeting|midterm|minutes|module|next(?:[ ]steps?)?|no|notes?|objectives?
    |office(?:[ ]hours)?|ok|okay|option|part|participants|participation|phone|plan|prerequisites?|present|problem
    |project|ps|question|quiz|re|readings?|remember|reminder|results?|right|room|schedule|second|section|semester
    |source|status|step|subject|suggestion|summary|syllabus|task|team|term|textbook|third|time|tip|title|to|to-?do
    |topic|total|transcript|unit|update|warning|website|week|well|yes|(?:mon|tues|wednes|thurs|fri|satur|sun)day)
    (?:[ ]?\d+|[ ][a-z])?""",
    re.IGNORECASE | re.VERBOSE,
)
_MICROPHONE = re.compile(r"(?:room|team|phone) ?\d+", re.IGNORECASE)


def is_heading(label: str) -> bool:
    """Say whether it is a word such as "Note" or "Office hours", which people write before a colon."""
    return bool(_HEADING.fullmatch(label)) and not _MICROPHONE.fullmatch(label)


@lru_cache(maxsize=4096)
def could_be_name(label: str) -> bool:
    """Say whether a label is not plainly a sentence or a heading."""
    words = _ASIDE.sub(" ", label).split()
    return (
        len(words) <= 8
        and not is_heading(label)
        and not label.endswith(("?", "!", ","))
        and not label.startswith(('"', "“", "#", "*", "•", "{", "<"))
        and not (len(words) > 1 and (words[0] == "I" or any(word in _SPEECH_WORDS for word in words)))
        and any(character.isalnum() for character in label)
    )


@lru_cache(maxsize=4096)
def looks_like_name(label: str) -> bool:
    """Say whether it is written as names are: capitals throughout, or a short account name with none."""
    if not could_be_name(label):
        return False
    words = [word for word in _ASIDE.sub(" ", label).split() if word not in PARTICLES]
    lower = [word for word in words if word[0].islower() and word not in ("and", "user")]
    return not lower or len(lower) == len(words) <= 3 or bool(_DEVICE.search(label))


def candidate(text: str) -> tuple[str, str]:
    """Return what stands before and after the first colon, if it could end a label."""
    found = _LABELLED.match(text) if ":" in text or "：" in text else None
    if not found:
        return "", text
    if found[1].count("(") > found[1].count(")") and (close := text.find("): ", 0, 100)) > 0:
        return text[: close + 1], text[close + 3 :]
    label = found[1].strip()
    if label.startswith("[") and label.endswith("]"):
        label = label[1:-1]
    return label, text[found.end() :]


def split_labels(texts: Sequence[str], *, wrapped: bool = False) -> list[tuple[str, str]]:
    """Return each text's label, or "", and its speech. The whole file is the evidence for what counts as a label.

    Where a turn may be `wrapped` over several texts, a missed label would give its words to the speaker before.
    """
    pairs = [candidate(text) for text in texts]
    counts = Counter(label for label, _ in pairs if label)
    names = {label for label, count in counts.items() if looks_like_name(label) or (count > 1 and could_be_name(label))}
    few = sum(counts[name] for name in names) * 2 < sum(map(bool, texts))
    if wrapped and counts.total() >= 0.9 * len(texts):
        names = set(filter(could_be_name, counts))
    elif wrapped and few:
        names = {name for name in names if counts[name] > 1 or not name.islower()}
    elif few:
        # Where most cues have no label, a word before a colon is speech unless something shows a habit of labels.
        names = {name for name in names if looks_like_name(name) and not name.islower()}
        habit = pairs[0][0] in names or any(counts[name] > 1 for name in names)
        names = {name for name in names if habit or not name.isalpha() or name.isupper()}
    return [pair if pair[0] in names else ("", text) for pair, text in zip(pairs, texts, strict=True)]
