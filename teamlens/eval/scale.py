"""Measure time and memory: of each command at the usual size and ten times it, of a million lines, and on a cluster."""

import shutil
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import starmap, zip_longest
from operator import ne
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

import psutil

from teamlens.course.errors import TeamLensError
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure
from teamlens.eval.speed import LINES, TEAMS, prepare_timing
from teamlens.eval.workload import Workload
from teamlens.pipeline import Course

_MILLION = 140, 12
"""Teams and weeks."""


def scale(bench: Bench) -> Iterator[Figure]:
    yield prepare_timing()
    work = Workload(bench.data)
    for times in (1, 10):
        with TemporaryDirectory() as name:
            yield from _commands(work, Path(name), times)


def million_lines(bench: Bench) -> Iterator[Figure]:
    yield prepare_timing()
    work, (teams, weeks) = Workload(bench.data), _MILLION
    with TemporaryDirectory() as name:
        course, lines = work.course(Path(name), teams, weeks, LINES), teams * weeks * LINES
        yield from cost("run", lines, "run", course)
        yield from cost("run again, unchanged", lines, "run", course)
        work.add_meeting(course, 1, weeks, LINES)
        yield from cost("run again, one new meeting", lines, "run", course)
        yield from _contents(_exported(course), lines)


def on_cluster(bench: Bench) -> Iterator[Figure]:
    """Run a million lines alone and on two local Dask workers, and compare all that is exported of the meetings."""
    from distributed import LocalCluster

    yield prepare_timing()
    teams, weeks = _MILLION
    with TemporaryDirectory() as name:
        alone, lines = Workload(bench.data).course(Path(name, "alone"), teams, weeks, LINES), teams * weeks * LINES
        spread = Path(shutil.copytree(alone, Path(name, "spread")))
        yield from cost("run", lines, "run", alone)
        with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
            yield from cost("run --cluster", lines, "run", spread, "--cluster", cluster.scheduler_address)
        expected, found = _exported(alone), _exported(spread)
    yield from _contents(expected, lines)
    yield Figure("run --cluster", "meetings_that_differ", sum(starmap(ne, zip_longest(expected, found))), lines=lines)


def _exported(folder: Path) -> list[dict[str, Any]]:
    with Course(folder) as course:
        return course.export()["meetings"]


def _contents(meetings: list[dict[str, Any]], lines: int) -> Iterator[Figure]:
    """Count what a run found, to show that its time includes the minutes, the tasks and the flags."""
    tasks = [task for meeting in meetings for task in meeting["summary"]["tasks"]]
    counts = {
        "decisions": sum(len(meeting["summary"]["decisions"]) for meeting in meetings),
        "tasks": len(tasks),
        "tasks_followed_up": sum(task["status"] != "unmentioned" for task in tasks),
        "flags": sum(len(meeting["flags"]) for meeting in meetings),
    }
    return (Figure("run", name, number, lines=lines) for name, number in counts.items())


def _commands(work: Workload, folder: Path, times: int) -> Iterator[Figure]:
    file, course = work.add_meeting(folder / "one", 1, 0, LINES * times), folder / "course"
    yield from cost("read", LINES * times, "read", file, "--json")
    yield from cost("score", LINES * times, "score", file, "-o", folder / "scores.csv")
    yield from cost("sample", LINES * times, "sample", file, "-o", folder / "sample.xlsx")
    lines = TEAMS * times * LINES
    yield from cost("run", lines, "run", work.course(course, TEAMS * times, lines=LINES), "--level", "both")
    with Course(course) as opened:
        ids = [item.id for item in opened.feedback()]
    for command, *options in (
        ("speakers",),
        ("drafts",),
        ("assign", "Omar", "Pia"),
        ("search", "remote control"),
        ("approve", *ids),
        ("send", "--via", "files", "--yes"),
        ("log",),
        ("export", "--json"),
        ("report",),
        ("compare", "--sample", "2000"),
        ("forget", "--meeting", next(course.glob("Team 1/*")).name, "--team", "Team 1", "--yes"),
        ("forget", "--student", "s2.1@example.edu", "--yes"),
    ):
        yield from cost(f"forget {options[0]}" if command == "forget" else command, lines, command, course, *options)


def cost(what: str, lines: int, *arguments: object) -> Iterator[Figure]:
    began, peak = time.perf_counter(), 0
    with psutil.Popen([sys.executable, "-m", "teamlens", *map(str, arguments)], stdout=DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.01)
    if process.returncode:
        raise TeamLensError(f"`teamlens {what}` failed, so there is no figure for it.")
    yield Figure(what, "seconds", time.perf_counter() - began, lines=lines)
    yield Figure(what, "peak_mb", peak / 1e6, lines=lines)
