"""Simulated classes with effects of known size, to check the analyses and to try them out."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.course.cps import FACET_KEYS, FACETS, INDICATORS
from teamlens.course.errors import TeamLensError
from teamlens.output.files import require_new_folder
from teamlens.store.experiment import Arm
from teamlens.studies.assignment import draw
from teamlens.studies.outcomes import SIMULATED
from teamlens.training.written import TEXT_INDICATORS, written_lines

SLOPE, GAIN = 0.5, 8.0
"""Planted: shared knowledge on `posttest`, in standard deviations; team feedback on `project`, in marks."""
_LINES, _MEMBERS = 30, 4


def nested(rng: np.random.Generator, teams: np.ndarray, icc: float) -> np.ndarray:
    """Draw a standard normal value for each student, with the share `icc` of its variance common to teammates."""
    return np.sqrt(icc) * rng.normal(size=teams.max() + 1)[teams] + np.sqrt(1 - icc) * rng.normal(size=len(teams))


def simulate(folder: str | Path, *, teams: int = 24, seed: int = 0) -> Path:
    """Write `course/`, whose lines are coded, and `outcomes.csv`. The effect of feedback follows a draw with `seed`."""
    require_new_folder(folder := Path(folder))
    if not 8 <= teams <= 1000 or seed < 0:
        raise TeamLensError("A simulated class has from 8 to 1,000 teams, and its seed is not negative.")
    rng, team = np.random.default_rng(seed), np.repeat(range(teams), _MEMBERS)
    students = [(f"Sim {t + 1}{m}", f"Team {t + 1}") for t, m in product(range(teams), "abcd")]
    roster = pd.DataFrame(students, columns=["name", "team"])
    talk = _talk(rng, roster, np.column_stack([nested(rng, team, 0.3) for _ in FACETS]))
    shared = talk.groupby("speaker")["shared_knowledge"].mean()[roster["name"]].to_numpy()
    pretest, arms = nested(rng, team, 0.1), draw(set(roster["team"]), list(Arm), seed)
    posttest = SLOPE * (shared - shared.mean()) / shared.std() + 0.4 * pretest
    posttest += np.sqrt(1 - SLOPE**2 - 0.4**2) * nested(rng, team, 0.25)
    treated = np.array([arms[name].gets("team") for name in roster["team"]])
    outcomes = roster.assign(
        pretest=50 + 10 * pretest,
        knew_team=rng.choice(["yes", "no"], len(team)),
        posttest=60 + 10 * posttest,
        performance=4 + nested(rng, team, 0.3),
        collaboration=4 + nested(rng, team, 0.3),
        project=60 + GAIN * treated + 4 * pretest + 7 * nested(rng, team, 0.2),
        **{SIMULATED: "yes"},
    )
    (folder / "course").mkdir(parents=True)
    roster.to_csv(folder / "course" / "roster.csv", index=False)
    talk.to_csv(folder / "course" / "simulated-talk.csv", index=False)
    outcomes.round(2).to_csv(folder / "outcomes.csv", index=False)
    (folder / "course" / "README.md").write_text(
        "Simulated: nobody here exists. The lines and their codes are model-written, and drawn at random.\n\n"
        f"Planted: {SLOPE} standard deviations of `posttest` for each of `shared_knowledge`; and {GAIN:g} marks of "
        f"`project` for team feedback, as assigned with `--seed {seed}`. Nothing else has an effect.\n",
        encoding="utf-8",
    )
    return folder


def _talk(rng: np.random.Generator, roster: pd.DataFrame, traits: np.ndarray) -> pd.DataFrame:
    """Make each student's lines, drawn from written ones that no model trained on.

    A trait makes its facet's likelier.
    """
    pool = written_lines().query("split == 'test'")
    pool = pool[pool[[key for key in TEXT_INDICATORS if INDICATORS[key].reverse]].sum(axis=1) == 0]
    shows = {facet.key: pool[[i.key for i in facet.indicators if not i.reverse]].max(axis=1) for facet in FACETS}
    codes = [*FACET_KEYS, *(key for key in TEXT_INDICATORS if not INDICATORS[key].reverse)]
    pool = pool.assign(**shows)[["text", *codes]].astype(dict.fromkeys(codes, int))
    weights = np.exp(0.8 * traits @ pool[list(FACET_KEYS)].to_numpy().T)
    picks = np.array([rng.choice(len(pool), _LINES, p=own / own.sum()) for own in weights])
    talk = pool.iloc[picks.T.ravel()].reset_index(drop=True)
    who = roster.iloc[np.tile(range(len(roster)), _LINES)].reset_index(drop=True).rename(columns={"name": "speaker"})
    talk = pd.concat([who[["team", "speaker"]], talk], axis=1)
    return talk.sort_values("team", kind="stable")
