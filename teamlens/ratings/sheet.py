"""A sheet for a rater who does not use the terminal, and a page of the transcripts that go with it.

The sheet holds nobody's words, so it can be kept and passed back freely. The page is on record, and `forget` takes it.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from teamlens.output.tables import Choices, require_new_sheet, table_bytes
from teamlens.ratings.learner import Offer
from teamlens.ratings.model import QUESTION, SCALE
from teamlens.ratings.units import Unit
from teamlens.reports.meeting import TranscriptLine
from teamlens.reports.pages import environment
from teamlens.store import Store
from teamlens.store.ratings import SheetRow, Subject

_COLUMNS = ("id", "team", "meeting", "part", "rater", "rating (1 to 5)")
_ASKED = f"{QUESTION} {'; '.join(f'{value} {words}' for value, words in SCALE.items())}."


def write_sheet(
    store: Store, path: Path, rater: str, offers: Sequence[Offer], lines: Callable[[Unit], Iterable[TranscriptLine]]
) -> Path:
    """Write the sheet, and return the page with the `lines` of each offer."""
    page = path.with_name(f"{path.stem}-transcripts.html")
    require_new_sheet(path, page)
    # Second looks come first, which would give them away.
    offers = sorted(offers, key=lambda offer: (offer.unit.team, offer.unit.meeting.position, offer.unit.span or ()))
    rows, sections = [_COLUMNS], []
    with store.database.transaction():
        for offer in offers:
            unit = offer.unit
            row = SheetRow(subject=Subject.of(unit.meeting, unit.span), rater=rater, second_look=offer.second_look)
            id = store.ratings.hand_out(row)
            rows.append((id, unit.team, unit.name, unit.part, rater, ""))
            sections.append((id, f"{unit.team}, {unit.name}, {unit.part}", lines(unit)))
        store.generated.note(page)
    template = environment("teamlens.ratings").get_template("transcripts.html")
    html = template.render(question=_ASKED, sheet=path.name, sections=sections)
    store.database.access.write(page, html.encode(errors="replace"))
    choices = {_COLUMNS[-1]: Choices(list(map(str, SCALE)), _ASKED)}
    store.database.access.write(path, table_bytes(path, {"Ratings": rows}, choices))
    return page
