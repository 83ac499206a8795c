"""Run a course against the scripted LLM."""

from teamlens import Course
from teamlens.eval.scripted_llm import messages, reading, shape_of

MODEL = "openai:scripted"


def run(folder, server, llm=MODEL, **options):
    """The run's result, the live drafts, and the judgment of Team 1's first week."""
    with Course(folder, llm=llm, base_url=server.url, **options) as course:
        result = course.run()
        live = [item for item in course.feedback() if item.status != "superseded"]
        return result, live, course.store.meetings.judgment("Team 1", "week1")


def only(shape, answer):
    return lambda request: answer if shape_of(request) == shape else None


def contrary(request):
    """Rates alternately low and high, so that it must disagree with the classifiers somewhere."""
    if shape_of(request) == "Notes":
        return reading(request, "low") | {"negotiation": {"lines": [1], "level": "high"}}
    return None


def writes(text, lines=(1,), notes=None, **changes):
    """Notes these things, and always praises in these words."""

    def script(request):
        if shape_of(request) == "Messages":
            return messages(request, went_well=[{"lines": list(lines), "text": text}], **changes)
        return reading(request) | (notes or {}) if shape_of(request) == "Notes" else None

    return script
