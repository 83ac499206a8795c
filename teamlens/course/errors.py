"""The one error that reaches users."""

from teamlens.course.text import printable


class TeamLensError(Exception):
    """A refusal in plain words: what went wrong, where, and what to do. Front ends print it with no traceback."""

    def __rich__(self) -> object:
        """Give what Textual prints, in place of a traceback, if this ends the review."""
        from rich.text import Text

        return Text(printable(str(self)))
