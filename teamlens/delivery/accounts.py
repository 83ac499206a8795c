"""Find a recipient's account on a learning platform. A name alone never settles it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from teamlens.course.feedback import Recipient
from teamlens.course.names import name_words
from teamlens.delivery.route import NoAddress


class Accounts:
    def __init__(self, labels: Mapping[str, Sequence[str]], place: str) -> None:
        """Index `labels`, which has each account's names, email addresses and logins, by its id."""
        self._labels, self._place = labels, place
        self._by_label: dict[str, set[str]] = defaultdict(set)
        for id, own in labels.items():
            for label in filter(None, own):
                self._by_label[label.casefold()].add(id)

    def find(self, recipient: Recipient) -> str:
        """Find the id by email address, or by id and name together: a roster's id may be another system's number."""
        found = set(self._by_label.get((recipient.email or "").strip().casefold(), ()))
        names = [set(name_words(label)) for label in self._labels.get(recipient.id or "", ())]
        if recipient.id and set(name_words(recipient.name)) in names:
            found.add(recipient.id)
        if len(found) > 1:
            raise NoAddress(f"More than one student in {self._place} matches. Correct the roster's email and id.")
        if not found:
            raise NoAddress(f"Nobody in {self._place} has their email address, or their id and name. Check the roster.")
        return found.pop()
