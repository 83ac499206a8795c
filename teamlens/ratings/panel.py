"""What raters do with a course. `Course.ratings` is one of these."""

from collections.abc import Callable, Collection
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from teamlens.course.errors import TeamLensError
from teamlens.output.tables import frame_rows, table_bytes
from teamlens.ratings.learner import Learner, Offer, Pool
from teamlens.ratings.model import SCALE
from teamlens.ratings.strategies import strategy_named
from teamlens.ratings.units import Unit, units_of
from teamlens.reports.meeting import TranscriptLine, load_meeting
from teamlens.store import Store
from teamlens.store.database import now
from teamlens.store.ratings import Rating, Subject

if TYPE_CHECKING:
    import pandas as pd

    from teamlens.ratings.sheet_import import ImportSummary

_COLUMNS = ["team", "meeting", "start", "end", "rater", "rating", "at", "mean", "contradicted", "guess", "low", "high"]


class Panel:
    """Offers meetings to raters, and keeps their ratings.

    Parameters
    ----------
    store : Store
    catch_up : callable
        Applies the roster and the opt-outs as they are now. It is called before transcripts are written for a rater.

    Examples
    --------
    >>> [offer] = course.ratings.ask("Ines")  # doctest: +SKIP
    >>> course.ratings.rate(offer, 4, "Ines")  # doctest: +SKIP
    """

    def __init__(self, store: Store, catch_up: Callable[[], object]) -> None:
        self.store, self._catch_up = store, catch_up
        self._read: tuple[dict[tuple[str, ...], list[Unit]], Pool] = {}, Pool([])

    def learn(self) -> Learner:
        """Retrain on the ratings as they stand. Only meetings that have changed are read again."""
        (known, pool), versions = self._read, self.store.ratings.versions()
        if known.keys() != set(versions):
            known = {version: known.get(version) or self._units(*version[:2]) for version in versions}
            pool = Pool(unit for units in known.values() for unit in units)
            self._read = known, pool
        return Learner(pool, self.store.ratings.all().values())

    def _units(self, team: str, meeting: str) -> list[Unit]:
        analysis = self.store.meetings.analysis(team, meeting)
        return units_of(analysis) if analysis else []

    def ask(
        self,
        rater: str,
        number: int = 1,
        *,
        windows: bool = False,
        strategy: str | None = None,
        skip: Collection[Unit] = (),
    ) -> list[Offer]:
        """Choose what this rater should rate next. It has fewer than `number` when no more are left."""
        offers = self.learn().offers(named(rater), strategy_named(strategy), windows=windows)
        return list(islice((offer for offer in offers if offer.unit not in skip), number))

    def offer(self, team: str, meeting: str, window: int | None = None) -> Offer:
        """Offer a meeting of the caller's choice, or one of its windows, counted from 1."""
        if not (units := self._units(team, meeting)):
            raise TeamLensError(f"{team!r} has no meeting {meeting!r}. Name both as `teamlens export` does.")
        windows = units[1:] or units
        if window is not None and not 1 <= window <= len(windows):
            raise TeamLensError(f"{meeting} of {team} has no window {window}. Choose from 1 to {len(windows)}.")
        return Offer(units[0] if window is None else windows[window - 1])

    def lines(self, unit: Unit) -> list[TranscriptLine]:
        """Return the unit's lines, with no score. A line without a time goes with the one before it."""
        meeting = load_meeting(self.store, unit.team, unit.name)
        lines = [line._replace(indicators=[]) for line in meeting.lines] if meeting else []
        if not unit.span:
            return lines
        at = next((line.start for line in lines if line.start is not None), 0.0)
        times = [at := at if line.start is None else line.start for line in lines]
        # Stored times are rounded to a thousandth, and the last line may start as its window ends.
        start, end = unit.span[0] - 1e-3, unit.span[1] + (1e-3 if unit.last else -1e-3)
        return [line for line, time in zip(lines, times, strict=True) if start <= time < end]

    def rate(self, offer: Offer, value: int, rater: str) -> tuple[int, Rating]:
        """Record a rating.

        It replaces the rater's earlier rating. The result is what `store.ratings.take_back` takes.
        """
        if isinstance(value, bool) or value not in SCALE:
            raise TeamLensError(f"{value!r} is no rating. Give a whole number from 1 to 5.")
        unit = offer.unit
        subject = Subject.of(unit.meeting, unit.span)
        rating = Rating(subject=subject, rater=named(rater), value=value, at=now(), second_look=offer.second_look)
        with self.store.database.transaction():
            if not self.store.ratings.holds(unit.team, unit.name):
                raise TeamLensError(f"{unit.name} of {unit.team} is no longer in the course, so it was not rated.")
            return self.store.ratings.add(rating), rating

    def write_sheet(
        self, path: str | Path, rater: str, number: int = 20, *, windows: bool = False, strategy: str | None = None
    ) -> tuple[int, Path]:
        """Write a sheet to fill in, as .xlsx or .csv.

        Return how many rows it has, and the page of their transcripts.
        """
        from teamlens.ratings.sheet import write_sheet

        self._catch_up()
        # `forget` waits for this lock, so it cannot miss a page that is being written.
        with self.store.database.exclusively("report"):
            if not (offers := self.ask(rater, number, windows=windows, strategy=strategy)):
                raise TeamLensError(f"Nothing is left for {rater} to rate. Add meetings, or try --windows.")
            return len(offers), write_sheet(self.store, Path(path), named(rater), offers, self.lines)

    def read_sheet(self, path: str | Path, rater: str | None = None) -> "ImportSummary":
        """Take in all of a sheet's ratings or, if one cannot be read, none. `rater` overrides the sheet's."""
        from teamlens.ratings.sheet_import import read_sheet

        return read_sheet(self.store, Path(path), None if rater is None else named(rater), self.learn, self.rate)

    def table(self) -> "pd.DataFrame":
        """Return a row for each rating that stands, and then one for each ranked meeting."""
        import pandas as pd

        def place(unit: Unit) -> tuple[object, ...]:
            return unit.team, unit.name, *(unit.span or (None, None))

        learner = self.learn()
        rows = [
            (*place(unit), one.rater, one.value, one.at, learner.means[unit], unit in learner.contradicted, *[None] * 3)
            for unit, own in learner.given.items()
            for one in own.values()
        ]
        rows += [(*place(guess.unit), *[None] * 5, guess.rating, guess.low, guess.high) for guess in learner.ranking]
        numbers = dict.fromkeys(("start", "end", "mean", "guess", "low", "high"), "float64")
        return pd.DataFrame(rows, columns=_COLUMNS).astype(numbers | {"rating": "Int64", "contradicted": "boolean"})

    def write_table(self, path: Path) -> int:
        """Write `table` as .csv or .xlsx, on record for `forget`, and return its number of rows."""
        table = self.table().round(3)
        with self.store.database.exclusively("report"):
            if path.exists() and path.resolve() not in {own.resolve() for own in self.store.generated.paths()}:
                raise TeamLensError(f"{path} exists, and TeamLens did not write it. Name a new file.")
            self.store.generated.note(path)
            self.store.database.access.write(path, table_bytes(path, {"Ratings": frame_rows(table)}))
        return len(table)


def named(rater: str) -> str:
    if not rater.strip():
        raise TeamLensError("The rater has no name. Give one, so that each person's ratings stay their own.")
    return " ".join(rater.split())
