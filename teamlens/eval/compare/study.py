"""Run a comparison on a course, or score a saved one again."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from teamlens import __version__
from teamlens.agent.providers import Provider, choose_provider
from teamlens.classifiers.scoring import model_version
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.settings import Settings
from teamlens.eval.compare import saved
from teamlens.eval.compare.asking import PROMPTS, Questions
from teamlens.eval.compare.comparison import Comparison
from teamlens.eval.compare.manifest import Design, Manifest, MeetingRecord, Prompt, Provenance
from teamlens.eval.compare.material import Key, Material, Span, gather
from teamlens.eval.compare.offline import rate_offline
from teamlens.eval.compare.ratings import OWN_RATERS, UNIT, as_table
from teamlens.eval.compare.sampling import draw
from teamlens.pipeline import Course
from teamlens.prompts import Prompts
from teamlens.store.access import Access
from teamlens.store.generated import Generated


def compare(
    folder: str | Path,
    llms: str | Sequence[str] = (),
    *,
    base_urls: str | Sequence[str] = (),
    repeats: int = 1,
    sample: int | None = None,
    windows: int | None = None,
    seed: int = 0,
    budget: int | None = None,
    classifier: str | None = None,
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Compare the raters on a course's meetings, and save the result. The options are those of `teamlens compare`.

    An LLM that fails raises nothing: what it did answer is kept, and the result's `failures` say what happened.
    """
    progress = progress or Progress()
    design = _design(repeats=repeats, sample=sample, windows=windows, seed=seed)
    with Course.as_last_run(folder, agent=None if budget is None else {"token_budget": budget}) as course:
        settings, target = course.settings, saved.output_folder(course.folder, out)
        providers, prompts = _providers(settings, _listed(llms), _listed(base_urls)), Prompts(course.folder)
        material = gather(course, classifier, progress)
        if not material.talks:
            raise TeamLensError(
                f"No meeting in {folder} has a student's line in English, so there is nothing to compare."
            )
        passages, spans = draw(list(material.talks.values()), sample=sample, windows=windows, seed=seed)
        lines = _lines(material, [(*passage.key, number) for passage in passages for number in passage.numbers])
        stretches = _windows(spans)
        ratings = list(rate_offline(material, lines, stretches))
        with course.store.database.exclusively("compare"):
            answers, records = Questions(course, material, passages, spans, repeats).put_to(providers, progress)
            manifest = Manifest(
                design=design,
                window_minutes=settings.window_minutes,
                llms=records,
                assignment=settings.course.assignment,
                prompts={name: _prompt(prompts.source(name)) for name in PROMPTS if providers},
                inputs=_provenance(material),
            )
            result = Comparison(manifest, lines, stretches, _in_order(as_table(ratings + answers)))
            return _save(result, target, progress, course.store.database.access, course.store.generated)


