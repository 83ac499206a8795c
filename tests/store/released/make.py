"""Store a course as release 0.1.0 (commit 986d906) did. Run it with that release: `python make.py EMPTY_FOLDER`.

Its people and talk come from the sample course, and are invented and model-written.
"""

import json
import shutil
import sqlite3
import sys
from pathlib import Path

import teamlens

here, folder = Path(__file__).parent, Path(sys.argv[1])
shutil.copytree(here / "course", folder, dirs_exist_ok=True)
with teamlens.Course(folder, level="both", all_periods=True) as course:
    course.run()
    course.forget(student="Farah Siddiqui")
    course.forget(meeting="2026-09-15", team="Wren")
    course.run()
    messages = course.store.feedback
    drafts = [item for item in course.feedback() if item.status == "draft"]
    first, second = ([item for item in drafts if item.period == week] for week in ("2026-W38", "2026-W39"))
    messages.edit(first[0], f"{first[0].text}\n\nCome and see me on Friday.", "instructor")
    course.approve(*(item.id for item in first), by="instructor")
    course.send("files", by="instructor")
    course.run()
    second = [item for item in course.feedback() if item.status == "draft"]
    for number, item in enumerate(second):
        if number % 3 == 0:
            messages.edit(item, f"A note in my own words, number {number}.", "assistant")
        elif number % 3 == 1:
            course.approve(item.id, by="instructor")
        else:
            messages.reject(item, "instructor")
    for value, analysis in enumerate(course.meetings(), 2):
        course.ratings.rate(course.ratings.offer(analysis.meeting.team, analysis.meeting.name), value, "assistant")
    (here / "export.json").write_text(json.dumps(course.export()) + "\n", encoding="utf-8")
with sqlite3.connect(folder / ".teamlens" / "course.db") as store:
    (here / "store.sql").write_text("\n".join([*store.iterdump(), "PRAGMA user_version = 1;\n"]), encoding="utf-8")
