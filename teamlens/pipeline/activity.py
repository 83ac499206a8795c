"""Say what the logs in a course's `logs` folder show of a task's owner. No finding rests on it."""

import datetime
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from teamlens.course.errors import TeamLensError
from teamlens.course.roster import Student
from teamlens.course.settings import Settings
from teamlens.course.text import count

LOGS = "logs"


@dataclass
class Activity:
    """Each student's commits and other logged events, by day."""

    days: dict[str, Counter[tuple[datetime.date, str]]] = field(default_factory=lambda: defaultdict(Counter))
    last_day: datetime.date | None = None
    problems: list[str] = field(default_factory=list)
    """Why a log could not be used."""

    def describe(self, owner: str | None, since: datetime.date | None, until: datetime.date | None) -> str:
        """Describe an owner's activity from one meeting's day to the next's, or to the end of the logs."""
        if not (owner and since and self.last_day):
            return ""
        if self.last_day < since:
            return "The logs end before this meeting."
        if owner not in self.days:
            return "Their name and address were not found in the activity logs."
        own = {key: times for key, times in self.days[owner].items() if since <= key[0] <= (until or self.last_day)}
        span = "up to the next meeting" if until else "since this meeting"
        totals = {noun: sum(times for (_, kind), times in own.items() if kind == noun) for noun in ("commit", "event")}
        amounts = " and ".join(count(total, noun) for noun, total in totals.items() if total)
        days = count(len({day for day, _ in own}), "day")
        return f"{amounts} on {days} {span}." if own else f"Nothing in the logs {span}."


def read_logs(folder: Path, settings: Settings, people: Sequence[Student]) -> Activity:
    """Read every repository and table in `logs`. An event is a student's only under their whole name, address or id."""
    activity = Activity()
    if not (folder / LOGS).is_dir():
        return activity
    from teamlens.intake.names import Directory
    from teamlens.readers.activity import is_repository, read_activity
    from teamlens.readers.activity.log import CO_AUTHORS

    directory = Directory(people)
    for path in sorted(path for path in (folder / LOGS).iterdir() if not path.name.startswith((".", "~$"))):
        try:
            log = read_activity(path, settings.reading)
        except TeamLensError as error:
            activity.problems.append(f"Not used as an activity log: {error}")
            continue
        if not log.dated:
            activity.problems.append(f"Not used as an activity log: {path.name} has no dates.")
            continue
        events, noun = log.events.dropna(subset="time"), "commit" if is_repository(path) else "event"
        for seconds, actor, others in zip(events["time"], events["actor"], events["co_authors"], strict=True):
            day = datetime.date(1970, 1, 1) + datetime.timedelta(days=seconds // 86_400)
            activity.last_day = max(day, activity.last_day or day)
            for name in filter(None, (actor, *others.split(CO_AUTHORS))):
                found = [
                    people[at] for at in directory.match(log.addresses.get(name, "")).full or directory.match(name).full
                ]
                if len({person.name for person in found}) == 1 and not found[0].opted_out:
                    activity.days[found[0].name][day, noun] += 1
    return activity
