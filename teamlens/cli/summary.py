"""What `run` tells the user when it ends."""

from typing import Any

from teamlens.cli.changes import withdrawn
from teamlens.cli.terminal import say
from teamlens.course.feedback import RULES, Status
from teamlens.course.flags import FLAG_LIMITS, FLAG_TITLES
from teamlens.course.intake import FileReport
from teamlens.course.text import count
from teamlens.pipeline import Course, RunResult

_NAMED = 20


def summary(course: Course, result: RunResult) -> dict[str, Any]:
    intake, waiting = result.intake, [item for item in course.feedback() if item.status == Status.DRAFT]
    headlines = course.store.meetings.headlines()
    return {
        "ok": result.ok,
        "files": [report.model_dump() for report in intake.files],
        "teams": len({meeting.team for meeting in intake.meetings}),
        "meetings": len(intake.meetings),
        "scored": result.scored,
        "unscored": [f"{one.meeting.team}, {one.meeting.name}" for one in headlines if not one.scored],
        "flags": [
            {"team": one.meeting.team, "meeting": one.meeting.name, "kind": f.kind, "lines": [q.line for q in f.quotes]}
            for one in headlines
            for f in one.flags
            if not f.read
        ],
        "changes": result.changes,
        "undrafted": result.undrafted,
        "doubts": intake.doubts,
        "drafted": len(result.drafted),
        "withdrawn": [item.id for item in result.withdrawn],
        "waiting": len(waiting),
        "waiting_by_rules": sum(item.drafted_by == RULES for item in waiting),
        "unsettled_speakers": len(intake.questions),
        "experiment": result.experiment,
        "llm": vars(result.llm) if result.llm else None,
    }


def _file(report: FileReport) -> str:
    if report.problem:
        return "could not be read (see below)"
    if report.skipped:
        return f"skipped: {report.skipped}"
    teams = ", ".join(report.teams) if len(report.teams) <= 2 else count(len(report.teams), "team")
    held = [count(report.speakers, "speaker"), count(report.lines, "line")] if report.lines else []
    held += [count(report.students, "student")] if report.students else []
    return ", ".join(part for part in (report.format, teams, *held) if part)


def _print_files(result: RunResult) -> None:
    """List the files that are new or changed, name those that are still left out, and say what else has changed."""
    for report in result.fresh:
        say(f"{report.path}: {_file(report)}")
        for note in report.notes:
            say(f"  Note: {note}")
    fresh = {report.path for report in result.fresh}
    rest = [report for report in result.intake.files if report.path not in fresh]
    if unchanged := sum(bool(report.content and not report.skipped) for report in rest):
        say(f"{count(unchanged, 'file')} unchanged since the last run.")
    if skipped := [report.path for report in rest if report.skipped]:
        more = f" and {len(skipped) - _NAMED} more" if len(skipped) > _NAMED else ""
        say(f"Skipped as before: {', '.join(skipped[:_NAMED])}{more}. To see why, run again with --json.")
    for change in result.changes:
        say(change)


def print_summary(course: Course, result: RunResult, folder: str) -> None:
    facts = summary(course, result)
    _print_files(result)
    meetings, teams = count(facts["meetings"], "meeting"), count(facts["teams"], "team")
    say(f"\n{meetings} of {teams}; {facts['scored']} new or changed.")
    for meeting in facts["unscored"]:
        say(f"{meeting} is not in English, the only language that the models cover. Only participation was measured.")
    say(f"{count(facts['drafted'], 'new draft')}; {facts['waiting']} waiting for review.")
    for line in (*result.undrafted, *result.experiment, *map(withdrawn, result.withdrawn)):
        say(line)
    for doubt in result.intake.doubts:
        say(f"Please check: {doubt}")
    if llm := result.llm:
        say(f"LLM: {count(llm.calls, 'call')} and {count(llm.tokens, 'token')}; {llm.cached} stored replies reused.")
        for meeting in llm.unjudged:
            say(f"The LLM gave no usable judgment of {meeting}.")
    if by_rules := facts["waiting_by_rules"]:
        why = "the LLM gave no usable draft; the review says why" if course.settings.llm else "no LLM was used"
        say(f"{count(by_rules, 'waiting draft')} came from the built-in rules ({why}).")
    if questions := facts["unsettled_speakers"]:
        say(f"{count(questions, 'speaker')} to identify: press w in the review, or see `teamlens speakers {folder}`.")
    _print_flags(facts["flags"])
    say(f"Next: teamlens review {folder}")


def _print_flags(flags: list[dict[str, Any]]) -> None:
    """Say where each unread flag is. Its words stay out, as this output often ends in a log."""
    say(f"\n{count(len(flags), 'flag')} to read in the review." if flags else "\nThere are no unread flags.")
    for flag in sorted(flags, key=lambda flag: list(FLAG_TITLES).index(flag["kind"])):
        say(f"  {FLAG_TITLES[flag['kind']]}. {flag['team']}, {flag['meeting']}, line {flag['lines'][0]}.")
    say(f"{FLAG_LIMITS}\n")
