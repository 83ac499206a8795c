"""How much the rule-based drafts of different teams have in common."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from teamlens.course.settings import CourseContext
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure
from teamlens.eval.planted import analysed, real_meetings
from teamlens.feedback.brief import make_brief
from teamlens.feedback.wording import Wording
from teamlens.prompts import Prompts


def overlaps(texts: list[str]) -> np.ndarray:
    """For each pair of texts, the share of their runs of four words that both have (Jaccard)."""
    runs = [{tuple(words[n : n + 4]) for n in range(len(words) - 3)} for words in (t.lower().split() for t in texts)]
    return np.array([len(first & second) / len(first | second) for first, second in combinations(runs, 2)])


def variety(bench: Bench) -> Iterator[Figure]:
    newest = {lines["team"].iloc[0]: lines for lines in real_meetings(bench)}
    analyses, prompts = [analysed(bench, lines) for lines in newest.values()], Prompts()
    for level in ("team", "individual"):
        texts = [
            Wording(make_brief(analysis.meeting.name, [analysis], name, [], None), prompts, CourseContext())
            .draft()
            .text
            for analysis in analyses
            for name in ([""] if level == "team" else [person.speaker for person in analysis.participants])
        ]
        pairs, words = overlaps(texts), np.mean([len(text.split()) for text in texts])
        for measure, value in (
            ("mean_overlap", pairs.mean()),
            ("greatest_overlap", pairs.max()),
            ("mean_words", words),
        ):
            yield Figure(f"{level} drafts", measure, float(value), lines=len(texts), teams=len(analyses))
