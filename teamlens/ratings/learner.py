"""A course's meetings and ratings at one moment: the model that they give, what it asks next, and how it ranks."""

import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from statistics import fmean

import numpy as np

from teamlens.course.text import count
from teamlens.ratings.checks import Agreement, Validation, agreement, trust
from teamlens.ratings.model import RatingModel, standardise
from teamlens.ratings.strategies import WARM_UP, Strategy
from teamlens.ratings.units import FEATURES, Unit
from teamlens.store.ratings import Finder, Rating, Subject

_GAP = 3
"""A second look waits for this many other ratings, so that it is not given from memory."""


def rater_key(name: str) -> str:
    return " ".join(name.casefold().split())


@dataclass(frozen=True)
class Offer:
    unit: Unit
    second_look: bool = False
    """The rater must not be told: it would give the model's view away."""


@dataclass(frozen=True)
class PredictedRating:
    """The rating that the model expects, with the range in which 95% of people's ratings should lie."""

    unit: Unit
    rating: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.rating:.1f} ({self.low:.1f} to {self.high:.1f})" + (", on little talk" if self.unit.thin else "")


@dataclass(frozen=True)
class ShownRating:
    """What one person may see of a meeting's rating: its value if that is not hidden, and two wordings of it."""

    value: float | None
    short: str
    long: str


class Pool:
    """All that can be rated, shuffled in a way that new meetings do not disturb."""

    def __init__(self, units: Iterable[Unit]) -> None:
        self.units = sorted(units, key=lambda unit: (zlib.crc32(ascii(unit).encode()), unit.team, unit.name))
        self.of_meeting: dict[tuple[str, str], list[Unit]] = defaultdict(list)
        for unit in self.units:
            self.of_meeting[unit.team, unit.name].append(unit)
        self._finder = Finder(unit.meeting for unit in self.units if not unit.span)
        scored = [unit for unit in self.units if unit.scored]
        self._places = {unit: place for place, unit in enumerate(scored)}
        self._rows = standardise(np.array([unit.features for unit in scored]).reshape(-1, len(FEATURES)))

    def rows(self, units: Iterable[Unit]) -> np.ndarray:
        return self._rows[[self._places[unit] for unit in units]]

    def find(self, subject: Subject) -> Unit | None:
        meeting = self._finder.find(subject)
        own = self.of_meeting[meeting.team, meeting.name] if meeting else []
        return next((unit for unit in own if unit.covers(subject.span)), None)


