"""Fit the choosers of the minutes: a task's owner, deadline and later report, topics, clarity and points."""

import math
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, groupby, product
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

from teamlens.analysis.minutes import MinuteTaker
from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.minutes.clarity import Citation, clarity_clues, sense_clues, word_pairs
from teamlens.classifiers.minutes.model import Clues
from teamlens.classifiers.minutes.stretches import Stretch, stretch_clues
from teamlens.classifiers.minutes.tasks import due_clues, link_clues, owner_clues, task_context
from teamlens.classifiers.minutes.topics import stem, topic_candidates
from teamlens.classifiers.minutes.vectors import WordVectors
from teamlens.classifiers.spoken import spoken_words
from teamlens.course.minutes import ProgressReport, Task
from teamlens.training import corpora
from teamlens.training.minutes.examples import Example
from teamlens.training.written import DATA

LabelledClues = tuple[Clues, bool]
PredictedMeeting = tuple[Example, MinuteTaker]


def fit_chooser(lessons: Iterable[LabelledClues], freedom: float, least: int = 3) -> dict[str, float]:
    """Fit a logistic regression, with `freedom` as its C, on the clues that occur at least `least` times."""
    given, answers = zip(*lessons, strict=True)
    clues = [dict(_spelt_out(one)) for one in given]
    seen = Counter(name for one in clues for name in one)
    columns = DictVectorizer()
    design = columns.fit_transform([{k: float(v) for k, v in one.items() if seen[k] >= least} for one in clues])
    fitted = LogisticRegression(C=freedom, max_iter=1000).fit(design, answers)
    weights = zip(columns.feature_names_, fitted.coef_[0].round(3).tolist(), strict=True)
    return {"": float(fitted.intercept_[0])} | {name: weight for name, weight in weights if abs(weight) >= 0.01}


def _spelt_out(clues: Clues) -> Iterator[tuple[str, float]]:
    for name, value in clues.items():
        if isinstance(value, np.ndarray):
            yield from ((f"{name} {n}", part) for n, part in enumerate(value.tolist()))
        else:
            yield name, value


def tagged_tasks(example: Example) -> Iterator[tuple[int, str, str | None, str]]:
    """Yield the remark, id, owner and deadline of each task of a model-written meeting."""
    for number, tasks in enumerate(example.lines["tag:task"], start=1):
        for key, owner, *due in tasks:
            yield example.remarks.line.index(number), key, None if owner == "-" else owner, "".join(due).strip("-")


def owner_lessons(meetings: Sequence[PredictedMeeting]) -> Iterator[LabelledClues]:
    for example, taker in meetings:
        for at, _, owner, _ in tagged_tasks(example):
            yield from ((clues, who == owner) for who, clues in owner_clues(taker.remarks, taker.chances, at).items())


def due_lessons(meetings: Sequence[PredictedMeeting]) -> Iterator[LabelledClues]:
    for example, taker in meetings:
        for at, _, _, due in tagged_tasks(example):
            words = list(due_clues(taker.remarks, taker.chances, at))
            starts = {n: taker.remarks.text[n].lower().find(due.lower()) if due else -1 for n, _, _ in words}
            if not due or max(starts.values()) >= 0:
                for n, word, clues in words:
                    yield clues, starts[n] >= 0 and starts[n] <= word.start() < starts[n] + len(due)


def link_lessons(meetings: Sequence[PredictedMeeting]) -> Iterator[LabelledClues]:
    def course(read: PredictedMeeting) -> tuple[str, int]:
        return read[0].lines["team"].iloc[0], read[0].lines["variant"].iloc[0]

    rng = random.Random(0)
    for _, weeks in groupby(sorted(meetings, key=course), course):
        for (example, taker), (later, later_taker) in combinations(weeks, 2):
            reports = [_less_sure(later_taker.report(at), rng) for at in later_taker.reporting()]
            for at, key, owner, _ in tagged_tasks(example):
                task, context = Task(**dict(taker.quote(at)), owner=owner), task_context(taker.remarks, at)
                for report in reports:
                    about = [told[0] for told in later.lines["tag:status"][report.line]]
                    yield link_clues(taker.model.vectors, task, context, report), key in about


