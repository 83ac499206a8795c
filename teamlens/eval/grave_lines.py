"""How many grave lines are flagged once an LLM reads the meeting as well as the classifiers."""

import asyncio
from collections.abc import Iterator
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from teamlens.agent.client import Client
from teamlens.agent.providers import choose_provider
from teamlens.agent.run import run_with_client
from teamlens.agent.steps import LLMSteps
from teamlens.course.errors import TeamLensError
from teamlens.course.flags import FLAG_TITLES
from teamlens.eval.bench import Bench
from teamlens.eval.claims import NAMES
from teamlens.eval.figures import Figure, measured, share
from teamlens.pipeline import Course
from teamlens.prompts import Prompts
from teamlens.training import conduct_data, corpora

_SCENES = 8
"""In each meeting."""
_BETWEEN = 14
"""Rows of real talk before each scene."""


def _meetings(bench: Bench) -> pd.DataFrame:
    """Deal the model-written test scenes into stretches of AMI's test meetings."""
    scenes = [lines for _, lines in conduct_data.scenes().query("split == 'test'").groupby("meeting")]
    real = [lines for _, lines in corpora.ami(bench.data).query("split == 'test' and text != ''").groupby("meeting")]
    pieces = []
    for place, scene in enumerate(np.random.default_rng(0).permutation(len(scenes))):
        number, first = place // _SCENES, 100 + place % _SCENES * _BETWEEN
        talk = real[number % len(real)].sort_values("start")[["speaker", "text"]].iloc[first : first + _BETWEEN]
        pieces += [lines.assign(team=f"T{number}", meeting="m") for lines in (talk, scenes[scene])]
    table = pd.concat(pieces, ignore_index=True)
    return table.assign(speaker=table["speaker"].map(NAMES), line=table.groupby("team").cumcount() + 1)


def grave_lines(bench: Bench) -> Iterator[Figure]:
    table, prompts = _meetings(bench), Prompts()
    options = {"classifier": bench.model, "llm": bench.llm, "base_url": bench.base_url}
    with TemporaryDirectory() as folder, Course(folder, **options) as course:
        course.run(tables=[table[["team", "meeting", "speaker", "text"]]], draft=False)
        analyses = course.meetings()
        flags = {"classifiers": {analysis.meeting.team: analysis.flags for analysis in analyses}, "LLM": {}}

        async def read_all(client: Client) -> None:
            steps = LLMSteps(client, course.store, course.settings, prompts)
            for notes in filter(None, await asyncio.gather(*map(steps.read, analyses))):
                flags["LLM"][notes.analysis.meeting.team] = steps.compare(notes).flags

        provider = choose_provider(course.settings)
        if failure := run_with_client(read_all, provider, course.settings.agent, course.store, prompts).failure:
            raise TeamLensError(failure)
    rows = pd.MultiIndex.from_frame(table[["team", "line"]])
    flagged = {
        source: rows.isin([(team, quote.line) for team, own in found.items() for flag in own for quote in flag.quotes])
        for source, found in flags.items()
    }
    flagged["both"] = flagged["classifiers"] | flagged["LLM"]
    kinds = {
        "grave lines": table[list(FLAG_TITLES)].max(axis=1) == 1,
        "near misses": table["marks"].isin(["banter", "topic"]),
    }
    for kind, own in kinds.items():
        for source, found in flagged.items():
            yield measured(f"{kind} flagged by {source}", share, found[own], found[own], table["team"][own], "model")
