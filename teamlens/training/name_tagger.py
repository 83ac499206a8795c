"""Train the name tagger on real talk whose names are swapped for names from all over the world.

    pip install ".[names]"
    python -m teamlens.training.name_tagger DATA SCOWL TERMS

It takes about a minute, and writes `teamlens/agent/weights`. SCOWL is /usr/share/dict/scowl, from Debian's `scowl`.
TERMS holds the unpacked .txt lists of the npm packages `@cspell/dict-companies`, `-data-science`, `-fullstack` and
`-npm`, with `softwareTerms.txt` and `software-tools.txt` of `-software-terms`. The tagger learns from the training
teams of AMI, ICSI, MultiCAT and DeliData, from GoEmotions, and from model-written lines.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.agent import name_tagger
from teamlens.agent.name_tagger import CLASSES, REACH, SPELLING_BUCKETS, NameTagger, spelling_buckets, tokenize
from teamlens.agent.words import LEXICON, Entry, look_up, tag
from teamlens.training import corpora
from teamlens.training.name_lexicon import LANGUAGES, given_names, save_lzma, write_name_lexicon
from teamlens.training.written import DATA

_PERSON, _THING, _EPONYM, _SURNAME, _ANYWHERE = "@", "%", "§", "¤", "¶"
_PRONOUNS = ("he", "she", "him")


def _lines(name: str) -> list[str]:
    return [line for line in (DATA / name).read_text(encoding="utf-8").splitlines() if not line.startswith("##")]


def labelled_people() -> frozenset[str]:
    """Read the capitalised words that name people in the corpora."""
    return frozenset(" ".join(_lines("people.txt")).split())


def spoken_lines(data: Path) -> pd.DataFrame:
    """Read AMI, MultiCAT and ICSI, split by team. One of ICSI's two groups is for training, and one for testing."""
    icsi = corpora.read_table(data / "icsi" / "utterances.csv.gz")
    icsi = icsi.assign(corpus="icsi", split=np.where(icsi["team"] == "Bmr", "train", "test"))
    table = pd.concat([corpora.ami(data), corpora.multicat(data), icsi], ignore_index=True)
    return table[["corpus", "split", "team", "meeting", "speaker", "text"]]


class _Urn:
    """Draw words by weight."""

    def __init__(self, weights: dict[str, float]) -> None:
        self.words, self._totals = list(weights), list(accumulate(weights.values()))

    def draw(self) -> str:
        return random.choices(self.words, cum_weights=self._totals)[0]


def _commonness(entry: Entry) -> int:
    return 3 ** max(entry.bearers, entry.surname + 2)


class _Fillers:
    """The names and the things that go into the lines."""

    def __init__(self, entries: dict[str, Entry]) -> None:
        from wordfreq import get_frequency_dict

        given = given_names()
        names = {word: entry for word, entry in entries.items() if entry.is_name and len(word) > 1}
        plain = {word: entry for word, entry in names.items() if not entry.is_word}
        unlisted = [
            word
            for word in given
            if len(word) > 3 and entries[word].english < 5 and not any(entries[word][1:3]) and not entries[word].term
        ]
        self.names = [
            _Urn({word: given[word][1] ** 0.6 + 1 for word in names if word in given and word in plain}),
            _Urn({word: entry.sources**2 for word, entry in plain.items()}),
            _Urn({word: 4**entry.surname for word, entry in plain.items() if entry.surname}),
            _Urn({word: given[word][0] ** 2 for word in unlisted}),
        ]
        both = {word: entry for word, entry in entries.items() if entry.is_word and (entry.sources or entry.surname)}
        self.homographs = _Urn({w: _commonness(e) * 2 ** max(0, e.english - 9) for w, e in both.items() if len(w) > 1})
        self.names.append(_Urn({word: 3**entry.bearers for word, entry in both.items() if entry.bearers >= 5}))
        self.surnames = _Urn({word: 4**entry.surname for word, entry in names.items() if entry.surname})
        nouns = {word: entry for word, entry in both.items() if entry.is_name and tag(word)[:2] == "NN"}
        things = {word: entry for word, entry in entries.items() if not entry.is_name and 2 < len(word) < 16}
        self.things = [
            _Urn({w: e.english + 1 for w, e in things.items() if (e.dictionary or e.term) and e.english < 8}),
            _Urn({w: 1 for w, e in entries.items() if e.term == 2 and e.bearers < 6 and e.english < 10}),
            _Urn({w: e.english for w, e in things.items() if 6 <= e.english < 9 and not e.dictionary}),
            _Urn({w: e.english**3 for w, e in entries.items() if e.term and 6 <= e.english < 11 and e.bearers < 6}),
            _Urn({w: 1.5**e.english * (1 + e.bearers) ** 2 for w, e in nouns.items()}),
        ]
        self.languages = []
        for language in LANGUAGES:
            common = list(get_frequency_dict(language).items())[:40_000]
            words = {w: share for w, share in common if w.isalpha() and (share > 1e-4 or look_up(w).sources < 3)}
            self.languages.append(_Urn(words))

    def name(self, listed: bool) -> str:
        if listed and random.random() < 0.7:
            return self.homographs.draw()
        return random.choices(self.names, (25, 18, 20, 28, 9))[0].draw()

    def thing(self) -> str:
        word = random.choices(self.things, (33, 21, 17, 12, 17))[0].draw()
        if random.random() < 0.12:  # a slip of the keys, or a word made up on the spot
            at = random.randrange(1, len(word) + 1)
            return random.choice((word[:at] + word[at + 1 :], word + self.things[0].draw()[:5], word + "s"))
        return random.choices((word, word.title(), word.upper()), (5, 4, 1))[0]