def _less_sure(report: ProgressReport, rng: random.Random) -> ProgressReport:
    """Dampen some reports. The network is surer of the lines that it was trained on than it will be of new ones."""
    share = rng.choice((1, 1, 0.5, 0.2, 0.06))
    return report.model_copy(update={"chances": {status: share * chance for status, chance in report.chances.items()}})


def topic_lessons(meetings: Sequence[PredictedMeeting], abstracts: pd.Series) -> Iterator[LabelledClues]:
    """Take a phrase for a topic if the meeting's writer listed it, or people's minutes of it use it as a whole."""
    for example, taker in meetings:
        first = example.lines.iloc[0]
        listed = " | ".join(first["topics"]) if example.corpus == "written" else abstracts[first["meeting"]]
        text = " ".join(map(stem, re.findall(r"[\w-]+|[|.,]", listed)))
        phrases = topic_candidates(taker.remarks, range(len(taker.remarks)), taker.model.vectors)
        stems = [" ".join(map(stem, phrase.text.split())) for phrase in phrases]
        used = [words for words in stems if f" {words} " in f" {text} "]
        for phrase, words in zip(phrases, stems, strict=True):
            whole = not any(words != other and f" {words} " in f" {other} " for other in used)
            noun = example.corpus == "written" or " " in words or phrase.clues.get("before the", 0) > 0.25
            yield phrase.clues, words in used and whole and noun


def odd_joins(texts: Iterable[str]) -> dict[str, float]:
    """Find the pairs of words that are much rarer in clean sentences than chance, each with the log of that ratio."""
    sentences = (spoken_words(sentence) for text in texts for sentence in re.split(r"(?<=[.?!]) ", text))
    pairs = Counter(tuple(pair.split()) for words in sentences if len(words) > 3 for pair in word_pairs(words))
    firsts, seconds = Counter[str](), Counter[str]()
    for (first, second), times in pairs.items():
        firsts[first] += times
        seconds[second] += times
    total, odd = pairs.total(), {}
    for (first, before), (second, after) in product(firsts.most_common(200), seconds.most_common(200)):
        if (ratio := math.log((pairs[first, second] + 0.5) / (before * after / total + 0.5))) < -1:
            odd[f"{first} {second}"] = round(ratio + 0.5, 1)
    return odd


def rated_stretches(data: Path, name: str) -> tuple[pd.DataFrame, list[Stretch]]:
    """Read a file of model-labelled quotes, and find the words of each in its corpus."""
    rated = pd.read_csv(DATA / "meetings" / name).fillna({"start": 0})
    for corpus, own in rated[rated["corpus"] != "written"].groupby("corpus"):
        rated.loc[own.index, "text"] = corpora.load(data, [str(corpus)])["text"][own["row"].astype(int)].to_numpy()
    ends = rated["end"].fillna(rated["text"].str.len())
    return rated, list(map(Stretch, rated["text"], rated["start"].astype(int), ends.astype(int)))


def quote_choosers(
    data: Path, encoder: Encoder, vectors: WordVectors, joins: dict[str, float]
) -> dict[str, dict[str, float]]:
    """Fit `clarity`, `promise` and `point`. A stretch graded 1 of 2 counts as half a point."""
    quotes, cited = rated_stretches(data, "quotes.csv")
    citations = list(map(Citation, (one.text for one in cited), quotes["kind"], quotes["chance"]))
    clarity = zip(clarity_clues(citations, encoder, vectors, joins), quotes["clear"] == 1, strict=True)
    points, stretches = rated_stretches(data, "points.csv")
    words = [stretch_clues(one, vectors, joins) for one in stretches]
    senses = sense_clues([one.text for one in stretches], encoder)
    both = [own | sense for own, sense in zip(words, senses, strict=True)]
    answers = [*(points["grade"] >= 1), *(points["grade"] >= 2)]
    return {
        "clarity": fit_chooser(clarity, 0.15),
        "promise": fit_chooser(zip(words * 2, answers, strict=True), 0.06, least=6),
        "point": fit_chooser(zip(both * 2, answers, strict=True), 0.06, least=6),
    }
