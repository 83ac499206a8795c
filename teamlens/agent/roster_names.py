"""Recognise the names on a roster however they are said: in another script, misspelt, inflected or shortened."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from nicknames import NickNamer
from rapidfuzz import process
from rapidfuzz.distance import OSA

from teamlens.agent.words import WORD, is_latin, look_up, romanise
from teamlens.course.names import fold

UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Scripts in which a name runs into the words or particles beside it."""

_NOT_NAMES = re.compile(
    r"\([^)]*/[^)]*\)|['’]s\b|\b(?:guest|ext|ipad|iphone|phone|laptop|macbook|speaker|participant|student|user|unknown"
    r"|room|meeting|team|group|the|of|and|instructor|teacher|tutor|notetaker|notes|dr|mrs?|ms|prof)\b",
    re.IGNORECASE,
)
_SAME_SOUND = (
    ("ph|ff", "f"), ("bh|w", "v"), ("x", "ks"), ("z", "s"), ("c(?=[eiy])", "s"), ("ck|ch|kh|c|q", "k"),
    ("ee|ie|ey|y", "i"), ("oo|ou", "u"), ("(?<=[^s])h", ""), (r"(.)\1+", r"\1"),
)  # fmt: skip
_SHORT_FORMS = """aleksandr sasha sanya shura, aleksandra sasha, aleksey alyosha lyosha, anastasiya nastya, anna anya,
dmitriy dima mitya, ekaterina katya, elena lena, evgeniy zhenya, ivan vanya, konstantin kostya, mariya masha,
mikhail misha, nataliya natasha, nikolay kolya, olga olya, pavel pasha, sergey seryozha, tatyana tanya, vladimir vova
volodya, jose pepe, francisco paco pancho, ignacio nacho, guadalupe lupe lupita, jesus chuy, enrique quique kike,
guillermo memo, eduardo lalo, giuseppe beppe, jakub kuba, katarzyna kasia, malgorzata gosia, joanna asia,
mohammed mo, muhammad mo, mohamed mo"""
"""Short forms that `nicknames`, which is English, lacks."""


class NameSpan(NamedTuple):
    """Whose name a word may be, and how it differs from the roster's spelling."""

    how: Literal["exact", "nickname", "similar"]
    owners: frozenset[str]


@lru_cache(maxsize=50_000)
def _sound(key: str) -> str:
    for letters, sound in _SAME_SOUND:
        key = re.sub(letters, sound, key)
    return key


def _outlines(key: str) -> list[str]:
    """Keep what survives transliteration: Arabic writes few vowels, Indian scripts no short a, and Korean's g is k."""
    heard = _sound(re.sub("(?<![^aeiou])h(?=.)", "H", key))
    consonants = re.sub(r"(.)\1+", r"\1", re.sub("[aeiouh]", "", heard).translate(str.maketrans("gbdl", "kptr")))
    return [outline for outline in (consonants, key.replace("a", "")) if len(outline) >= 2]


def _stem(key: str) -> str:
    return re.sub("(?<=...)(?:[aeiouy]|os|as|is)$", "", key)


@cache
def _nicknamer() -> NickNamer:
    return NickNamer()


@lru_cache(maxsize=20_000)
def _nicknames(key: str) -> frozenset[str]:
    groups = (group.split() for group in _SHORT_FORMS.split(","))
    foreign = (short for name, *shorts in groups if _sound(name) == _sound(key) for short in shorts)
    return frozenset(_nicknamer().nicknames_of(key)).union(foreign)


def _parts(name: str) -> list[str]:
    """Split a name into words. A Chinese, Japanese or Korean one is split after the family name."""
    parts = WORD.findall(_NOT_NAMES.sub(" ", re.sub(r"(?<=\b\w)['’](?=\w\w)", "", name)))
    if len(parts) == 1 and re.fullmatch("[\u3400-\u9fff\uac00-\ud7af]{2,5}", parts[0]):
        family = 1 if len(parts[0]) <= 3 else 2
        return [parts[0][:family], parts[0][family:]]
    return parts


