"""A store that holds only messages, which is all that delivery needs."""

from teamlens.course.feedback import Feedback, Recipient
from teamlens.pipeline import Course
from teamlens.store import Store

ADA = Recipient(name="Ada Quill", email="ada@example.edu")
BRAM = Recipient(name="Bram Muñoz", email="bram@example.edu")
CLEO = Recipient(name="Cleo Vance", email="cleo@example.edu")
TEXT = "Hello team,\n\nYou gave reasons: “steel, because it carries more”.\n.\nNext time, hear from everyone."


def queue(folder, to=(ADA, BRAM, CLEO), text=TEXT, *, approve=True, team="Team 1", level="team"):
    """Add one message, and return its id."""
    folder.mkdir(exist_ok=True)
    draft = Feedback(
        team=team, period="2026-W38", meetings=["m"], level=level, recipients=list(to), text=text, drafted_text=text
    )
    with Store(folder, create=True) as store:
        item = store.feedback.add(draft)
        return (store.feedback.approve(item, "Dr Reyes") if approve else item).id


def send(folder, via, **options):
    """Each recipient's outcome, by first name."""
    with Course(folder, **options) as course:
        return {outcome.parcel.recipient.name.split()[0]: outcome.status for outcome in course.send(via)}


def status(folder, id):
    with Course(folder) as course:
        return next(item["status"] for item in course.export()["feedback"] if item["id"] == id)


def approve(folder, id):
    with Course(folder) as course:
        course.approve(id)
