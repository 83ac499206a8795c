"""The command and the review in processes of their own, with a fault put in first. Forking spares them the imports."""

import asyncio
import io
import multiprocessing
import os
import re
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout, suppress
from dataclasses import dataclass, field

from teamlens.cli import main
from teamlens.course.errors import TeamLensError
from tests.support.review import reviewing

PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(["tests.faults.preload"])


@dataclass
class Ended:
    code: int
    """Negative for the signal that killed it."""
    output: str = ""
    errors: str = ""
    reports: list = field(default_factory=list)
    """What the work gave to `report`, for as long as it lived."""


class Child:
    """Runs `fault(report)` and then `work(report)`."""

    def __init__(self, work, fault=None):
        self._pipe, theirs = PROCESSES.Pipe(duplex=False)
        self.process = PROCESSES.Process(target=_live, args=(theirs, dict(os.environ), work, fault))
        self.process.start()
        theirs.close()

    def wait(self, seconds=300):
        ended = Ended(0)
        try:
            with suppress(EOFError, OSError):
                while self._pipe.poll(seconds):
                    key, value = self._pipe.recv()
                    ended.reports.append(value) if key == "report" else setattr(ended, key, value)
                raise AssertionError(f"It was still at work after {seconds} s.")
            self.process.join()
        finally:
            self.process.kill()
            self._pipe.close()
        assert "Traceback" not in ended.errors, ended.errors
        ended.code = self.process.exitcode
        return ended


def _live(pipe, environment, work, fault):
    os.environ.clear()
    os.environ.update(environment)
    # Under a limit on file size, Python would leave bytecode that is cut short.
    sys.dont_write_bytecode = True
    code = 0

    def report(value):
        pipe.send(("report", value))

    with redirect_stdout(io.StringIO()) as output, redirect_stderr(io.StringIO()) as errors:
        try:
            if fault:
                fault(report)
            work(report)
        except SystemExit as end:
            code = end.code or 0
        except BaseException:
            code = traceback.format_exc()
    pipe.send(("output", output.getvalue()))
    pipe.send(("errors", errors.getvalue() + (code if isinstance(code, str) else "")))
    sys.exit(1 if isinstance(code, str) else code)


class Command:
    def __init__(self, *arguments):
        self.arguments = list(map(str, arguments))

    def __call__(self, report):
        sys.argv = ["teamlens", *self.arguments]
        main()


@dataclass
class Seen:
    drafts: dict
    """(status, text) by id, as the review shows them."""
    screen: str
    complaints: list


class Review:
    """Reports what is `Seen` at the start and after each key. A callable among the keys is a fault to strike then."""

    def __init__(self, folder, *keys, **options):
        self.folder, self.keys, self.options = folder, keys, options

    def __call__(self, report):
        try:
            asyncio.run(self._drive(report))
        except TeamLensError as error:
            sys.exit(str(error))

    async def _drive(self, report):
        async with reviewing(self.folder, (100, 30), **self.options) as user:
            app = user.app
            for key in (None, *self.keys):
                if callable(key):
                    key(report)
                    continue
                await user.press(*filter(None, [key]))
                if not app.is_running or app.return_code is not None:
                    break
                await user.rests()
                drafts = {id: (item.status, item.text) for id, item in app.session.drafts.items()}
                report(Seen(drafts, user.screen, [n.message for n in app._notifications if n.severity == "error"]))
        sys.stdout.write(app.farewell())
        sys.exit(app.return_code)


def run(work, fault=None):
    return Child(work, fault).wait()


def succeed(*arguments):
    ended = run(Command(*arguments))
    assert ended.code == 0, ended.errors
    return ended.output


def refused(ended, advice):
    assert ended.code == 1, ended
    assert re.search(advice, ended.errors, re.DOTALL), ended.errors
