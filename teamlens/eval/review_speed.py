"""How fast the review opens and answers on a large course, and how soon the live board shows a new line."""

import datetime
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from select import select
from tempfile import TemporaryDirectory
from timeit import timeit

import numpy as np
import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Status
from teamlens.course.flags import Flag
from teamlens.course.quote import Quote
from teamlens.course.utterances import cue_time
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure
from teamlens.eval.speed import prepare_timing, seconds
from teamlens.pipeline import Course
from teamlens.training import corpora

TEAMS, WEEKS, LINES = 400, 12, 400
_OPENINGS, _LIVE_TEAMS, _NEW_LINES = 5, (1, 40), 30
_ESCAPE, _RATED, _PHRASE = "\x1b", 200, "the remote control should"
_KEYS = (
    ("next team", "", "j", 60),
    ("open a team", "", "i", 1),
    ("next task, decision or finding", "", "j", 10),
    ("list the students", _ESCAPE, "p", 1),
    ("open a student's term", "", "\r", 1),
    ("list the reviewers", _ESCAPE * 2, "v", 1),
    ("open the search of transcripts", _ESCAPE, "f", 1),
    ("search transcripts, a letter", "", _PHRASE, 1),
    ("search transcripts, a letter that finds nothing", "", "qzqzqzqzqzqzqzqzqzqz", 1),
    ("search the class, a letter", _ESCAPE + "/", "Team 217", 1),
    ("clear the search", "", _ESCAPE, 1),
    ("open the queue, the first time", "", "\r", 1),
    ("open the queue", _ESCAPE + "j", "\r", 20),
    ("next draft", "", "j", 60),
    ("approve and move on", "", "a", 60),
    ("open a meeting, the first time", "", "m", 1),
    ("open a meeting", _ESCAPE + "j", "m", 20),
    ("show the minutes and figures", "", "o", 1),
)
"""What is timed, the keys that lead up to it each time, its key or keys, and how often."""
_COPIES = (
    """INSERT INTO meetings SELECT ?1, meeting, json_set(glance, '$.meeting.team', ?1), judgment,
       json_set(analysis, '$.meeting.team', ?1), lines FROM meetings WHERE team = 'Team 1' """,
    "INSERT INTO searchable SELECT ?1, meeting, words FROM searchable WHERE team = 'Team 1'",
)
_MONDAY = datetime.date(2026, 9, 7)


def review_speed(bench: Bench) -> Iterator[Figure]:
    """Time the app by what it writes to a pseudo-terminal of 120 by 40, from a process of its own."""
    yield prepare_timing()
    meetings = _meetings(bench)
    with TemporaryDirectory() as folder:
        _large_course(Path(folder), meetings[:WEEKS], bench.model)
        openings = []
        for _ in range(_OPENINGS):
            with _Terminal("review", folder) as terminal:
                openings.append((terminal.wait_for("Needs attention"), terminal.processor_seconds()))
        what, (waited, worked) = "from the command to the class", zip(*openings, strict=True)
        yield from _spread(what, waited)
        yield Figure(what, "processor_ms", 1000 * float(np.median(worked)), lines=_OPENINGS)
        bare = np.median([seconds("-c", "import textual.app") for _ in range(_OPENINGS)])
        yield Figure(what, "times_importing_textual", float(np.median(waited) / bare), lines=_OPENINGS)
        with _Terminal("review", folder) as terminal:
            terminal.wait_for("Needs attention")
            terminal.rest(1)
            for what, before, keys, times in _KEYS:
                presses = [("" if n else before, key) for n, key in enumerate(keys)] * times
                waited, worked = zip(*(terminal.timed(*press) for press in presses), strict=True)
                yield from _spread(what, waited)
                yield Figure(what, "processor_ms", 1000 * float(np.mean(worked)), lines=len(presses))
            for key in "o\tT":  # back to the lines, into the transcript, and "Whose task is this?"
                terminal.answer(key)
            terminal.press("\r")
            yield from _spread("add a task, until the drafts have followed", [terminal.wait_for("Corrected")])
        yield from _correcting(Path(folder))
        yield from _retraining(Path(folder))
    for teams in _LIVE_TEAMS:
        yield from _spread(f"a new line on the board, of {teams} under way", _board_delays(meetings[:teams]))


