"""Take a scored meeting's minutes, name its topics, and mark what no message may quote."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from teamlens.analysis.findings.evidence import Evidence
from teamlens.analysis.gate import quotable
from teamlens.analysis.minutes import MinuteTaker
from teamlens.classifiers.minutes.clarity import Citation, clarities
from teamlens.classifiers.minutes.inputs import Inputs, remark_features
from teamlens.classifiers.minutes.model import load_minutes_model
from teamlens.classifiers.minutes.remarks import Remarks
from teamlens.classifiers.minutes.topics import Phrase, stem, topic_candidates
from teamlens.classifiers.models import SHIPPED, find_model
from teamlens.classifiers.scoring import load_scorer
from teamlens.course.minutes import CLEAR, Item, Mention, Summary, Task
from teamlens.course.utterances import Role

_TOPIC, _RARE_TOPIC = 0.1, 0.33
"""The chance that a topic needs: if it comes up twice, or three times in a long meeting, and if less often."""
_MOST_TOPICS, _LONG = 4, 200
_MOST_MENTIONS = 5


def minute_taker(evidence: Evidence, model: str | None) -> MinuteTaker | None:
    """Run the minutes model over a meeting that `model` scored. Return None if it could not be scored."""
    passages, lines = evidence.passages, evidence.lines
    if passages.encoded is None or not passages.measures("gives_reasons"):
        return None
    encoded = passages.encoded
    if find_model(model).base != SHIPPED:
        # The network was fitted to the shipped encoder, and cannot read another's output.
        encoded = load_scorer(None).encoder.transform(passages.lines["text"].tolist())
    minutes, remarks = load_minutes_model(), Remarks.of(lines, evidence.meeting.absent)
    features = remark_features(remarks, encoded, remarks.passages(passages.lines))
    heard = {p.speaker for p in evidence.participants if p.role in (Role.STUDENT, Role.PEER_LEADER)}
    return MinuteTaker(
        meeting=evidence.meeting.name,
        remarks=remarks,
        chances=minutes.predict(Inputs(minutes.vectors.tokens(remarks.nameless), features)),
        model=minutes,
        starts={number: start for number, start in enumerate(lines["start"].tolist(), start=1) if pd.notna(start)},
        students=(lines["role"] != Role.STAFF).to_numpy()[np.array(remarks.line) - 1],
        members=frozenset({*heard, *evidence.meeting.absent} if evidence.meeting.separated else ()),
    )


def summarise(evidence: Evidence, taker: MinuteTaker) -> Summary:
    """Write the minutes, with their topics and the clarity of each entry."""
    summary, welcome = taker.summary(), _welcome_lines(evidence)
    _weigh(evidence, taker, summary)
    for question in (item for item in summary.open_questions if item.line not in welcome):
        question.clarity = 0
    phrases = rank_topics(taker, [at for at, line in enumerate(taker.remarks.line) if line in welcome])
    summary.topics = [phrase.text for phrase in phrases]
    return summary


def mentions(taker: MinuteTaker, absent: Sequence[str]) -> list[Mention]:
    """Quote the first few remarks that name each absent member."""
    return [
        Mention(**dict(taker.quote(at)), student=name)
        for name in absent
        for at in [at for at, named in enumerate(taker.remarks.named) if name in named][:_MOST_MENTIONS]
    ]


def _welcome_lines(evidence: Evidence) -> set[int]:
    """Find the lines that are calm and on the work, and not the staff's."""
    excerpts = evidence.excerpts
    staff = evidence.lines.index[evidence.lines["role"] == Role.STAFF]
    return set(excerpts.numbers[excerpts.welcome].tolist()) - set(staff)


def _weigh(evidence: Evidence, taker: MinuteTaker, summary: Summary) -> None:
    """Set each entry's clarity. Words that talk about a teammate, or that the gate refuses, have none."""
    kinds: dict[str, Sequence[Item]] = {
        "decision": summary.decisions,
        "open_question": summary.open_questions,
        "task": summary.tasks,
        "idea": summary.ideas,
    }
    items = [item for own in kinds.values() for item in own]
    weighed = clarities([Citation(item.text, kind, item.confidence) for kind, own in kinds.items() for item in own])
    named: dict[int, set[str]] = {}
    for line, people in zip(taker.remarks.line, taker.remarks.named, strict=True):
        named.setdefault(line, set()).update(people)
    for item, clarity in zip(items, weighed, strict=True):
        item.clarity = 0 if named[item.line] - {item.owner if isinstance(item, Task) else None} else clarity
    clear = [item for item in items if item.clarity >= CLEAR]
    for item, allowed in zip(clear, quotable(evidence.lines, [item.line for item in clear]), strict=True):
        item.clarity = item.clarity if allowed else 0


def rank_topics(taker: MinuteTaker, among: Sequence[int]) -> list[Phrase]:
    """Rank the phrases that are likely topics, leaving out any that shares a word with a better one."""
    chooser, ranked, taken = taker.model.choosers["topic"], [], set[str]()
    phrases = topic_candidates(taker.remarks, among, taker.model.vectors)
    rated = [(chooser.chance(phrase.clues), phrase) for phrase in phrases]
    usual = 2 if len(taker.remarks) < _LONG else 3
    for chance, phrase in sorted(rated, key=lambda pair: -pair[0]):
        stems = {stem(word)[:6] for word in phrase.text.split()}
        if chance >= (_TOPIC if len(phrase.remarks) >= usual else _RARE_TOPIC) and not stems & taken:
            ranked.append(phrase)
            taken |= stems
    return ranked[:_MOST_TOPICS]
