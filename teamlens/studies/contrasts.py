"""Differences between the arms of an experiment, with the team as the unit.

Each team's mean is one value, as teams and not students were assigned. The standard errors are HC2, so arms may differ
in spread, and the degrees of freedom are Bell and McCaffrey's (2002), which keep the interval honest with few teams.
"""

import numpy as np
import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.store.experiment import Arm
from teamlens.studies.mixed import OK, Fit, t_test


def comparisons(arms: list[Arm]) -> dict[str, dict[Arm, float]]:
    """Return each comparison's weights. The first arm is the control."""
    control, *treated = arms
    found = {f"{arm} vs {control}": {arm: 1.0, control: -1.0} for arm in treated}
    if control == Arm.NONE and len(treated) > 1:
        found["any vs none"] = dict.fromkeys(treated, 1 / len(treated)) | {control: -1.0}
    if len(arms) == len(Arm):
        for level in ("team", "individual"):
            found[f"with vs without {level}"] = {arm: 0.5 if arm.gets(level) else -0.5 for arm in arms}
    return found


def compare_arms(means: pd.Series, arms: pd.Series, covariates: pd.DataFrame) -> dict[str, Fit]:
    """Estimate each comparison from the teams' means. Each has a row for every team. An arm needs two teams."""
    present, y = [arm for arm in Arm if (arms == arm).any()], means.to_numpy(float)
    controls = covariates.loc[:, covariates.nunique() > 1]
    controls = (controls - controls.mean()) / controls.std()
    design = np.column_stack([*((arms == arm).to_numpy(float) for arm in present), controls.to_numpy(float)])
    basis, triangle = np.linalg.qr(design)
    leverage = (basis**2).sum(axis=1)
    if np.linalg.matrix_rank(design) < design.shape[1] or leverage.max() > 1 - 1e-8:
        raise TeamLensError(
            f"With {len(y)} teams, the covariates cannot be told from the arms or each other. Use fewer."
        )
    weights = np.linalg.solve(triangle, basis.T)[: len(present)]
    residuals = y - basis @ (basis.T @ y)
    fits = {}
    for name, contrast in comparisons(present).items():
        by_team = np.array([contrast.get(arm, 0) for arm in present]) @ weights
        scaled = by_team**2 / (1 - leverage)
        se = float(np.sqrt(scaled @ residuals**2))
        if se <= 1e-9 * y.std():
            fits[name] = Fit("no interval", by_team @ y, why="the teams within each arm do not differ")
            continue
        spread = (scaled**2 * (1 - 2 * leverage)).sum() + (((basis.T * scaled) @ basis) ** 2).sum()
        fits[name] = t_test(OK, by_team @ y, se, (by_team**2).sum() ** 2 / spread)
    return fits
