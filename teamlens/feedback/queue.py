"""Plan the drafting jobs of a course, and put their results in the queue."""

import re
from collections.abc import Collection

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Feedback
from teamlens.course.records import Analysis
from teamlens.course.settings import Settings
from teamlens.course.text import count
from teamlens.feedback.brief import Brief
from teamlens.feedback.job import Attempt, Job
from teamlens.feedback.team_queue import TeamQueue, close_queue, hold_back
from teamlens.feedback.wording import Wording
from teamlens.prompts import Prompts
from teamlens.store import Store


class Queue:
    """`llm` is the `PROVIDER:MODEL` that should draft, or None for the rules."""

    def __init__(self, store: Store, settings: Settings, prompts: Prompts, llm: str | None) -> None:
        self._store, self._settings, self._prompts, self._llm = store, settings, prompts, llm
        self._intake = store.meetings.intake()
        self._teams: dict[str, TeamQueue] = {}

    def _open(self, analyses: list[Analysis]) -> TeamQueue:
        team = TeamQueue(self._store, self._settings, analyses, self._intake)
        self._teams[team.team] = team
        return team

    def _basis(self, brief: Brief) -> str:
        return brief.basis(self._prompts.version, brief.team, self._settings.course.model_dump())

    def _attempt(self, brief: Brief) -> Attempt:
        return Attempt(Wording(brief, self._prompts, self._settings.course))

    def plan(self) -> list[Job]:
        """Bring the queue up to date with the meetings, and say what is left to draft or to judge."""
        hold_back(self._store)
        jobs = []
        for analyses in self._store.meetings.by_team():
            team = self._open(analyses)
            due = team.due()
            team.tidy(due)
            for period, briefs in due.items():
                job = team.job(period, [self._attempt(brief) for brief in briefs if self._wanted(team, brief)])
                unjudged = self._llm and any(self._store.meetings.awaits_judgment(a, self._llm) for a in job.analyses)
                if job.attempts or unjudged:
                    jobs.append(job)
        for name in self._store.feedback.teams() - set(self._teams):
            close_queue(self._store, name)
        return jobs

    def _wanted(self, team: TeamQueue, brief: Brief) -> bool:
        """Say whether to draft anew.

        An LLM's draft stands until there is something else to say, even in a run without it.
        """
        old = team.current(brief)
        if not old:
            return True
        return old.untouched and (old.basis != self._basis(brief) or self._llm not in (None, old.drafted_by))

    def offer(self, job: Job) -> list[Feedback]:
        """Queue a finished job's drafts; return those that are new."""
        added = []
        for attempt in job.attempts:
            brief = attempt.wording.brief
            assert attempt.result
            attempt.result.basis = self._basis(brief)
            added.append(self._teams[brief.team].offer(brief, attempt.result))
        return [draft for draft in added if draft]

    def refresh(self, name: str) -> None:
        """Redo a team's untouched drafts by rules where there is something else to say, and flag the others."""
        hold_back(self._store)
        team = self._open(self._store.meetings.analyses(name))
        live = [
            (item, team.brief(period, item.addressee))
            for item in self._store.feedback.all(name)
            if item.untouched and (period := team.period_of(item))
            if not item.addressee or team.recipients(period, item.addressee)
        ]
        team.tidy({"": [brief for _, brief in live]})
        for item, brief in live:
            if (item.basis, item.period) != (self._basis(brief), brief.period):
                attempt = self._attempt(brief)
                attempt.fall_back()
                self.offer(team.job(brief.period, [attempt]))

    def corrected(self, name: str, meeting: str, line: int) -> None:
        """Redo the team's untouched drafts after a task was corrected, and flag the others that mention it."""
        self.refresh(name)
        self._teams[name].flag_citing(meeting, line)

    def follow(self, changed: Collection[str]) -> None:
        """Redo the drafts of the teams whose meetings `changed` between runs, and readdress those of the others."""
        for name in self._store.feedback.teams():
            if not (analyses := self._store.meetings.analyses(name)):
                close_queue(self._store, name)
            elif name in changed:
                self.refresh(name)
            else:
                self._open(analyses).check()

    def undrafted(self, new: Collection[str]) -> list[str]:
        """Name the `new` meetings that no draft covers, and the drafts that `plan` superseded unread."""
        notes = [note for team in self._teams.values() for note in team.undrafted(new)]
        by_period: dict[str, list[Feedback]] = {}
        for item in (item for team in self._teams.values() for item in team.superseded):
            by_period.setdefault(self._intake.week_title(item.period), []).append(item)
        for when, items in by_period.items():
            teams = ", ".join(dict.fromkeys(item.team for item in items))
            notes.append(
                f"Unreviewed, and replaced by newer drafts: {count(len(items), 'draft')} for {when} ({teams}). "
                "To draft them again, run with --all."
            )
        return notes

    def again(self, seen: Feedback, note: str) -> Job:
        """Plan the job that words one message anew."""
        if seen.handwritten:
            raise TeamLensError("A message that was written by hand cannot be redrafted. Edit it instead.")
        if reason := self._store.experiment.withholds(seen.team, seen.level):
            raise TeamLensError(f"Draft {seen.id} cannot be redrafted. {reason}")
        analyses = self._store.meetings.analyses(seen.team)
        team = self._open(analyses) if analyses else None
        period = team.period_of(seen) if team else ""
        if not team or not period or not team.recipients(period, seen.addressee):
            raise TeamLensError(f"Draft {seen.id} cannot be redrafted: its meeting or its recipient is gone.")
        course = self._settings.course
        if length := re.search(r"\b(short|brief|long)(er)?\b", note, re.IGNORECASE):
            words = len(seen.text.split()) * (1.5 if length[1].lower() == "long" else 0.65)
            course = course.model_copy(update={"words": round(words)})
        if not self._llm and note.strip() and not (length and len(note.split()) <= 4):
            raise TeamLensError(
                'Without an LLM a note can only be "shorter" or "longer". Leave it empty to get new wording.'
            )
        redrafts = 1 + sum(entry.action == "redraft" for entry in self._store.feedback.log(seen.id))
        wording = Wording(team.brief(period, seen.addressee), self._prompts, course, redrafts)
        return team.job(period, [Attempt(wording, note=note, replaces=seen.text)])
