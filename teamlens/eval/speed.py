"""Time TeamLens beside its peers, each as a whole process, on lines drawn afresh for every run."""

import compileall
import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from teamlens.course.errors import TeamLensError
from teamlens.course.settings import STATE_FOLDER
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure
from teamlens.eval.scripted_llm import serve
from teamlens.eval.workload import Workload
from teamlens.readers import read_transcript
from teamlens.training.rebuild import require_train_extra

TEAMS, LINES = 40, 600
_ROUNDS = 5
"""Of each short command, taken in turns with its peer so that a busy moment falls on both. A long one is timed once."""
_CODED_TEAMS = 6
_PEER = """
import sys
from pathlib import Path
from sentence_transformers import SentenceTransformer
model = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu", local_files_only=len(sys.argv) > 1)
model.encode(Path(sys.argv[1]).read_text(encoding="utf-8").splitlines() if sys.argv[1:] else [])
"""
"""With no file, it only fetches its model. It is then timed without asking the hub for a newer one."""
_SCORE = "import sys, teamlens; teamlens.score(sys.argv[1])"
_RUN = "import sys, teamlens; teamlens.Course(sys.argv[1]).run()"


def seconds(*arguments: object) -> float:
    """Time a Python process from start to end."""
    # The command line sets this for itself. Python callers and the peer go without, as they would in use.
    plain = {name: value for name, value in os.environ.items() if name != "OPENBLAS_THREAD_TIMEOUT"}
    began = time.perf_counter()
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, env=plain)
    if done.returncode:
        raise TeamLensError(f"A timed command failed, so there is no figure for it:\n{done.stderr[-2000:]}")
    return time.perf_counter() - began


def teamlens(*arguments: object) -> float:
    return seconds("-m", "teamlens", *arguments)


def prepare_timing() -> Figure:
    """Compile the package, as pip did the peers, and say whether the processor has VNNI: 1, 0, or NaN off Linux.

    Those instructions make int8 networks twice as fast, and do nothing for the peer.
    """
    compileall.compile_dir(Path(__file__).parents[1], quiet=2)
    processors = Path("/proc/cpuinfo")
    return Figure("processor", "has_vnni", float("vnni" in processors.read_text()) if processors.exists() else math.nan)


def speed(bench: Bench) -> Iterator[Figure]:
    require_train_extra()
    yield prepare_timing()
    seconds("-c", _PEER)
    work = Workload(bench.data)
    with TemporaryDirectory() as name:
        folder = Path(name)
        yield from _ratio("--help", *_medians(lambda: (teamlens("--help"), seconds("-c", "import pandas"))))
        yield from _scoring(work, folder)
        yield from _running(work, folder / "course")
        yield from _training(work, folder)


def _scoring(work: Workload, folder: Path) -> Iterator[Figure]:
    def each_way(lines: int) -> tuple[float, float, float]:
        file = work.add_meeting(folder / str(lines), 1, 0, lines)
        return teamlens("score", file, "-o", folder / "out.csv"), seconds("-c", _SCORE, file), _peer(folder, file)

    (*small, small_peer), (*large, large_peer) = _medians(partial(each_way, LINES)), each_way(TEAMS * LINES)
    for way, few, many in zip(("score", "teamlens.score() in Python"), small, large, strict=True):
        yield from _ratio(f"{way}, {LINES} lines", few, small_peer)
        yield from _ratio(f"{way}, {(TEAMS - 1) * LINES:,} further lines", many - few, large_peer - small_peer)


def _running(work: Workload, course: Path) -> Iterator[Figure]:
    """Time `run`, which also takes the minutes, follows the tasks and looks for flags."""

    def with_one_more(team: int) -> float:
        work.add_meeting(course, team, 1, LINES)
        return teamlens("run", course)

    peer = _peer(course.parent, *sorted(work.course(course, TEAMS, lines=LINES).rglob("*.vtt")))
    yield from _ratio(f"Course.run() in Python, {TEAMS} teams", seconds("-c", _RUN, course), peer)
    shutil.rmtree(course / STATE_FOLDER)
    yield from _ratio(f"run, {TEAMS} teams", first := teamlens("run", course), peer)
    yield from _ratio("run again, unchanged", median(teamlens("run", course) for _ in range(_ROUNDS)), first)
    yield from _ratio("run again, one new meeting", median(map(with_one_more, range(1, _ROUNDS + 1))), first)
    with serve(lambda _: time.sleep(1)) as server:
        ours = teamlens("run", course, "--llm", "vllm:scripted", "--base-url", server.url)
    yield from _ratio(f"run --llm, {len(server.requests)} calls of 1 s", ours, len(server.requests))


def _training(work: Workload, folder: Path) -> Iterator[Figure]:
    """Time a researcher's own code: fitting and cross-validating it, and then scoring a meeting with it."""
    coded, model = work.coded_table(folder / "coded.csv", _CODED_TEAMS, LINES), folder / "model"
    ours = teamlens("train", coded, "-o", model)
    yield from _ratio(f"train, one code on {_CODED_TEAMS * LINES:,} lines", ours, _peer(folder, coded))
    file = work.add_meeting(folder / "own", 1, 0, LINES)
    score = partial(teamlens, "score", file, "--classifier", model, "-o", folder / "out.csv")
    yield from _ratio(
        f"score --classifier, {LINES} lines", median(score() for _ in range(_ROUNDS)), _peer(folder, file)
    )


def _peer(folder: Path, *files: Path) -> float:
    """Time the peer on the words of these files alone, with nothing to parse."""
    path = folder / "lines.txt"
    path.write_text("\n".join(text for file in files for text in read_transcript(file)["text"]), encoding="utf-8")
    return seconds("-c", _PEER, path)


def _medians(timings: Callable[[], tuple[float, ...]]) -> list[float]:
    return [median(rounds) for rounds in zip(*(timings() for _ in range(_ROUNDS)), strict=True)]


def _ratio(what: str, ours: float, theirs: float) -> Iterator[Figure]:
    yield Figure(what, "seconds", ours)
    yield Figure(what, "seconds_beside", theirs)
    yield Figure(what, "times_as_fast", theirs / ours)