class RosterNames:
    """An index of every form of the given names. `labels` pairs a person's name with a name or alias of theirs."""

    def __init__(self, labels: tuple[tuple[str, str], ...]) -> None:
        self._exact: dict[str, set[str]] = defaultdict(set)
        self._short: dict[str, set[str]] = defaultdict(set)
        self._written: dict[str, set[str]] = defaultdict(set)
        self._across: dict[tuple[bool, str], set[str]] = defaultdict(set)
        self._pairs: dict[tuple[str, str], set[str]] = defaultdict(set)
        for owner, label in labels:
            self._add(owner, label)
        self._sounds: dict[str, set[str]] = defaultdict(set)
        self._stems: dict[str, set[str]] = defaultdict(set)
        for key, owners in self._exact.items():
            self._sounds[_sound(key)] |= owners
        for key, owners in (*self._exact.items(), *self._short.items()):
            self._stems[_stem(key)] |= owners
        self._keys = list(self._sounds)
        self.find = lru_cache(maxsize=50_000)(self._find)

    def _add(self, owner: str, label: str) -> None:
        parts = _parts(label)
        keys = [romanise(part) for part in parts]
        joined = [first + second for first, second in pairwise(parts)] + ["".join(parts), "".join(parts[::-1])]
        for form in (*parts, *joined, *re.findall(r"\b\w['’](\w{3,})", label)):
            if len(key := romanise(form)) > 1:
                self._exact[key].add(owner)
                for outline in _outlines(key):
                    self._across[is_latin(form), outline].add(owner)
            if not is_latin(form):
                self._written[fold(form)].add(owner)
        for short in _nicknames(keys[0]) if keys else ():
            self._short[short].add(owner)
        for pair in (*pairwise(keys), (*keys[:1], *keys[-1:]), (*keys[-1:], *keys[:1])):
            if len(keys) > 1:
                self._pairs[pair[0], pair[1]].add(owner)

    def find_pair(self, first: str, second: str) -> set[str]:
        """Find whose name two words are together: "hope young", or "xiao ming" for Xiaoming."""
        keys = romanise(first), romanise(second)
        split = not (look_up(first).is_word and look_up(second).is_word) and min(map(len, keys)) > 1
        return self._pairs.get(keys) or (self._exact.get("".join(keys), set()) if split else set())

    def find_within(self, run: str) -> Iterator[tuple[int, int, set[str]]]:
        """Find names inside a run of a script without spaces. Yield the start, the end and the owners of each."""
        start = 0
        while start < len(run):
            for end in range(min(len(run), start + 12), start, -1):
                if owners := self._owners_within(run, start, end):
                    yield start, end, owners
                    start = end - 1
                    break
            start += 1

    def _owners_within(self, run: str, start: int, end: int) -> set[str] | None:
        piece = run[start:end]
        if len(piece) == 1:  # A family name of one character is an ordinary word too, except as a form of address.
            before, after = run[start - 1 : start], run[end : end + 2]
            addressed = len(run) == 1 or before in ("小", "老", "阿") or after in ("同学", "老师", "さん", "씨")
            return self._written.get(fold(piece)) if addressed else None
        key = romanise(piece)
        sounded = len(piece) <= 4 and len(key) >= 5
        return self._written.get(fold(piece)) or (self._sounds.get(_sound(key)) if sounded else None)

    def _find(self, word: str) -> NameSpan | None:
        """Find whose name a word may be."""
        key, entry, latin = romanise(word), look_up(word), is_latin(word)
        if owners := self._written.get(fold(word)) or self._exact.get(key):
            return NameSpan("exact", frozenset(owners))
        if owners := self._short.get(key):
            return NameSpan("nickname", frozenset(owners))
        if not latin and (owners := self._inflected(word) or self._sounds.get(_sound(key))):
            return NameSpan("exact", frozenset(owners))
        if len(key) < 3 or entry.is_word or (not entry.is_name and (entry.term or max(entry[:2]) >= 6)):
            return None
        if owners := self._sounds.get(_sound(key)) or self._exact.get(key.removesuffix("s")):
            return NameSpan("exact", frozenset(owners))
        owners = self._transliterated(key, latin) or self._similar(key)
        # A name in its own right, such as Mario beside Maria, is likelier another person's.
        return NameSpan("similar", frozenset(() if entry.bearers >= 5 else owners)) if owners else None

    def _inflected(self, word: str) -> set[str] | None:
        """Allow a case ending, or the particles that Arabic and Hebrew join to the front."""
        key, folded = romanise(word), fold(word)
        if word.lower() == word.upper():
            found = (self._written.get(folded[cut:]) for cut in (1, 2) if len(folded) - cut >= 3)
        else:
            least = 4 if look_up(word).foreign >= 10 else 3
            found = (self._stems.get(key[:-cut]) for cut in (1, 2, 3) if len(key) - cut >= least)
        return next(filter(None, found), None)

    def _transliterated(self, key: str, latin: bool) -> set[str] | None:
        return next(filter(None, (self._across.get((not latin, outline)) for outline in _outlines(key))), None)

    def _similar(self, key: str) -> set[str]:
        """Allow a slip of a letter or two, a case ending, or one end of a long name, as "seun" is of Oluwaseun."""
        if len(key) < 4:
            return set()
        slips = process.extract(_sound(key), self._keys, scorer=OSA.distance, score_cutoff=1 + (len(key) >= 8))
        found = [self._sounds[sound] for sound, *_ in slips if len(sound) >= 4]
        found += [self._stems.get(key[:-cut], set()) for cut in range(1, 5) if len(key) - cut >= 4]
        found += [owners for name, owners in self._exact.items() if name.startswith(key) or name.endswith(key)]
        return set().union(*found)


@lru_cache(maxsize=4)
def roster_names(labels: tuple[tuple[str, str], ...]) -> RosterNames:
    """Index the names once for all the teams of a course."""
    return RosterNames(labels)
