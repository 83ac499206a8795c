"""The course as JSON, for scripts."""

from typing import Any

from teamlens.course.feedback import Feedback
from teamlens.course.judgment import Judgment
from teamlens.course.records import Analysis
from teamlens.store import Store


def export(store: Store) -> dict[str, Any]:
    meetings = [
        _meeting(analysis, store.meetings.judgment(analysis.meeting.team, analysis.meeting.name))
        for analysis in store.meetings.analyses()
    ]
    return {"meetings": meetings, "feedback": [_feedback(item) for item in store.feedback.all()]}


def _meeting(analysis: Analysis, judgment: Judgment | None) -> dict[str, Any]:
    record = analysis.model_dump(mode="json", exclude={"fingerprint"})
    meeting = record.pop("meeting")
    estimates = analysis.scores | ({"outlook": analysis.outlook.estimate} if analysis.outlook else {})
    return {
        "team": meeting["team"],
        "meeting": meeting["name"],
        "date": meeting["date"],
        "files": meeting["files"],
        **record,
        "scores": {key: estimate.value for key, estimate in estimates.items()},
        "intervals": {key: [estimate.low, estimate.high] for key, estimate in estimates.items()},
        "engagement": analysis.engagement,
        "basis": analysis.basis,
        "findings": [f.model_dump(mode="json", exclude={"rate", "despite", "dismissed"}) for f in analysis.standing],
        "judgment": judgment.model_dump(mode="json", exclude={"fingerprint"}) if judgment else None,
    }


def _feedback(item: Feedback) -> dict[str, Any]:
    keys = {"id", "team", "period", "meetings", "level", "status", "text", "drafted_by", "focus", "note"}
    quotes = [quote.model_dump(mode="json") for quote in item.quotes]
    return item.model_dump(mode="json", include=keys) | {"meeting": item.meeting, "to": item.to, "quotes": quotes}
