"""Write what was heard as WebVTT with voice tags."""

from html import escape

from teamlens.course.text import printable
from teamlens.course.utterances import cue_time
from teamlens.media.speech import Transcription
from teamlens.readers.transcript import POORLY_SEPARATED


def as_vtt(heard: Transcription) -> str:
    blocks = ["WEBVTT"] if heard.separated else ["WEBVTT", f"NOTE {POORLY_SEPARATED}"]
    for speaker, start, end, text in heard.lines.itertuples(index=False):
        blocks.append(f"{cue_time(start)} --> {cue_time(end)}\n<v {_plain(speaker)}>{_plain(text)}</v>")
    return "\n\n".join(blocks) + "\n"


def _plain(text: str) -> str:
    return escape(" ".join(printable(text).split()), quote=False)
