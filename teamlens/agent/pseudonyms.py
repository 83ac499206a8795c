"""Replace names and other identifiers with labels before an LLM sees them, and put them back afterwards."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from teamlens.agent.identifiers import find_identifiers
from teamlens.agent.name_finder import NameFinder
from teamlens.agent.roster_names import roster_names
from teamlens.agent.words import WORD, look_up
from teamlens.course.names import fold
from teamlens.course.roster import Student

ALIAS = re.compile(r"\b(Person|Name|Address|Phone|Account)[ _]?(\d+)\b", re.IGNORECASE | re.ASCII)
"""A label. Its edges are ASCII's, because Chinese and Korean join the next word to it."""

_LABEL = re.compile(r"\b(?:Person|Name|Address|Phone|Account)\d+\b", re.ASCII)
_JOINS = re.compile(r"\w", re.ASCII)
_BRACKETS = str.maketrans("<>", "‹›")


class _Found(NamedTuple):
    """A stretch of text to replace. With no kind, it is kept as it is."""

    start: int
    end: int
    kind: str
    owners: Iterable[str] = ()


class Pseudonyms:
    """The labels of one team's talk. They are given out in order of need, so a text gives the same prompt every time.

    Parameters
    ----------
    speakers : the speakers' names. They become Person1, Person2 and so on, in the talk too.
    people : the whole roster. Anyone else on it, and any other name, becomes Name1, Name2 and so on.
    speech : the lines that will be hidden. A word that is said often is judged on all its uses.

    Examples
    --------
    >>> names = Pseudonyms(["William Hart"], [])
    >>> names.hide("thanks bill, and ask deshawn about the arduino")
    'thanks Person1, and ask Name1 about the arduino'
    """

    def __init__(self, speakers: Iterable[str], people: Sequence[Student], speech: Iterable[str] = ()) -> None:
        self._aliases: dict[tuple[str, str], str] = {}
        self._originals: dict[str, str] = {}
        self._counts: Counter[str] = Counter()
        self._speakers = [name for name in dict.fromkeys(speakers) if name]
        for name in self._speakers:
            self.speaker(name)
        enrolled = {person.name for person in people}
        people = [*people, *(Student(name=name) for name in self._speakers if name not in enrolled)]
        labels = [(p.name, label) for p in people for label in (p.name, *p.aliases) if _is_personal(label, p)]
        self._names = NameFinder(roster_names(tuple(labels)), self._speakers, speech)
        self._exact = _exact_pattern(people, self._speakers)

    def _alias(self, kind: str, original: str) -> str:
        key = (kind, original if kind == "Person" else fold(original))
        if key not in self._aliases:
            self._counts[kind] += 1
            self._aliases[key] = f"{kind}{self._counts[kind]}"
            self._originals[self._aliases[key]] = original
        return self._aliases[key]

    def speaker(self, name: str) -> str:
        """Give a speaker's label."""
        return self._alias("Person", name) if name else "Unknown"

    def hide(self, text: str) -> str:
        """Replace the names and identifiers in a text. Labels that it already holds stay."""
        taken, found = bytearray(len(text)), []
        for span in self._find(text):
            if not any(taken[span.start : span.end]):
                taken[span.start : span.end] = b"\1" * (span.end - span.start)
                found.append(span)
        parts, done = [], 0
        for span in sorted(found):
            label = self._label(span, text[span.start : span.end])
            # A label must not run into what stands beside it, as Person1 would into the 99 of "zoe99".
            before, after = (" " if _JOINS.match(text[at : at + 1]) else "" for at in (span.start - 1, span.end))
            parts += [text[done : span.start], before, label, after]
            done = span.end
        hidden = re.sub(r"\b(Person\d+)(?:[ ,-]+\1\b)+", r"\1", "".join(parts) + text[done:])
        return hidden.translate(_BRACKETS)

    def restore(self, text: str) -> str:
        """Put back what the labels in a text stand for."""
        return ALIAS.sub(lambda match: self._originals.get(match[1].title() + match[2], match[0]), text)

    def _label(self, span: _Found, said: str) -> str:
        speakers = [name for name in self._speakers if name in span.owners]
        if len(speakers) == 1:
            return self.speaker(speakers[0])
        return self._alias(span.kind, said) if span.kind else said

    def _find(self, text: str) -> Iterator[_Found]:
        """Yield what to replace, the surest first."""
        yield from (_Found(*span) for span in find_identifiers(text) if not _LABEL.fullmatch(text[span[0] : span[1]]))
        yield from (_Found(*match.span(), "") for match in _LABEL.finditer(text))
        yield from (_Found(*match.span(), "Name") for match in self._exact.finditer(text))
        yield from (_Found(start, end, "Name", owners) for start, end, owners in self._names.find(text))


class Verbatim(Pseudonyms):
    """Leave the talk as it was said, for a public corpus. Speakers still get their labels."""

    def __init__(self) -> None:
        super().__init__([], [])

    def hide(self, text: str) -> str:
        """Change only the brackets that could close a prompt's data block."""
        return text.translate(_BRACKETS)


def _is_personal(label: str, person: Student) -> bool:
    """Tell a name from a role such as "Medic" or "Project Manager", which only a transcript's label can be."""
    entries = [look_up(word) for word in WORD.findall(label)]
    return bool(person.email or person.id) or not all(entry.is_word and not entry.is_name for entry in entries)


def _exact_pattern(people: Sequence[Student], speakers: Sequence[str]) -> re.Pattern[str]:
    """Match the roster's logins, ids and account names, and the name of the speakers' team."""
    labels = {label for person in people for label in (person.name, *person.aliases, person.id or "")}
    exact = {label for label in labels if len(label) > 3 and re.fullmatch(r"\S*[\d_.]\S*", label)}
    logins = {(person.email or "").partition("@")[0] for person in people}
    exact |= {login for login in logins if len(login) > 3 and not (login.isalpha() and any(look_up(login)[:4]))}
    patterns = [re.escape(label) for label in sorted(exact, key=lambda label: (-len(label), label))]
    for team in sorted({person.team for person in people if person.team and person.name in speakers}):
        if name := re.fullmatch(r"(?:(?:team|group) )?([^\W\d]{3,})", team, re.IGNORECASE):
            patterns.append(rf"(?<=team ){name[1]}|(?<=\w )(?-i:{name[1].title()})")
    return re.compile(rf"\b(?:{'|'.join(patterns) or '(?!)'})\b", re.IGNORECASE)
