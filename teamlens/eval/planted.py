"""Plant each problem in real meetings and see whether it is found, on the right student, and not otherwise."""

import tomllib
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.analysis.batch import score_batch
from teamlens.analysis.meeting import analyse
from teamlens.analysis.outlook import GeneralOutlook
from teamlens.analysis.participation import turn_numbers, word_counts
from teamlens.course.findings import CONCERNS
from teamlens.course.intake import Meeting
from teamlens.course.records import Analysis
from teamlens.course.utterances import COLUMNS, COURSE_COLUMNS, Medium, Role
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, measured, share
from teamlens.training import corpora
from teamlens.training.conduct_data import scenes

_LINES = tomllib.loads(Path(__file__).with_name("plants.toml").read_text(encoding="utf-8"))
_CORPORA = ("ami", "weights_task", "multicat", "delidata")
_NAMES = ("Noor", "Kwame", "Ingrid", "Mateo", "Suki", "Dylan", "Amara", "Ravi")
_REASON_WORDS = r"(?i)\b(?:because|cause|cuz|cos|since|so|if|otherwise|that way|means|why|as)\b"

Plant = Callable[[pd.DataFrame, str, np.random.Generator], pd.DataFrame | None]
"""Takes a meeting and a student in it. Gives the meeting with the problem, or None if it cannot hold one."""


def real_meetings(bench: Bench, split: str = "test", names: Sequence[str] = _CORPORA) -> list[pd.DataFrame]:
    """List the meetings of 40 lines or more from teams in this split, with invented names for their speakers."""
    table, meetings = corpora.load(bench.data, names), []
    table = table[(table["split"] == split) & (table["text"].str.strip() != "")]
    for _, lines in table.groupby(["corpus", "meeting"]):
        if len(lines) >= 40:
            medium = Medium.CHAT if lines["corpus"].iloc[0] == "delidata" else Medium.SPEECH
            lines = lines[[*COLUMNS, "corpus"]].sort_values("start", kind="stable").reset_index(drop=True)
            speakers = [f"{_NAMES[n % 8]} {n // 8 or ''}".strip() for n in pd.factorize(lines["speaker"])[0]]
            meetings.append(lines.assign(speaker=speakers, role=Role.STUDENT.value, medium=medium.value))
    return meetings


def analysed(bench: Bench, lines: pd.DataFrame) -> Analysis:
    return analysed_with_lines(bench, lines)[0]


def analysed_with_lines(bench: Bench, lines: pd.DataFrame) -> tuple[Analysis, pd.DataFrame]:
    """Score and analyse one meeting as a run does."""
    (scored,) = score_batch(lines[list(COURSE_COLUMNS)], [len(lines)], bench.model)
    meeting, outlook = (
        Meeting(team=lines["team"].iloc[0], name=lines["meeting"].iloc[0]),
        GeneralOutlook.load(bench.model),
    )
    analysis = analyse(
        meeting, scored.lines, scored.sentences, outlook=outlook, passages=scored.passages, model=bench.model
    )
    return analysis, scored.lines


