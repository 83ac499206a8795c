"""Run a comparison on a course, or score a saved one again."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from pydantic import ValidationError

from teamlens import __version__
from teamlens.classifiers.scoring import model_version
from teamlens.coding.codebook import BUILT_IN, Codebook, CodebookSource, chosen_codebook
from teamlens.coding.coded import LINE, PASSAGE
from teamlens.coding.sources import Table, Tables, is_folder, named_tables, read_rows
from teamlens.course.errors import TeamLensError
from teamlens.course.progress import Progress
from teamlens.course.text import as_list
from teamlens.eval.compare import saved
from teamlens.eval.compare.comparison import RaterComparison
from teamlens.eval.compare.conditions import DEFAULT, choose_providers, cross
from teamlens.eval.compare.manifest import LLMRecord, Manifest, MeetingRecord, PromptTemplate, Provenance, RunOptions
from teamlens.eval.compare.offline import rate_offline
from teamlens.eval.compare.ratings import as_table, in_order, is_own
from teamlens.eval.compare.sampling import draw
from teamlens.eval.compare.talk import CourseTalk, Key, WindowSpan, gather
from teamlens.output.files import write_folder
from teamlens.output.tables import write_table
from teamlens.pipeline import Course
from teamlens.prompts import Prompts
from teamlens.store.access import Access
from teamlens.store.generated import Generated
from teamlens.training.record import read_record


def compare(
    folder: Table,
    llms: str | Sequence[str] = (),
    *,
    base_urls: str | Sequence[str] = (),
    codebook: CodebookSource | None = None,
    coding: Tables = (),
    prompts: str | Path | Sequence[str | Path] = (),
    examples: int | Sequence[int] = (),
    temperatures: float | Sequence[float] = (),
    repeats: int = 1,
    sample: int | None = None,
    windows: int | None = None,
    seed: int = 0,
    budget: int | None = None,
    classifier: str | Path | None = None,
    unmasked: bool = False,
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> RaterComparison:
    """Compare people, lexicons, the trained model and LLMs on the same lines, and save the result.

    An LLM that fails raises nothing: what it did answer is kept, and the result's `failures` say what happened.

    Parameters
    ----------
    folder : path or DataFrame
        A course, a transcript or a table of lines. Without `out`, only a course's comparison is saved.
    llms, prompts, examples, temperatures : one or several of each
        Every combination is a rater. The other parameters are the options of `teamlens compare`.
    coding : path, DataFrame, or several of them
        Coders' sheets, beside any in the course.

    Examples
    --------
    >>> compare("course", "ollama:llama3.1", codebook="codebook.toml", examples=[0, 3]).summary  # doctest: +SKIP
    """
    progress, model, sheets = progress or Progress(), str(classifier) if classifier else None, named_tables(coding)
    options = _options(
        repeats=repeats,
        sample=sample,
        windows=windows,
        seed=seed,
        examples=as_list(examples),
        temperatures=as_list(temperatures),
        unmasked=unmasked,
        coding=_paths(sheets),
    )
    agent = None if budget is None else {"token_budget": budget}
    with _as_course(folder, out) as place, Course.as_last_run(place, agent=agent) as course:
        settings, target, templates = course.settings, saved.output_folder(course.folder, out), Prompts(course.folder)
        if saved.holds_coding(target):
            raise TeamLensError(
                f"{target / 'lines.csv'} holds someone's coding, and is never overwritten. Score it with --rescore; "
                "or move it into the course's folder, where it is read as a coding sheet; or give another -o."
            )
        providers, book = (
            choose_providers(settings, as_list(llms), as_list(base_urls)),
            _codebook(codebook, course, model),
        )
        conditions = cross(providers, as_list(prompts), templates.source("label_lines"), options)
        if windows is None and not BUILT_IN["default"].codes.keys() <= book.codes.keys():
            options.windows = 0
        talk = gather(course, model, book, sheets, progress)
        if unmasked and any(report.students for report in talk.intake.files):
            raise TeamLensError("--unmasked is for a public corpus, and this course has a roster of students.")
        runs, spans = draw(talk, options)
        lines, stretches = _lines(talk, [(*run.key, number) for run in runs for number in run.numbers]), _windows(spans)
        ratings = list(rate_offline(talk, lines, stretches))
        with course.store.database.exclusively("compare"):
            records: list[LLMRecord] = []
            if conditions:
                from teamlens.eval.compare.asking import LLMExperiment  # the LLM's client is slow and large to load

                answers, records = LLMExperiment(course, talk, runs, spans, options).run(conditions, progress)
                ratings += answers
            used = {name: templates.source(name) for name in ("system", "judge") if providers}
            used |= {
                "label_lines" if one.prompt == DEFAULT else f"label_lines: {one.prompt}": one.template
                for one in conditions
            }
            manifest = Manifest(
                design=options,
                window_minutes=settings.window_minutes,
                codebook=book,
                llms=records,
                assignment=settings.course.assignment,
                prompts={name: _prompt(template) for name, template in used.items()},
                inputs=_provenance(talk),
            )
            del talk  # the statistics and their libraries can then use its memory
            result = RaterComparison(manifest, lines, stretches, in_order(as_table(ratings)))
            if not (out or is_folder(folder)):
                return result
            return _save(result, target, progress, course.store.database.access, course.store.generated)


def rescore(
    folder: str | Path,
    *,
    classifier: str | Path | None = None,
    coding: Tables = (),
    out: str | Path | None = None,
    progress: Progress | None = None,
) -> RaterComparison:
    """Score a saved comparison again, with no calls. Labels that were typed into its `lines.csv` count as people's.

    Given its own folder, every rating stays as saved. Given the course, the LLMs' ratings stay, while the classifiers
    and the human labels are today's; `out` is then where the comparison was saved.
    """
    progress, folder, sheets = progress or Progress(), Path(folder), named_tables(coding)
    if saved.is_saved(folder):
        if classifier or sheets:
            raise TeamLensError(
                f"Another classifier or sheet needs the whole meetings. Name the course, and add -o {folder}."
            )
        old = saved.load(folder)
        result = saved.with_ratings(old, saved.typed_ratings(old, folder))
        return _save(result, saved.writable(Path(out or folder)), progress, Access(folder))

    with Course.as_last_run(folder) as course:
        old = saved.load(target := saved.output_folder(course.folder, out))
        typed, sheets = saved.typed_ratings(old, target), sheets or named_tables(old.manifest.design.coding)
        old.manifest.design.coding = _paths(sheets)
        talk = gather(course, str(classifier) if classifier else None, old.manifest.codebook, sheets, progress)
        with course.store.database.exclusively("compare"):
            result = saved.with_ratings(_renewed(old, talk), typed)
            return _save(result, target, progress, course.store.database.access, course.store.generated)


def _paths(sheets: dict[str, Table]) -> list[str]:
    return [str(Path(sheet).absolute()) for sheet in sheets.values() if not isinstance(sheet, pd.DataFrame)]


def _renewed(old: RaterComparison, talk: CourseTalk) -> RaterComparison:
    before = {(meeting.team, meeting.meeting): meeting.sha256 for meeting in old.manifest.inputs.meetings}
    same = {key for key, meeting in talk.meetings.items() if before.get(key) == meeting.digest}
    lines, windows, ratings = (_of_meetings(table, same) for table in (old.lines, old.windows, old.ratings))
    if not len(lines):
        raise TeamLensError(
            "Every meeting of the saved comparison has since changed or gone. Compare again, without --rescore."
        )
    talk.meetings = {key: meeting for key, meeting in talk.meetings.items() if key in same}
    compared = dict.fromkeys(zip(old.lines["team"], old.lines["meeting"], strict=True))
    dropped = old.manifest.dropped + [", ".join(key) for key in compared if key not in same]
    ratings = pd.concat([as_table(rate_offline(talk, lines, windows)), ratings[~is_own(ratings["rater"])]])
    lines = _lines(talk, list(lines[["team", "meeting", "line"]].itertuples(index=False, name=None)))
    for llm in old.manifest.llms:
        llm.sent = [text for text in llm.sent if (text.team, text.meeting) in same]
    manifest = old.manifest.model_copy(update={"inputs": _provenance(talk), "dropped": dropped})
    return RaterComparison(manifest, lines, windows, in_order(ratings))


def _save(
    comparison: RaterComparison, folder: Path, progress: Progress, access: Access, generated: Generated | None = None
) -> RaterComparison:
    """Write the comparison. The files go on the course's record, so that an opt-out or `forget` takes them back."""
    progress.stage("Computing agreement", 1)
    for path, content in saved.files(comparison, folder).items():
        if generated:
            generated.note(path)
        access.write(path, content)
    progress.advance()
    progress.say(f"Saved {folder / saved.PAGE}, with the tables beside it.")
    return comparison


