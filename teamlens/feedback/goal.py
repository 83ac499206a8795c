"""What to ask for when no finding calls for attention.

The classifiers miss too much to say that a habit is absent. So a goal grows out of something that the meeting did show:
a somewhat uneven share of the talk, or the very strength that the message praises.
"""

from collections.abc import Sequence

from teamlens.course.records import Analysis
from teamlens.course.utterances import Role
from teamlens.feedback.follow_up import FLOOR, habit_rate

_FEW_WORDS = 25

# Roughly the share of lines that show each habit in real meetings. Of two goals, the one further below it is taken.
_USUAL = {
    "gives_reasons": 0.05,
    "asks_suggestions": 0.01,
    "asks_to_confirm": 0.012,
    "builds_on_ideas": 0.004,
    "proposes_solution": 0.06,
}
_NEXT = {
    "proposes_solution": ("gives_reasons", "asks_suggestions", "builds_on_ideas"),
    "gives_reasons": ("asks_suggestions", "asks_to_confirm"),
    "asks_suggestions": ("builds_on_ideas", "gives_reasons"),
    "builds_on_ideas": ("gives_reasons", "asks_to_confirm"),
    "asks_to_confirm": ("builds_on_ideas", "asks_suggestions"),
    "offers_help": ("asks_to_confirm", "asks_suggestions"),
    "encourages": ("builds_on_ideas", "gives_reasons"),
    "reports_results": ("proposes_solution", "asks_to_confirm"),
    "talks_concepts": ("asks_to_confirm", "proposes_solution"),
    "states_constraints": ("proposes_solution", "gives_reasons"),
}


def next_goal(analyses: Sequence[Analysis], addressee: str, praised: str, last: str) -> tuple[str, str]:
    """The focus, and its ground. `last` is the focus of the step sent before, which is not asked for again."""
    own = [person for analysis in analyses for person in analysis.participants if person.speaker == addressee]
    if addressee and any(person.role == Role.PEER_LEADER for person in own):
        return "leading", ""
    if all(any(finding.kind == "too_little_talk" for finding in analysis.findings) for analysis in analyses):
        return "too_little_talk", ""
    counted = all(analysis.meeting.shows_shares for analysis in analyses)
    if addressee and counted and sum(person.words for person in own) < _FEW_WORDS:
        return "quiet_member", ""
    grounds = {_share_of_talk(analysis, addressee) for analysis in analyses}
    if last not in FLOOR and len(grounds) == 1 and (ground := grounds.pop()):
        habit = "proposes_solution" if ground == "said_less" else "asks_suggestions"
        if habit != last:
            return habit, ground

    def shortfall(habit: str) -> float:
        shown, lines = habit_rate(analyses, addressee, habit) or (0, 0)
        # The prior keeps a habit that is rare anyway from always winning on a count of none.
        return (shown + 2) / (_USUAL[habit] * lines + 2)

    options = [habit for habit in _USUAL if habit not in (last, praised)]
    natural = [habit for habit in options if habit in _NEXT.get(praised, ()) and shortfall(habit) <= 1]
    # The classifier seldom sees building on ideas, so that is asked for only where nothing else is wanting.
    habit = min(natural or options, key=lambda habit: shortfall(habit) + 0.15 * (habit == "builds_on_ideas"))
    shown, _ = habit_rate(analyses, addressee, habit) or (0, 0)
    return habit, "already" if shown >= 2 else "strength" if praised in _NEXT else "any"


def _share_of_talk(analysis: Analysis, addressee: str) -> str:
    """Short of a finding, yet plain enough to mention. Nothing is said of it once the instructor has dismissed one."""
    if not set(FLOOR) <= set(analysis.measured) or analysis.meeting.withheld:
        return ""
    if any(finding.dismissed and finding.kind in FLOOR for finding in analysis.findings):
        return ""
    shares = {person.speaker: person.share or 0 for person in analysis.participants if person.role == Role.STUDENT}
    most, least, even = max(shares.values()), min(shares.values()), 1 / len(shares)
    if not addressee:
        return "uneven" if most >= even + 0.14 and most >= 2.5 * least else ""
    share = shares.get(addressee, even)
    return "said_more" if share == most >= even + 0.17 else "said_less" if share <= 0.5 * even else ""
