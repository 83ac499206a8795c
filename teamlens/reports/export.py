"""The course as JSON, for scripts."""

from typing import Any

from teamlens.course.feedback import Feedback
from teamlens.course.judgment import Judgment
from teamlens.course.records import Analysis
from teamlens.store import Store


def export(store: Store) -> dict[str, Any]:
    """Return every meeting and message. Private notes are left out."""
    intake = store.meetings.intake()
    ids = {(person.team, person.name): person.uid for person in (*intake.former, *intake.people)}

    def student_id(team: str, name: str) -> str | None:
        if (team, name) not in ids:
            person = intake.student(team, name)
            ids[team, name] = person.uid if person else ""
        return ids[team, name] or None

    meetings = [
        _meeting(analysis, store.meetings.judgment(analysis.meeting.team, analysis.meeting.name))
        for analysis in store.meetings
    ]
    for meeting in meetings:
        meeting["team_id"] = intake.team_uids.get(meeting["team"])
        for person in meeting["participants"]:
            person["student_id"] = student_id(meeting["team"], person["speaker"])
    return {"meetings": meetings, "feedback": [_feedback(item) for item in store.feedback.all()]}


def _meeting(analysis: Analysis, judgment: Judgment | None) -> dict[str, Any]:
    record = analysis.model_dump(mode="json", exclude={"fingerprint", "task_talk", "mentions"})
    meeting = record.pop("meeting")
    estimates = analysis.scores | ({"outlook": analysis.outlook.estimate} if analysis.outlook else {})
    return {
        "team": meeting["team"],
        "meeting": meeting["name"],
        "meeting_id": meeting["uid"],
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
    keys = {"id", "team", "period", "meetings", "level", "status", "text", "drafted_by", "focus", "note", "claims"}
    quotes = [quote.model_dump(mode="json") for quote in item.quotes]
    return item.model_dump(mode="json", include=keys) | {"meeting": item.meeting, "to": item.to, "quotes": quotes}