def _with_slots(text: str, people: frozenset[str]) -> list[str]:
    tokens = [match[0] for match in tokenize(re.sub("[@%§¤¶]", "", text.replace("[NAME]", "Qqq")))]
    return [_PERSON if token in people or token == "Qqq" else token for token in tokens]


def _from_template(template: str) -> list[str]:
    text = re.sub(r"\(([^)]*)\)", lambda group: random.choice(group[1].split("|")), template)
    return [match[0] for match in tokenize(text)]


def _patterns(talk: list[list[str]], comments: list[list[str]], fillers: _Fillers) -> Iterator[list[str]]:
    """Yield lines with slots: real ones, real ones with a slot put in, model-written ones, and other languages."""
    yield from talk
    yield from (line for line in comments if _PERSON in line or random.random() < 0.3)
    yield from [line for line in talk if _PERSON in line] * 6
    for line in random.sample(talk, 6000):  # A name can stand anywhere, where a recogniser has garbled the line.
        at = random.randrange(len(line))
        yield [*line[:at], _ANYWHERE, *line[at + 1 :]]
    for line in talk + comments:
        if places := [at for at, token in enumerate(line) if token.lower() in _PRONOUNS]:
            at = random.choice(places)
            yield [*line[:at], _PERSON, *line[at + 1 :]]
        if random.random() < 0.1 and {"you", "your"} & set(line):
            yield random.choice(([_PERSON, ",", *line], [*line[:-1], ",", _PERSON, line[-1]]))
        nouns = [at for at, token in enumerate(line) if len(token) > 3 and tag(token) in ("NN", "NNS")]
        if nouns and random.random() < 0.3:
            at = random.choice(nouns)
            yield [*line[:at], _THING, *line[at + 1 :]]
    for template in _lines("name_contexts.txt") * 1300:
        line, before, after = _from_template(template), random.choice(talk)[-4:], random.choice(talk)[:4]
        if len(line) > 2 and _EPONYM not in line and random.random() < 0.2:
            line.pop()
        yield random.choice(([], before)) + line + random.choice(([], ["."], after, after))
    for language in fillers.languages * 900:
        line = [language.draw() for _ in range(random.randint(2, 14))]
        line = [word.title() if at == 0 or random.random() < 0.03 else word for at, word in enumerate(line)]
        if random.random() < 0.25:
            line.insert(random.randint(0, len(line)), _PERSON)
        yield line


def _unlabelled(word: str, english: bool) -> bool:
    """Tell whether a word of a real line may be a name that nobody marked."""
    entry = look_up(word)
    return word.isalpha() and entry.is_name and not (entry.is_word or entry.term) and (english or entry.foreign < 11)


def _as_if_listed(word: str) -> bool:
    """Draw whether the roster has a student whose name is this ordinary word."""
    entry = look_up(word)
    chance = 0.5 if entry.is_name else 0.04 if entry.sources or entry.surname else 0.002
    return word.isalpha() and (entry.is_word or entry.foreign > 8) and random.random() < chance


def _fill(pattern: list[str], fillers: _Fillers) -> list[tuple[str, bool | None, bool]]:
    """Fill the slots. Return each token, whether it is a name (None if unknown), and whether a roster has it."""
    line: list[tuple[str, bool | None, bool]] = []
    english = sum(look_up(token).english >= 10 for token in pattern) > len(pattern) / 3
    for token in pattern:
        if token == _PERSON:
            listed = random.random() < 0.35
            line.append((fillers.name(listed).title(), True, listed))
            if random.random() < 0.15:
                line += [("-", False, False)] if random.random() < 0.2 else []
                line.append((random.choice((fillers.surnames, fillers.names[3])).draw().title(), True, listed))
        elif token == _ANYWHERE:
            line.append((random.choice(fillers.names[1:4:2]).draw().title(), True, False))
        elif token in (_EPONYM, _SURNAME):
            line.append((fillers.surnames.draw().title(), token == _SURNAME, False))
        else:
            word = fillers.thing() if token == _THING else token
            line.append((word, None if token != _THING and _unlabelled(word, english) else False, _as_if_listed(word)))
    style = random.choices(("as it is", "lower", "spoken", "upper"), (36, 25, 38, 1))[0]
    if style == "as it is":
        return [(line[0][0][0].upper() + line[0][0][1:], *line[0][1:]), *line[1:]]
    kept = [row for row in line if style != "spoken" or row[0] not in ',.?!"']
    return [(word.upper() if style == "upper" else word.lower(), name, listed) for word, name, listed in kept]