def _options(**choices: object) -> RunOptions:
    try:
        return RunOptions.model_validate(choices)
    except ValidationError as error:
        fault = error.errors()[0]
        name = str(fault["loc"][0]).replace("temperatures", "temperature")
        raise TeamLensError(f"--{name} cannot be {fault['input']}. {fault['msg']}.") from error


def _codebook(named: CodebookSource | None, course: Course, classifier: str | None) -> Codebook:
    """Return the named codebook, or the course's, or else our own measures and any codes that the model adds."""
    record = read_record(classifier or course.settings.classifier)
    added = record.codebook.codes if record else {}
    return chosen_codebook(named, course.folder) or Codebook(codes=BUILT_IN["default"].codes | added)


@contextmanager
def _as_course(talk: Table, out: str | Path | None) -> Iterator[Path]:
    """Yield a course's folder. A file or table becomes one inside `out`, where the LLM's answers are then kept."""
    if is_folder(talk):
        yield Path(str(talk))
        return
    rows = read_rows(talk).drop(columns=[LINE, PASSAGE], errors="ignore")
    rows["speaker"] = rows["speaker"].replace("", "Someone")  # or a course would wait to be told who spoke
    with TemporaryDirectory() as scratch:
        if out:
            write_folder(Path(out), {})
        write_table(rows, (folder := Path(out or scratch, "course")) / "talk.csv")
        yield folder


