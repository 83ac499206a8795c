"""Tell which of two files is newer, from what the course has seen before. A file's time of saving says nothing."""

import re
from pathlib import PurePosixPath

from teamlens.course.intake import FileReport
from teamlens.course.registry import Registry
from teamlens.course.text import natural_key
from teamlens.intake import paths

_DOWNLOAD = re.compile(r" ?\((\d{1,3})\)$")


def date_arrivals(reports: list[FileReport], earlier: list[FileReport], registry: Registry) -> None:
    """Set each file's `arrived` and `edited`. A copy, or a file that was only moved, is as old as its content."""
    before, now = {report.path: report for report in earlier}, 2 * registry.readings
    by_content = {report.content: report for report in earlier}
    for report in (report for report in reports if report.content):
        old, first_seen = before.get(report.path), registry.versions.get(report.content)
        if old and old.content in ("", report.content) and (old.lines or old.students):
            report.arrived, report.edited = old.arrived, old.edited
        elif old and old.content:
            # Going back to an earlier content is a change too, but yields to one that was made at the same time.
            report.arrived, report.edited = now - (first_seen is not None), True
        elif first_seen is None or _downloaded_again(report, earlier):
            report.arrived = now
        elif same := by_content.get(report.content):
            report.arrived, report.edited = same.arrived, same.edited
        else:
            report.arrived = first_seen
    for report in (report for report in reports if report.content):
        registry.versions.setdefault(report.content, report.arrived)


def _downloaded_again(report: FileReport, earlier: list[FileReport]) -> bool:
    """Say whether it is a roster named as the next download, which may well say what an older one did."""
    if not report.students:
        return False
    series = [old for old in earlier if old.students and in_series(old.path, report.path)]
    return bool(series) and all(is_later_name(report.path, old.path) for old in series)


def _series(path: str) -> str:
    return re.sub(r"\d+", "", _DOWNLOAD.sub("", paths.stem(PurePosixPath(path))))


def named_alike(one: str, other: str) -> bool:
    """Say whether two files in any folders have one name, but for what marks a copy or a new download."""
    return paths.original_stem(PurePosixPath(one)) == paths.original_stem(PurePosixPath(other))


def in_series(one: str, other: str) -> bool:
    """Say whether two files of one folder are named alike but for their numbers, as downloads and dated exports are."""
    return PurePosixPath(one).parent == PurePosixPath(other).parent and _series(one) == _series(other)


def name_order(path: str) -> tuple[object, ...]:
    """Make a sort key by which "Groups (1).csv" follows "Groups.csv"."""
    stem = paths.stem(PurePosixPath(path))
    download = _DOWNLOAD.search(stem)
    return natural_key(_DOWNLOAD.sub("", stem)), int(download[1]) if download else 0


def is_later_name(one: str, other: str) -> bool:
    return in_series(one, other) and name_order(one) > name_order(other)


def is_newer(one: FileReport, other: FileReport) -> bool:
    """Say whether it is known to be: it arrived later or, arriving with the other, is the next in a series."""
    return one.arrived > other.arrived or (one.arrived == other.arrived and is_later_name(one.path, other.path))
