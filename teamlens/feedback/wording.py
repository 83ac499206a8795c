"""The rule-based drafter, and the frame that every draft goes into."""

import re
from typing import Any

from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import RULES, Feedback, digest
from teamlens.course.quote import Quote
from teamlens.course.settings import CourseContext
from teamlens.feedback.brief import Brief
from teamlens.feedback.compose import compose, given_name
from teamlens.prompts import Prompts

_SHARES = ((0.85, "nearly all"), (0.71, "about three quarters"), (0.62, "about two thirds"), (0.54, "more than half"),
           (0.46, "about half"), (0.0, "a large part"))  # fmt: skip


def quoted(quote: Quote) -> str:
    """The quote as the end of a sentence."""
    return f"“{quote.text}”" + ("" if quote.text.endswith((".", "?", "!")) else ".")


class Wording:
    """Words one brief. The same brief always gets the same words; another `take` gets others."""

    def __init__(self, brief: Brief, prompts: Prompts, course: CourseContext, take: int = 0) -> None:
        self.brief, self._prompts, self.course, self.take = brief, prompts, course, take
        self._meeting = "this meeting" if len(brief.analyses) == 1 else "this week's meetings"

    def say(self, key: str, /, *, unlike: str = "", **values: Any) -> str:
        brief = self.brief
        if not (variants := self._prompts.variants(key)):
            raise TeamLensError(f"There is no wording called {key}. Add it to a file in teamlens/prompts.")
        variants = [variant for variant in variants if variant != unlike] or variants
        turn = int(digest(brief.team, brief.period, key), 16) + brief.seat + self.take
        return self._prompts.fill(variants[turn % len(variants)], meeting=self._meeting, **values)

    def notice(self, *, with_example: bool = True) -> str:
        brief, concern = self.brief, self.brief.concern
        key = f"{brief.level}.{brief.focus}"
        if brief.ground:
            return self.say(f"ground.{brief.ground}", goal=self.say(f"goal.{brief.focus}"))
        variant = concern.despite if concern and concern.despite and not brief.addressee else "notice"
        share = next(words for least, words in _SHARES if (concern.rate if concern else 0) >= least)
        example = quoted(brief.example) if brief.example and with_example else ""
        return self.say(f"{key}.{variant}", share=share, example=example)

    def step(self) -> str:
        """Never the step that was sent last time."""
        brief = self.brief
        return self.say(f"{brief.level}.{brief.focus}.step", unlike=brief.follow_up.step if brief.follow_up else "")

    def draft(self) -> Feedback:
        brief, step = self.brief, self.step()
        work_on, next_step = self.notice(), self.say(f"{brief.level}.step", step=step)
        room = self.course.words - len(f"{self._follow_up()} {work_on} {next_step}".split())
        went_well, *extras = self._went_well()
        for extra in extras:
            if len(f"{went_well} {extra}".split()) <= room + 5:
                went_well += f" {extra}"
        return self.message(went_well, work_on, next_step, step=step)

    def _went_well(self) -> list[str]:
        """The praise that must stand, then what may follow if there is room."""
        brief = self.brief
        parts = []
        for frame, (kind, quote) in zip(("first", "second"), brief.praise, strict=False):
            if kind == "takes_part":
                people = (person for a in brief.analyses if a.meeting.separated for person in a.participants)
                said = sum(person.words for person in people if person.speaker == brief.addressee)
                much = brief.addressee and said >= 150 and brief.focus != "quiet_member" and brief.ground != "said_less"
                parts.append(self.say(f"{brief.level}.takes_part{'_much' if much else ''}", quote=quoted(quote)))
                continue
            why = f" {self.say(f'why.{kind}')}" if frame == "first" else ""
            parts.append(self.say(f"{brief.level}.{frame}", did=self.say(f"did.{kind}"), quote=quoted(quote)) + why)
        parts = parts or [self.say(f"{brief.level}.thanks")]
        if brief.shared_floor and not (brief.concern and brief.concern.despite):
            parts.append(self.say("team.shared_floor"))
        return parts

    def _follow_up(self) -> str:
        last = self.brief.follow_up
        key = f"{self.brief.level}.{last.focus}" if last else ""
        # The step may have been sent when the wording had kinds that it no longer has.
        if not last or not self._prompts.variants(f"{key}.aim"):
            return ""
        better = f"{key}.better" if self._prompts.variants(f"{key}.better") else "follow_up.more_of_it"
        return self.say(f"follow_up.{last.outcome}", aim=self.say(f"{key}.aim"), better=self.say(better))

    def _name(self) -> str:
        name = self.brief.addressee
        if not name:
            team = self.brief.team
            if re.fullmatch(r"(team|group) [^\W_]+", team, re.IGNORECASE):
                return team
            return f"Team {team}" if team.isalpha() and team.istitle() else "everyone"
        return given_name(name) or name

    def message(self, went_well: str, work_on: str, next_step: str, *, step: str, by: str = RULES) -> Feedback:
        brief = self.brief
        paragraphs = {
            "greeting": self.say(f"{brief.level}.greeting", name=self._name()),
            "follow_up": self._follow_up(),
            "went_well": went_well,
            "work_on": work_on,
            "next_step": next_step,
        }
        offered = [quote for _, quote in brief.praise] + ([brief.example] if brief.example else [])
        return compose(
            brief,
            self._prompts,
            self.course,
            paragraphs,
            evidence=[quote for quote in offered if f"“{quote.text}”" in f"{went_well} {work_on}"],
            drafted_by=by,
            focus=brief.focus,
            concern=brief.concern is not None,
            step=step,
            progress=brief.follow_up.outcome if brief.follow_up else "",
        )
