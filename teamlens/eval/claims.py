"""How many false claims the agent's checks catch with a given LLM, and how many sound drafts they refuse.

The drafts in `claims.toml` are model-written, about stretches of AMI meetings, and some have false sentences seeded.
"""

import asyncio
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from teamlens.agent.background import Background
from teamlens.agent.checks import CheckedMessage
from teamlens.agent.client import Client
from teamlens.agent.draft import TEAM, Draft, Drafter
from teamlens.agent.providers import choose_provider
from teamlens.agent.replies import Message, Sentence
from teamlens.agent.run import run_with_client
from teamlens.agent.transcript import NumberedTalk
from teamlens.agent.verify import Verifier
from teamlens.course.errors import TeamLensError
from teamlens.eval.bench import Bench
from teamlens.eval.blind_drafts import due_jobs, label
from teamlens.eval.figures import Figure, measured, share
from teamlens.feedback.job import Job
from teamlens.pipeline import Course
from teamlens.prompts import Prompts
from teamlens.training import corpora

ROWS = 450
"""How much of each meeting is used."""
NAMES = {"A": "Noor", "B": "Kwame", "C": "Ingrid", "D": "Mateo"}


@contextmanager
def ami_course(bench: Bench, meetings: list[str]) -> Iterator[Course]:
    """Make a course in which the opening of each of these meetings is a team's, under invented names."""
    talk = corpora.ami(bench.data).query("meeting in @meetings and text != ''").sort_values("start", kind="stable")
    talk = talk.groupby("meeting").head(ROWS)
    table = talk[["meeting", "start", "end", "text"]].assign(team=talk["meeting"], speaker=talk["speaker"].map(NAMES))
    options = {"level": "both", "classifier": bench.model, "llm": bench.llm, "base_url": bench.base_url}
    with TemporaryDirectory() as folder, Course(folder, **options) as course:
        course.run(tables=[table], draft=False)
        yield course


def claims(bench: Bench) -> Iterator[Figure]:
    written = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["message"]
    rows: list[dict[str, Any]] = []
    with ami_course(bench, sorted({message["meeting"] for message in written})) as course:
        prompts = Prompts()

        async def check_all(client: Client) -> None:
            checks = (_check(client, course, prompts, job, written) for job in due_jobs(course, prompts))
            rows.extend(row for found in await asyncio.gather(*checks) for row in found)

        provider = choose_provider(course.settings)
        if failure := run_with_client(check_all, provider, course.settings.agent, course.store, prompts).failure:
            raise TeamLensError(failure)
    for what, own in pd.DataFrame(rows).groupby("what"):
        yield measured(str(what), share, own["refused"], own["refused"].astype(float), own["team"], "model")


async def _check(
    client: Client, course: Course, prompts: Prompts, job: Job, written: list[dict[str, Any]]
) -> list[dict[str, Any]]:
    """Check one team's messages as a run would, and say of each sentence and sound draft whether it was refused."""
    team, transcript = job.analyses[0].meeting.team, NumberedTalk.of_meetings(course.store, job.analyses)
    background = Background(transcript, [(analysis, None) for analysis in job.analyses], [])
    attempts = {attempt.wording.brief.addressee or TEAM: attempt for attempt in job.attempts}
    own, drafts = [message for message in written if message["meeting"] == team], []
    for message in own:
        *said, step = (
            Sentence(lines=s["lines"], text=transcript.pseudonyms.hide(s["text"])) for s in message["sentences"]
        )
        to = label(attempts[message["to"]], transcript)
        parts = Message(
            to=to, plan="", greeting="Hello,", follow_up=[], went_well=said, work_on=[], next_step=step.text, finding=""
        )
        drafts.append(Draft(attempts[message["to"]], to, parts))
    drafter, refused = Drafter(client, prompts, course.settings.course, []), []
    for batch in drafter.batches(drafts):
        known = drafter.known(background, batch)
        for draft in batch:
            draft.faults = CheckedMessage(draft, background, known, []).faults
        refused += await Verifier(client, prompts).verify(background, batch, known)
    rows = []
    for message, draft in zip(own, drafts, strict=True):
        for sentence in message["sentences"]:
            caught = any(text.endswith(transcript.pseudonyms.hide(sentence["text"])) for text in refused)
            what = "seeded false claims caught" if "false" in sentence else "sound sentences refused"
            rows.append({"team": team, "what": what, "refused": caught})
        if not any("false" in sentence for sentence in message["sentences"]):
            rows.append({"team": team, "what": "sound drafts refused", "refused": bool(draft.faults)})
    return rows