class Learner:
    def __init__(self, pool: Pool, ratings: Iterable[Rating]) -> None:
        """Gather the ratings that stand. `ratings` come oldest first."""
        self.pool = pool
        self.given: dict[Unit, dict[str, Rating]] = {}
        """The ratings that stand, by `rater_key`."""
        self.unused = 0
        """Ratings whose meeting has left the course, or whose window has. They count again if it returns."""
        self._history: dict[str, list[Unit]] = defaultdict(list)
        for rating in ratings:
            if unit := pool.find(rating.subject):
                self.given.setdefault(unit, {})[rater_key(rating.rater)] = rating
                self._history[rater_key(rating.rater)].append(unit)
            else:
                self.unused += 1
        self.means = {unit: fmean(rating.value for rating in own.values()) for unit, own in self.given.items()}
        self._taught = [unit for unit in self.given if unit.scored]
        self._rows, self._ratings = pool.rows(self._taught), np.array([self.means[unit] for unit in self._taught])

    @cached_property
    def model(self) -> RatingModel:
        return RatingModel().fit(self._rows, self._ratings)

    @cached_property
    def trust(self) -> Validation:
        return trust(self._rows, self._ratings, [unit.team for unit in self._taught])

    @cached_property
    def contradicted(self) -> list[Unit]:
        return [self._taught[place] for place in self.trust.contradicted]

    @cached_property
    def ranking(self) -> list[PredictedRating]:
        """The meetings that nobody has rated, lowest first. It is empty until the model has earned trust."""
        units = [unit for unit in self.pool.units if unit.scored and not unit.span and unit not in self.given]
        if not self.trust.earned:
            return []
        rows = self.pool.rows(units)
        figures = np.column_stack([self.model.predict(rows), self.model.predict_interval(rows)]).tolist()
        guesses = (PredictedRating(unit, *own) for unit, own in zip(units, figures, strict=True))
        return sorted(guesses, key=lambda guess: (guess.rating, guess.high))

    @cached_property
    def agreements(self) -> list[Agreement]:
        """Of each two raters who have rated something in common."""
        pairs: dict[tuple[str, str], list[Unit]] = defaultdict(list)
        for unit, own in self.given.items():
            for pair in combinations(sorted(own), 2):
                pairs[pair].append(unit)
        found = []
        for pair, units in sorted(pairs.items()):
            one, other = (self.given[units[0]][key].rater for key in pair)
            first, second = (np.array([self.given[unit][key].value for unit in units], float) for key in pair)
            found.append(agreement((one, other), first, second, [unit.team for unit in units]))
        return found

    def account(self) -> list[str]:
        """Say how things stand, in sentences that give away no one rating."""
        names = {key: rating.rater for own in self.given.values() for key, rating in own.items()}
        by = ", ".join(f"{name} {len(self.rated_by(name)):,}" for name in names.values())
        windows, meetings = sum(bool(unit.span) for unit in self.given), len(self.pool.of_meeting)
        rated = f"{len(self.given) - windows:,} of {count(meetings, 'meeting')}"
        if windows:
            rated += f" and {count(windows, 'window')}"
        sentences = [f"Rated: {rated} ({by})." if by else f"Rated: {rated}.", *map(str, self.agreements)]
        if by and not self.agreements:
            sentences.append("Nothing has been rated by two people, so there is no agreement to show.")
        sentences.append(self.trust.why if self.trust.earned else f"{self.trust.why} Nothing is ranked.")
        if due := sum(not rating.second_look for unit in self.contradicted for rating in self.given[unit].values()):
            sentences.append(f"{count(due, 'rating')} will be offered again, as the model strongly disagrees.")
        if self.unused:
            sentences.append(f"Not used: {count(self.unused, 'rating')} whose meeting or window has left the course.")
        return sentences

    def rated_by(self, rater: str) -> set[Unit]:
        return set(self._history.get(rater_key(rater), ()))

    def shown_to(self, reader: str) -> dict[tuple[str, str], ShownRating]:
        """Return each meeting's rating or guess. What others have rated is hidden until the reader has rated it too."""
        found = {g.unit: ShownRating(g.rating, f"~{g.rating:.1f}", f"~{g}: the model's guess") for g in self.ranking}
        found |= dict.fromkeys(self.means, ShownRating(None, "rated", "hidden until you have rated it too"))
        for unit in self.rated_by(reader):
            mean, raters = self.means[unit], count(len(self.given[unit]), "rater")
            found[unit] = ShownRating(mean, f" {mean:.1f}", f"{mean:.1f}, from {raters}")
        return {(unit.team, unit.name): shown for unit, shown in found.items() if not unit.span}

    def offers(self, rater: str, strategy: Strategy, *, windows: bool) -> Iterator[Offer]:
        """Offer, in turn: second looks; what one other person has rated; what the strategy asks for; and what is
        not in English.
        """
        key, of_meeting = rater_key(rater), self.pool.of_meeting

        def wanted(unit: Unit) -> bool:
            """Tell whether to offer this unit. A meeting that is shorter than two windows is its own only window."""
            return bool(unit.span) == windows or len(of_meeting[unit.team, unit.name]) == 1

        recent = self._history.get(key, [])[-_GAP:]
        doubted = [unit for unit in self.contradicted if (own := self.given[unit].get(key)) and not own.second_look]
        yield from (Offer(unit, second_look=True) for unit in doubted if wanted(unit) and unit not in recent)
        by_one_other = (unit for unit, own in self.given.items() if len(own) == 1 and key not in own)
        yield from map(Offer, filter(wanted, by_one_other))
        new = [unit for unit in self.pool.units if wanted(unit) and unit not in self.given]
        scored = [unit for unit in new if unit.scored]
        order = strategy(self.model, self.pool.rows(scored)) if len(self._taught) >= WARM_UP else range(len(scored))
        yield from (Offer(scored[place]) for place in order)
        yield from (Offer(unit) for unit in new if not unit.scored)
        yield from (Offer(unit, second_look=True) for unit in doubted if wanted(unit) and unit in recent)
