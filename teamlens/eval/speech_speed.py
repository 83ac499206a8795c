"""Speech to text beside the transformers pipeline, with the same Whisper weights: speed and word error."""

import re
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from nltk import edit_distance

from teamlens.course.settings import load_settings
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure
from teamlens.eval.speech_clips import labelled_clips, timed, write_wav
from teamlens.media.checkpoint import Checkpoint
from teamlens.media.models import require_media_extra
from teamlens.media.sound import RATE, Sound
from teamlens.media.speech.words import Recogniser
from teamlens.training.arousal import read_clip
from teamlens.training.rebuild import require_train_extra

WHISPER = "openai/whisper-base"
_EMODB_SENTENCES = {
    "a01": "Der Lappen liegt auf dem Eisschrank",
    "a02": "Das will sie am Mittwoch abgeben",
    "a04": "Heute Abend könnte ich es ihm sagen",
    "a05": "Das schwarze Stück Papier befindet sich da oben neben dem Holzstück",
    "a07": "In sieben Stunden wird es soweit sein",
    "b01": "Was sind denn das für Tüten die da unter dem Tisch stehen",
    "b02": "Sie haben es gerade hochgetragen und jetzt gehen sie wieder runter",
    "b03": "An den Wochenenden bin ich jetzt immer nach Hause gefahren und habe Agnes besucht",
    "b09": "Ich will das eben wegbringen und dann mit Karl was trinken gehen",
    "b10": "Die wird auf dem Platz sein wo wir sie immer hinlegen",
}
_ROUNDS = 3


@dataclass(frozen=True)
class SpeechSample:
    name: str
    path: Path
    language: str
    said: str = ""


def speech_speed(bench: Bench) -> Iterator[Figure]:
    """Time both systems, warm and told the language. Ours also decodes the file and times each word."""
    require_media_extra()
    require_train_extra()
    from transformers import pipeline

    settings = load_settings(Path(), media={"whisper": WHISPER})
    recogniser = Recogniser(settings, Checkpoint(None), bench.progress)
    peer = pipeline("automatic-speech-recognition", WHISPER, device="cpu")

    def ours(talk: SpeechSample) -> str:
        return "".join(word.text for word in recogniser.words(Sound(talk.path), talk.language))

    def theirs(talk: SpeechSample, **options: int) -> str:
        options_given = {"language": talk.language, **options}
        return peer(sounds[talk], return_timestamps=True, generate_kwargs=options_given)["text"]

    systems: dict[str, Callable[[SpeechSample], str]] = {
        "TeamLens": ours,
        "transformers": theirs,
        "transformers, greedy": partial(theirs, num_beams=1),
    }
    with tempfile.TemporaryDirectory() as folder:
        talks = material(bench.data, Path(folder))
        sounds = {talk: read_clip(talk.path) for talk in talks}
        ours(talks[0]), theirs(talks[0], num_beams=1)
        runs = {name: [timed(system, talk) for talk in talks] for name, system in systems.items()}
    seconds = {name: sum(spent for _, spent in results) for name, results in runs.items()}
    for name, results in runs.items():
        yield Figure(name, "times_real_time", sum(map(len, sounds.values())) / RATE / seconds[name])
        for talk, (text, _) in zip(talks, results, strict=True):
            if talk.said:
                error, words = word_error(talk.said, text), len(talk.said.split())
                yield Figure(f"{name}: {talk.name}", "word_error", error, lines=words, labels="people")
    for name in list(systems)[1:]:
        yield Figure(f"beside {name}", "times_the_peer", seconds[name] / seconds["TeamLens"])


def material(data: Path, folder: Path, seed: int = 0) -> list[SpeechSample]:
    """Prepare a call with its words, German sentences by many actors, and meetings with no written words."""
    call = data / "recordings" / "sample.wav"
    meetings = np.concatenate([read_clip(path) for path in labelled_clips(data) if path != call][:3])
    said = " ".join(row.split(maxsplit=5)[5] for row in call.with_suffix(".stm").read_text("utf-8").splitlines())
    by_sentence = pd.read_csv(data / "emodb" / "labels.csv", dtype=str).groupby("text_id")
    drawn = by_sentence.sample(_ROUNDS, random_state=seed)
    drawn = drawn.iloc[np.argsort(drawn.groupby("text_id").cumcount(), kind="stable")]
    german = np.concatenate([np.pad(read_clip(data / "emodb" / file), (0, RATE // 2)) for file in drawn["file"]])
    read = " ".join(drawn["text_id"].map(_EMODB_SENTENCES))
    return [
        SpeechSample("English call", call, "en", said),
        SpeechSample("German sentences", write_wav(folder / "german.wav", german), "de", read),
        SpeechSample("meetings", write_wav(folder / "meetings.wav", meetings), "en"),
    ]


def word_error(said: str, heard: str) -> float:
    truth, found = (re.findall(r"[\w']+", text.casefold()) for text in (said, heard))
    return edit_distance(truth, found) / len(truth)
