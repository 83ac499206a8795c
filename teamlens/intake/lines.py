"""Gather the course's lines, with the right person on each and none that may not be read."""

from collections.abc import Callable
from dataclasses import dataclass, field

from teamlens.course.intake import Meeting
from teamlens.course.packed_lines import PackedLines
from teamlens.course.registry import KeptLine, KnownMeeting
from teamlens.course.roster import Student
from teamlens.course.utterances import Role
from teamlens.intake.meetings import MeetingFiles, timeline
from teamlens.intake.parts import Part
from teamlens.intake.speakers import Speakers

Row = tuple[str, float, float, str, str, str]
"""Speaker, start, end, text, role and medium."""


@dataclass
class CourseLines:
    """The lines as they are gathered. Those of students who opted out or were forgotten never enter."""

    packed: PackedLines = field(default_factory=PackedLines)
    heard: dict[str, set[str]] = field(default_factory=dict)
    """By a meeting's id: who has a line in it, or may have."""
    people: dict[str, dict[str, Student]] = field(default_factory=dict)
    """By a meeting's id: the person behind each label."""
    staff: dict[tuple[str, str], list[tuple[float, float]]] = field(default_factory=dict)
    """For each meeting that has a recording, when staff and peer leaders spoke."""

    def add(self, sources: MeetingFiles, speakers: Speakers, redact: Callable[[str], str]) -> KnownMeeting:
        """Add a meeting's lines, and return what is to be remembered of it."""
        order = timeline(sources)
        shown: dict[Part, dict[str, tuple[str, str]]] = {}
        heard, people = self.heard.setdefault(sources.uid, set()), self.people.setdefault(sources.uid, {})
        for part in sources.parts:
            labels = dict.fromkeys(line.speaker for line in part.lines)
            attributions = {label: speakers.resolve(label, part, sources.name) for label in labels}
            shown[part] = {label: (v.name, v.role.value) for label, v in attributions.items() if not v.withheld}
            people |= {label: v.person for label, v in attributions.items() if v.person and not v.withheld}
            heard |= {name for name, _ in shown[part].values()}
            if heard:
                heard |= {name for v in attributions.values() if v.question for name in v.question.candidates}
        rows: list[Row] = []
        for part, row in order:
            label, start, end, text = part.lines[row]
            if who := shown[part].get(label):
                rows.append((who[0], start, end, redact(text), who[1], part.media[row]))
        if sources.recordings:
            leading = (row for row in rows if row[4] in (Role.STAFF, Role.PEER_LEADER))
            self.staff[sources.team, sources.name] = [(start, end) for _, start, end, *_ in leading if end > start]
        if not rows:
            sources.parts[0].reports[0].notes.append(
                f"Every line of {sources.name} may be that of a student who opted out, so it was left out. To go on, "
                "say who its speakers are (`teamlens speakers` lists them). If it is in no team's folder, move it."
            )
        known = _remembered(sources, rows, len(order) - len(rows))
        self.packed.add(known.meeting, rows)
        return known


def _remembered(sources: MeetingFiles, rows: list[Row], withheld: int) -> KnownMeeting:
    part, earlier, meeting = sources.parts[0], sources.earlier, sources.meeting()
    meeting.withheld = withheld
    known = KnownMeeting(
        meeting=meeting, sketch=sources.sketch, arrived=part.reports[0].arrived, filed_under=part.filed_under
    )
    if earlier:
        teams = dict.fromkeys([*earlier.former_teams, earlier.meeting.team])
        known.former_teams = [team for team in teams if team != meeting.team]
    if earlier and part.kept:
        known.meeting = _as_before(meeting, earlier.meeting)
        known.filed_under, known.arrived = earlier.filed_under, earlier.arrived
        if earlier.lines or meeting.files[:1] != earlier.meeting.files[:1]:
            known.lines = [
                KeptLine(speaker=speaker, start=start, end=end, text=text, medium=medium)
                for speaker, start, end, text, _, medium in rows
            ]
        else:
            known.meeting.files = earlier.meeting.files
    return known


def _as_before(meeting: Meeting, before: Meeting) -> Meeting:
    """Restore to a meeting that is read from stored lines what only its files could show."""
    kept = {key: getattr(before, key) for key in ("marks", "by_voice", "separated", "withheld_tracks")}
    measured = {} if meeting.withheld else {"signals": before.signals, "notes": before.notes}
    return meeting.model_copy(update=kept | measured | {"withheld": before.withheld + meeting.withheld})
