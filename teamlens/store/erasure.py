"""Take words out of a stored message, or the message out of the store."""

from collections.abc import Callable
from typing import Any

from teamlens.course.feedback import Feedback, Status
from teamlens.course.quote import Quote
from teamlens.store import Store
from teamlens.store.forgotten import REMOVED
from teamlens.store.messages import SYSTEM

_TEXTS = ("text", "drafted_text", "step", "note")


def _without(item: Feedback, doomed: Callable[[Quote], bool], redact: Callable[[str], str]) -> Feedback:
    texts = {key: getattr(item, key) for key in _TEXTS}
    for quote in sorted(filter(doomed, item.evidence), key=lambda quote: -len(quote.text)):
        texts = {key: text.replace(quote.text, REMOVED) for key, text in texts.items()}
    evidence = [quote.model_copy(update={"text": redact(quote.text)}) for quote in item.evidence if not doomed(quote)]
    return item.model_copy(update={key: redact(text) for key, text in texts.items()} | {"evidence": evidence})


def erase_from(
    store: Store, item: Feedback, doomed: Callable[[Quote], bool], redact: Callable[[str], str] = str, **values: Any
) -> bool:
    """Erase quotes and names, set `values`, and drop the earlier wordings if they hold any. Says if it found any."""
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
    for table, column in (("feedback", "id"), ("log", "feedback"), ("deliveries", "feedback")):
        store.database.query(f"DELETE FROM {table} WHERE {column} = ?", id)
