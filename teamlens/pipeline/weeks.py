"""Keep what rests on several meetings true in the store: tasks' status, attendance, and corrections."""

from collections.abc import Sequence

from teamlens.course.corrections import Correction
from teamlens.course.feedback import digest
from teamlens.course.minutes import Item
from teamlens.course.progress import Progress
from teamlens.course.quote import Quote
from teamlens.course.settings import Settings
from teamlens.pipeline.activity import read_logs
from teamlens.store import Store


def follow_teams(store: Store, settings: Settings, progress: Progress, only: str | None = None) -> set[str]:
    """Work out afresh the teams whose meetings, corrections or logs have changed, or `only` one; return their names."""
    intake, changed = store.meetings.intake(), set()
    activity = read_logs(store.folder, settings, intake.people)
    for problem in activity.problems:
        progress.say(problem)
    teams = {person.name: {person.team, *person.teams} for person in intake.people}
    for team, stamps in store.meetings.fingerprints(only).items():
        questions = [question for question in intake.questions if question.team == team]
        logged = [(name, sorted(days.items())) for name, days in activity.days.items() if team in teams[name]]
        with store.database.transaction():
            corrections = store.corrections.all(team)
            key = digest([stamp[:-1] for stamp in stamps], questions, corrections, logged, activity.last_day)[:16]
            if all(stamp[-1] == key for stamp in stamps):
                continue
            from teamlens.analysis.weeks import follow_team

            analyses = store.meetings.analyses(team)
            judgments = {a.meeting.name: store.meetings.judgment(team, a.meeting.name) for a in analyses}
            judged = {
                name: judgment.summary.tasks for name, judgment in judgments.items() if judgment and judgment.summary
            }
            weeks = follow_team(analyses, questions, _located(store, team, corrections), judged)
            for analysis, later in zip(weeks, [*weeks[1:], None], strict=True):
                until = later.meeting.date if later else None
                for task in (*analysis.summary.tasks, *(analysis.judged_tasks or ())):
                    task.activity = activity.describe(task.owner, analysis.meeting.date, until)
                analysis.task_talk.followed = key
                store.meetings.update(analysis)
            changed.add(team)
    return changed


def _located(
    store: Store, team: str, corrections: Sequence[tuple[str, Correction]]
) -> dict[str, list[tuple[Correction, list[Item]]]]:
    """Give each correction its lines, with a clarity of 0 for those that no message may quote."""
    from teamlens.analysis.gate import quotable
    from teamlens.analysis.weeks import locate

    found: dict[str, list[tuple[Correction, list[Item]]]] = {}
    for meeting in dict(corrections):
        lines = store.meetings.lines(team, meeting)
        if lines.empty:
            continue
        starts = lines["start"].dropna().to_dict()
        said = [
            Quote(meeting=meeting, line=number, speaker=speaker, start=starts.get(number), text=text)
            for number, speaker, text in zip(lines.index, lines["speaker"], lines["text"], strict=True)
        ]
        for correction in (correction for name, correction in corrections if name == meeting):
            quotes = locate(correction.lines, said)
            allowed = quotable(lines, [quote.line for quote in quotes])
            items = [Item(**dict(quote), clarity=fit) for quote, fit in zip(quotes, allowed, strict=True)]
            found.setdefault(meeting, []).append((correction, items))
    return found
