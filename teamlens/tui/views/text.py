"""The only way by which text reaches the screen: never as markup, and without terminal escapes."""

from collections.abc import Iterable

from textual.content import Content

from teamlens.course.text import printable

MUTED, GOOD, WARN, BAD, ACCENT = "$foreground 65%", "$text-success", "$text-warning", "$text-error", "$text-primary"
BLANK = Content("")

Piece = Content | str | tuple[str, str]
"""Plain text, or text with its style."""


def ink(*pieces: Piece) -> Content:
    return _content(pieces[0]) if len(pieces) == 1 else BLANK.join(map(_content, pieces))


def _content(piece: Piece) -> Content:
    if isinstance(piece, Content):
        return piece
    text, style = (piece, "") if isinstance(piece, str) else piece
    text = printable(text).replace("\t", " ")
    return Content.styled(text, style) if style and text else Content(text)


def cell(text: str, width: int, style: str = "") -> Content:
    """Cut or pad text to exactly `width` cells of one line."""
    return fit(ink((text.replace("\n", " "), style)), width)


def fit(content: Content, width: int) -> Content:
    return content.truncate(width, ellipsis=True, pad=True) if width > 0 else BLANK


def wrap(width: int, *pieces: Piece, lead: Piece = "") -> list[Content]:
    """Wrap a paragraph, indented under `lead`."""
    body, start = ink(*pieces), _content(lead)
    room = max(width - start.cell_length, 10)
    lines = [body] if body.cell_length <= room and "\n" not in body.plain else body.wrap(room)
    return [start + line if n == 0 else line.pad_left(start.cell_length) for n, line in enumerate(lines)]


def heading(text: str, width: int) -> Content:
    title = ink((text.replace("\n", " "), f"bold {ACCENT}"), " ")
    return fit(title + ink(("─" * (width - title.cell_length), "$foreground 20%")), width)


def sections(parts: Iterable[list[Content]]) -> list[Content]:
    """Join the parts that are not empty, with a blank line between them."""
    return [line for part in parts if part for line in (*part, BLANK)][:-1]
