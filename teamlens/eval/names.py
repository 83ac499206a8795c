"""How many names and identifiers are kept from an LLM, and how many ordinary words are lost on the way."""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from teamlens.agent.pseudonyms import ALIAS, Pseudonyms
from teamlens.agent.words import WORD, is_known_name, romanise
from teamlens.course.roster import Student
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, measured, share
from teamlens.readers.headers import listed
from teamlens.training.name_tagger import labelled_people, spoken_lines

WRITTEN = tomllib.loads(Path(__file__).with_name("names.toml").read_text(encoding="utf-8"))
_LOCALES = listed("cs da de en es-mx et fi fr hr hu is it kk nl pl pt-br ru tr")
_SPEAKERS = ("Will Turner", "Priya Raman", "Grace Park", "Mateo Alvarez")
_CLASS_SIZE = 120


def half(entries: list, split: str) -> list:
    """Take the entries for "validation" or for "test"."""
    return entries[split == "test" :: 2]


def _drawn(locale: str, count: int, split: str) -> list[str]:
    """Draw given names and surnames from Mimesis, whose lists the tagger was not built from."""
    from mimesis import Locale, Person

    person = Person(Locale(locale), seed=0)
    names = {romanise(WORD.findall(draw())[-1]) for draw in (person.first_name, person.last_name) * count}
    return half(sorted(names), split)


def _class(split: str) -> list[Student]:
    """Make a roster with names that are also words, as a real one has."""
    given, family = (random.Random(seed).sample(_drawn("en", 400, split), _CLASS_SIZE) for seed in (1, 2))
    names = [*_SPEAKERS, *(f"{first} {last}".title() for first, last in zip(given, family, strict=True))]
    return [Student(name=name, id=f"s{at}") for at, name in enumerate(names)]


def _spoken(text: str) -> str:
    return " ".join(text.lower().translate(str.maketrans("", "", '.,?!"|')).split())


def lost_words(lines: pd.DataFrame, split: str) -> pd.Series:
    """List, for each line in lower case, the words that were replaced and that name nobody."""
    people, roster = {name.lower() for name in labelled_people()}, _class(split)
    lost = {}
    for _, meeting in lines.groupby("meeting"):
        speech = meeting["text"].map(_spoken)
        names = Pseudonyms(_SPEAKERS, roster, speech)
        for at, line in speech.items():
            left = set(WORD.findall(names.hide(line)))
            lost[at] = [word for word in WORD.findall(line) if word not in left and word not in people]
    return pd.Series(lost).reindex(lines.index)


def stranger_trials(lines: pd.DataFrame, split: str) -> pd.DataFrame:
    """Put each name into a model-written line and into a real one in place of its name, and see if it is replaced."""
    people, chance = labelled_people(), random.Random(0)
    slotted = (
        re.sub(r"\b\w+\b(?!'t)", lambda word: "@" if word[0] in people else word[0], text) for text in lines["text"]
    )
    frames = {
        "written": half(WRITTEN["frames"], split),
        "real": [_spoken(text) for text in slotted if text.count("@") == 1],
    }
    origins = {origin: half(names.split(), split) * 5 for origin, names in WRITTEN["origins"].items()}
    origins |= {f"Mimesis {locale}": _drawn(locale, 40, split) for locale in _LOCALES}
    rows = []
    for origin, names in origins.items():
        for name, kind in ((name, kind) for name in names for kind in frames):
            line = chance.choice(frames[kind]).replace("@", name)
            caught = name not in WORD.findall(Pseudonyms([], []).hide(line))
            rows.append((origin, name, kind, line, is_known_name(name), caught))
    return pd.DataFrame(rows, columns=["origin", "name", "frame", "line", "listed", "caught"])


def roster_leaks(split: str) -> list[str]:
    """List the lines in which a student's name gets through, whether the student is in the meeting or not."""
    return [
        line
        for name, line, secret in half(WRITTEN["roster"], split)
        for speakers in ([name], [])
        if secret in ALIAS.sub("", Pseudonyms(speakers, [Student(name=name, id="1")]).hide(line))
    ]


def identifier_leaks(split: str) -> list[str]:
    """List the lines in which an identifier gets through."""
    return [line for line, secret in half(WRITTEN["identifiers"], split) if secret in Pseudonyms([], []).hide(line)]


def lost_terms(split: str) -> list[str]:
    """List the lines that lose a subject term."""
    return [line for line in half(WRITTEN["terms"], split) if Pseudonyms([], []).hide(line) != line]


def names(bench: Bench, split: str = "test") -> Iterator[Figure]:
    """Measure pseudonyms in both directions."""
    lines = spoken_lines(bench.data).query("split == @split")
    for what, faults, count in (
        ("roster names caught", roster_leaks(split), 2 * len(half(WRITTEN["roster"], split))),
        ("identifiers caught", identifier_leaks(split), len(half(WRITTEN["identifiers"], split))),
        ("subject terms kept", lost_terms(split), len(half(WRITTEN["terms"], split))),
    ):
        yield Figure(what, "share", 1 - len(faults) / count, lines=count, labels="model")
    trials = stranger_trials(lines, split)
    groups = [("all", trials), ("not in the lexicon", trials[~trials["listed"]])]
    groups += [(f"in {kind} lines", rows) for kind, rows in trials.groupby("frame")]
    origins = trials["origin"].str.replace(r"(?<=Mimesis).*", "", regex=True)
    groups += [(str(origin), rows) for origin, rows in trials.groupby(origins)]
    for what, rows in groups:
        yield Figure(f"other names caught, {what}", "share", rows["caught"].mean(), lines=len(rows), labels="model")
    losing = lost_words(lines, split).map(bool)
    for corpus, rows in lines.groupby("corpus"):
        lost = losing[rows.index]
        yield measured(f"lines that lose a word, {corpus}", share, lost, lost, rows["meeting"], "model")
