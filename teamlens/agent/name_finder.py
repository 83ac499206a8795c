"""Decide which words of a team's talk are names, from the roster and the tagger's scores."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from math import inf, sqrt
from statistics import fmean
from typing import Literal, NamedTuple

from teamlens.agent.name_tagger import is_word_token, shipped_tagger, tokenize
from teamlens.agent.roster_names import UNSPACED, NameSpan, RosterNames
from teamlens.agent.words import is_compound, is_cut_short, is_latin, is_misspelt, is_phrase, look_up, romanise, tag

# The tagger's log odds above which a word is replaced, by what else is known of it. Chosen on validation teams.
_LIKELY_ANYWAY = -5.5
_STRANGER = -4.0
_SIMILAR = -3.0
_SPEAKER_AS_WORD = -2.0
_GIVEN_NAME_AS_WORD = -1.5
_DOUBTFUL = -1.5
_CLASSMATE_AS_WORD = -0.5
_STRANGER_AS_WORD = 2.0
_SURE = 4.0

_RUN = re.compile(f"[{UNSPACED}]+")
_GREETING = re.compile(r"\b(?:thanks|thank you|hi|hey|hello|sorry|bye) $", re.IGNORECASE)
_TITLE = re.compile(r"\b(?:(?:mrs?|dr|prof)\.?|professor|mister) $", re.IGNORECASE)

_Language = Literal["English", "other", "unclear"]


class _Scored(NamedTuple):
    """A word of a line, with the tagger's log odds that it is a name, and whose it may be."""

    match: re.Match[str]
    score: float
    mention: NameSpan | None


class NameFinder:
    """Find names in one team's talk. A word that `speech` uses often is judged on all its uses there."""

    def __init__(self, roster: RosterNames, speakers: Collection[str], speech: Iterable[str]) -> None:
        self._roster, self._speakers = roster, speakers
        self._read: dict[str, list[_Scored]] = {}
        self._uses: dict[str, tuple[float, int]] = {}
        """Each word's mean score where it was first met, and its number of uses there."""
        self._learn(speech)

    def find(self, text: str) -> Iterator[tuple[int, int, Collection[str]]]:
        """Yield each name's start, end and possible owners on the roster. Of two that overlap, the first is surer."""
        self._learn([text])
        for run in _RUN.finditer(text):
            for start, end, owners in self._roster.find_within(run[0]):
                yield run.start() + start, run.start() + end, owners
        words, in_phrases = self._words(text), set()
        for first, second in pairwise(word.match for word in words):
            gap = text[first.end() : second.start()]
            if gap in (" ", "-") and (owners := self._roster.find_pair(first[0], second[0])):
                yield first.start(), second.end(), owners
            elif gap in (" ", "-", "'s ", "’s ") and is_phrase(first[0], second[0]):
                in_phrases |= {first.start(), second.start()}
        language, last = _language([word.match[0] for word in words]), None
        for word in words:
            (start, end), said = word.match.span(), word.match[0]
            if word.mention and self._on_roster(word, word.mention, language):
                yield start, end, word.mention.owners
            elif (
                (last == start - 1 and look_up(said).surname >= 2 and word.score > _SIMILAR)
                or _after_a_title(word.match)
                or (language == "English" and _in_another_script(said))
                or (start not in in_phrases and self._is_stranger(word, language))
            ):
                yield start, end, ()
            else:
                continue
            last = end

    def _words(self, text: str) -> list[_Scored]:
        if text not in self._read:
            matches = tokenize(text)
            tokens = [match[0] for match in matches]
            mentions = [self._roster.find(token) if is_word_token(token) else None for token in tokens]
            scores = shipped_tagger().scores(tokens, [bool(m and m.how != "similar") for m in mentions])
            self._read[text] = [w for w in map(_Scored, matches, scores, mentions) if is_word_token(w.match[0])]
        return self._read[text]

    def _learn(self, texts: Iterable[str]) -> None:
        """Pool the scores of each word, so that "the arduino" vouches for "ask arduino"."""
        scores = defaultdict(list)
        for word in (word for text in texts for word in self._words(text)):
            scores[romanise(word.match[0])].append(max(word.score, -8))
        for key, uses in scores.items():
            self._uses.setdefault(key, (fmean(uses), len(uses)))

    def _on_roster(self, word: _Scored, mention: NameSpan, language: _Language) -> bool:
        said, entry = word.match[0], look_up(word.match[0])
        if len(said) < 2:
            return False
        if mention.how == "similar":
            return word.score > _SIMILAR or said.lower() == said.upper() or (len(said) > 5 and not any(entry))
        common_abroad = language != "English" and entry.foreign >= 11 and entry.bearers < 6
        common = (entry.is_word and is_latin(said)) or common_abroad
        if not common and (mention.how == "exact" or (len(said) > 2 and not self._is_subject(said))):
            return True
        speaks = mention.how == "exact" and not mention.owners.isdisjoint(self._speakers)
        before = word.match.string[max(0, word.match.start() - 2) : word.match.start()]
        if said.istitle() and re.fullmatch(r"[\w,] ", before) and (speaks or entry.english < 13):
            return True
        greeted = _GREETING.search(word.match.string, max(0, word.match.start() - 12), word.match.start())
        if greeted and (speaks or entry.english < 13):
            return True
        if speaks:
            return word.score > _SPEAKER_AS_WORD
        return word.score > (_STRANGER_AS_WORD if self._is_subject(said) else _CLASSMATE_AS_WORD)

    def _is_stranger(self, word: _Scored, language: _Language) -> bool:
        said, entry = word.match[0], look_up(word.match[0])
        # Letters joined to digits make a part's number, as in "atmega328". Account names are found by their form.
        if word.score == -inf or word.match.string[word.match.end() : word.match.end() + 1].isdigit():
            return False
        if entry.is_word and is_latin(said):
            given = entry.bearers >= 6 and not self._is_subject(said)
            return word.score > (_GIVEN_NAME_AS_WORD if given else _STRANGER_AS_WORD)
        if language == "other":  # The lexicon lacks most of its words.
            return word.score > (_DOUBTFUL if entry.bearers >= 5 else _STRANGER_AS_WORD)
        mean, uses = self._uses[romanise(said)]
        # The more often a word is used, the less it needs the benefit of the doubt.
        return mean > _threshold(said) / sqrt(uses) or word.score > _SURE

    def _is_subject(self, said: str) -> bool:
        """Tell whether the talk keeps using a word as a word, as a class on genetics does "gene"."""
        mean, uses = self._uses[romanise(said)]
        return uses >= 4 and mean < _SPEAKER_AS_WORD


