"""Fits a quality model to a folder, and measures it on teams that it has not seen."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.classifiers.seen import SeenTeams, team_key
from teamlens.coding.codebook import CodebookSource
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.quality.blocks import FEATURES, MODALITIES, Sample
from teamlens.quality.data import QualityData, require_learnable, unlearnable
from teamlens.quality.folder import BY_PEOPLE, QualitySource
from teamlens.quality.folds import team_folds
from teamlens.quality.measures import calibrate, chance_of, guess, is_binary, skill
from teamlens.quality.methods import FOLDS, METHODS, check_choice, tuned
from teamlens.quality.model import FUSED, ONE_MEETING, QualityModel, own_digest
from teamlens.quality.outcomes import find_outcome
from teamlens.quality.predictor import Predictor
from teamlens.quality.talk_features import talk_blocks
from teamlens.stats import t_interval

INPUTS = ("early", "late", *MODALITIES)
LEAST_TEAMS = 6


def train(
    folder: QualitySource,
    target: str,
    *,
    per: str | None = None,
    method: str = "ridge",
    inputs: str = "early",
    features: str | None = None,
    classifier: str | Path | None = None,
    codebook: CodebookSource | None = None,
    keep_long: bool = False,
    offset: float = 0,
    submit: str = "",
    lower_is_better: bool = False,
    progress: Progress | None = None,
) -> QualityModel:
    """Fit a model of an outcome, and measure it on teams that it has not seen.

    Parameters
    ----------
    folder : path, DataFrame or mapping
        A folder; or its tables by name ("utterances", "events", "outcomes"); or the table of utterances alone.
    target : str
        A column of numbers or of yes and no, or a measure of submitted text.
    per : {"team", "meeting", "segment"}, optional
        By default, the unit that the target belongs to.
    method : {"ridge", "elastic-net", "network"}
    features : {"all", "paper"}, optional
        By default "paper" for the network, and otherwise "all".
    classifier, codebook : optional
        Add as features the codes of a researcher's own model, or those that people gave in the utterances.
    keep_long : bool
        Learn from segments beyond the 90th percentile of length too.

    Examples
    --------
    >>> train({"utterances": talk, "outcomes": marks}, "mark").predict("next-term")  # doctest: +SKIP
    """
    features = features_for(method, features)
    check_choice("choice of inputs", inputs, INPUTS)
    progress = progress or Progress()
    material = QualityData(folder, offset, submit, progress, keep_long, classifier, codebook)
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
    keys = {team: team_key(identity) for team, identity in material.identities.items()}
    for name in usable:
        sample = everything.take(np.flatnonzero(~np.isnan(known[name])))
        modalities = [name] if name != FUSED else list(MODALITIES) if inputs == "late" else []
        predictors[name] = fit_predictor([sample.only(m) for m in modalities] or [sample], method, progress, keys)
    if "dialogue" in predictors and (meetings := _as_meetings(material, per, known["dialogue"], features)):
        predictors[ONE_MEETING] = fit_predictor([meetings], method, progress, keys)
    longest = {units.measure: material.longest(per)} if per == "segment" else None
    seen = SeenTeams.of({team_key(identity): own for identity, own in material.marks.items()}, most=500).hashes
    own_model = (material.classifier, own_digest(material.classifier)) if classifier else None
    own_codes = material.codebook.model_dump() if material.codebook else None
    return QualityModel(
        outcome.name, per, method, predictors, submit, longest, lower_is_better, dict(seen), own_model, own_codes
    )


def features_for(method: str, features: str | None) -> str:
    check_choice("method", method, METHODS)
    features = features or ("paper" if method == "network" else "all")
    check_choice("set of features", features, FEATURES)
    return features


def fit_predictor(
    samples: list[Sample], method: str, progress: Progress, keys: Mapping[str, str] | None = None
) -> Predictor:
    """Fit and measure a method, keeping the fit without each fold under its teams' `keys`.

    The samples differ only in their blocks. The network's grid is too slow to nest, so it is measured on the one third
    of the teams that played no part in choosing it.
    """
    outcome, teams = samples[0].outcome, samples[0].teams
    splits = team_folds(samples[0], 3 if method == "network" else FOLDS)
    pairs = [(tuned(method, sample.take(splits[0][0]), progress), sample) for sample in samples]
    progress.stage("Checking on unseen teams", len(samples) * len(splits))
    models, predictions = zip(*(one.cross_fit(sample, splits, progress) for one, sample in pairs), strict=True)
    guesses = np.zeros(len(outcome))
    for learn, test in splits:
        guesses[test] = guess(outcome[learn])
    rows = splits[0][1] if method == "network" else np.arange(len(outcome))
    truth, unseen = outcome[rows], np.mean(predictions, axis=0)[rows]
    binary = is_binary(outcome) and is_binary(truth)
    line, covariance = calibrate(truth, unseen) if binary else (None, None)
    found = skill(truth, chance_of(line, unseen) if line else unseen, guesses[rows], teams[rows], binary=binary)
    return Predictor(
        members=[one.fit(sample) for one, sample in pairs],
        skill=found,
        mean=float(outcome.mean()),
        margin=0 if binary else _margin(truth, unseen, found.teams),
        line=line,
        covariance=covariance,
        setting="; ".join(one.setting for one, _ in pairs if one.setting),
        folds=list(map(list, zip(*models, strict=True))),
        fold_of={keys[team]: fold for fold, (_, test) in enumerate(splits) for team in teams[test]} if keys else {},
    )


def _margin(truth: np.ndarray, unseen: np.ndarray, teams: int) -> float:
    errors = np.abs(truth - unseen)
    normal = t_interval(0, np.sqrt(np.mean(errors**2)), max(teams - 1, 1)).high
    return float(max(normal, np.quantile(errors, 0.95)))


def _as_meetings(material: QualityData, per: str, values: np.ndarray, features: str) -> Sample | None:
    """Recast the sample as meetings.

    A course asks about one meeting's talk. Where units are not that, each meeting takes its units' mean outcome.
    """
    talk, spoken = material.aligned.talk, material.units(per).talk
    meeting = talk.groupby(["team", "meeting"], sort=False).ngroup()
    if per != "segment" and not material.codebook and meeting.nunique() == spoken["unit"].nunique():
        return None
    pairs = spoken[["unit"]].assign(meeting=meeting).drop_duplicates()
    means = pairs.assign(value=values[pairs["unit"]]).groupby("meeting")["value"].mean()
    outcomes, teams = means.reindex(range(meeting.nunique())).to_numpy(), talk["team"].groupby(meeting).first()
    if unlearnable("", outcomes, teams.to_numpy(object), LEAST_TEAMS):
        return None
    uncoded = talk.drop(columns=talk.filter(like=BY_PEOPLE).columns)
    blocks = talk_blocks(uncoded.assign(unit=meeting), len(teams), material.reading)
    sample = Sample([b for b in blocks if features in b.sets], outcomes, teams.to_numpy(object))
    return sample.take(np.flatnonzero(~np.isnan(outcomes)))


def feature_table(
    folder: QualitySource,
    per: str = "team",
    *,
    features: str = "all",
    classifier: str | Path | None = None,
    offset: float = 0,
    submit: str = "",
) -> pd.DataFrame:
    """Return the features that `train` would read, indexed by unit, with the columns grouped by block.

    The words and word pairs are left out, as there are tens of thousands.

    Examples
    --------
    >>> feature_table("class", "segment")["turn-taking"]  # doctest: +SKIP
    """
    check_choice("set of features", features, FEATURES)
    material = QualityData(folder, offset, submit, Progress(), classifier=classifier)
    units = material.units(per)
    index = units.table.set_index(units.keys).index
    blocks = [b for b in material.blocks(per) if features in b.sets and (b.kind, b.modality) != ("terms", "dialogue")]
    tables = {}
    for block in blocks:
        values = block.values.toarray() if block.kind == "terms" else block.values
        tables[block.title] = pd.DataFrame(values, index, block.names)
    return pd.concat(tables, axis="columns")
