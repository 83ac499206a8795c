"""Know each student again after a new name, address or team, and remember those who have left."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from teamlens.course.names import name_words
from teamlens.course.roster import Student
from teamlens.course.utterances import Role

Pair = tuple[Student, Student]
_Rule = tuple[Callable[[Student], Hashable], Callable[[Student, Student], bool]]


def _email(person: Student) -> str:
    return (person.email or "").casefold()


def _name(person: Student) -> tuple[str, ...]:
    return tuple(sorted(name_words(person.plain_name)))


def differ(one: str | None, other: str | None) -> bool:
    """Say whether two addresses or ids are both known, and are not the same."""
    return bool(one and other and one.casefold() != other.casefold())


def _share_a_word(old: Student, new: Student) -> bool:
    return not set(_name(old)).isdisjoint(_name(new))


def _nothing_differs(old: Student, new: Student) -> bool:
    return not differ(old.email, new.email) and not differ(old.id, new.id)


def pair_rows(earlier: Sequence[Student], now: Sequence[Student]) -> list[Pair]:
    """Pair the rows of two rosters that are surely one student, by the surest evidence first.

    A name with a new address is the same student only in the same team. In another it may be a namesake.
    """
    mates = _teammates(earlier), _teammates(now)

    def same_team(old: Student, new: Student) -> bool:
        before, after = mates[0][old.team] - {_name(old)}, mates[1][new.team] - {_name(new)}
        return old.team == new.team or 2 * len(before & after) > max(len(before), len(after))

    def stayed(old: Student, new: Student) -> bool:
        replaced = differ(old.email, new.email) and (old.left or differ(old.id, new.id))
        return same_team(old, new) and not replaced

    rules: list[_Rule] = [
        (_email, lambda old, new: _name(old) == _name(new)),
        (_email, _share_a_word),
        (lambda person: person.id, _share_a_word),
        (_name, lambda old, new: same_team(old, new) and _nothing_differs(old, new)),
        (_name, _nothing_differs),
        (_name, stayed),
        (_email, lambda old, new: not differ(old.id, new.id)),
        # A short id may be no more than the number of a row.
        (lambda person: person.id, lambda old, new: len(new.id or "") > 3 and same_team(old, new)),
    ]
    pairs: list[Pair] = []
    for key, fits in rules:
        found = _only_pairs(earlier, now, key, fits)
        done = {id(person) for pair in found for person in pair}
        earlier, now = ([person for person in side if id(person) not in done] for side in (earlier, now))
        pairs += found
    by_alias = defaultdict(list)
    for new in now:
        for alias in new.aliases:
            by_alias[tuple(sorted(name_words(alias)))].append(new)
    aliased = [(old, new) for old in earlier if len(_name(old)) > 1 for new in by_alias.get(_name(old), ())]
    return pairs + _unrivalled(aliased)


def _teammates(people: Iterable[Student]) -> dict[str | None, set[tuple[str, ...]]]:
    teams: dict[str | None, set[tuple[str, ...]]] = defaultdict(set)
    for person in people:
        if person.team:
            teams[person.team].add(_name(person))
    return teams


def _only_pairs(
    earlier: Iterable[Student],
    now: Iterable[Student],
    key: Callable[[Student], Hashable],
    fits: Callable[[Student, Student], bool],
) -> list[Pair]:
    by_key = defaultdict(list)
    for new in now:
        by_key[key(new)].append(new)
    return _unrivalled([(old, new) for old in earlier if key(old) for new in by_key[key(old)] if fits(old, new)])


def _unrivalled(pairs: list[Pair]) -> list[Pair]:
    """Keep the pairs in which neither has another partner."""
    pairs = list({(id(old), id(new)): (old, new) for old, new in pairs}.values())
    partners = Counter(id(person) for pair in pairs for person in pair)
    return [(old, new) for old, new in pairs if partners[id(old)] == partners[id(new)] == 1]


def row_changes(old: Student, new: Student, renamed: dict[str, str]) -> Iterator[str]:
    """Say what has changed about a student. `renamed` has the teams' new names."""
    if old.name != new.name:
        yield f"{old.name} is now called {new.name}."
    if _email(old) != _email(new):
        yield f"{new.name}'s address changed from {old.email or 'none'} to {new.email or 'none'}."
    if (team := renamed.get(old.team or "", old.team)) != new.team:
        yield f"{new.name} moved from {team or 'no team'} to {new.team or 'no team'}."


def follow_rows(roster: list[Student], earlier: list[Student]) -> list[Student]:
    """Give each row that an earlier roster had its id, former names and opt-out. Return those who have left since.

    A fresh download, or a forgotten `--roster`, is no change of mind: only a roster that says "no" ends an opt-out.
    """
    listed = [person for person in earlier if person.listed]
    pairs = pair_rows(listed, roster)
    for old, new in pairs:
        new.uid = old.uid
        former = [*old.former_names, old.plain_name, old.email or ""]
        new.former_names = [one for one in dict.fromkeys(former) if one and one not in (new.name, new.email)]
        new.aliases = list(dict.fromkeys([*new.aliases, *new.former_names]))
        if old.opted_out and old.consent_listed and not new.consent_listed:
            new.opted_out = new.consent_listed = True
    stayed = {id(old) for old, _ in pairs}
    left = [old for old in listed if id(old) not in stayed and old.role != Role.STAFF]
    refused = {_name(old) for old in left if old.opted_out and old.consent_listed}
    for new in roster:
        # It may be the same student with a new address in a new team.
        if not new.uid and not new.consent_listed and _name(new) in refused:
            new.opted_out = new.consent_listed = True
    return [_departed(old) for old in left]


def _departed(old: Student) -> Student:
    refused = old.opted_out and old.consent_listed
    changes = {"name": old.plain_name, "suffix": "", "left": True, "teams": [], "opted_out": refused}
    return old.model_copy(deep=True, update=changes)


def follow_speakers(newcomers: list[Student], unclaimed: list[Student], spoke_as: list[tuple[str, Student]]) -> None:
    """Give a newcomer the id of the earlier person whose lines they now have, as when a roster names a label.

    `spoke_as` pairs an earlier id with the person who has that id's label now. Failing that, name and team decide.
    """
    by_uid, fresh = {old.uid: old for old in unclaimed}, {id(new) for new in newcomers}
    by_lines = [(by_uid[uid], new) for uid, new in spoke_as if uid in by_uid and id(new) in fresh]
    for old, new in _unrivalled([(old, new) for old, new in by_lines if not differ(old.id, new.id)]):
        new.uid = old.uid
    taken = {new.uid for new in newcomers}
    rest = [old for old in unclaimed if old.uid not in taken and not old.left]
    waiting = [new for new in newcomers if not new.uid]
    for old, new in _only_pairs(rest, waiting, lambda person: (person.team, person.name), _nothing_differs):
        new.uid = old.uid
