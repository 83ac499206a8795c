"""A sheet for a rater who does not use the terminal, and a page of the transcripts that go with it.

The sheet holds nobody's words, so it can be kept and passed back freely. The page is on record, and `forget` takes it.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from markupsafe import Markup

from teamlens.course.errors import TeamLensError
from teamlens.course.text import printable
from teamlens.course.utterances import clock
from teamlens.output.tables import Choices, table_bytes
from teamlens.ratings.learner import Offer
from teamlens.ratings.model import QUESTION, SCALE
from teamlens.ratings.units import Unit
from teamlens.store import Store
from teamlens.store.ratings import SheetRow, Subject

_COLUMNS = ("id", "team", "meeting", "part", "rater", "rating (1 to 5)")
_ASKED = f"{QUESTION} {'; '.join(f'{value} {words}' for value, words in SCALE.items())}."
_PAGE = Markup(
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>Meetings to rate</title><style>'
    "body {{font: 16px/1.5 system-ui, sans-serif; max-width: 50em; margin: 2em auto; padding: 0 1em}}"
    "h2 {{margin-top: 2.5em; break-before: page}} p {{margin: .3em 0}} small {{color: #595959}}</style>"
    '<h1>Meetings to rate</h1><p>{}</p><p>Write each rating in {}.</p><ol start="2">{}</ol>{}</html>'
)


def write_sheet(
    store: Store, path: Path, rater: str, offers: Sequence[Offer], lines: Callable[[Unit], Iterable[Any]]
) -> Path:
    """Write the sheet, and return the page with the `lines` of each offer."""
    page = path.with_name(f"{path.stem}-transcripts.html")
    if path.suffix.lower() not in (".xlsx", ".csv"):
        raise TeamLensError(f"{path} must end in .xlsx or .csv.")
    if path.exists() or page.exists():
        raise TeamLensError(
            f"{path if path.exists() else page} exists, and someone may be rating from it. Name a new file."
        )
    # Second looks come first, which would give them away.
    offers = sorted(offers, key=lambda offer: (offer.unit.team, offer.unit.meeting.position, offer.unit.span or ()))
    rows, contents, sections = [list(_COLUMNS)], [], []
    with store.database.transaction():
        for offer in offers:
            unit = offer.unit
            row = SheetRow(subject=Subject.of(unit.meeting, unit.span), rater=rater, second_look=offer.second_look)
            id = store.ratings.hand_out(row)
            rows.append([printable(cell) for cell in (id, unit.team, unit.name, unit.part, rater, "")])
            title = ", ".join(rows[-1][1:4])
            contents.append(Markup('<li><a href="#{}">{}</a></li>').format(id, title))
            sections.append(Markup('<h2 id="{0}">Row {1}: {2} <small>{0}</small></h2>').format(id, len(rows), title))
            sections += [
                Markup("<p><small>{}</small> <b>{}</b> {}</p>\n").format(
                    clock(line.start), printable(line.speaker or "Unnamed"), printable(line.text)
                )
                for line in lines(unit)
            ]
        store.generated.note(page)
    html = _PAGE.format(_ASKED, path.name, Markup().join(contents), Markup().join(sections))
    store.database.access.write(page, html.encode(errors="replace"))
    choices = {_COLUMNS[-1]: Choices(list(map(str, SCALE)), _ASKED)}
    store.database.access.write(path, table_bytes(path, {"Ratings": rows}, choices))
    return page