@lru_cache(maxsize=50_000)
def _threshold(word: str) -> float:
    """Choose how sure the tagger must be. Little is lost with a word that no list has, unless it is a slip for one."""
    entry = look_up(word)
    if entry.is_name and entry.bearers < 6 and is_cut_short(word):
        return _DOUBTFUL
    if entry.is_name:
        nothing_else = entry.bearers >= 7 or not (entry.term or entry.dictionary or len(word) < 4)
        return _LIKELY_ANYWAY if nothing_else else _STRANGER
    if entry.dictionary or entry.term or entry.foreign or entry.english >= 6:
        return _STRANGER if entry.english < 6 else _STRANGER_AS_WORD
    return _DOUBTFUL if is_cut_short(word) or is_compound(word) or is_misspelt(word) else _LIKELY_ANYWAY


def _language(words: Sequence[str]) -> _Language:
    """Tell a line's language from its commonest words."""
    entries = [look_up(word) for word in words if is_latin(word)]
    english = sum(entry.english >= max(10, entry.foreign - 1) for entry in entries)
    other = sum(entry.foreign >= max(11, entry.english + 2) for entry in map(look_up, words))
    if english >= max(2, len(words) / 3, other):
        return "English"
    return "other" if other >= max(2, english + 1) else "unclear"


def _after_a_title(word: re.Match[str]) -> bool:
    """Tell whether a word is the name in "Dr. Stone" or "mrs baker"."""
    entry = look_up(word[0])
    plausible = entry.english < 12 and (word[0].istitle() or (entry.surname > 0 and tag(word[0]) in ("NN", "JJ")))
    return plausible and bool(_TITLE.search(word.string, max(0, word.start() - 12), word.start()))


def _in_another_script(word: str) -> bool:
    """Tell whether a word is not in Latin letters, and too long for a symbol. Amid English, it is likely a name."""
    return not is_latin(word) and len(word) > 1 + (word.lower() != word.upper())
