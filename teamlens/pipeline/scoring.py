"""Brings a course's stored meetings up to date with what was read, scoring only those that have changed."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from teamlens.analysis.batch import score_batch
from teamlens.analysis.meeting import analyse
from teamlens.analysis.outlook import Outlook
from teamlens.classifiers.scoring import model_version
from teamlens.course.feedback import digest
from teamlens.course.intake import Intake, Meeting
from teamlens.course.packed_lines import PackedLines
from teamlens.course.parallel import ParallelMap
from teamlens.course.progress import Progress
from teamlens.course.records import Analysis
from teamlens.course.release import release
from teamlens.course.settings import Settings
from teamlens.store import Store
from teamlens.store.recordings import RecordingCache

_BATCH = 2000
"""Lines that are scored, analysed and stored together. An interrupted run loses only a few such batches."""
_ANALYSING = ("classifiers", "analysis")
"""The packages whose code decides an analysis. When it changes, stored meetings are analysed again."""
_BEARING = {"absent", "withheld", "separated", "withheld_tracks", "signals", "notes"}
"""What, besides its lines, a meeting's analysis depends on."""


class _Changed(NamedTuple):
    meeting: Meeting
    size: int
    fingerprint: str


class _Batch(NamedTuple):
    """All that the work on some meetings needs, so that it can be done anywhere."""

    changed: list[_Changed]
    lines: pd.DataFrame
    names: list[list[str]]
    signals: list[list[pd.DataFrame]]


def score_changed(
    store: Store,
    settings: Settings,
    outlook: Outlook,
    intake: Intake,
    lines: PackedLines,
    progress: Progress,
    spread: ParallelMap,
) -> int:
    """Score and store new or changed meetings; return their number."""
    method = (model_version(settings.classifier), outlook.version, release(*_ANALYSING), settings.window_minutes)
    changed = list(_changed(store, method, intake, lines))
    names: dict[str | None, list[str]] = {}
    for person in intake.people:
        names.setdefault(person.team, []).extend((person.name, *person.aliases))
    batches = (
        _Batch(
            items,
            lines.table(item.meeting for item in items),
            [names.get(item.meeting.team, []) for item in items],
            [_signals(store, item.meeting) for item in items],
        )
        for items in _in_batches(changed)
    )
    model = settings.classifier
    if model and Path(model).is_dir():
        model = str(Path(model).resolve())  # a worker may have another working directory
    progress.stage("Scoring", sum(item.size for item in changed))
    for results in spread(partial(_analyse, model, outlook, settings.window_minutes), batches):
        with store.database.transaction():
            for analysis, scored in results:
                store.meetings.save(analysis, scored)
        progress.advance(sum(len(scored) for _, scored in results))
    return len(changed)


def _analyse(
    model: str | None, outlook: Outlook, window_minutes: float, batch: _Batch
) -> list[tuple[Analysis, pd.DataFrame]]:
    results = []
    meetings = score_batch(batch.lines, [item.size for item in batch.changed], model)
    for item, scored, names, signals in zip(batch.changed, meetings, batch.names, batch.signals, strict=True):
        analysis = analyse(
            item.meeting,
            scored.lines,
            scored.sentences,
            names=names,
            window_minutes=window_minutes,
            fingerprint=item.fingerprint,
            signals=signals,
            outlook=outlook,
            passages=scored.passages,
            model=model,
        )
        results.append((analysis, scored.lines))
    return results


def _signals(store: Store, meeting: Meeting) -> list[pd.DataFrame]:
    results = map(RecordingCache(store.folder).result, meeting.signals.values())
    return [pd.DataFrame(result["spans"]) for result in results if result]


def _changed(store: Store, method: object, intake: Intake, lines: PackedLines) -> Iterator[_Changed]:
    for meeting in intake.meetings:
        old = store.meetings.analysis(meeting.team, meeting.name)
        # A new name of its team or its own is no reason to score a meeting again.
        fingerprint = digest(lines.digest(meeting), meeting.model_dump(include=_BEARING), method)
        if not old or old.fingerprint != fingerprint:
            yield _Changed(meeting, lines.size(meeting), fingerprint)
        elif old.meeting != meeting:
            store.meetings.update(old.model_copy(update={"meeting": meeting}))


def _in_batches(changed: Iterable[_Changed]) -> Iterator[list[_Changed]]:
    batch, size = [], 0
    for item in changed:
        batch.append(item)
        if (size := size + item.size) >= _BATCH:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
