"""How long work tells a front end what it is doing."""


class Progress:
    """Says nothing. Front ends override it."""

    def stage(self, label: str, total: int) -> None:
        """Begin a stage of `total` steps."""

    def advance(self, steps: int = 1) -> None:
        """Count more steps of the present stage as done."""

    def say(self, message: str) -> None:
        """Tell the user something now, and not only at the end."""
