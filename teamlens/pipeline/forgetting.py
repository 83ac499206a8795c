"""Forget a student, a meeting or everything, and bring what is left up to date."""

from teamlens.agent.words import is_ordinary
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.feedback.queue import Queue
from teamlens.intake.who_is_who import list_waiting
from teamlens.pipeline.run import score_meetings
from teamlens.pipeline.weeks import follow_teams
from teamlens.prompts import Prompts
from teamlens.store import Store
from teamlens.store.forget import Erased, alone, forget_everything, forget_meeting
from teamlens.store.forget_student import forget_student


def forget(
    store: Store,
    settings: Settings,
    progress: Progress,
    *,
    student: str | None,
    meeting: str | None,
    team: str | None,
    everything: bool,
) -> Erased:
    if sum(map(bool, (student, meeting, everything))) != 1 or (everything and team):
        raise TeamLensError("Say what to forget: exactly one of a student, a meeting or everything.")
    with alone(store):
        if student:
            erased = forget_student(store, student, team, is_ordinary)
        else:
            erased = forget_meeting(store, meeting, team) if meeting else forget_everything(store)
        list_waiting(store.folder, store.meetings.intake().questions)
        if erased.remainder:
            score_meetings(store, settings, *erased.remainder, progress)
        follow_teams(store, settings, Progress())
        for name in erased.teams & {headline.meeting.team for headline in store.meetings.headlines()}:
            Queue(store, settings, Prompts(store.folder), None).refresh(name)
    return erased
