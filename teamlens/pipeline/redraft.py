"""Word one draft anew, in place."""

from teamlens.agent.providers import choose_provider
from teamlens.agent.run import run_jobs
from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import RULES, Feedback
from teamlens.course.settings import Settings
from teamlens.feedback.queue import Queue
from teamlens.prompts import Prompts
from teamlens.store import Store


def redraft(store: Store, settings: Settings, seen: Feedback, note: str, actor: str) -> Feedback:
    store.feedback.require_current(seen)
    prompts, provider = Prompts(store.folder), choose_provider(settings) if settings.llm else None
    job = Queue(store, settings, prompts, provider.spec if provider else None).again(seen, note)
    report = run_jobs([job], lambda _: None, store=store, settings=settings, prompts=prompts, provider=provider)
    draft = job.attempts[0].result
    assert draft
    if report and draft.drafted_by == RULES:
        faults = "; ".join(job.attempts[0].faults)
        raise TeamLensError(report.failure or f"The LLM gave no usable draft ({faults}), so the old one stays.")
    return store.feedback.redraft(seen, draft, actor)
