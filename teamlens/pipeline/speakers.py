"""Find the speaker labels that wait for the instructor, without a run."""

from pathlib import Path

from teamlens.course.intake import Intake
from teamlens.intake.course import read_course
from teamlens.pipeline.course import Course
from teamlens.pipeline.reading import list_waiting
from teamlens.store import Store
from teamlens.store.known import recall


def read_speakers(folder: Path) -> Intake:
    """Read the folder as the last run did, and list its waiting labels in the file of answers."""
    with Course.as_last_run(folder) as course:
        if Store.exists(folder):
            # The old answers follow their files first, or a new one would later be taken for one of them.
            course.catch_up()
        reading = read_course(folder, course.settings, recall(folder))
    list_waiting(folder, reading)
    return reading.intake
