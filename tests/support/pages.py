"""Write a course's reports, and read them as a person would."""

import csv
import html
import re

from teamlens.pipeline import Course


def report(folder, out=None):
    with Course(folder) as course:
        return course.report(out)


def words(path):
    """What a reader sees."""
    page = re.sub(r"<style>.*</style>", "", path.read_text("utf-8"), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", page)).split())


def page(folder, pattern):
    [path] = (folder / "reports").glob(pattern)
    return words(path)


def table(folder, name):
    with (folder / "reports" / "instructor" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))
