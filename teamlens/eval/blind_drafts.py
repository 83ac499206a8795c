"""Drafts of the same messages from three sources, shuffled so that a rater cannot tell whose is whose."""

import asyncio
import random
from dataclasses import dataclass

from teamlens.agent.client import REPLY_TOKENS, Client
from teamlens.agent.draft import TEAM
from teamlens.agent.failures import BadReply, LLMUnavailable
from teamlens.agent.grounding import with_names
from teamlens.agent.providers import choose_provider
from teamlens.agent.run import LLMReport, run_jobs, run_with_client
from teamlens.agent.schemas import Reply
from teamlens.agent.transcript import NumberedTalk
from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import RULES, digest
from teamlens.course.progress import Progress
from teamlens.feedback.job import Attempt, Job
from teamlens.feedback.team_queue import TeamQueue
from teamlens.feedback.wording import Wording
from teamlens.pipeline import Course
from teamlens.prompts import Prompts

AGENT, PLAIN = "agent", "plain request"
SOURCES = (AGENT, PLAIN, RULES)


@dataclass(frozen=True)
class Candidate:
    """One source's draft of one message."""

    source: str
    text: str
    fell_back: bool = False
    """The agent's own draft was refused, and this is the rule-based one that stood in."""


@dataclass
class Contest:
    """The drafts of one message, in a random order."""

    job: Job
    attempt: Attempt
    candidates: list[Candidate]


class PlainMessage(Reply):
    to: str
    text: str


class PlainMessages(Reply):
    messages: list[PlainMessage]


def label(attempt: Attempt, transcript: NumberedTalk) -> str:
    addressee = attempt.wording.brief.addressee
    return transcript.pseudonyms.speaker(addressee) if addressee else TEAM


def draft_three_ways(course: Course, progress: Progress) -> tuple[list[Contest], LLMReport]:
    """Draft every message that is due by the agent, by a plain request and by rules. The queue is left as it is."""
    provider = choose_provider(course.settings)
    course.refresh(progress)
    settings, store, prompts = course.settings, course.store, Prompts(course.folder)
    jobs, plain = due_jobs(course, prompts), {}
    progress.say(f"Sending lines with names replaced to {provider.place}.")
    progress.stage("Drafting", 2 * len(jobs))
    report = run_jobs(
        jobs, lambda _: progress.advance(), store=store, settings=settings, prompts=prompts, provider=provider
    )
    assert report

    async def ask(client: Client) -> None:
        for answers in await asyncio.gather(*(_ask_plainly(client, course, prompts, job, progress) for job in jobs)):
            plain.update(answers)

    if failure := report.failure or run_with_client(ask, provider, settings.agent, store, prompts).failure:
        raise TeamLensError(failure)
    contests = []
    for job, attempt in [(one, attempt) for one in jobs for attempt in one.attempts]:
        assert attempt.result
        texts = {AGENT: attempt.result.text, PLAIN: plain.get(id(attempt)), RULES: attempt.wording.draft().text}
        candidates = [
            Candidate(
                source, text.removesuffix(settings.course.signature).strip(), source == AGENT and bool(attempt.faults)
            )
            for source, text in texts.items()
            if text
        ]
        brief = attempt.wording.brief
        random.Random(digest(brief.team, brief.period, brief.addressee)).shuffle(candidates)
        contests.append(Contest(job, attempt, candidates))
    return contests, report


def due_jobs(course: Course, prompts: Prompts) -> list[Job]:
    """Make a job of every message that is due to someone who spoke, whether or not it has a draft already."""
    jobs, store = [], course.store
    intake = store.meetings.intake()
    for analyses in store.meetings.by_team():
        team = TeamQueue(store, course.settings, analyses, intake)
        for period, briefs in team.due().items():
            heard = {"", *(person.speaker for analysis in team.periods[period] for person in analysis.participants)}
            wordings = [Wording(brief, prompts, course.settings.course) for brief in briefs if brief.addressee in heard]
            jobs += [team.job(period, list(map(Attempt, wordings)))] if wordings else []
    return jobs


async def _ask_plainly(
    client: Client, course: Course, prompts: Prompts, job: Job, progress: Progress
) -> dict[int, str]:
    """Ask as an instructor would ask a chatbot. Of a meeting that does not fit, it gets the beginning."""
    transcript, words = NumberedTalk.of_meetings(course.store, job.analyses), course.settings.course.words
    labels = {label(attempt, transcript): attempt for attempt in job.attempts}
    reply_tokens = len(labels) * 3 * words
    talk = transcript.fitted(transcript.lines, client.room + REPLY_TOKENS - reply_tokens - 200)
    prompt = prompts.prompt("plain_request", transcript=talk, to=list(labels), words=words)
    team = job.analyses[0].meeting.team
    try:
        messages = (
            await client.ask(prompt, PlainMessages, team=team, step="plain", reply_tokens=reply_tokens)
        ).messages
    except (BadReply, LLMUnavailable):
        messages = []
    progress.advance()
    written = {message.to.casefold(): message.text.splitlines() for message in messages}
    return {
        id(attempt): "\n".join(with_names(line, transcript) for line in written.get(to.casefold(), ()))
        for to, attempt in labels.items()
    }