def _meetings(bench: Bench) -> list[pd.DataFrame]:
    table = corpora.CORPORA["ami"](bench.data)
    whole = (lines for _, lines in table.groupby(["team", "meeting"]) if len(lines) >= LINES + 100)
    return [lines[["speaker", "start", "end", "text"]] for lines in whole]


def _large_course(folder: Path, meetings: Sequence[pd.DataFrame], model: str | None) -> None:
    """Run one team's term in earnest, mark all but its last week as sent, and copy its rows for every other team."""
    weeks = [
        lines[:LINES].assign(team="Team 1", meeting=f"week{n + 1}", date=_MONDAY + datetime.timedelta(weeks=n))
        for n, lines in enumerate(meetings)
    ]
    with Course(folder, level="both", all_periods=True, classifier=model) as course:
        intake, store = course.run(tables=[pd.concat(weeks)]).intake, course.store
        people, held, messages = list(intake.people), list(intake.meetings), course.feedback()
        with store.database.transaction():
            store.database.query("DELETE FROM feedback")
            for team in (f"Team {n + 1}" for n in range(TEAMS)):
                for item in messages:
                    status = Status.DRAFT if item.meeting == held[-1].name else Status.SENT
                    store.feedback.add(item.model_copy(update={"team": team, "status": status}))
            for team in (f"Team {n + 1}" for n in range(1, TEAMS)):
                intake.people += [person.model_copy(update={"team": team}) for person in people]
                intake.meetings += [meeting.model_copy(update={"team": team}) for meeting in held]
                for statement in _COPIES:
                    store.database.query(statement, team)
            store.meetings.save_intake(intake)


def _correcting(folder: Path) -> Iterator[Figure]:
    """Time, from Python, what the instructor can put right or add in one meeting of the large course."""
    with Course(folder) as course:
        meeting = course.store.meetings.analyses("Team 1")[-1].meeting
        quote = partial(Quote, meeting=meeting.name, speaker="", start=None, text=_PHRASE)
        actions: dict[str, Callable[[int], object]] = {
            "correct_task": lambda n: course.correct_task(meeting, n, status="done"),
            "add_finding": lambda n: course.add_finding(meeting, "no_plan", lines=[n]),
            "mark_read": lambda n: course.mark_read(meeting, Flag(kind="wants_help", quotes=[quote(line=n)])),
            "note": lambda n: course.note(meeting.team, f"Ask about part {n}."),
            "write": lambda n: course.write(meeting.team, f"Please send me part {n}."),
            "search": lambda _: course.search(_PHRASE),
        }
        for name, action in actions.items():
            taken = [timeit(partial(action, n), number=1) for n in range(1, _OPENINGS + 1)]
            yield from _spread(f"Course.{name}() in Python", taken)


def _retraining(folder: Path) -> Iterator[Figure]:
    """Time a rating until the next question, with the model refitted and checked. The ratings are arbitrary."""
    with Course(folder) as course:
        panel, started = course.ratings, time.perf_counter()
        offers = panel.ask("rater", _RATED)
        yield from _spread("read every meeting for rating, once", [time.perf_counter() - started])
        for n, offer in enumerate(offers):
            panel.rate(offer, 1 + n % 5, "rater")
        seconds = []
        for n in range(20):
            started = time.perf_counter()
            panel.rate(offer, 1 + n % 5, "rater")
            [offer] = panel.ask("rater")
            seconds.append(time.perf_counter() - started)
    yield from _spread("rate, retrain and choose the next", seconds)


