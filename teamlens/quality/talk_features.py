"""What the talk shows: its embeddings, CPS, sentiment, turn-taking and words."""

import re
from functools import cache

import numpy as np
import pandas as pd
from nltk import everygrams

from teamlens.analysis.outlook import evenness
from teamlens.analysis.participation import turn_numbers, word_counts
from teamlens.classifiers.conversation import Conversation
from teamlens.classifiers.features import Features
from teamlens.classifiers.models import SHIPPED, ModelFiles
from teamlens.classifiers.scoring import Scorer, predict_shipped, score_utterances
from teamlens.classifiers.vocabulary import FUNCTION_WORDS
from teamlens.course.cps import FACET_KEYS, INDICATORS
from teamlens.course.progress import Progress
from teamlens.course.utterances import EMOTION_COLUMNS, own_code_columns
from teamlens.quality.blocks import ALL, PAPER, WORDS, Block, amounts, counted, pooling, unit_rows
from teamlens.quality.folder import BY_PEOPLE

_CPS = (*FACET_KEYS, *INDICATORS)
_AFFECT = ("sentiment_score", "sentiwordnet", *EMOTION_COLUMNS)
_PIECE = 1024
_TOKEN = re.compile(r"\w{1,40}|\?")
_NAME = "<name>"
_LATER, _EARLIER, _OPENING = 0.7, 0.3, 0.4
"""A proposal's weight falls by the first for each that follows it, and by the second for each that its speaker has
made before. The opening proposals count by the third against the closing ones."""


class LineScores:
    """One pass of the shipped models over the lines. Those that are not in English get NaN."""

    def __init__(self, talk: pd.DataFrame, progress: Progress, classifier: str = "") -> None:
        scorer, conversation = _scorer(), Conversation.from_table(talk)
        scores = np.full((len(talk), len(_CPS + _AFFECT)), np.nan)
        width = scorer.encoder.transform([]).sentence.shape[1]
        self.embeddings = np.full((len(talk), width), np.nan, np.float32)
        progress.stage("Reading the talk", len(conversation))
        for piece, core in conversation.pieces(_PIECE):
            features = Features(piece, scorer.encoder.transform(piece.nameless))
            found = predict_shipped(scorer.heads, features)
            scores[piece.row[core]] = np.column_stack([found[name][core] for name in _CPS + _AFFECT])
            self.embeddings[piece.row[core]] = features.sentence[core]
            progress.advance(len(piece.row[core]))
        self.scores = pd.DataFrame(scores, talk.index, list(_CPS + _AFFECT))
        own = score_utterances(talk, model=classifier) if classifier else talk[[]]
        self.own_codes = own[own_code_columns(own)]
        """The probabilities from a researcher's own model."""


def talk_blocks(talk: pd.DataFrame, size: int, reading: LineScores) -> list[Block]:
    """Compute the talk's features.

    `talk` is in order, and each line has the number of its `unit`, which is under `size`.
    """
    unit, scores = talk["unit"].to_numpy(), reading.scores.loc[talk.index]
    embeddings = pd.DataFrame(reading.embeddings[reading.scores.index.get_indexer(talk.index)]).groupby(unit)
    titles = {name: re.sub("^emotion (.*)", r"\1 in the wording", name.replace("_", " ")) for name in scores.columns}
    groups = scores.rename(columns=titles).groupby(unit)
    cps, affect = ([titles[name] for name in names] for names in (_CPS, _AFFECT))
    shown = np.log1p(groups[cps].sum(min_count=1).reindex(range(size), fill_value=0))
    extremes = pd.concat([embeddings.min(), embeddings.max()], axis="columns")
    coded = talk.filter(like=BY_PEOPLE).join(reading.own_codes).groupby(unit).mean().add_suffix(" (share of lines)")
    return [
        amounts("own codes", "dialogue", coded, size, (ALL, PAPER)),
        _embedding("meaning of the talk as a whole", embeddings.mean(), size, (ALL, PAPER)),
        _embedding("meaning of the most distinct lines", extremes, size),
        amounts("CPS", "dialogue", (groups[cps].mean() ** 0.5).add_suffix(" (share of lines)"), size),
        amounts("amount of CPS", "dialogue", pd.DataFrame(shown).add_suffix(" (number of lines)"), size),
        amounts("sentiment", "dialogue", groups[affect].mean(), size),
        amounts("turn-taking", "dialogue", _turn_taking(talk, size), size),
        *_words(talk, size, scores["proposes_solution"].fillna(0.3)),
    ]


