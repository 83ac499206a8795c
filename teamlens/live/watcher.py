"""The loop behind the live board."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from teamlens.classifiers.scoring import score_utterances
from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback
from teamlens.course.intake import Intake
from teamlens.course.text import natural_key
from teamlens.course.utterances import COLUMNS
from teamlens.delivery import Outcome
from teamlens.delivery.dispatch import check
from teamlens.live.follower import IDLE_SECONDS, Follower, FreshLines
from teamlens.live.meeting import LiveMeeting
from teamlens.live.nudges import Nudges, is_stale
from teamlens.pipeline import Course
from teamlens.prompts import Prompts
from teamlens.store import Store

PAUSE_SECONDS = 0.15
"""How long to rest between two polls."""
_SCORING_SECONDS = 0.2
"""After this much scoring the files are looked at again, so that a busy class holds up no team's new lines."""


class Board(NamedTuple):
    meetings: list[LiveMeeting]
    """By team."""
    nudges: dict[str, Feedback]
    """Each team's latest."""
    problems: list[str]


class Watcher:
    """Follows meetings and sends nudges by the route `via`. It leaves the meetings themselves to the next run."""

    def __init__(self, course: Course, actor: str, via: str = "files") -> None:
        Store(course.folder, create=True).close()
        self.course, self.actor, self.via = course, actor, via
        store, settings, last_run = course.store, course.settings, course.store.meetings.intake()
        # The route is tried and the model is loaded now, and not in the middle of a meeting.
        check(store, settings, via)
        score_utterances(pd.DataFrame(columns=COLUMNS), model=settings.classifier)
        if not settings.roster and (roster := last_run.options.get("roster")):
            settings = settings.model_copy(update={"roster": Path(roster)})
        self._follower = Follower(course.folder, settings, last_run)
        self._nudges = Nudges(store, settings, Prompts(course.folder))
        self._score = partial(score_utterances, model=settings.classifier)
        self._meetings: dict[tuple[str, str], LiveMeeting] = {}
        """The one that has waited longest for its scores comes first."""
        self._latest: dict[str, Feedback | None] = {}
        self._withheld: dict[str, bool] = {}
        self._acted, self._outside_changes = False, 0
        self._intake, self._fault = Intake(), ""

    def poll(self) -> Iterator[Board]:
        """Yield the board as soon as new lines are read, and again when some have been scored."""
        try:
            if reading := self._follower.read([live.meeting.files for live in self._meetings.values()]):
                self._fault = ""
                self._take(reading)
                yield self.board()
            self._catch_up()
        except TeamLensError as error:
            self._fault = str(error)
        yield self.board()

    @property
    def behind(self) -> bool:
        return not self._fault and any(live.pending for live in self._meetings.values())

    def _take(self, reading: FreshLines) -> None:
        self._intake = reading.intake
        read = {(meeting.team, meeting.name): meeting for meeting in reading.intake.meetings}
        self._meetings = {
            key: live
            for key, live in self._meetings.items()
            if key in read or not reading.files.issuperset(live.meeting.files)
        }
        for key, meeting in read.items():
            said, known = reading.lines.table([meeting]), self._meetings.get(key)
            said.index += 1
            self._meetings[key] = known.hear(meeting, said) if known else LiveMeeting(meeting, said)

    def _catch_up(self) -> None:
        started = time.monotonic()
        for key, live in list(self._meetings.items()):
            if live.heard_at < started - IDLE_SECONDS:
                del self._meetings[key]
            elif live.pending and time.monotonic() - started < _SCORING_SECONDS:
                live = live.catch_up(self._score, self.course.settings.classifier)
                del self._meetings[key]
                self._meetings[key] = live
                if live.grown and live.analysis:
                    self._nudges.consider(live.analysis, self._intake)
                    self._latest.pop(live.meeting.team, None)

    def board(self) -> Board:
        changes = self.course.store.database.outside_changes()
        if self._acted or changes != self._outside_changes:
            self._latest, self._acted, self._outside_changes = {}, False, changes
        for team, _ in self._meetings:
            if team not in self._latest or is_stale(self._latest[team]):
                self._latest[team], self._withheld[team] = self._nudges.latest(team), self._nudges.withheld(team)
        meetings = sorted(self._meetings.values(), key=lambda live: (natural_key(live.meeting.team), live.meeting.name))
        nudges = {team: item for team, item in self._latest.items() if item}
        withheld = ", ".join(dict.fromkeys(live.meeting.team for live in meetings if self._withheld[live.meeting.team]))
        notice = withheld and f"The experiment allows no nudges for {withheld}."
        return Board(meetings, nudges, list(filter(None, [self._fault, *self._follower.problems, notice])))

    def approve_and_send(self, seen: Feedback) -> list[Outcome]:
        """Send this nudge, as it was seen, and nothing else. It may be called while another thread polls."""
        try:
            self._nudges.require_recipients(seen, self._follower.people())
            approved = self.course.store.feedback.approve(seen, self.actor)
            parcels = self.course.preview(self.via, nudges=True)
            own = [parcel for parcel in parcels if parcel.feedback == approved]
            return self.course.send(self.via, only=own, by=self.actor)
        finally:
            self._acted = True

    def reject(self, seen: Feedback) -> None:
        self.course.store.feedback.reject(seen, self.actor)
        self._acted = True
