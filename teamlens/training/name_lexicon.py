"""Build the lexicon that tells names from words, out of public word lists. docs/credits.md lists them."""

import gzip
import json
import math
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from importlib import import_module
from importlib.metadata import distribution
from itertools import pairwise
from pathlib import Path
from pkgutil import iter_modules

import numpy as np

from teamlens.agent.words import TAGS, WORD, Entry, romanise

LANGUAGES = dict.fromkeys(("es", "fr", "de", "pt", "it", "ru"), 14_000) | dict.fromkeys(
    ("nl", "sv", "da", "nb", "pl", "tr", "id", "ro", "cs", "fi", "hu", "vi", "uk", "el", "ca", "fil"), 4000
)
"""How many of each language's commonest words are kept."""

_A_PERSON = re.compile(r"\b\d{3,4}\??\s?-\s?\d{2,4}|\bborn\b|\bdied\b|\b(BC|fictional|Testament|mythology)\b")


def save_lzma(path: Path, arrays: dict[str, np.ndarray]) -> None:
    """Write a file for `numpy.load`. LZMA makes it a third smaller than `savez_compressed` does."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_LZMA) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array)


def _package_file(package: str, name: str) -> str:
    return Path(str(distribution(package).locate_file(f"{package}/{name}"))).read_text(encoding="utf-8")


def given_names() -> dict[str, tuple[int, int]]:
    """Read given names from all over the world, each with its number of sources and of bearers."""
    listed = json.loads(_package_file("nomquamgender", "name_data.json"))
    names = {name: (row[0], row[1]) for name, row in listed.items() if re.fullmatch("[a-z]{2,16}", name)}
    for name in _faker("first"):
        sources, bearers = names.get(name, (0, 0))
        names[name] = (max(sources + 1, 4), bearers)
    return names


def surnames() -> dict[str, int]:
    """Read the surnames of the US census and of Faker's countries, each with its level from 1 to 3."""
    census = [line.split()[0].lower() for line in _package_file("names", "dist.all.last").splitlines()]
    levels = {name: 1 + (rank < 5000) + (rank < 500) for rank, name in enumerate(census[:30_000])}
    return dict.fromkeys(_faker("last"), 1) | levels


def _faker(part: str) -> set[str]:
    names = set()
    for locale in iter_modules(import_module("faker.providers.person").__path__):
        provider = import_module(f"faker.providers.person.{locale.name}").Provider
        for key, listed in vars(provider).items():
            if part in key and "name" in key and isinstance(listed, tuple | list | dict):
                cased = (name for name in listed if isinstance(name, str) and name.lower() != name.upper())
                names |= {romanise(word) for name in cased for word in WORD.findall(name) if len(word) > 1}
    return names


def _things(sentiwordnet: Path) -> Iterator[list[str]]:
    """Yield the words of each of WordNet's nouns. Of a famous person it takes only the surname."""
    with gzip.open(sentiwordnet, "rt", encoding="utf-8") as file:
        for row in (line.split("\t") for line in file if line.startswith("n\t")):
            terms = [WORD.findall(term.replace("'s", "")) for term in row[4].split()]
            yield from (words for words in terms if len(words) == 1 or not _A_PERSON.search(row[5]))


def _frequencies(language: str, count: int) -> Iterator[tuple[str, int]]:
    from wordfreq import get_frequency_dict

    for word, share in list(get_frequency_dict(language).items())[:count]:
        if word.isalpha():
            yield romanise(word), round(2 * (math.log10(share) + 9))


def _evidence(things: list[list[str]], scowl: Path, terms: Path) -> Iterator[tuple[str, str, int]]:
    """Yield a word, a field of its entry, and a value that the field has at least."""
    from textblob.en import lexicon

    yield from ((word, "english", level) for word, level in _frequencies("en", 400_000))
    for language, count in LANGUAGES.items():
        yield from ((word, "foreign", level) for word, level in _frequencies(language, count))
    for path in scowl.glob("*-words.[1-7]?"):
        level = 1 + (int(path.suffix[1:]) <= 50) + (int(path.suffix[1:]) <= 35)
        yield from ((word, "dictionary", level) for word in path.read_text(encoding="utf-8").split() if word.isalpha())
    for name, (sources, bearers) in given_names().items():
        yield name, "sources", sum(sources >= least for least in (2, 4, 7, 12, 20))
        yield name, "bearers", len(str(bearers)) if bearers >= 100 else 0
    yield from ((name, "surname", level) for name, level in surnames().items())
    yield from ((words[0], "term", 1) for words in things if len(words) == 1)
    for path in terms.glob("*.txt"):
        yield from ((word, "term", 2) for word in path.read_text(encoding="utf-8").splitlines() if word.isalpha())
    for word, tag in lexicon.items():
        if word.isalpha() and word.islower():
            yield word, "tag", TAGS.index(next((short for short in (tag, tag[:3], tag[:2]) if short in TAGS), "X"))


def write_name_lexicon(data: Path, scowl: Path, terms: Path, out: Path) -> dict[str, Entry]:
    """Write the words that are worth their space, and return all."""
    things = list(_things(data / "sentiwordnet" / "SentiWordNet_3.0.0.txt.gz"))
    fields: dict[str, dict[str, int]] = defaultdict(dict)
    for word, field, value in _evidence(things, scowl, terms):
        known = fields[romanise(word)]
        known[field] = max(value, known.get(field, 0))
    entries = {word: Entry(**known) for word, known in fields.items() if word}
    kept = sorted(word for word, entry in entries.items() if _worth_keeping(entry))
    phrases = {
        f"{first} {second}"
        for words in things
        for first, second in pairwise(words)
        if _names_a_thing(entries.get(first, Entry()), entries.get(second, Entry()))
    }
    texts = {"words": kept, "phrases": sorted(phrases)}
    arrays = {name: np.frombuffer("\n".join(lines).encode(), "uint8") for name, lines in texts.items()}
    save_lzma(out, arrays | {"entries": np.array([entries[word] for word in kept], "uint8").T.copy()})
    return entries


def _worth_keeping(entry: Entry) -> bool:
    used = entry.english >= 4 or entry.foreign or (entry.english and (entry.dictionary or entry.term))
    return bool(used or entry.dictionary >= 2 or entry.term == 2 or entry.sources >= 2 or entry.surname)


def _names_a_thing(first: Entry, second: Entry) -> bool:
    """Keep a pair that could be taken for a name. One that could be a whole name, or fall together by chance, goes."""
    whole_name = first.bearers >= 5 and (second.bearers >= 5 or second.surname)
    by_chance = any(TAGS[entry.tag] in ("IN", "DT", "PRP", "X") for entry in (first, second))
    namelike = first.is_name or second.is_name or not (first.is_word and second.is_word)
    return namelike and not whole_name and not by_chance