def _fit_spelling(fillers: _Fillers, entries: dict[str, Entry]) -> np.ndarray:
    """Fit a logistic regression that tells names from other words by their runs of letters."""
    from scipy.sparse import csr_matrix
    from sklearn.linear_model import SGDClassifier

    names = list({fillers.name(False) for _ in range(200_000)})
    others = [w for w, e in entries.items() if not e.is_name and (e.dictionary or e.term or e.foreign or e.english > 5)]
    buckets = [spelling_buckets(word) for word in names + random.sample(others, len(names))]
    columns, starts = np.concatenate(buckets), np.cumsum([0, *map(len, buckets)])
    counts = csr_matrix((np.ones(len(columns)), columns, starts), shape=(len(buckets), SPELLING_BUCKETS))
    model = SGDClassifier(loss="log_loss", alpha=3e-5, fit_intercept=False, max_iter=8, tol=None, random_state=0)
    return (np.round(model.fit(counts, np.arange(len(buckets)) < len(names)).coef_[0] * 16) / 16).astype("float16")


def _fit_network(ids: np.ndarray, traits: np.ndarray, labels: np.ndarray, words: int) -> dict[str, np.ndarray]:
    import torch
    from torch import nn

    torch.manual_seed(0)
    embeddings = nn.Embedding(words, 20)
    nn.init.normal_(embeddings.weight, std=0.1)
    layers = [nn.Linear(20 * ids.shape[1] + traits.shape[1], 128), nn.Linear(128, 32), nn.Linear(32, 1)]
    network = nn.Sequential(layers[0], nn.ReLU(), layers[1], nn.ReLU(), layers[2])
    optimiser = torch.optim.AdamW([*embeddings.parameters(), *network.parameters()], weight_decay=0.05)
    batches = [batch for _ in range(5) for batch in torch.randperm(len(labels)).split(512)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 6e-3, total_steps=len(batches))
    rows, known, truth = torch.tensor(ids), torch.tensor(traits), torch.tensor(labels)
    for batch in batches:
        chosen = rows[batch]
        # The word and its neighbours are often seen by their class alone, as rare words will be.
        near = chosen[:, REACH - 1 : REACH + 2]
        chosen[:, REACH - 1 : REACH + 2] = near.where(torch.rand(near.shape) > 0.15, chosen[:, -3:])
        scores = network(torch.cat([embeddings(chosen).flatten(1), known[batch].float()], 1))[:, 0]
        optimiser.zero_grad()
        nn.functional.binary_cross_entropy_with_logits(scores, truth[batch].float()).backward()
        optimiser.step()
        schedule.step()
    learned = {f"{name}{at}": value for at, layer in enumerate(layers) for name, value in layer.named_parameters()}
    learned["embeddings"] = embeddings.weight
    return {name: value.detach().numpy().astype("float16") for name, value in learned.items()}


def train_name_tagger(data: Path, scowl: Path, terms: Path) -> None:
    """Rebuild the lexicon and the tagger in `teamlens/agent/weights`."""
    random.seed(0)
    entries = write_name_lexicon(data, scowl, terms, LEXICON)
    fillers, people = _Fillers(entries), labelled_people()
    spoken = spoken_lines(data).query("split == 'train'")["text"].drop_duplicates()
    chat = corpora.delidata(data).query("split == 'train'")["text"].str.lower()
    written = corpora.written().query("split == 'train'")["text"]
    talk = [line for text in (*spoken, *chat, *written, *written) if (line := _with_slots(text, people))]
    posts = (data / "goemotions" / "train.tsv").read_text(encoding="utf-8").splitlines()
    comments = [line for post in posts if (line := _with_slots(post.split("\t")[0], frozenset()))]
    patterns = list(_patterns(talk, comments, fillers))
    counts = Counter(token.lower().replace("’", "'") for line in patterns for token in line)
    common = [w for w, _ in counts.most_common(3000) if w not in "@%§¤¶" and (look_up(w).is_word or not w.isalnum())]
    weights = {"vocabulary": np.array([*CLASSES, *common]), "spelling": _fit_spelling(fillers, entries)}
    tagger, examples = NameTagger(weights), []
    for pattern in patterns:
        if filled := _fill(pattern, fillers):
            tokens, names, listed = zip(*filled, strict=True)
            places, ids, traits = tagger.features(tokens, listed)
            examples.append((ids, traits, np.array(names, dtype=float)[places]))
    ids, traits, labels = map(np.concatenate, zip(*examples, strict=True))
    known = ~np.isnan(labels)
    weights |= _fit_network(ids[known], traits[known], labels[known], len(weights["vocabulary"]))
    save_lzma(name_tagger.WEIGHTS, weights)


if __name__ == "__main__":
    train_name_tagger(*map(Path, sys.argv[1:]))
