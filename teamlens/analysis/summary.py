"""An extractive summary of a meeting: its topics, decisions and open questions."""

import re
from collections import Counter

import numpy as np

from teamlens.analysis.findings.evidence import Evidence
from teamlens.classifiers.vocabulary import FUNCTION_WORDS, is_specific, is_specific_noun
from teamlens.course.minutes import Item, Summary

_AFTER_THE = re.compile(r"\b[Tt]he(?=((?: [a-z][a-z'-]*){1,3})([.,?!]|$)?)")
_DECISION = re.compile(
    r"\b(let['’]?s (go with|do|use|keep|stick|make)|we(['’]ll| will| are going to|['’]re going to|['’]re gonna)"
    r" (go|do|use|keep|stick|make|have|put|need)|go(ing)? with|we(['’]ve| have)? (agreed|decided|settled)|the plan is"
    r"|I['’]?ll (do|take|write|send|handle|finish))\b[^?]*$",
    re.IGNORECASE,
)
_UNDECIDED = re.compile(
    r"\b(not sure (if|whether|how|what)|don['’]?t know (if|whether|how|what)"
    r"|(need|have) to (find out|ask|decide|figure)|haven['’]?t decided|open question|come back to)\b",
    re.IGNORECASE,
)


def _topics(evidence: Evidence) -> list[str]:
    """The things most often called "the ...", in talk that is on the work.

    At least two members must have said each, so that a topic is never one student's words.
    """
    excerpts = evidence.excerpts
    phrases: Counter[str] = Counter()
    for position in np.flatnonzero(excerpts.welcome & excerpts.students):
        for match in _AFTER_THE.finditer(excerpts.texts[position]):
            words = match[1].split()
            length = next((n for n, word in enumerate(words) if word in FUNCTION_WORDS), None)
            # The phrase is whole only if a function word or a pause ends it.
            phrase = words[:length] if length is not None or match[2] is not None else []
            if 1 <= len(phrase) <= 2 and is_specific(phrase[0]) and is_specific_noun(phrase[-1]):
                phrases[" ".join(phrase)] += 1
    topics: list[str] = []
    for phrase, times in sorted(phrases.items(), key=lambda item: -item[1] * len(item[0].split())):
        stems = {word[:4] for word in phrase.split()}
        if times < 2 or any(stems & {word[:4] for word in topic.split()} for topic in topics):
            continue
        if (
            len({speaker for speaker, text in zip(excerpts.speakers, excerpts.texts, strict=True) if phrase in text})
            > 1
        ):
            topics.append(phrase)
        if len(topics) == 5:
            break
    return topics


def summarise(evidence: Evidence) -> Summary:
    excerpts = evidence.excerpts
    usable = np.flatnonzero(excerpts.welcome & excerpts.students).tolist()

    def best(pattern: re.Pattern[str]) -> list[int]:
        # What is said late in a meeting is more likely to stand.
        merit = {
            position: excerpts.readability(position) * (1 + excerpts.numbers[position] / len(evidence.lines))
            for position in usable
            if pattern.search(excerpts.texts[position])
        }
        last_said = {excerpts.texts[position]: position for position in merit if merit[position] > 0.7}
        chosen = sorted(last_said.values(), key=lambda position: -merit[position])[:3]
        return sorted(chosen, key=lambda position: excerpts.numbers[position])

    return Summary(
        topics=_topics(evidence),
        decisions=[Item(**dict(excerpts.quote(position))) for position in best(_DECISION)],
        open_questions=[Item(**dict(excerpts.quote(position))) for position in best(_UNDECIDED)],
    )
