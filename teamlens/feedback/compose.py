"""Put a message together from its paragraphs, whoever wrote them."""

import re
from collections.abc import Mapping
from typing import Any

from teamlens.course.feedback import Feedback
from teamlens.course.settings import CourseContext
from teamlens.course.text import printable
from teamlens.feedback.brief import Brief
from teamlens.intake.names import is_anonymous
from teamlens.prompts import Prompts

PARAGRAPHS = ("greeting", "follow_up", "went_well", "work_on", "next_step")
"""What `message.j2` lays out, besides the signature."""

_FIRST_LAST = re.compile(
    r"(?!(?:dr|mrs?|ms|mx|prof|speaker|student|guest|the) )([^\W\d_]{2,}(?:-[^\W\d_]+)?) [^\W\d_][^\s\d]+", re.I
)


def greeting_name(name: str) -> str:
    """Give the name by which a message calls someone, or "" for a label such as "SPEAKER_01" or "B"."""
    if len(name) < 2 or re.search(r"[\d_@]", name) or is_anonymous(name):
        return ""
    # Only "First Last" shows which part is the given name. Any other is used whole.
    plain = _FIRST_LAST.fullmatch(name)
    return plain[1] if plain else name


def compose(
    brief: Brief, prompts: Prompts, course: CourseContext, paragraphs: Mapping[str, str], **fields: Any
) -> Feedback:
    """Lay out the `PARAGRAPHS` that are given, sign them and address them. `fields` are those of `Feedback`."""
    parts = dict.fromkeys(PARAGRAPHS, "") | dict(paragraphs)
    text = printable(prompts.prompt("message", **parts, signature=course.signature))
    return Feedback(
        team=brief.team,
        period=brief.period,
        meetings=[analysis.meeting.name for analysis in brief.analyses],
        level=brief.level,
        recipients=brief.recipients,
        addressee=brief.addressee,
        text=text,
        drafted_text=text,
        **fields,
    )