@cache
def _scorer() -> Scorer:
    return Scorer(ModelFiles(SHIPPED))


def _embedding(title: str, table: pd.DataFrame, size: int, sets: tuple[str, ...] = (ALL,)) -> Block:
    names = np.arange(table.shape[1]).astype(str).astype(object)
    return Block(title, "dialogue", "embedding", names, table.reindex(range(size)).to_numpy(np.float32), sets)


def _turn_taking(talk: pd.DataFrame, size: int) -> pd.DataFrame:
    words, turns, speakers = word_counts(talk), turn_numbers(talk), talk["speaker"].to_numpy(object)
    pauses = (talk["start"] - talk.groupby(["unit", "meeting"])["end"].shift()).clip(0, 60)
    table = {}
    for unit, rows in talk.groupby("unit").indices.items():
        taken, named = max(len(set(turns[rows]) - {-1}), 1), set(speakers[rows]) - {""}
        table[unit] = {
            "lines": np.log1p(len(rows)),
            "words": np.log1p(words[rows].sum()),
            "turns": np.log1p(taken),
            "words in a turn": np.log1p(words[rows].sum() / taken),
            "changes of speaker": taken / len(rows),
            "members who spoke": len(named) or np.nan,
            "evenly shared talk": evenness(words[rows], speakers[rows]),
        }
    found = pd.DataFrame.from_dict(table, orient="index").reindex(range(size))
    found = found.fillna(dict.fromkeys(("lines", "words", "turns"), 0))
    return found.assign(**{"silence between lines": np.log1p(pauses.groupby(talk["unit"]).mean())})


def _words(talk: pd.DataFrame, size: int, proposes: pd.Series) -> list[Block]:
    """Measure how many members used each word or pair of words, and how the proposals moved from the first to
    the last.
    """
    names = {team: _names(speakers) for team, speakers in talk.groupby("team")["speaker"].unique().items()}
    lines, terms = counted([_terms(text, names[team]) for team, text in zip(talk["team"], talk["text"], strict=True)])
    unit, voice = talk["unit"].to_numpy(), talk.groupby(["unit", "speaker"]).ngroup().to_numpy()
    owner = talk["unit"].groupby(voice).first().to_numpy()
    used = (pooling(owner, size) @ (pooling(voice, len(owner)) @ lines).sign()).log1p()

    following = proposes.groupby(unit).transform("sum") - proposes.groupby(unit).cumsum()
    made = proposes.groupby(voice).cumsum() - proposes
    closing, opening = (
        unit_rows(pooling(unit, size, (proposes * weight).to_numpy()) @ unit_rows(lines))
        for weight in (_LATER**following, _EARLIER**made)
    )
    return [
        Block(WORDS, "dialogue", "terms", terms, unit_rows(used)),
        Block("closing against opening proposals", "dialogue", "terms", terms, closing - _OPENING * opening),
    ]


def _names(speakers: np.ndarray) -> set[str]:
    return {word for word in _TOKEN.findall(" ".join(speakers).lower()) if len(word) > 2} - FUNCTION_WORDS


def _terms(text: str, names: set[str]) -> set[str]:
    """Return a line's words and word pairs.

    A model must learn nothing from who is named, and hold no speaker's name.
    """
    words = [_NAME if word in names else word for word in _TOKEN.findall(text.lower())]
    return set(map(" ".join, everygrams(words, 1, 2)))
