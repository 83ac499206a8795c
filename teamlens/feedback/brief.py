"""Decide what one message is about, before anyone words it."""

from collections.abc import Sequence
from dataclasses import dataclass

from teamlens.course.feedback import Feedback, Recipient, digest
from teamlens.course.findings import KINDS, Finding, MessageLevel
from teamlens.course.records import Analysis
from teamlens.feedback.follow_up import FLOOR, FollowUp, follow_up
from teamlens.feedback.points import Remark, student_points, team_points


@dataclass(frozen=True)
class Brief:
    """One message that is due: to whom, about which meetings, and what there is to say."""

    team: str
    period: str
    analyses: Sequence[Analysis]
    addressee: str
    """Empty for the team."""
    recipients: list[Recipient]
    points: list[Remark]
    """What is known of the meetings, the most important first."""
    concern: Finding | None
    follow_up: FollowUp | None
    seat: int
    """The addressee's place in the team, by which teammates get different wording."""
    earlier: Feedback | None = None
    """The last message that was sent to this addressee."""

    @property
    def level(self) -> MessageLevel:
        return "individual" if self.addressee else "team"

    @property
    def focus(self) -> str:
        """The kind of its concern, if it has one."""
        return self.concern.kind if self.concern else ""

    @property
    def check_in(self) -> bool:
        """Whether it goes to a student who has stopped coming."""
        return self.focus == "absent"

    @property
    def particular(self) -> bool:
        """Whether there is something to say to this student that the team's message cannot."""
        return self.concern is not None or any(point.key in ("not_done", "credit") for point in self.points)

    def basis(self, *context: object) -> str:
        """Hash all that a draft rests on. It changes whenever a new draft would have something else to say."""
        meetings = [(analysis.meeting.name, analysis.fingerprint) for analysis in self.analyses]
        tasks = [task for analysis in self.analyses for task in analysis.summary.tasks if task.corrected]
        names = [recipient.name for recipient in self.recipients]
        return digest(meetings, names, self.focus, self.points, tasks, self.follow_up, context)


def make_brief(
    period: str,
    analyses: Sequence[Analysis],
    addressee: str,
    recipients: list[Recipient],
    earlier: tuple[Feedback, Sequence[Analysis]] | None,
    history: Sequence[Analysis] = (),
) -> Brief:
    """Brief a message about `analyses`, which follow the team's meetings in `history`.

    `earlier` is the last message sent to this addressee, with the meetings that it was about.
    """
    concern = _concern(analyses, addressee)
    speakers = sorted({person.speaker for analysis in analyses for person in analysis.participants})
    points = student_points(analyses, history, addressee) if addressee else team_points(analyses, history)
    has_minutes = any(point.key in ("task", "decision", "progress") for point in points)
    return Brief(
        team=analyses[0].meeting.team,
        period=period,
        analyses=analyses,
        addressee=addressee,
        recipients=recipients,
        points=points,
        concern=None if concern and concern.kind == "too_little_talk" and has_minutes else concern,
        follow_up=follow_up(*earlier, analyses) if earlier else None,
        seat=speakers.index(addressee) + 1 if addressee in speakers else 0,
        earlier=earlier[0] if earlier else None,
    )


def _concern(analyses: Sequence[Analysis], addressee: str) -> Finding | None:
    """Pick the most pressing concern that this message may raise."""
    level = "individual" if addressee else "team"
    for kind in (kind for kind, about in KINDS.items() if about.concern and level in about.told_to):
        found = [
            finding
            for analysis in (analyses[-1:] if kind in ("absent", "no_plan") else analyses)
            for finding in analysis.standing
            if finding.kind == kind and addressee in ("", finding.speaker)
            # Without the words, a share of the talk can be misread: the quiet one may be the one under attack.
            if analysis.scored or finding.added or kind == "absent"
        ]
        if kind in (*FLOOR, "too_little_talk"):
            # These must hold in every meeting that could show them.
            able = sum(kind in analysis.measured or kind not in FLOOR for analysis in analyses)
            found = [one for one in found if one.added or sum(f.speaker == one.speaker for f in found) >= able]
        if found:
            return max(found, key=lambda finding: finding.confidence)
    return None