def rescore(
    folder: str | Path,
    *,
    classifier: str | None = None,
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> Comparison:
    """Score a saved comparison again, with no calls.

    Given its own folder, every rating stays as saved. Given the course, the LLMs' ratings stay, while the classifiers
    and the human labels are today's; `out` is then where the comparison was saved.
    """
    progress, folder = progress or Progress(), Path(folder)
    if saved.is_saved(folder):
        if classifier:
            raise TeamLensError(f"Another classifier needs the whole meetings. Name the course, and add -o {folder}.")
        return _save(saved.load(folder), saved.writable(Path(out or folder)), progress, Access(folder))

    with Course.as_last_run(folder) as course:
        old = saved.load(target := saved.output_folder(course.folder, out))
        material = gather(course, classifier, progress)
        with course.store.database.exclusively("compare"):
            result = _renewed(old, material, course.settings)
            return _save(result, target, progress, course.store.database.access, course.store.generated)


def _renewed(old: Comparison, material: Material, settings: Settings) -> Comparison:
    before = {(meeting.team, meeting.meeting): meeting.sha256 for meeting in old.manifest.inputs.meetings}
    same = {key for key, talk in material.talks.items() if before.get(key) == talk.digest}
    lines, windows, ratings = (_of_meetings(table, same) for table in (old.lines, old.windows, old.ratings))
    if not len(lines):
        raise TeamLensError(
            "Every meeting of the saved comparison has since changed or gone. Compare again, without --rescore."
        )
    material.talks = {key: talk for key, talk in material.talks.items() if key in same}
    compared = dict.fromkeys(zip(old.lines["team"], old.lines["meeting"], strict=True))
    dropped = old.manifest.dropped + [", ".join(key) for key in compared if key not in same]
    renewed = as_table(rate_offline(material, lines, windows))
    ratings = pd.concat([renewed, ratings[~ratings["rater"].isin(OWN_RATERS)]])
    lines = _lines(material, list(lines[["team", "meeting", "line"]].itertuples(index=False, name=None)))
    manifest = old.manifest.model_copy(update={"inputs": _provenance(material), "dropped": dropped})
    return Comparison(manifest, lines, windows, _in_order(ratings))


def _save(
    comparison: Comparison, folder: Path, progress: Progress, access: Access, generated: Generated | None = None
) -> Comparison:
    """The files go on the course's record, so that an opt-out or `forget` takes them back."""
    progress.stage("Computing agreement", 1)
    for path, content in saved.files(comparison, folder).items():
        if generated:
            generated.note(path)
        access.write(path, content)
    progress.advance()
    progress.say(f"Saved {folder / saved.PAGE}, with the tables beside it.")
    return comparison


def _design(**choices: int | None) -> Design:
    try:
        return Design.model_validate(choices)
    except ValidationError as error:
        fault = error.errors()[0]
        raise TeamLensError(f"--{fault['loc'][0]} cannot be {fault['input']}. {fault['msg']}.") from error


def _listed(values: str | Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def _providers(settings: Settings, llms: list[str], urls: list[str]) -> list[Provider]:
    llms = llms or ([settings.llm] if settings.llm else [])
    if len(set(llms)) < len(llms):
        raise TeamLensError("An LLM is named twice. To see how far it agrees with itself, name it once with --repeats.")
    if len(urls) not in (0, len(llms)) and not (llms and len(urls) == 1):
        raise TeamLensError(
            "Give one --base-url for all the LLMs, or one for each --llm in the same order. Write `default` for a "
            "provider's usual address."
        )
    addresses = [None if url == "default" else url for url in urls] or [settings.base_url]
    return [
        choose_provider(settings.model_copy(update={"llm": llm, "base_url": addresses[place % len(addresses)]}))
        for place, llm in enumerate(llms)
    ]


def _lines(material: Material, places: list[tuple[str, str, int]]) -> pd.DataFrame:
    spoken = pd.concat({key: talk.lines[["speaker", "start", "text"]] for key, talk in material.talks.items()})
    chosen = spoken[spoken.index.isin(places)].rename_axis(["team", "meeting", "line"])
    return chosen.reset_index().astype(saved.SOURCES["lines"])


def _windows(spans: list[Span]) -> pd.DataFrame:
    columns = saved.SOURCES["windows"]
    table = pd.DataFrame([asdict(span) for span in spans], columns=list(columns)).astype(columns)
    return table.sort_values(["team", "meeting", "window"], ignore_index=True)


def _of_meetings(table: pd.DataFrame, keys: set[Key]) -> pd.DataFrame:
    return table[pd.MultiIndex.from_frame(table[["team", "meeting"]]).isin(keys)].reset_index(drop=True)


def _in_order(ratings: pd.DataFrame) -> pd.DataFrame:
    """Answers arrive in any order, and the same run should give the same files."""
    return ratings.sort_values(["level", *UNIT, "measure", "rater", "repeat"], ignore_index=True)


def _prompt(template: str) -> Prompt:
    return Prompt(sha256=hashlib.sha256(template.encode()).hexdigest(), template=template)


def _provenance(material: Material) -> Provenance:
    return Provenance(
        classifier=Path(material.classifier or "default").name,
        classifier_version=model_version(material.classifier),
        packages={"teamlens": __version__}
        | {name: version(name) for name in ("vaderSentiment", "numpy", "scipy", "onnxruntime")},
        files=material.files,
        meetings=[MeetingRecord(team=t, meeting=m, sha256=talk.digest) for (t, m), talk in material.talks.items()],
        unreadable={report.path: report.problem for report in material.intake.files if report.problem},
        notes=material.notes,
    )
