"""Say what has changed between two readings of a course."""

from collections import defaultdict
from collections.abc import Iterator

from teamlens.course.intake import FileReport, Intake
from teamlens.course.registry import KnownMeeting, Registry
from teamlens.course.text import count
from teamlens.intake.students import row_changes
from teamlens.store.consent import Withdrawal


def describe_changes(before: Intake, known: Registry, after: Intake, now: Registry) -> list[str]:
    """List the changes to teams, students and known meetings. New meetings show as new files."""
    names = {team.uid: team.name for team in now.teams}
    renamed = {team.name: names[team.uid] for team in known.teams if names[team.uid] != team.name}
    changes = [f"{old} is now called {new}." for old, new in renamed.items()]
    changes += _students(before, after, renamed)
    meetings = {one.meeting.uid: one for one in now.meetings}
    for old in known.meetings:
        changes += _meeting(old, meetings[old.meeting.uid], renamed)
    return changes


def _students(before: Intake, after: Intake, renamed: dict[str, str]) -> list[str]:
    earlier = {person.uid: person for person in (*before.people, *before.former)}
    had_roster = any(person.listed for person in earlier.values())
    changes: list[str] = []
    groups: dict[str, list[str]] = defaultdict(list)
    for new in (*after.people, *after.former):
        old = earlier.get(new.uid)
        if old and old.opted_out != new.opted_out:
            groups["Opted out" if new.opted_out else "No longer opted out"].append(new.name)
        if not had_roster or not new.listed:
            continue
        if not new.left and (not old or old.left or not old.listed):
            groups["New on the roster"].append(f"{new.name} ({new.team})" if new.team else new.name)
        elif old and new.left and not old.left:
            groups["No longer on the roster, and will be sent nothing"].append(new.name)
        elif old and not new.left:
            changes += row_changes(old, new, renamed)
    if had_roster and not any(person.listed and not person.left for person in after.people):
        changes.append("There is no roster any more, so nobody has an address.")
    return [f"{title}: {', '.join(names)}." for title, names in groups.items()] + changes


def _meeting(old: KnownMeeting, new: KnownMeeting, renamed: dict[str, str]) -> Iterator[str]:
    meeting = new.meeting
    title = f"{meeting.name} of {meeting.team}"
    if new.gone != old.gone:
        yield (
            f"{title} was removed from the course, as its file is gone."
            if new.gone
            else f"{title} is back in the course."
        )
    elif new.lines and not old.lines:
        yield (
            f"Another meeting was saved over {old.meeting.files[0]}. The earlier one, {title}, is kept. "
            "If it was the wrong file, remove it with `teamlens forget --meeting`."
        )
    elif meeting.signature != old.meeting.signature:
        yield f"{title} was corrected, and is now read from {meeting.files[0]}."
    if (team := renamed.get(old.meeting.team, old.meeting.team)) != meeting.team:
        yield f"{meeting.name} now counts as a meeting of {meeting.team}, and not of {team}."


def describe_withdrawal(withdrawal: Withdrawal) -> list[str]:
    changes = []
    if withdrawal.outbox_files:
        quoting = f", and all copies of {', '.join(withdrawal.quoting)}, which held their words"
        changes.append(
            f"For the opt-out, TeamLens deleted or shortened {count(withdrawal.outbox_files, 'file')} in the outbox: "
            f"the student's own copies{quoting if withdrawal.quoting else ''}."
        )
    if withdrawal.quoting:
        changes.append("If teammates have yet to get one of those messages, write them a new one in the review.")
    if withdrawal.reports:
        changes.append("For the opt-out, the reports were deleted. `teamlens report` writes them again.")
    return changes


def fresh_files(before: Intake, after: Intake) -> list[FileReport]:
    """Select the files that are new, have changed, or are read differently than they were."""
    known = {meeting.uid for meeting in before.meetings}
    of_new_meetings = {file for meeting in after.meetings if meeting.uid not in known for file in meeting.files}
    earlier = {report.path: _gist(report) for report in before.files}
    return [one for one in after.files if one.path in of_new_meetings or earlier.get(one.path) != _gist(one)]


def _gist(report: FileReport) -> tuple[object, ...]:
    return report.content, report.skipped, report.problem, report.notes
