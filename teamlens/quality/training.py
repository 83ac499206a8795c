"""Fits a quality model to a folder, and measures it on teams that it has not seen."""

from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.quality.blocks import MODALITIES, Sample
from teamlens.quality.folds import holdout, team_folds
from teamlens.quality.material import QualityData, require_learnable, unlearnable
from teamlens.quality.measures import guess, is_binary, skill
from teamlens.quality.methods import FOLDS, METHODS, check_choice, tuned
from teamlens.quality.model import FUSED, ONE_MEETING, QualityModel
from teamlens.quality.outcomes import find_outcome
from teamlens.quality.predictor import Predictor
from teamlens.quality.talk_features import talk_blocks
from teamlens.stats import t_interval

INPUTS = ("early", "late", *MODALITIES)
FEATURES = ("all", "paper")
LEAST_TEAMS = 6


def train(
    folder: Path | str,
    target: str,
    *,
    per: str | None = None,
    method: str = "ridge",
    inputs: str = "early",
    features: str | None = None,
    offset: float = 0,
    submit: str = "",
    lower_is_better: bool = False,
    progress: Progress | None = None,
) -> QualityModel:
    """`per` is by default the unit that the target belongs to. `features` is "paper" for the network, else "all"."""
    features = features_for(method, features)
    check_choice("choice of inputs", inputs, INPUTS)
    material = QualityData(folder, offset, submit, progress := progress or Progress())
    outcome = find_outcome(material.data, target)
    units = material.units(per := per or outcome.per)
    values, teams = material.outcomes(outcome, per), units.table["team"].to_numpy(object)
    require_learnable(outcome.name, values, teams, LEAST_TEAMS)

    recorded = {FUSED: units.has["log"] & units.has["dialogue"], **units.has}
    known = {name: np.where(has, values, np.nan) for name, has in recorded.items()}
    usable = [name for name in known if not unlearnable(outcome.name, known[name], teams, LEAST_TEAMS)]
    if not (usable := [name for name in usable if inputs not in MODALITIES or name == inputs]):
        needed = inputs if inputs in MODALITIES else "dialogue or a log"
        raise TeamLensError(f"Too few teams have {needed} and a value of {outcome.name}. It takes {LEAST_TEAMS}.")
    everything, predictors = material.sample(per, values, features), {}
    for name in usable:
        sample = everything.take(np.flatnonzero(~np.isnan(known[name])))
        modalities = [name] if name != FUSED else list(MODALITIES) if inputs == "late" else []
        predictors[name] = fit_predictor([sample.only(m) for m in modalities] or [sample], method, progress)
    if "dialogue" in predictors and (meetings := _as_meetings(material, per, known["dialogue"], features)):
        predictors[ONE_MEETING] = fit_predictor([meetings], method, progress)
    longest = {units.measure: units.longest()} if per == "segment" else None
    return QualityModel(outcome.name, per, method, predictors, submit, longest, lower_is_better)


def features_for(method: str, features: str | None) -> str:
    check_choice("method", method, METHODS)
    features = features or ("paper" if method == "network" else "all")
    check_choice("set of features", features, FEATURES)
    return features


def fit_predictor(samples: list[Sample], method: str, progress: Progress) -> Predictor:
    """The samples differ only in their blocks. The network's grid is too slow to nest, so it gets a holdout."""
    outcome, teams = samples[0].outcome, samples[0].teams
    splits = [holdout(samples[0])] if method == "network" else team_folds(samples[0], FOLDS)
    methods = [tuned(method, sample.take(splits[0][0]), progress) for sample in samples]
    progress.stage("Checking on unseen teams", len(samples) * len(splits))
    pairs = list(zip(methods, samples, strict=True))
    unseen = np.mean([one.unseen(sample, splits, progress) for one, sample in pairs], axis=0)
    guesses = np.zeros(len(outcome))
    for learn, test in splits:
        guesses[test] = guess(outcome[learn])
    rows = ~np.isnan(unseen)
    truth, unseen = outcome[rows], unseen[rows]
    members, setting = [one.fit(sample) for one, sample in pairs], "; ".join(filter(None, (m.setting for m in methods)))
    found, mean = skill(truth, unseen, guesses[rows], teams[rows]), float(outcome.mean())
    if is_binary(outcome) and is_binary(truth):
        return Predictor(members, found, mean, 0, *_calibrate(truth, unseen), setting)
    errors = np.abs(truth - unseen)
    normal = t_interval(0, np.sqrt(np.mean(errors**2)), max(found.teams - 1, 1)).high
    return Predictor(members, found, mean, float(max(normal, np.quantile(errors, 0.95))), setting=setting)


def _calibrate(truth: np.ndarray, unseen: np.ndarray) -> tuple[tuple[float, float], list[list[float]]]:
    """Platt's scaling. The slope stays positive: where scores run the wrong way, that is chance and no discovery."""
    # On this scale, scores that are already calibrated have a slope near 1.
    scale, centre = 1 / truth.var(), unseen.mean()
    terms = np.column_stack([np.ones(len(truth)), (unseen - centre) * scale])
    model = LogisticRegression().fit(terms[:, 1:], truth)
    chance = model.predict_proba(terms[:, 1:])[:, 1]
    covariance = np.linalg.inv(terms.T * (chance * (1 - chance)) @ terms + np.diag([0, 1]))
    back = np.array([[1, -centre * scale], [0, scale]])
    intercept, slope = (back @ [model.intercept_[0], max(model.coef_[0, 0], 0.1)]).tolist()
    return (intercept, slope), (back @ covariance @ back.T).tolist()


def _as_meetings(material: QualityData, per: str, values: np.ndarray, features: str) -> Sample | None:
    """A course asks about one meeting's talk. Where units are not that, each meeting takes its units' mean outcome."""
    talk, spoken = material.aligned.talk, material.units(per).talk
    meeting = talk.groupby(["team", "meeting"], sort=False).ngroup()
    if per != "segment" and meeting.nunique() == spoken["unit"].nunique():
        return None
    pairs = spoken[["unit"]].assign(meeting=meeting).drop_duplicates()
    means = pairs.assign(value=values[pairs["unit"]]).groupby("meeting")["value"].mean()
    outcomes, teams = means.reindex(range(meeting.nunique())).to_numpy(), talk["team"].groupby(meeting).first()
    if unlearnable("", outcomes, teams.to_numpy(object), LEAST_TEAMS):
        return None
    blocks = talk_blocks(talk.assign(unit=meeting), len(teams), material.reading)
    sample = Sample([b for b in blocks if b.in_paper or features == "all"], outcomes, teams.to_numpy(object))
    return sample.take(np.flatnonzero(~np.isnan(outcomes)))
