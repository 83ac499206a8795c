"""Step 2: code turns the LLM's notes into records, and sets its ratings beside the classifiers'."""

from collections.abc import Iterator
from typing import Any

from teamlens.agent.grounding import note_for_instructor
from teamlens.agent.judge import Part, commonest, rated, shown
from teamlens.agent.replies import Notes
from teamlens.agent.transcript import NumberedTalk
from teamlens.course.flags import Flag
from teamlens.course.judgment import Comparison, Episode, Judgment
from teamlens.course.minutes import Idea, Item, Summary, Task
from teamlens.course.names import word_stems
from teamlens.course.records import DIMENSIONS, Analysis

_NEAR = 4
"""Two entries in the minutes whose lines are this close are taken to be the same."""


def compare(analysis: Analysis, transcript: NumberedTalk, parts: list[Part], model: str) -> Judgment:
    """Make the LLM's judgment of one meeting. Whatever cites no real line is dropped."""
    noted = [part for part in parts if isinstance(part[1], Notes)]
    private = [number for lines, notes in noted for number in shown(lines, notes.private_lines)]
    return Judgment(
        model=model,
        fingerprint=analysis.fingerprint,
        comparisons=[_comparison(analysis, dimension, parts) for dimension in DIMENSIONS],
        tone=commonest(parts, "tone"),
        emotion=commonest(parts, "emotion"),
        summary=_minutes(transcript, noted) if len(noted) == len(parts) else None,
        flags=list(_flags(transcript, noted)),
        episodes=list(_episodes(transcript, noted)),
        private_lines=[quote.line for quote in transcript.cited(private)],
    )


def missed_entries(analysis: Analysis, judgment: Judgment) -> list[tuple[str, Item]]:
    """List the classifiers' decisions, tasks and open questions that the LLM's minutes lack, each with its key."""
    return [
        (key, item)
        for key in ("decisions", "tasks", "open_questions")
        for item in getattr(analysis.summary, key)
        if all(abs(item.line - other.line) > _NEAR for other in getattr(judgment.summary, key))
    ]


def _comparison(analysis: Analysis, dimension: str, parts: list[Part]) -> Comparison:
    ours, (theirs, lines) = analysis.levels.get(dimension), rated(parts, dimension)
    verdict: Any = "not enough evidence" if not (ours and theirs) else "agree" if ours == theirs else "disagree"
    # An outlook is typical for want of evidence as often as by it, so that contradicts nobody.
    if (dimension, ours, verdict) == ("outlook", "typical", "disagree"):
        verdict = "not enough evidence"
    comparison = Comparison(dimension=dimension, classifier=ours, llm=theirs, lines=lines, verdict=verdict)
    if dimension == "engagement":
        comparison.index, comparison.basis = analysis.engagement, analysis.basis
    return comparison


def _entries(transcript: NumberedTalk, parts: list[Part], key: str) -> Iterator[tuple[Any, dict[str, Any]]]:
    """Yield each noted entry with the fields of its `Item`: the row of its line that is closest to what it says."""
    for lines, notes in parts:
        for entry in getattr(notes, key):
            rows, says = transcript.cited(shown(lines, [entry.line])), note_for_instructor(entry.says, transcript)
            if rows and says:
                gist = word_stems(says)
                best = max(rows, key=lambda row: (len(word_stems(row.text) & gist), len(row.text)))
                yield entry, {**dict(best), "says": says}


def _minutes(transcript: NumberedTalk, parts: list[Part]) -> Summary:
    spoken, speakers = word_stems(" ".join(transcript.table["text"])), set(transcript.table["speaker"])
    topics = (note_for_instructor(topic, transcript, 60) for _, notes in parts for topic in notes.topics)

    def task(entry: Any, fields: dict[str, Any]) -> Task:
        owner = transcript.pseudonyms.restore(entry.owner.strip())
        due = note_for_instructor(entry.due, transcript, 60)
        return Task(**fields, owner=owner if owner and owner in speakers else None, due=due or None)

    return Summary(
        topics=list(dict.fromkeys(topic for topic in topics if word_stems(topic) & spoken))[:5],
        decisions=[Item(**fields) for _, fields in _entries(transcript, parts, "decisions")],
        open_questions=[Item(**fields) for _, fields in _entries(transcript, parts, "open_questions")],
        tasks=[task(entry, fields) for entry, fields in _entries(transcript, parts, "tasks")],
        ideas=[Idea(**fields, outcome=entry.outcome) for entry, fields in _entries(transcript, parts, "ideas")],
    )


def _flags(transcript: NumberedTalk, parts: list[Part]) -> Iterator[Flag]:
    for lines, notes in parts:
        for flag in notes.flags:
            if numbers := transcript.real(shown(lines, flag.lines)):
                speaker = transcript.quotes[numbers[0]].speaker or None
                yield Flag(kind=flag.kind, speaker=speaker, quotes=transcript.cited(numbers), raised_by=["llm"])


def _episodes(transcript: NumberedTalk, parts: list[Part]) -> Iterator[Episode]:
    for lines, notes in parts:
        for episode in notes.episodes:
            numbers = sorted(transcript.real(shown(lines, episode.lines)))
            happened, result = (note_for_instructor(text, transcript) for text in (episode.happened, episode.result))
            if numbers and happened:
                yield Episode(lines=numbers, happened=happened, result=result)
