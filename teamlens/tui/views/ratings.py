"""What the class shows of the ratings: a figure for each team's newest meeting."""

from typing import TYPE_CHECKING, NamedTuple

from teamlens.course.text import count
from teamlens.reports.overview import Overview

if TYPE_CHECKING:
    from teamlens.ratings.learner import Learner


class Standing(NamedTuple):
    value: float | None
    short: str
    long: str


def standings(learner: "Learner | None", overview: Overview, actor: str) -> dict[str, Standing]:
    """By team. What others have rated stays hidden until the reader has rated it too."""
    if not learner:
        return {}
    found = {}
    for guess in learner.ranking:
        said = f"~{guess}: the model's guess"
        found[guess.unit.team, guess.unit.name] = Standing(guess.rating, f"~{guess.rating:.1f}", said)
    own = learner.rated_by(actor)
    for unit, mean in learner.means.items():
        if not unit.span:
            rated = Standing(mean, f" {mean:.1f}", f"{mean:.1f}, from {count(len(learner.given[unit]), 'rater')}")
            hidden = Standing(None, "rated", "hidden until you have rated it too")
            found[unit.team, unit.name] = rated if unit in own else hidden
    newest = ((team.name, headline.meeting.name) for team in overview.teams for headline in team.meetings[-1:])
    return {key[0]: found[key] for key in newest if key in found}