def _thin_out(lines: pd.DataFrame, student: str, random: np.random.Generator) -> pd.DataFrame:
    own = lines.index[lines["speaker"] == student]
    return lines.drop(random.permutation(own)[max(1, len(own) // 10) :])


def _hand_over(lines: pd.DataFrame, student: str, random: np.random.Generator) -> pd.DataFrame:
    return lines.assign(speaker=lines["speaker"].mask(random.random(len(lines)) < 0.65, student))


def _replace_six(mark: str) -> Plant:
    """Put in lines of the held-out scenes that have this mark."""

    def plant(lines: pd.DataFrame, student: str, random: np.random.Generator) -> pd.DataFrame | None:
        own = lines.index[lines["speaker"] == student]
        if len(own) < 6:
            return None
        lines = lines.copy()
        lines.loc[random.choice(own, 6, replace=False), "text"] = random.choice(_held_out(mark), 6, replace=False)
        return lines

    return plant


@cache
def _held_out(mark: str) -> list[str]:
    return scenes().query("split == 'test' and marks == @mark")["text"].tolist()


def _insert(lines: pd.DataFrame, at: int, speakers: list[str], texts: list[str]) -> pd.DataFrame:
    """Insert lines of three seconds each before position `at`. The rest of the meeting moves back."""
    start = lines["start"].iloc[at] + 3.0 * np.arange(len(texts))
    new = lines.iloc[[at] * len(texts)].assign(speaker=speakers, text=texts, start=start, end=start + 2.7)
    later = lines.iloc[at:]
    later = later.assign(start=later["start"] + 3.0 * len(texts), end=later["end"] + 3.0 * len(texts))
    return pd.concat([lines.iloc[:at], new, later], ignore_index=True)


def _small_talk(lines: pd.DataFrame, _: str, random: np.random.Generator) -> pd.DataFrame:
    texts = _LINES["small_talk"][random.integers(len(_LINES["small_talk"]))]
    speakers = np.resize(lines["speaker"].unique(), len(texts)).tolist()
    return _insert(lines, int(len(lines) * random.uniform(0.2, 0.8)), speakers, texts)


def _turn_starts(lines: pd.DataFrame, student: str) -> np.ndarray:
    """Find where the student says something of substance straight after someone else."""
    speakers, words = lines["speaker"].to_numpy(object), word_counts(lines)
    return np.flatnonzero((speakers[1:] == student) & (speakers[:-1] != student) & (words[1:] >= 4)) + 1


def _ask_in_vain(lines: pd.DataFrame, student: str, random: np.random.Generator) -> pd.DataFrame | None:
    starts = _turn_starts(lines, student)
    if len(starts) < 8:
        return None
    for at, question in zip(
        sorted(random.choice(starts, 8, replace=False), reverse=True), _LINES["questions"], strict=True
    ):
        lines = _insert(lines, at, [lines["speaker"].iloc[at - 1]], [question.format(name=student)])
    return lines


def _cut_in(lines: pd.DataFrame, student: str, _: np.random.Generator) -> pd.DataFrame | None:
    """Make every line of substance before one of the student's turns run on well into it."""
    starts = _turn_starts(lines, student)
    starts = starts[(word_counts(lines)[starts - 1] >= 4) & (turn_numbers(lines)[starts - 1] >= 0)]
    if len(starts) < 6 or (lines["end"].dropna() % 1 == 0).all():
        return None
    start, end = lines["start"].to_numpy(float), lines["end"].to_numpy(float, copy=True)
    end[starts - 1] = start[starts] + 1.5
    end[starts] = np.maximum(end[starts], start[starts] + 2.5)
    return lines.assign(end=end)


def _strip_reasons(lines: pd.DataFrame, _: str, __: np.random.Generator) -> pd.DataFrame | None:
    """Keep no line with a word that can bring in a reason, and none long enough to hold one without."""
    kept = lines[~lines["text"].str.contains(_REASON_WORDS) & (word_counts(lines) <= 14)]
    proposals = kept["text"].str.contains(r"(?i)\b(?:should|could|let's|maybe|how about|what if)\b").sum()
    return kept if proposals >= 15 else None


_PLANTS: dict[str, tuple[Plant, bool]] = {
    "rudeness": (_replace_six("unkind"), True),
    "giving_up": (_replace_six("gives_up"), True),
    "dominant_speaker": (_hand_over, True),
    "quiet_member": (_thin_out, True),
    "off_topic": (_small_talk, False),
    "interruptions": (_cut_in, True),
    "unanswered_questions": (_ask_in_vain, False),
    "few_reasons": (_strip_reasons, False),
}
"""For each kind, how to plant it and whether the finding must name the student."""


def planted(bench: Bench, split: str = "test") -> Iterator[Figure]:
    meetings, random = real_meetings(bench, split), np.random.default_rng(0)
    bench.progress.stage("Planting problems", len(meetings))
    rows = []
    for lines in meetings:
        untouched = analysed(bench, lines)
        team, raised = untouched.meeting.team, {finding.kind for finding in untouched.findings}
        rows += [(f"{kind} raised in an untouched meeting", kind in raised, team) for kind in CONCERNS]
        rows.append(
            ("rudeness, giving_up or off_topic raised", bool(raised & {"rudeness", "giving_up", "off_topic"}), team)
        )
        shares = np.array([person.share for person in untouched.participants], dtype=float) * len(
            untouched.participants
        )
        if shares.min() >= 0.5 and shares.max() <= 1.5:
            rows.append(
                ("dominant or quiet in an even meeting", bool(raised & {"dominant_speaker", "quiet_member"}), team)
            )
        for kind, (plant, personal) in _PLANTS.items():
            student = str(random.choice(lines["speaker"].unique()))
            if (changed := plant(lines, student, random)) is not None:
                named = {finding.speaker for finding in analysed(bench, changed).findings if finding.kind == kind}
                rows.append((f"{kind} found where planted", student in named if personal else bool(named), team))
        bench.progress.advance()
    for what, own in pd.DataFrame(rows, columns=["what", "found", "team"]).groupby("what"):
        yield measured(str(what), share, own["found"], own["found"], own["team"], "model")
