"""One run of a course: read, score, draft."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from teamlens.agent.providers import Provider, choose_provider
from teamlens.agent.run import expected_tokens, run_jobs
from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Status
from teamlens.course.intake import Intake
from teamlens.course.packed_lines import PackedLines
from teamlens.course.parallel import ParallelMap, on_threads
from teamlens.course.progress import Progress
from teamlens.course.settings import SETTINGS_FILE, Settings
from teamlens.feedback.queue import Queue
from teamlens.pipeline.fingerprint import FactsFingerprint, Hashes, RunFingerprint, hash_files
from teamlens.pipeline.result import RunResult
from teamlens.pipeline.weeks import follow_teams
from teamlens.prompts import Prompts
from teamlens.quality import load_outlook
from teamlens.store import Store
from teamlens.store.consent import erase_opted_out
from teamlens.store.known import Known, recall
from teamlens.store.locks import run_lock
from teamlens.store.recordings import RecordingCache

if TYPE_CHECKING:
    import pandas as pd

    from teamlens.feedback.job import Job
    from teamlens.intake.course import CourseReading
    from teamlens.intake.tasks import Outcome, RecordingTask

AI_ACT = (
    "The EU AI Act, Art. 5(1)(f), forbids inferring emotions from faces or voices in education. "
    "Where it applies, do not use --faces or --voice."
)


def score_meetings(
    store: Store,
    settings: Settings,
    intake: Intake,
    lines: PackedLines,
    progress: Progress,
    spread: ParallelMap = on_threads,
) -> int:
    """Score and store new or changed meetings; return their number."""
    from teamlens.pipeline.scoring import score_changed

    outlook = load_outlook(settings.quality_model, settings.classifier)
    return score_changed(store, settings, outlook, intake, lines, progress, spread)


class Run:
    """Reads, scores and drafts once. `options` are kept, so that the review can run the course in the same way."""

    def __init__(self, folder: Path, settings: Settings, options: dict[str, Any], progress: Progress) -> None:
        self._folder, self._settings, self._options, self._progress = folder, settings, options, progress
        self._held = ExitStack()
        self._store: Store | None = None
        self._cluster: ParallelMap | None = None
        self._approved: set[str] = set()
        self._new: set[str] = set()
        """The ids of the meetings that no earlier run had."""
        self._facts: FactsFingerprint | None = None

    def __call__(self, tables: "Sequence[pd.DataFrame]", *, draft: bool) -> RunResult:
        settings = self._settings
        if settings.faces or settings.voice:
            self._progress.say(AI_ACT)
        # A wrong setting is refused before anything is read.
        provider = choose_provider(settings) if draft and settings.llm else None
        if settings.quality_model and (caveat := load_outlook(settings.quality_model).caveat):
            self._progress.say(caveat)
        prompts, hashes = Prompts(self._folder), hash_files(self._folder, settings)
        with self._held:
            unchanged = (
                Store.exists(self._folder) and RunFingerprint(self._locked(), settings, hashes, self._options).holds()
            )
            if unchanged and not tables:
                result = RunResult(self._locked().meetings.intake())
            else:
                result = self._read_and_score(tables)
                self._set_fingerprints(hashes, result)
            store = self._locked()
            if provider and result.scored and self._rosters_changed(hashes, result.intake):
                raise TeamLensError(
                    "The roster or the settings changed during the run, so no LLM was asked. Run again."
                )
            follow_teams(store, settings, self._progress)
            if draft:
                self._draft(store, result, prompts, provider)
            if result.llm:
                follow_teams(store, settings, Progress())  # the tasks that it found
            result.withdrawn = [item for item in store.feedback.in_state(Status.DRAFT) if item.id in self._approved]
            result.experiment = store.experiment.explain(meeting.team for meeting in result.intake.meetings)
        return result

    def _locked(self) -> Store:
        """Open the store, and hold it until the run ends. A folder with no meeting is never given one."""
        if not self._store:
            self._store = self._held.enter_context(Store(self._folder, create=True))
            self._held.enter_context(run_lock(self._store))
            self._approved = {item.id for item in self._store.feedback.in_state(Status.APPROVED)}
        return self._store

    def _read_and_score(self, tables: "Sequence[pd.DataFrame]") -> RunResult:
        folder, settings, progress = self._folder, self._settings, self._progress
        if settings.cluster:
            from teamlens.cluster import connect

            self._cluster = self._held.enter_context(connect(settings.cluster, progress))
        else:
            from teamlens.classifiers.encoder import preload

            preload(settings.classifier)
        from teamlens.pipeline.changes import fresh_files
        from teamlens.pipeline.reading import read_folder, store_reading

        read = partial(
            read_folder,
            folder,
            settings,
            tables=tables,
            progress=progress,
            map=self._cluster or map,
            work=self._work_on_recordings,
        )
        reading = read(known := recall(folder))
        if not reading.intake.meetings:
            self._refuse_empty(known, reading)
        store = self._locked()
        if store.meetings.registry().readings != known.registry.readings:
            reading = read(known := recall(folder))  # another run made the store while the files were being read
        intake = reading.intake
        intake.options, intake.from_tables = self._options, bool(tables)
        FactsFingerprint.clear(store)
        changes = store_reading(store, known, reading)
        self._new = {meeting.uid for meeting in intake.meetings} - {one.meeting.uid for one in known.registry.meetings}
        if not known.intake.meetings:
            self._new = set()  # on a first run, earlier weeks are not late
        scored = score_meetings(store, settings, intake, reading.lines, progress, self._cluster or on_threads)
        return RunResult(intake, scored, changes=changes, fresh=fresh_files(known.intake, intake))

    def _rosters_changed(self, before: Hashes, intake: Intake) -> bool:
        now = hash_files(self._folder, self._settings)
        paths = [SETTINGS_FILE, *(report.path for report in intake.files if report.students)]
        return any(now.get(path) != before.get(path) for path in paths)

    def _set_fingerprints(self, before: Hashes, result: RunResult) -> None:
        """Record what was read, unless a file changed meanwhile: it may change back, and must then be read again."""
        from teamlens.intake.who_is_who import ANSWERS_FILE

        store, hashes = self._locked(), hash_files(self._folder, self._settings)
        # The run itself lists the waiting labels among the answers.
        if hashes | {ANSWERS_FILE: ""} == before | {ANSWERS_FILE: ""}:
            self._facts = FactsFingerprint(store, self._settings, hashes, result.intake)
        if hashes == before and not result.intake.from_tables and not result.problems:
            RunFingerprint(store, self._settings, hashes, self._options).set()

    def _work_on_recordings(self, tasks: "list[RecordingTask]") -> "Iterable[Outcome]":
        from teamlens.media.work import work_on

        self._locked()  # from here on, students' words are written
        return self._cluster(work_on, tasks) if self._cluster else map(partial(work_on, progress=self._progress), tasks)

    def _refuse_empty(self, known: Known, reading: "CourseReading") -> None:
        from teamlens.pipeline.reading import list_waiting

        intake = reading.intake
        list_waiting(self._folder, reading)
        if Store.exists(self._folder):
            RecordingCache(self._folder).keep_only(intake)
            if erase_opted_out(self._locked(), known.intake, intake).erased:
                self._locked().database.shred()
        files = [
            f"\n  {one.path}: {one.problem or one.skipped or ('a roster' if one.students else ' '.join(one.notes))}"
            for one in intake.files[:20]
        ]
        raise TeamLensError(
            f"There is no meeting to read in {self._folder}. Put transcripts there, such as Zoom or Teams .vtt files, "
            f"recordings, or a table with the columns speaker and text.{''.join(files)}"
        )

    def _draft(self, store: Store, result: RunResult, prompts: Prompts, provider: Provider | None) -> None:
        queue, progress = Queue(store, self._settings, prompts, provider.spec if provider else None), self._progress
        jobs = queue.plan()
        result.undrafted = queue.undrafted(self._new)
        if self._facts:
            self._facts.set()  # only now do the messages follow them too
        if not jobs:
            return

        def done(job: "Job") -> None:
            result.drafted += queue.offer(job)
            progress.advance()

        if provider:
            tokens = expected_tokens(jobs, store, provider)
            progress.say(f"Sending lines with names replaced to {provider.place}: roughly {tokens:,} tokens.")
        progress.stage("Judging and drafting" if provider else "Drafting", len(jobs))
        result.llm = run_jobs(jobs, done, store=store, settings=self._settings, prompts=prompts, provider=provider)
