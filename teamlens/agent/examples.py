"""The instructor's own sentences, from approved edits, as examples of style for later drafts."""

import re
from collections.abc import Sequence

from teamlens.agent.pseudonyms import ALIAS, Pseudonyms
from teamlens.agent.words import WORD, tag
from teamlens.course.feedback import Status
from teamlens.course.names import fold
from teamlens.course.roster import Student
from teamlens.prompts import Prompts
from teamlens.store import Store

_MOST = 4


def style_examples(store: Store, people: Sequence[Student], prompts: Prompts) -> list[str]:
    """Sentences that the instructor wrote, less any that holds a name, a figure, a quote or a team's words."""
    examples: list[str] = []
    # The words of any feedback, such as "idea" and "plan", are no team's own.
    common = set(WORD.findall(prompts.all_wording().lower()))
    for item in store.feedback.all():
        if len(examples) >= _MOST:
            break
        if not (item.edited and item.meetings) or item.status not in (Status.APPROVED, Status.SENT):
            continue
        tables = [store.meetings.lines(item.team, meeting) for meeting in item.meetings]
        if any(table.empty for table in tables):
            continue
        speech = " ".join(fold(word) for table in tables for text in table["text"] for word in WORD.findall(text))
        nouns = {word for word in speech.split() if tag(word)[:2] in ("NN", "")}
        particular = (nouns | set(map(fold, WORD.findall(item.team)))) - common
        names = Pseudonyms(item.to, people)
        unquoted = re.sub(r"[“\"][^”\"]*[”\"]", "“”.", item.text)
        for sentence in re.split(r"(?<=[.!?])\s+|\n+", unquoted):
            words = [fold(word) for word in WORD.findall(sentence)]
            if sentence in item.drafted_text or not 5 <= len(words) <= 40 or re.search(r"[\d“”\"]", sentence):
                continue
            echoes = any(" ".join(words[n : n + 4]) in speech for n in range(len(words) - 3))
            if not echoes and not particular & set(words) and not ALIAS.search(names.hide(sentence)):
                examples.append(sentence)
    return list(dict.fromkeys(examples))[:_MOST]
