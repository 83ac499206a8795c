"""Which people a label could stand for, and how surely."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING

from teamlens.course.names import name_words
from teamlens.course.roster import Student
from teamlens.course.utterances import Role
from teamlens.readers.labels import DEVICES, PARTICLES
from teamlens.readers.rosters import first_last

if TYPE_CHECKING:
    from nicknames import NickNamer

_PRONOUN = r"(?:she|her|hers|he|him|his|they|them|theirs|ze|zir|xe|xem|any|all|ella|él|elle)"
_MODEL = r"(?:\ (?:pro|air|mini|max|ultra|plus|[a-z]?\d+\w?)\b)*"
_NOISE = re.compile(
    rf"""\b{_PRONOUN}(?:\ ?[/|]\ ?{_PRONOUN})+\b|\({_PRONOUN}(?:,?\ {_PRONOUN})+\)|\b(?:any|all)\ pronouns\b
    |\b(?:guest|ext|external|unverified|co-?host|host|student)\b|\(me\)|\b(?:team|group)\ ?\d+\b
    |(?:['’]s?\ |\b)(?:new\ |work\ )?(?:{DEVICES})\b{_MODEL}(?:\ (?:de|von|van|di|of)\b)?
    |^(?:dr|prof|professor|mr|ms|mrs|mx)\b\.?""",
    re.IGNORECASE | re.VERBOSE,
)
_BARE_POSSESSIVE = re.compile(rf"(?<=\w)s(?=[ -](?:{DEVICES})\b)", re.IGNORECASE)
_SEGMENTS = re.compile(r"[()\[\]<>|（）]| [-–—] ")
_SEVERAL = re.compile(r"[&+/]| and ")
_NUMBERED = re.compile(r"(?:speaker|spk|spkr|unknown|unidentified)(?: speaker)?(?: ?\d+| [a-z])?")
_ANONYMOUS = re.compile(
    r"(?:participant|person|user|zoom user|caller|call in user|anonymous|voice|attendee|member)(?: ?\d+| [a-z])?"
    r"|[a-z]? ?\d{0,3}"
)
_ROOM = re.compile(r"\b(?:room|classroom|lab|library|conference|studio|hall|table|team|group|everyone)(?:\b|\d)")
_BOT = re.compile(
    r"note ?-?taker|otter\.ai|otter ?pilot|fireflies\.ai|read\.ai|tl;?dv|\bfathom\b|meetgeek|sembly\b|avoma|tactiq"
    r"|ai companion|ai assistant|meeting (?:notes|assistant|recorder)|\bbot\b|copilot|slackbot",
    re.IGNORECASE,
)
_NOTE_TAKING = re.compile(r"(?<=\w)(?: ?[(\[|]| [-–—]) ?note ?-?taker[)\]]?$", re.IGNORECASE)
_STAFF = (
    r"instructor|teacher|professor|prof|lecturer|[gu]?ta|teaching assistant|tutor|facilitator|moderator|experimenter"
    r"|researcher|staff|observer|supervisor"
)
_LEADER = r"peer (?:leader|mentor|tutor|facilitator)|learning assistant"
_TITLE = re.compile(rf"(?:the |course )?(?:(?P<leader>{_LEADER})|{_STAFF})(?: ?\d+)?")
_HONORIFIC = re.compile(r"(?:dr|prof|professor|instructor) .*")


def is_numbered(label: str) -> bool:
    """Say whether a program made it up to tell voices apart, as with SPEAKER_01."""
    return bool(_NUMBERED.fullmatch(" ".join(name_words(label))))


def _bare_words(label: str) -> tuple[str, ...]:
    """Split a label into words, less its pronouns, device and title."""
    return name_words(_NOISE.sub(" ", label[:200]))


def is_anonymous(label: str) -> bool:
    """Say whether it names no person, so that it may be someone else in the next meeting."""
    return is_numbered(label) or bool(_ANONYMOUS.fullmatch(" ".join(_bare_words(label)))) or is_shared(label)


def is_shared(label: str) -> bool:
    """Say whether it reads like the microphone of a room."""
    found = _ROOM.search(" ".join(_bare_words(label) or name_words(label)))
    return found is not None and (found[0] != "hall" or any(map(str.isdecimal, label)))


def is_bot(label: str) -> bool:
    """Say whether it is a program's. In "Ann Lee (note taker)" that is only a student's job."""
    return bool(_BOT.search(_NOTE_TAKING.sub("", label)))


def title_role(label: str) -> Role | None:
    """Find the role that a label such as "Instructor", "Dr. Okoye" or "Sam (TA)" declares."""
    for segment in _SEGMENTS.split(label):
        if title := _TITLE.fullmatch(" ".join(name_words(segment))):
            return Role.PEER_LEADER if title["leader"] else Role.STAFF
    return Role.STAFF if _HONORIFIC.fullmatch(" ".join(name_words(label))) else None


@dataclass
class Match:
    """Positions in the directory."""

    full: set[int] = field(default_factory=set)
    """By whole name, address or id: sure anywhere in the course, if there is only one."""
    partial: set[int] = field(default_factory=set)
    """By a part of the name or a nickname: sure within a team, if there is only one."""
    nicknamed: set[int] = field(default_factory=set)
    """Those of `partial` whose match rests on a nickname."""
    similar: set[int] = field(default_factory=set)
    """Never sure."""


@cache
def _nicknames() -> "NickNamer":
    from nicknames import NickNamer

    return NickNamer()


class Directory:
    def __init__(self, people: Sequence[Student]) -> None:
        self.people = people
        self._names = [_significant(name_words(person.name)) for person in people]
        self._written: dict[str, set[int]] = defaultdict(set)
        self._whole: dict[str, set[int]] = defaultdict(set)
        self._by_word: dict[str, set[int]] = defaultdict(set)
        self._given: list[set[str]] = []
        self._nicknamed: dict[str, set[int]] = defaultdict(set)
        self._matches: dict[str, Match] = {}
        for at, person in enumerate(people):
            self._index(at, person)

    def _index(self, at: int, person: Student) -> None:
        for text in filter(None, (person.name, person.email, person.id)):
            self._written[text.casefold()].add(at)
        local = (person.email or "").partition("@")[0]
        forms = [name_words(text) for text in (person.name, *person.aliases)]
        for form in forms:
            if len(form) > 1 or any(map(str.isdecimal, "".join(form))):
                for whole in (sorted(form), *(form[turn:] + form[:turn] for turn in range(len(form)))):
                    self._whole["".join(whole)].add(at)
        given = {*self._names[at][:1], "".join(name_words(person.name.partition(" ")[0]))}
        given |= {form[0] for form in [*forms[1:], name_words(local)] if len(form) == 1}
        self._given.append(given)
        for word in {*self._names[at], *given}:
            self._by_word[word].add(at)
        for first in self._names[at][:1]:
            for nickname in _nicknames().nicknames_of(first) | _nicknames().canonicals_of(first):
                self._nicknamed[nickname].add(at)

    def match(self, label: str) -> Match:
        if label not in self._matches:
            match = self._match(label) if self.people and label else Match()
            # Some keyboards and languages write "Marias iPhone".
            owner = label if match.full or match.partial else _BARE_POSSESSIVE.sub("", label[:200])
            self._matches[label] = match if owner == label or not self.people else self._match(owner)
        return self._matches[label]

    def _match(self, label: str) -> Match:
        if exact := self._written.get(label.casefold()) or self._exactly(name_words(label)):
            # A roster that has first names only says no more than a first name does.
            lone = {at for at in exact if self._names[at] == name_words(label) and len(self._names[at]) == 1}
            others = self._by_word[name_words(label)[0]] - exact if lone else set()
            return Match(partial=exact | others) if others else Match(full=set(exact))
        bare = _NOISE.sub(" ", label[:200])
        segments = [first_last(part) for part in _SEGMENTS.split(bare) if name_words(part)]
        if is_numbered(label) or not segments:
            return Match()
        each = [self._reading(segment) for segment in segments]
        together = self._reading(" ".join(segments)) if len(each) > 1 else each[0]
        full = together.full.union(*(match.full for match in each))
        anyone = full.union(*(match.partial | match.similar for match in each))
        rivals = any(match.partial and not match.partial & full for match in each)
        if _SEVERAL.search(bare) or (full and rivals):
            return Match(similar=anyone)
        if full:
            return Match(full=full)
        return together if together.partial or len(each) == 1 else Match(similar=anyone)

    def _exactly(self, label: tuple[str, ...]) -> set[int]:
        return self._whole.get("".join(label), set()) | self._whole.get("".join(sorted(label)), set())

    def _reading(self, text: str) -> Match:
        lettered = _significant(name_words(re.sub(r"\d+", " ", text)))
        if exact := self._exactly(name_words(text)) or self._exactly(lettered):
            return Match(full=exact)
        spelled = [word for word in lettered if len(word) > 1 or not word.isascii()]
        match = Match()
        for at in set().union(*(self._by_word.get(w, set()) | self._nicknamed.get(w, set()) for w in spelled)):
            self._compare(lettered, at, match)
        return match

    def _compare(self, label: tuple[str, ...], at: int, match: Match) -> None:
        """Pair the label's words with the name's, and file the person under how well that goes."""
        name, left = self._names[at], list(self._names[at])
        paired, nickname, unpaired = set(), False, []
        for word in sorted(label, key=lambda word: (word not in name, -len(word))):
            if word in left:
                partner = word
            elif name and name[0] in left and (word in self._given[at] or at in self._nicknamed.get(word, ())):
                partner, nickname = name[0], word not in self._given[at]
            elif len(word) == 1 and (initial := next((part for part in left if part[0] == word), None)):
                left.remove(initial)
                continue
            else:
                unpaired.append(word)
                continue
            left.remove(partner)
            paired.add(partner)
        both_ends = len(name) > 1 and {name[0], name[-1]} <= paired
        middle = both_ends and set(unpaired) <= set(label[1:-1])
        if middle and all(len(word) == 1 for word in unpaired):
            match.full.add(at)
        elif middle or not unpaired:
            match.partial.add(at)
            if nickname:
                match.nicknamed.add(at)
        else:
            match.similar.add(at)

    def resembling(self, label: str, among: Iterable[int]) -> set[int]:
        """Find those with a name that the label shortens or misspells."""
        typed = [word for word in _bare_words(label) if len(word) > 2]
        return {
            at
            for at in among
            for word in typed
            if any(part.startswith(word) for part in self._names[at])
            or get_close_matches(word, self._names[at], 1, 0.8)
        }

    def shortened(self, label: str, among: Iterable[int]) -> set[int]:
        """Find those whose first name begins with the label, as Christabel's does with "Chris"."""
        typed = _bare_words(label)
        return {at for at in among if len(typed) == 1 and "".join(self._names[at][:1]).startswith(typed[0])}


def _significant(name: tuple[str, ...]) -> tuple[str, ...]:
    """Return a name without the particles inside it and a closing "Jr"."""
    inner = tuple(word for word in name[1:-1] if word not in PARTICLES)
    kept = (*name[:1], *inner, *name[1:][-1:])
    return kept[:-1] if len(kept) > 2 and kept[-1] in ("jr", "sr", "ii", "iii", "iv") else kept
