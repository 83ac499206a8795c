"""The list of studies. To add one, write a function from a `Bench` to `Figure`s, and name it here."""

from collections.abc import Sequence
from dataclasses import asdict
from pkgutil import resolve_name

import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.eval.bench import Bench

QUICK = {
    "facets": "teamlens.eval.facets:facets",
    "indicators": "teamlens.eval.indicators:clear_examples",
    "real-lines": "teamlens.eval.indicators:real_lines",
    "human-codes": "teamlens.eval.indicators:human_codes",
    "false-alarms": "teamlens.eval.indicators:false_alarms",
    "flags": "teamlens.eval.conduct:written_lines",
    "incivility": "teamlens.eval.conduct:incivility",
    "sentiment": "teamlens.eval.affect:sentiment",
    "emotion": "teamlens.eval.affect:emotion",
    "polarity": "teamlens.eval.affect:window_scale",
    "recogniser": "teamlens.eval.robustness:recogniser",
    "fairness": "teamlens.eval.robustness:names_and_dialects",
}
SLOW = {
    "false-flags": "teamlens.eval.conduct:ordinary_meetings",
    "recutting": "teamlens.eval.recutting:recutting",
    "planted": "teamlens.eval.planted:planted",
    "minutes": "teamlens.eval.minutes:minutes",
    "names": "teamlens.eval.names:names",
    "send-speed": "teamlens.eval.send_speed:send_speed",
    "drafts": "teamlens.eval.drafts:variety",
    "forests": "teamlens.eval.facets:forests",
    "transfer": "teamlens.eval.transfer:corpus_left_out",
    "active-learning": "teamlens.eval.active_learning:active_learning",
    "simulated-models": "teamlens.eval.simulated:facet_models",
    "simulated-experiments": "teamlens.eval.simulated:experiments",
    "quality": "teamlens.eval.quality:corpora",
    "quality-small": "teamlens.eval.quality:small_classes",
    "outlook": "teamlens.eval.quality:general_outlook",
    "arousal": "teamlens.eval.voice:arousal_by_speaker",
    "voice-speed": "teamlens.eval.voice:voice_speed",
    "who-spoke": "teamlens.eval.speech_speakers:who_spoke",
    "speech-speed": "teamlens.eval.speech_speed:speech_speed",
    "head-pose": "teamlens.eval.head_pose:head_pose",
    "head-pose-video": "teamlens.eval.head_pose:head_pose_video",
    "faces-ratio": "teamlens.eval.faces_speed:faces_ratio",
    "faces-pace": "teamlens.eval.faces_speed:faces_pace",
    "long-recording": "teamlens.eval.faces_speed:long_recording",
    "speed": "teamlens.eval.speed:speed",
    "scale": "teamlens.eval.scale:scale",
    "million-lines": "teamlens.eval.scale:million_lines",
    "cluster": "teamlens.eval.scale:on_cluster",
    "review-speed": "teamlens.eval.review_speed:review_speed",
}
"""These take minutes or need the `train` extra, and run only when asked for."""
WITH_LLM = {"claims": "teamlens.eval.claims:claims", "grave-lines": "teamlens.eval.grave_lines:grave_lines"}
"""These measure the LLM that `--llm` names."""


def choose_studies(names: Sequence[str], *, with_llm: bool = False) -> list[str]:
    """Check the names of studies, and expand "all"."""
    studies = QUICK | SLOW | (WITH_LLM if with_llm else {})
    if needy := [name for name in names if name in WITH_LLM and not with_llm]:
        raise TeamLensError(f"The study {needy[0]} measures an LLM. Name one with --llm PROVIDER:MODEL.")
    if unknown := [name for name in names if name not in (*studies, "all")]:
        raise TeamLensError(f"There is no study {unknown[0]!r}. Choose from all, {', '.join(studies)}.")
    return list(studies if "all" in names else names or QUICK)


def run_study(name: str, bench: Bench) -> pd.DataFrame:
    bench.progress.say(f"Measuring {name}")
    figures = resolve_name((QUICK | SLOW | WITH_LLM)[name])(bench)
    return pd.DataFrame([{"study": name, **asdict(figure)} for figure in figures])