def _board_delays(meetings: Sequence[pd.DataFrame]) -> list[float]:
    """Time new lines of the team that is shown, while each meeting gains a line every four seconds or so."""
    with TemporaryDirectory() as folder:
        paths = [Path(folder, f"Team {n + 1}", "captions.vtt") for n in range(len(meetings))]
        cues = [iter(_cues(lines)) for lines in meetings]
        for path, own in zip(paths, cues, strict=True):
            path.parent.mkdir()
            path.write_text("WEBVTT\n\n" + "".join(next(own) + "\n\n" for _ in range(LINES)), encoding="utf-8")
        delays = []
        with _Terminal("watch", folder) as terminal:
            terminal.wait_for("under way")
            terminal.rest(5 + len(meetings) / 3)
            for n in range(_NEW_LINES):
                for at in [*range(1 + n % 4, len(meetings), 4), 0]:
                    with paths[at].open("a", encoding="utf-8") as file:
                        file.write(next(cues[at]) + (f" marker{n}x" if at == 0 else "") + "\n\n")
                delays.append(terminal.wait_for(f"marker{n}x"))
                terminal.rest(max(1 - delays[-1], 0))
    return delays


def _cues(lines: pd.DataFrame) -> Iterator[str]:
    for speaker, start, end, text in lines.itertuples(index=False):
        yield f"{cue_time(start)} --> {cue_time(end)}\n<v {speaker}>{text}"


def _spread(what: str, seconds: Sequence[float]) -> Iterator[Figure]:
    yield Figure(what, "median_ms", 1000 * float(np.median(seconds)), lines=len(seconds))
    if len(seconds) >= 20:
        yield Figure(what, "95th_percentile_ms", 1000 * float(np.quantile(seconds, 0.95)), lines=len(seconds))


class _Terminal:
    """A `teamlens` command as a user's terminal sees it. Pseudo-terminals exist only on Unix."""

    def __init__(self, *arguments: str) -> None:
        import pty
        import termios

        self._own, theirs = pty.openpty()
        termios.tcsetwinsize(theirs, (40, 120))
        self._since = time.perf_counter()
        command = [sys.executable, "-m", "teamlens", *arguments]
        self._process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)

    def __enter__(self) -> "_Terminal":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        os.close(self._own)

    def processor_seconds(self) -> float:
        """Read the app's own processor time, which other work does not add to. Only Linux tells it."""
        path = Path(f"/proc/{self._process.pid}/stat")
        ticks = path.read_text().rpartition(")")[2].split()[11:13] if path.exists() else ["nan"]
        return sum(map(float, ticks)) / os.sysconf("SC_CLK_TCK")

    def _read(self, seconds: float) -> bytes:
        return os.read(self._own, 1 << 16) if select([self._own], [], [], seconds)[0] else b""

    def wait_for(self, text: str) -> float:
        """Wait for the text, and return the seconds since the start, the last key or the last rest."""
        written = b""
        while text.encode() not in written:
            if not (more := self._read(60)):
                raise TeamLensError(f"{text!r} did not appear within a minute, so nothing could be timed.")
            written += more
        return time.perf_counter() - self._since

    def rest(self, seconds: float) -> None:
        until = time.perf_counter() + seconds
        while (left := until - time.perf_counter()) > 0:
            self._read(left)
        self._since = time.perf_counter()

    def timed(self, before: str, key: str) -> tuple[float, float]:
        """Return the wait for one key and the processor time that it took, after some keys that are not timed."""
        for earlier in before:
            self.answer(earlier)
        used = self.processor_seconds()
        return self.answer(key), self.processor_seconds() - used

    def press(self, key: str) -> None:
        self.rest(0.1)
        os.write(self._own, key.encode())

    def answer(self, key: str) -> float:
        """Press a key, and return the seconds until the screen has stopped changing."""
        self.press(key)
        seconds = self.wait_for("\x1b")
        while self._read(0.15):
            seconds = time.perf_counter() - self._since
        return seconds
