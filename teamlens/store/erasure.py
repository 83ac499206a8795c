"""Take words out of a stored message, or the message out of the store."""

import re
from collections.abc import Callable
from typing import Any

from teamlens.course.feedback import RULES, Claim, Feedback, Status
from teamlens.course.names import name_words
from teamlens.course.quote import Quote
from teamlens.course.sketch import shingles
from teamlens.store import Store
from teamlens.store.forgotten import REMOVED
from teamlens.store.messages import SYSTEM

_TEXTS = ("text", "drafted_text", "step", "note")


def _retells(item: Feedback, claim: Claim, line: Quote) -> bool:
    """Say whether a sentence gives a line away.

    An LLM's may put it in other words; one by rules can only quote or name.
    """
    if item.drafted_by != RULES or line.text in claim.text:
        return True
    said = {word for token in claim.text.split() for word in name_words(token)}
    quoted = any(passage.strip("…., ") in line.text for passage in re.findall("“([^”]+)”", claim.text))
    named = not said.isdisjoint(name_words(line.speaker))
    return quoted or named or bool(shingles([claim.text]) & shingles([line.text]))


def _without(item: Feedback, doomed: Callable[[Quote], bool], redact: Callable[[str], str]) -> Feedback:
    """Copy a message without the doomed quotes, the sentences that retell them, and the redacted names."""

    def kept(quotes: list[Quote]) -> list[Quote]:
        return [quote.model_copy(update={"text": redact(quote.text)}) for quote in quotes if not doomed(quote)]

    retold = [
        claim for claim in item.claims if any(_retells(item, claim, line) for line in filter(doomed, claim.lines))
    ]
    quoted = [*item.evidence, *(line for claim in retold for line in claim.lines)]
    passages = [claim.text for claim in retold] + [quote.text for quote in filter(doomed, item.evidence)]
    passages += [quote.text for quote in filter(doomed, quoted) if len(quote.text.split()) > 3]

    def clean(text: str) -> str:
        for passage in sorted(filter(None, passages), key=len, reverse=True):
            text = text.replace(passage, REMOVED)
        return redact(text)

    claims = [Claim(text=clean(claim.text), lines=kept(claim.lines)) for claim in item.claims if claim not in retold]
    texts = {key: clean(getattr(item, key)) for key in _TEXTS}
    return item.model_copy(update=texts | {"evidence": kept(item.evidence), "claims": claims})


def erase_from(
    store: Store, item: Feedback, doomed: Callable[[Quote], bool], redact: Callable[[str], str] = str, **values: Any
) -> bool:
    """Erase quotes and names, set `values`, and drop the earlier wordings if they hold any. Return whether any did."""
    clean = _without(item, doomed, redact).model_copy(update=values)
    if clean == item and all(_without(old, doomed, redact) == old for old in store.feedback.versions(item.id)):
        return False
    if clean != item:
        if clean.text != item.text:
            clean.note = "Some of its words were erased on request."
        elif item.status == Status.SENT and item.approval == item.seal():
            clean.approval = clean.seal()  # the others still got these very words
        store.feedback.change(item, SYSTEM, "erase", **{key: value for key, value in clean if key != "revision"})
    store.feedback.forget_versions(item.id)
    return True


def delete_message(store: Store, id: str) -> None:
    for table, column in (("feedback", "id"), ("log", "feedback"), ("deliveries", "feedback"), ("shown", "feedback")):
        store.database.query(f"DELETE FROM {table} WHERE {column} = ?", id)
