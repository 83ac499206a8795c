"""Canvas: a comment on each student's submission. No request holds a field that could change a grade."""

import html
from contextlib import suppress
from functools import cached_property
from typing import Any

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Recipient
from teamlens.delivery.accounts import Accounts
from teamlens.delivery.canvas_api import CanvasAPI
from teamlens.delivery.route import NoAddress, Parcel, Route, Unavailable, Uncertain

_LABELS = ("name", "sortable_name", "email", "login_id")
_HIDING = ("post_manually", "anonymous_grading", "moderated_grading")


class Canvas(Route):
    @cached_property
    def _api(self) -> CanvasAPI:
        return CanvasAPI(self.settings.canvas)

    @cached_property
    def _assignment(self) -> str:
        course, number = self._api.course, self.settings.canvas.assignment
        if number is None:
            raise Unavailable("Set assignment under [canvas]: the number that ends the address of its page in Canvas.")
        path = f"{course}/assignments/{number}"
        assignment = self._api.get(path)
        if assignment.get("published") is False:
            raise Unavailable(f"Assignment {number} is not published, so Canvas takes no comments on it. Publish it.")
        if any(assignment.get(key) for key in _HIDING):
            self.progress.say(
                "This assignment's grades are posted manually, so students see the comments only after you post them."
            )
        return path

    @cached_property
    def _accounts(self) -> Accounts:
        self._assignment  # noqa: B018 - a wrong assignment shows in the preview, before anyone says yes
        labels = {str(user["id"]): [user[key] for key in _LABELS if user.get(key)] for user in self._api.students()}
        return Accounts(labels, "the Canvas course")

    @cached_property
    def _observed(self) -> set[str]:
        return set() if self.settings.canvas.observers else self._api.observed()

    def address(self, recipient: Recipient) -> str:
        if (id := self._accounts.find(recipient)) in self._observed:
            raise NoAddress(
                "They have an observer in Canvas, such as a parent, who could read the comment. Send theirs by email "
                "or files, or set observers = true under [canvas]."
            )
        return id

    def deliver(self, parcel: Parcel) -> str:
        path = f"{self._assignment}/submissions/{parcel.address}"
        submission = self._submission(path)
        before = _copies(submission, parcel.text)
        if before and parcel.in_doubt:
            return f"The earlier attempt had reached {path}."
        # Even a team's message goes one by one: Canvas's group may hold someone for whom it was not approved.
        form = {"comment[text_comment]": parcel.text, "comment[group_comment]": "false"}
        # Without it the comment lands on the first attempt, where a student who submitted again does not look.
        if attempt := submission.get("attempt"):
            form["comment[attempt]"] = str(attempt)
        try:
            self._api.put(path, form)
        except Uncertain as error:
            with suppress(TeamLensError):
                if _copies(self._submission(path), parcel.text) > before:
                    return path
            raise Uncertain(f"{error} The comment could not be seen there, but may yet appear.") from error
        return path

    def _submission(self, path: str) -> dict[str, Any]:
        return self._api.get(path, {"include[]": "submission_comments"})

    def close(self) -> None:
        if api := self.__dict__.pop("_api", None):
            api.close()


def _copies(submission: dict[str, Any], text: str) -> int:
    comments = submission.get("submission_comments") or []
    return sum(_plain(comment.get("comment") or "") == _plain(text) for comment in comments)


def _plain(text: str) -> list[str]:
    return html.unescape(text).split()
