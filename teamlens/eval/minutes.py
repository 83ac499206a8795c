"""Measure the minutes against people's minutes of AMI and ICSI, and against model-written student meetings."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from teamlens.analysis.batch import score_batch
from teamlens.analysis.meeting import analyse
from teamlens.analysis.weeks import follow_team
from teamlens.classifiers.minutes.topics import stem
from teamlens.course.intake import Meeting
from teamlens.course.minutes import Item
from teamlens.course.records import Analysis
from teamlens.course.utterances import COLUMNS, Medium, Role
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure, measured, share
from teamlens.training.minutes.labels import minuted
from teamlens.training.minutes.written import written_meetings

_NEAR = 2
"""Lines. A listed line is right if one that people linked to the minutes is no further away."""
_SECTIONS = {"decisions": "decisions", "tasks": "actions", "open_questions": "problems"}

Row = tuple[str, bool, bool, str]
"""What is measured; whether the row is a listed entry, and not one that should be listed; its verdict; and the team."""


def precision(listed: np.ndarray, right: np.ndarray) -> float:
    return float(right[listed].mean()) if listed.any() else np.nan


def recall(listed: np.ndarray, right: np.ndarray) -> float:
    return precision(~listed, right)


def f1(listed: np.ndarray, right: np.ndarray) -> float:
    both = precision(listed, right), recall(listed, right)
    return 2 * both[0] * both[1] / sum(both) if sum(both) else 0


def minutes(bench: Bench) -> Iterator[Figure]:
    for corpus in ("ami", "icsi"):
        lines, links = minuted(bench.data, corpus)
        teams = [_followed(team, bench.model) for _, team in lines[lines["split"] == "test"].groupby("team")]
        meetings = [meeting for team in teams for meeting in team]
        yield from figures((row for one in meetings for row in linked_rows(corpus, *one, links)), "people")
        for kind in ("no_plan", "idea_passed_over", "missed_tasks"):
            raised = [any(finding.kind == kind for finding in analysis.findings) for _, analysis in meetings]
            names = pd.Series([analysis.meeting.name for _, analysis in meetings])
            yield measured(f"{corpus} meetings with {kind}", share, raised, raised, names, "")
    lines = written_meetings()
    teams = [_followed(team, bench.model) for _, team in lines[lines["split"] == "test"].groupby("team")]
    yield from figures((row for team in teams for row in written_rows(team)), "model")


def figures(rows: Iterable[Row], labels: str) -> Iterator[Figure]:
    table = pd.DataFrame(rows, columns=["what", "listed", "right", "team"])
    for what, own in table.groupby("what", sort=False):
        for measure in (share,) if own["listed"].all() else (f1, precision, recall):
            yield measured(str(what), measure, own["listed"], own["right"], own["team"], labels)


def _followed(team: pd.DataFrame, model: str | None) -> list[tuple[pd.DataFrame, Analysis]]:
    """Analyse a team's meetings as a run does."""
    meetings = [lines.set_axis(range(1, len(lines) + 1)) for _, lines in team.groupby("meeting", sort=False)]
    table = pd.concat(meetings)[list(COLUMNS)].assign(role=Role.STUDENT, medium=Medium.SPEECH)
    analyses = []
    for lines, scored in zip(meetings, score_batch(table, list(map(len, meetings)), model), strict=True):
        first = lines.iloc[0]
        absent = sorted(set(first.get("members", ())) - set(lines["speaker"]))
        meeting = Meeting(team=first["team"], name=first["meeting"], absent=absent)
        analyses.append(analyse(meeting, scored.lines, scored.sentences, passages=scored.passages, model=model))
    return list(zip(meetings, follow_team(analyses, [], {}, {}), strict=True))


def linked_rows(corpus: str, lines: pd.DataFrame, analysis: Analysis, links: pd.DataFrame) -> Iterator[Row]:
    """Judge each listed line and each of people's entries. ICSI has one test group, so its unit is the meeting."""
    meeting = analysis.meeting
    links = links[links["meeting"] == meeting.name].merge(lines["act_id"].reset_index(), on="act_id")
    unit = meeting.team if corpus == "ami" else meeting.name
    for key, section in _SECTIONS.items():
        listed = np.array([item.line for item in getattr(analysis.summary, key)])
        own = links[links["section"] == section]
        for line in listed:
            yield f"{corpus} {key}", True, bool((abs(own["index"] - line) <= _NEAR).any()), unit
        for _, linked in own.groupby("item")["index"]:
            yield f"{corpus} {key}", False, bool((abs(linked.to_numpy()[:, None] - listed) <= _NEAR).any()), unit


def written_rows(team: Sequence[tuple[pd.DataFrame, Analysis]]) -> Iterator[Row]:
    """Judge one team's minutes. An entry is right within one line of its tag, and each tag is found at most once."""
    name = team[0][1].meeting.team
    statuses = {key: status for lines, _ in team for said in lines["tag:status"] for key, status in said}
    for number, (lines, analysis) in enumerate(team):
        summary, rows = analysis.summary, list[tuple[str, bool, bool]]()
        for key, tag in (("decisions", "decision"), ("open_questions", "open"), ("ideas", "idea"), ("tasks", "task")):
            wanted = [(line, values) for line, said in lines[f"tag:{tag}"].items() for values in said]
            pairs = _matched(getattr(summary, key), wanted)
            rows += _tally(f"written {key}", len(pairs), len(getattr(summary, key)), len(wanted))
            if key == "ideas":
                rows += [("written ideas, outcome right", True, idea.outcome == said[0]) for idea, said in pairs]
        owned = [(task, said) for task, said in pairs if (task.owner or "-") == said[1]]
        rows += _tally("written tasks with the right owner", len(owned), len(summary.tasks), len(wanted))
        for task, (key, _, due) in owned:
            rows.append(("written tasks, due right", True, _same_due(task.due, due)))
            if number < len(team) - 1:
                rows.append(("written tasks, status right", True, task.status == statuses.get(key, "unmentioned")))
            if task.status == "not_done":
                rows.append(("written tasks called not done, right", True, statuses.get(key) == "not_done"))
        listed = {stem(word) for topic in lines["topics"].iloc[0] for word in topic.split()}
        for topic in summary.topics:
            rows.append(("written topics, in a listed one", True, bool(listed & set(map(stem, topic.split())))))
        unplanned = not (lines["tag:task"].map(bool).any() or lines["tag:decision"].map(bool).any())
        raised = any(finding.kind == "no_plan" for finding in analysis.findings)
        rows += _tally("written no_plan", raised and unplanned, raised, unplanned)
        yield from ((*row, name) for row in rows)


def _matched(listed: Sequence[Item], wanted: Sequence[tuple[Any, list[str]]]) -> list[tuple[Any, list[str]]]:
    pairs, items, tags = [], list(listed), list(wanted)
    for distance in (0, 1):
        for item in list(items):
            if tag := next((tag for tag in tags if abs(tag[0] - item.line) == distance), None):
                pairs.append((item, tag[1]))
                items.remove(item)
                tags.remove(tag)
    return pairs


def _tally(what: str, right: int, listed: int, wanted: int) -> list[tuple[str, bool, bool]]:
    return [(what, side, n < right) for side, total in ((True, listed), (False, wanted)) for n in range(total)]


def _same_due(found: str | None, tagged: str) -> bool:
    """Let "Friday" stand for "by Friday"."""
    if not found or tagged == "-":
        return not found and tagged == "-"
    return found.lower() in tagged.lower() or tagged.lower() in found.lower()
