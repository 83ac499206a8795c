"""What one message should say, decided from the findings before anyone words it."""

from collections.abc import Sequence
from dataclasses import dataclass

from teamlens.course.feedback import Feedback, Recipient, digest
from teamlens.course.findings import CONCERNS, Finding
from teamlens.course.quote import Quote
from teamlens.course.records import Analysis
from teamlens.feedback.follow_up import FLOOR, FollowUp, follow_up
from teamlens.feedback.goal import next_goal

_PERSONAL = ("rudeness", "giving_up", "dominant_speaker", "quiet_member", "interruptions")


@dataclass(frozen=True)
class Brief:
    team: str
    period: str
    analyses: Sequence[Analysis]
    addressee: str
    """Empty for the team."""
    recipients: list[Recipient]
    praise: list[tuple[str, Quote]]
    """Kinds of strength, each with a line of its own, best first."""
    shared_floor: bool
    focus: str
    """A concern, a habit to grow, or `leading`."""
    ground: str
    """For a habit, what in the meeting leads to it."""
    concern: Finding | None
    follow_up: FollowUp | None
    seat: int
    """The addressee's place in the team, by which teammates get different wording."""
    earlier: Feedback | None = None
    """The last message that was sent to this addressee."""

    @property
    def level(self) -> str:
        return "individual" if self.addressee else "team"

    @property
    def topics(self) -> list[str]:
        return self.analyses[-1].summary.topics

    @property
    def example(self) -> Quote | None:
        """A student's own line that shows a sensitive concern. A team is never shown one."""
        if self.addressee and self.concern and self.focus in ("rudeness", "giving_up"):
            return next(iter(self.concern.quotes), None)
        return None

    def basis(self, *context: object) -> str:
        """Changes whenever a new draft would have something else to say."""
        meetings = [(analysis.meeting.name, analysis.fingerprint) for analysis in self.analyses]
        return digest(meetings, self.to_names(), self.focus, self.praise, self.shared_floor, self.follow_up, context)

    def to_names(self) -> list[str]:
        return [recipient.name for recipient in self.recipients]


def make_brief(
    period: str,
    analyses: Sequence[Analysis],
    addressee: str,
    recipients: list[Recipient],
    earlier: tuple[Feedback, Sequence[Analysis]] | None,
) -> Brief:
    """`earlier` is the last message sent to this addressee, with the meetings that it was about."""
    findings = [finding for analysis in analyses for finding in analysis.standing]
    own = [finding for finding in findings if (finding.speaker or "") == addressee]
    concern = _concern(analyses, addressee)
    kind = concern.kind if concern else ""
    # Beside a word on sharing the floor, a line of the one who held it would point at them.
    spared = concern.speaker if concern and kind == "dominant_speaker" and not addressee else None
    praise = _praise(own, kind, spared) or _praise(own, kind, None)
    followed = follow_up(*earlier, analyses) if earlier else None
    speakers = sorted({person.speaker for analysis in analyses for person in analysis.participants})
    seat = speakers.index(addressee) + 1 if addressee else 0
    praised, last = praise[0][0] if praise else "", followed.focus if followed else ""
    focus, ground = (concern.kind, "") if concern else next_goal(analyses, addressee, praised, last)
    # Praise for the very thing that the message asks for would read as a contradiction.
    praise = [(kind, quote) for n, (kind, quote) in enumerate(praise) if not n or kind != focus]
    return Brief(
        team=analyses[0].meeting.team,
        period=period,
        analyses=analyses,
        addressee=addressee,
        recipients=recipients,
        praise=praise,
        shared_floor=all(any(f.kind == "shared_floor" for f in a.standing) for a in analyses) and not addressee,
        focus=focus,
        ground=ground,
        concern=concern,
        follow_up=followed,
        seat=seat,
        earlier=earlier[0] if earlier else None,
    )


def _concern(analyses: Sequence[Analysis], addressee: str) -> Finding | None:
    """The most pressing concern. One about the share of talk must hold in every meeting that could show it."""
    for kind in _PERSONAL if addressee else [kind for kind in CONCERNS if kind != "too_little_talk"]:
        found = [f for a in analyses for f in a.standing if f.kind == kind and addressee in ("", f.speaker)]
        if kind in FLOOR:
            able = sum(kind in analysis.measured for analysis in analyses)
            found = [finding for finding in found if sum(f.speaker == finding.speaker for f in found) == able]
        if found:
            return max(found, key=lambda finding: finding.confidence)
    return None


def _praise(findings: list[Finding], concern: str, spared: str | None) -> list[tuple[str, Quote]]:
    clash = {"few_reasons": "gives_reasons"}.get(concern)
    praise: dict[str, Quote] = {}
    for finding in sorted(findings, key=lambda finding: -finding.rate):
        used = {quote.text for quote in praise.values()}
        quote = next((quote for quote in finding.quotes if quote.text not in used and quote.speaker != spared), None)
        # One good quote is better than a good one and a poor one.
        if quote and not finding.concern and finding.kind != clash and (not praise or finding.rate >= 0.5):
            praise.setdefault(finding.kind, quote)
    return list(praise.items())
