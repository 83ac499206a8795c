"""Bring an LLM's sentences home: put the names back, and find what it has made up outright."""

import re
from functools import lru_cache

from teamlens.agent.pseudonyms import ALIAS
from teamlens.agent.transcript import NumberedTalk
from teamlens.agent.words import WORD, is_known_name, is_ordinary
from teamlens.course.names import fold
from teamlens.course.text import printable
from teamlens.feedback.compose import greeting_name


def invented_names(text: str, source: str, *, english: bool = True) -> list[str]:
    """List the labels and personal names in `text` that the pseudonymised `source` does not hold.

    The lexicon tells names from ordinary words only in English. In another language, only labels are looked for.
    """
    labels, words = _vocabulary(source)
    names = [match[0] for match in ALIAS.finditer(text) if (match[1].lower(), match[2]) not in labels]
    for word in WORD.findall(ALIAS.sub(" ", text)) if english else ():
        if (
            len(word) > 2
            and word.istitle()
            and fold(word) not in words
            and is_known_name(word)
            and not is_ordinary(word)
        ):
            names.append(word)
    return list(dict.fromkeys(names))


@lru_cache(maxsize=8)
def _vocabulary(source: str) -> tuple[frozenset[tuple[str, str]], frozenset[str]]:
    labels = frozenset((kind.lower(), number) for kind, number in ALIAS.findall(source))
    return labels, frozenset(map(fold, set(WORD.findall(source))))


def with_names(text: str, transcript: NumberedTalk) -> str:
    """Put the names back, as one line of plain text. Speakers go by their given names, unless two share one."""
    speakers = set(transcript.table["speaker"])
    given = [greeting_name(speaker) for speaker in speakers]

    def name(match: re.Match[str]) -> str:
        original = transcript.pseudonyms.restore(match[0])
        short = greeting_name(original)
        return short if original in speakers and short and given.count(short) == 1 else original

    return " ".join(printable(ALIAS.sub(name, text)).split())


def note_for_instructor(text: str, transcript: NumberedTalk, limit: int = 500) -> str:
    """Make a sentence of the LLM's fit to show her; give "" if it is overlong or names someone who was not there."""
    if len(text) > limit or invented_names(text, "\n".join(transcript.lines.values())):
        return ""
    return with_names(text, transcript)
