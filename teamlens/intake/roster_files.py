"""Choose among a course's rosters: a new download replaces the old, and where two disagree the newer stands."""

from collections import defaultdict

from teamlens.course.intake import FileReport
from teamlens.course.roster import Student
from teamlens.course.utterances import Role
from teamlens.intake import people, versions
from teamlens.intake.students import Pair, pair_rows, row_changes
from teamlens.readers.rosters import Roster


def current_roster(files: list[tuple[FileReport, Roster]], doubts: list[str]) -> list[Student]:
    """Join the rosters into one list of people. What only the instructor can decide is added to `doubts`."""
    ordered = sorted(files, key=lambda file: (file[0].arrived, file[1].id_rank, versions.name_order(file[0].path)))
    listing: dict[str, list[int]] = defaultdict(list)
    for at, (_, roster) in enumerate(ordered):
        for key in _keys(roster):
            listing[key].append(at)
    current = []
    # Oldest first, as each version is most like the next.
    for at, older in enumerate(ordered):
        newer = sorted({other for key in _keys(older[1]) for other in listing[key] if other > at})
        if not any(_replaces(ordered[other], older) for other in newer):
            current.append(older)
    return people.merge([roster for _, roster in current], [report for report, _ in current], doubts)


def _keys(roster: Roster) -> set[str]:
    return {key for row in roster.students for key in (row.name, row.email, row.id) if key}


def _replaces(newer: tuple[FileReport, Roster], older: tuple[FileReport, Roster]) -> bool:
    """Say whether one is a later version of the other.

    If so, hand on what only the older says, and mark it replaced.
    """
    (new_report, new), (old_report, old) = newer, older
    if new.format != old.format or not versions.is_newer(new_report, old_report) or _facts(old) - _facts(new):
        return False
    pairs = pair_rows(old.students, new.students)
    # A short list of corrections, or another section's roster, adds to the first and does not replace it.
    share, names = len(pairs) / max(len(old.students), 1), (new_report.path, old_report.path)
    whole = versions.in_series(*names) or len(new.students) >= 0.75 * len(old.students)
    if not (share > 0.5 and whole) and not (share > 0.25 and versions.named_alike(*names)):
        return False
    old_report.skipped = f"{new_report.path} is a newer version of it."
    if old_report.arrived == new_report.arrived:
        # No run has seen only the older one, so none will say what changed.
        new.notes += [change for before, row in pairs for change in row_changes(before, row, {})]
        if dropped := {row.name for row in old.students} - {before.name for before, _ in pairs}:
            new.notes.append(f"It no longer lists {', '.join(sorted(dropped))}.")
    _hand_on(old, new, pairs)
    return True


def _facts(roster: Roster) -> set[str]:
    return {fact for fact in ("name", "email", "team", "id") if any(getattr(row, fact) for row in roster.students)}


def _hand_on(old: Roster, new: Roster, pairs: list[Pair]) -> None:
    """Copy to a new download what the instructor added to the old by hand: consent, roles and aliases."""
    has_roles = any(row.role != Role.STUDENT for row in new.students)
    for before, row in pairs:
        if before.opted_out and row.consent_listed and not row.opted_out:
            new.notes.append(f"{row.name} is still opted out in an older roster. To take them back, remove that file.")
        row.opted_out |= before.opted_out
        row.consent_listed |= before.consent_listed
        row.role = row.role if has_roles else before.role
        row.aliases = list(dict.fromkeys([*row.aliases, *before.aliases, *{before.name} - {row.name}]))
    paired = {id(before) for before, _ in pairs}
    new.students += [row for row in old.students if id(row) not in paired and (row.opted_out or row.role == Role.STAFF)]
