"""The slow work on one of a course's recordings. It takes and gives plain data, so any process can do it."""

from typing import Any

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.intake.tasks import Outcome, RecordingTask
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.models import require_media_extra


class _Named(Progress):
    """Says which recording each stage is of."""

    def __init__(self, progress: Progress, name: str) -> None:
        self._progress, self._name = progress, name

    def stage(self, label: str, total: int) -> None:
        self._progress.stage(f"{label} ({self._name})", total)

    def advance(self, steps: int = 1) -> None:
        self._progress.advance(steps)

    def say(self, message: str) -> None:
        self._progress.say(message)


def work_on(task: RecordingTask, progress: Progress | None = None) -> Outcome:
    """Transcribe or measure a recording, writing only checkpoints. A refusal is returned, so that other tasks go on."""

    do = _transcribe if task.kind == "transcript" else _measure
    try:
        require_media_extra()
        return do(task, Checkpoint(task.checkpoints), _Named(progress or Progress(), task.path.name))
    except TeamLensError as error:
        # The file's report names it already.
        named = str(error).startswith(str(task.path))
        return TeamLensError(str(error).replace(str(task.path), "It", 1)) if named else error


def _transcribe(task: RecordingTask, checkpoint: Checkpoint, progress: Progress) -> dict[str, Any]:
    from teamlens.media.speech import transcribe

    heard = transcribe(
        task.path, task.settings, speakers=task.speakers, tracks=task.tracks, checkpoint=checkpoint, progress=progress
    )
    lines = heard.lines[["speaker", "start", "end", "text"]].to_numpy().tolist()
    return {"lines": lines, "separated": bool(heard.separated), "notes": list(heard.notes)}


def _measure(task: RecordingTask, checkpoint: Checkpoint, progress: Progress) -> dict[str, Any]:
    if task.kind == "voice":
        from teamlens.media.voice import measure_voice

        measured = measure_voice(task.path, checkpoint=checkpoint, progress=progress, leave_out=task.leave_out)
    else:
        from teamlens.media.faces import measure_faces

        measured = measure_faces(task.path, task.settings, checkpoint=checkpoint, progress=progress)
    return {"spans": measured.spans.to_dict("list") if len(measured.spans) else {}, "notes": list(measured.notes)}
