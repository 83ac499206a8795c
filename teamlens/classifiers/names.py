"""Gives everyone the same name before a line is scored. The encoder would otherwise read a mood into some names."""

import re
from collections.abc import Collection

from teamlens.classifiers.lexicon import usual_part
from teamlens.classifiers.vocabulary import FUNCTION_WORDS

ANYONE = "Sam"
"""The name that stands for all others in the training data."""

_CAPITALISED = re.compile(r"(?<![\w'’])[^\W\d_a-z][^\W\d_A-Z]+\b(?!['’]t\b)")
_ANY_WORD = re.compile(r"[^\W\d_]+")
_OPENERS = """
ah alamak although anyways arre aight aw ay aye besides bro bruh btw bye congrats dammit damnit dang dude dunno eh
eight ew finally firstly five four fuck furthermore gee god gosh gotcha guys heck hello hey hi huh idk indeed jeez jesus
lmao lol man mate me meanwhile meh nah nine nope nothing omg oof oops ouch people perhaps personally phew secondly seven
shit six sometimes suddenly tbh thanks three two ugh welp whatever whereas whoa woah wtf ya yah yay yep yikes yo yup
"""
_NOT_NAMES = FUNCTION_WORDS | frozenset(_OPENERS.split())
_NOISE = re.compile(r"(.)\1\1|^[aehmou]*h$|^(h[ae])+$|^[hmu]+$")


def without_names(text: str, speakers: Collection[str]) -> str:
    """Replace the given names of `speakers` (in lower case), and any other name by which someone is called."""

    def replace(match: re.Match[str]) -> str:
        word, before, after = match[0].lower(), text[: match.start()].rstrip()[-1:], text[match.end() : match.end() + 1]
        opens = before in ".!?"
        called = (opens and after == ",") or (before == "," and after in ",.!?")
        ordinary = _is_ordinary(word)
        # "Will it work?" and "Hope so" begin with no name, whoever is in the meeting.
        is_name = (called or not opens or not ordinary) if word in speakers else (called and not ordinary)
        return ANYONE if is_name else match[0]

    if text.islower() and speakers:
        # With no capitals to go by, a speaker's name is taken for one unless it is also a word.
        return _ANY_WORD.sub(lambda m: ANYONE if m[0] in speakers and not _is_ordinary(m[0]) else m[0], text)
    return _CAPITALISED.sub(replace, text)


def called_names(text: str) -> set[str]:
    """Find, in lower case, the names by which the line calls someone."""
    kept = _CAPITALISED.findall(without_names(text, ()))
    return {word.lower() for word in _CAPITALISED.findall(text) if word not in kept}


def _is_ordinary(word: str) -> bool:
    return word in _NOT_NAMES or bool(usual_part(word) or _NOISE.search(word))
