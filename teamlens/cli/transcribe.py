"""The commands for recordings: transcribe one, and fetch the models ahead of time."""

import shutil
from pathlib import Path
from typing import Annotated

import typer

from teamlens.cli.options import output
from teamlens.cli.terminal import progress_bar, say
from teamlens.course.errors import TeamLensError
from teamlens.course.text import count
from teamlens.course.utterances import MAX_SPEAKERS


def transcribe(
    recording: Annotated[Path, typer.Argument(help="A video or audio file.")],
    out: Annotated[Path, output("FILE", "The transcript: a .vtt file.")],
    speakers: Annotated[
        int | None, typer.Option(min=1, max=MAX_SPEAKERS, metavar="N", help="How many people speak.")
    ] = None,
    language: Annotated[str | None, typer.Option(metavar="CODE", help="Such as en. By default, detected.")] = None,
) -> None:
    """Turn a recording into a transcript that says who spoke. A stopped run resumes."""
    if out.suffix.lower() != ".vtt" or out.is_dir():
        raise TeamLensError(f"The transcript is written as WebVTT, so {out} will not do. Give a file ending in .vtt.")
    if not recording.is_file():
        raise TeamLensError(f"{recording} is not a file. Give a video or audio file.")
    if not out.parent.is_dir():
        raise TeamLensError(f"The folder {out.parent} does not exist. Make it, or give -o another place.")
    from teamlens.course.settings import settings_near
    from teamlens.media import speech
    from teamlens.media.checkpoint import Checkpoint
    from teamlens.media.models import require_media_extra
    from teamlens.media.speech.vtt import as_vtt
    from teamlens.output.files import write_whole

    require_media_extra()
    settings = settings_near(recording)
    settings.media.language = language or settings.media.language
    speakers = speakers or settings.media.speakers
    work = out.with_name(f".{out.name}.partial")
    tracks = speech.participant_tracks(recording)
    with progress_bar() as progress:
        if tracks:
            progress.say(f"Who spoke comes from {count(len(tracks), 'track')} in {tracks[0].parent}.")
        heard = speech.transcribe(
            recording, settings, speakers=speakers, tracks=tracks, checkpoint=Checkpoint(work), progress=progress
        )
    if not heard.lines.empty:
        write_whole(out, as_vtt(heard).encode())
    shutil.rmtree(work, ignore_errors=True)
    if heard.lines.empty:
        raise TeamLensError(" ".join([*heard.notes, "Nothing was written. Check that the recording has sound."]))
    for note in heard.notes:
        say(note, err=True)
    people = count(heard.lines["speaker"].nunique(), "speaker")
    say(f"{count(len(heard.lines), 'line')} by {people}, in language {heard.language}: {out}")
    if not (tracks or speakers):
        say("For better labels, say how many people speak: --speakers N", err=True)


def fetch_models(
    course: Annotated[Path, typer.Argument(help="A course whose settings choose the models.")] = Path(),
    faces: Annotated[bool, typer.Option("--faces", help="Also the models for --faces.")] = False,
) -> None:
    """Fetch the models for recordings now, so that later runs need no connection."""
    from teamlens.course.settings import load_settings
    from teamlens.media.models import SOURCES, model_file, require_media_extra
    from teamlens.media.speech.whisper_files import whisper_folder

    require_media_extra()
    settings = load_settings(course)
    with progress_bar() as progress:
        found = [whisper_folder(settings, progress)]
        wanted = [name for name, source in SOURCES.items() if faces or settings.faces or not source.for_faces]
        found += [model_file(name, settings, progress) for name in wanted]
    say("\n".join(["These models are ready:", *(f"  {path}" for path in found)]))
