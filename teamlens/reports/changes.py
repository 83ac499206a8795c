"""What changed in a team from one period to the next, in words."""

from collections.abc import Iterator, Sequence

from teamlens.course.records import word_shares
from teamlens.reports.meeting import MeetingReport
from teamlens.reports.overview import Period, presence, shifts
from teamlens.reports.points import Place, Point, finding_point

_MARKED_SHARE = 0.15
"""Shares of the talk move by less than this from one agenda to the next."""


def changes(
    earlier: Period, later: Period, before: Sequence[MeetingReport], after: Sequence[MeetingReport]
) -> Iterator[Point]:
    """Yield the concerns that came or went, who came or went, and the shares and scores that moved markedly."""
    team, name = after[-1].team, after[-1].name

    def fact(words: str, student: str = "") -> Point:
        lines = [line.number for line in after[-1].lines if line.speaker == student] if student else []
        return Point("fact", team, name, words, places=tuple(Place(name, line) for line in lines), student=student)

    measured = {kind for meeting in after for kind in meeting.analysis.measured}
    for meetings, other, word in ((after, earlier, "New"), (before, later, "No longer found")):
        found = {(f.kind, f.speaker): (m, f) for m in meetings for f in m.analysis.standing if f.concern}
        for key, (meeting, finding) in found.items():
            if key not in other.concerns and (meetings is after or finding.kind in measured):
                one = finding_point(meeting, finding)
                yield Point("fact", team, meeting.name, f"{word}: {one.title}", "", one.places, one.best, one.student)
    then, now = (presence(headline.attendance for headline in period.meetings) for period in (earlier, later))
    moves = {
        ("absent", "present"): "{} is heard again",
        ("present", "absent"): "{} was not heard this time",
        (None, "present"): "{} is new to the team",
        (None, "absent"): "{} is new to the team, and was not heard",
        ("present", None): "{} is no longer in the team",
        ("absent", None): "{} is no longer in the team",
    }
    # A transcript that names no student says nothing of who is in the team.
    for student in dict.fromkeys([*now, *then]) if then and now else ():
        if words := moves.get((then.get(student), now.get(student))):
            yield fact(words.format(student), student)
    # A meeting with too little talk for a verdict measures nothing, and its shares are mostly chance.
    old, new = (word_shares([one.analysis for one in some if one.analysis.measured]) for some in (before, after))
    for student in (student for student in new if abs(new[student] - old.get(student, new[student])) >= _MARKED_SHARE):
        more = "more" if new[student] > old[student] else "less"
        yield fact(f"{student} talked {more}: {new[student]:.0%} of the words, from {old[student]:.0%}", student)
    for title, was, is_now in shifts(earlier, later):
        yield fact(f"{title} {'rose' if is_now > was else 'fell'} from {was:.2f} to {is_now:.2f}")