def _lines(talk: CourseTalk, places: list[tuple[str, str, int]]) -> pd.DataFrame:
    wanted: dict[Key, set[int]] = {key: set() for key in talk.meetings}
    for team, meeting, number in places:
        wanted[team, meeting].add(number)
    chosen = {
        key: one.lines.loc[sorted(wanted[key]), ["speaker", "start", "text"]] for key, one in talk.meetings.items()
    }
    return pd.concat(chosen, names=["team", "meeting", "line"]).reset_index().astype(saved.SOURCES["lines"])


def _windows(spans: list[WindowSpan]) -> pd.DataFrame:
    columns = saved.SOURCES["windows"]
    table = pd.DataFrame([asdict(span) for span in spans], columns=list(columns)).astype(columns)
    return table.sort_values(["team", "meeting", "window"], ignore_index=True)


def _of_meetings(table: pd.DataFrame, keys: set[Key]) -> pd.DataFrame:
    return table[pd.MultiIndex.from_frame(table[["team", "meeting"]]).isin(keys)].reset_index(drop=True)


def _prompt(template: str) -> PromptTemplate:
    return PromptTemplate(sha256=hashlib.sha256(template.encode()).hexdigest(), template=template)


def _provenance(talk: CourseTalk) -> Provenance:
    return Provenance(
        classifier=Path(talk.classifier or "default").name,
        classifier_version=model_version(talk.classifier),
        packages={"teamlens": __version__}
        | {name: version(name) for name in ("vaderSentiment", "numpy", "scipy", "onnxruntime")},
        files=talk.files,
        meetings=[MeetingRecord(team=t, meeting=m, sha256=one.digest) for (t, m), one in talk.meetings.items()],
        unreadable={report.path: report.problem for report in talk.intake.files if report.problem},
        notes=talk.notes,
    )
