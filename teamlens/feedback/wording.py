"""Draft a message with no LLM, from a brief and the wording in `teamlens/prompts`."""

import re
from collections.abc import Sequence
from typing import Any

from teamlens.classifiers.minutes.fillers import fluent_parts
from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import Claim, Feedback, digest
from teamlens.course.findings import KINDS
from teamlens.course.quote import Quote
from teamlens.course.settings import CourseContext
from teamlens.feedback.brief import Brief
from teamlens.feedback.compose import compose, greeting_name
from teamlens.feedback.points import Remark, is_strained, may_be_struggling, part_played
from teamlens.prompts import Prompts

_SHARES = ((0.85, "nearly all"), (0.71, "about three quarters"), (0.62, "about two thirds"), (0.54, "more than half"),
           (0.46, "about half"), (0.0, "a large part"))  # fmt: skip
_LISTS = ("point", "decision", "task", "open")
"""The points that a team's message lists under headings, in this order."""
_WAYS_ON = ("open", "task", "point", "decision")
"""The points that a step can follow from, where there is no concern. The first that a message has decides."""
_OF_LAST_TIME = ("progress", "done", "in_progress", "not_done")
_NOT_COVERED = "The talk is not in English, so this draft gives no advice. Write your own, or use an LLM."


def quoted(quote: Quote) -> str:
    """Put a quote in quotation marks, with an ellipsis for each hesitation that is left out."""
    return f"“{' … '.join(fluent_parts(quote.text))}”"


def ending(quote: Quote) -> str:
    """Write a quote as the end of a sentence."""
    return quoted(quote) + ("" if quote.text.endswith((".", "?", "!")) else ".")


class Wording:
    """Word one brief. The same brief always gets the same words; each of its `redrafts` gets others."""

    def __init__(self, brief: Brief, prompts: Prompts, course: CourseContext, redrafts: int = 0) -> None:
        self.brief, self._prompts, self.course, self.redrafts = brief, prompts, course, redrafts
        self._meeting = "this meeting" if len(brief.analyses) == 1 else "this week's meetings"

    def say(self, key: str, /, *, unlike: str = "", **values: Any) -> str:
        """Fill in one variant of this level's wording for a key."""
        brief, key = self.brief, f"{self.brief.level}.{key}"
        if not (variants := self._prompts.variants(key)):
            raise TeamLensError(f"There is no wording called {key}. Add it to a file in teamlens/prompts.")
        variants = [variant for variant in variants if variant != unlike] or variants
        turn = int(digest(brief.team, brief.period, key), 16) + brief.seat + self.redrafts
        return self._prompts.fill(variants[turn % len(variants)], meeting=self._meeting, **values)

    def draft(self, retold: Sequence[Claim] = (), own_step: str = "") -> Feedback:
        """Say what is known, as far as the course's length allows, and suggest one step.

        What a small LLM has `retold` takes the place of the rules' praise, and `own_step` that of their step.
        """
        brief, notice = self.brief, self._notice()
        said = self._fitting(self.course.words - len(notice.text.split()) - 20)
        step, better = self._step([point for point, _ in said]), self._better()
        if retold:
            said = [pair for pair in said if pair[0].key in ("task", "credit", *_OF_LAST_TIME)]
            said += [(Remark("retold", lines=claim.lines), claim.text) for claim in retold]
        opening = "" if brief.check_in else self.say("thanks")
        last_time = [opening, better, *(text for point, text in said if point.key in _OF_LAST_TIME)]
        paragraphs = {
            "greeting": self._greeting(),
            "follow_up": " ".join(filter(None, last_time)),
            "went_well": self._body(said),
            "work_on": notice.text or (self.say("open_door") if self._spared and not step else ""),
            "next_step": own_step or (step if brief.check_in or not step else self.say("step", step=step)),
        }
        claims = [Claim(text=text, lines=_plain([*point.quotes, *point.lines])) for point, text in said]
        quotes = [quote for point, _ in said for quote in point.quotes] + ([self._example] if self._example else [])
        return compose(
            brief,
            self._prompts,
            self.course,
            paragraphs,
            evidence=[q.plain().model_copy(update={"text": part}) for q in quotes for part in fluent_parts(q.text)],
            claims=[*claims, notice] if notice.text else claims,
            focus=brief.focus,
            concern=brief.concern is not None,
            step=own_step or step,
            progress="better" if better else "",
            note="" if brief.concern or any(analysis.scored for analysis in brief.analyses) else _NOT_COVERED,
        )

    def _fitting(self, room: int) -> list[tuple[Remark, str]]:
        """Word as many points as there is room for, and always the first. A list of tasks is never cut short."""
        said: list[tuple[Remark, str]] = []
        for point in () if self.brief.check_in else self.brief.points:
            text = self._sentence(point, {other.key for other, _ in said})
            continues = point.key == "task" and bool(said) and said[-1][0].key == "task"
            if not said or continues or len(text.split()) <= room:
                said.append((point, text))
                room -= len(text.split())
        return said

    def _sentence(self, point: Remark, before: set[str]) -> str:
        quotes, name = list(point.quotes), greeting_name(point.speaker or "")
        if self.brief.concern and point.key != "task":
            name = ""  # beside a concern, to name one member would hint at who is not meant
        values: dict[str, Any] = {
            "name": name,
            "own": bool(quotes) and quotes[0].speaker == point.speaker,
            "again": point.key in before or (point.key != "task" and "point" in before),
            "asks": _asks(point),
            "quote": "",
        }
        if quotes:
            values |= {"quote": quoted(quotes[0]), "ending": ending(quotes[0])}
        return self.say(f"says.{point.key}", **values, **point.values)

    def _body(self, said: Sequence[tuple[Remark, str]]) -> str:
        lists = () if self.brief.addressee else _LISTS
        prose = [pair for pair in said if pair[0].key not in (*lists, *_OF_LAST_TIME)]
        prose.sort(key=lambda pair: pair[0].key == "task")
        blocks = [" ".join(text for _, text in prose)]
        for key in lists:
            entries = sorted((p.quotes[0].meeting, p.quotes[0].line, text) for p, text in said if p.key == key)
            if entries:
                blocks.append("\n".join([self.say(f"heading.{key}"), *(f"- {text}" for *_, text in entries)]))
        return "\n\n".join(filter(None, blocks))

    @property
    def _example(self) -> Quote | None:
        """A student's own line that shows a sensitive concern. A team is never shown one."""
        brief = self.brief
        if brief.addressee and brief.concern and KINDS[brief.focus].sensitive and KINDS[brief.focus].indicator:
            return next((quote for quote in brief.concern.quotes if quote.speaker == brief.addressee), None)
        return None

    def _notice(self) -> Claim:
        if not (concern := self.brief.concern):
            return Claim(text="")
        variant = concern.despite if concern.despite and not self.brief.addressee else "notice"
        share = next(words for least, words in _SHARES if concern.rate >= least)
        text = self.say(
            f"{concern.kind}.{variant}", share=share, example=ending(self._example) if self._example else ""
        )
        return Claim(text=text, lines=concern.quotes)

    @property
    def _spared(self) -> bool:
        """Whether this student is asked for nothing new, as they may be in distress or have been mistreated."""
        brief = self.brief
        rude = any(finding.kind == "rudeness" for analysis in brief.analyses for finding in analysis.standing)
        return bool(brief.addressee) and (rude or may_be_struggling(brief.analyses, brief.addressee))

    def _step(self, points: Sequence[Remark]) -> str:
        """Give the concern's step, though never last time's; or else one that claims no fault."""
        brief, keys = self.brief, [point.key for point in points]
        if brief.concern:
            return self.say(f"{brief.focus}.step", unlike=brief.follow_up.step if brief.follow_up else "")
        if "not_done" in keys or any(point.values.get("not_done") for point in points):
            return self.say("step_for.not_done")
        if self._spared or not any(analysis.scored for analysis in brief.analyses):
            return ""
        hung_on = next((key for key in _WAYS_ON if key in keys), "nothing")
        if brief.addressee and hung_on != "task":
            hung_on = "nothing" if is_strained(brief.analyses) else self._way_of_talking(points)
        return self.say(f"step_for.{hung_on}", quoted=keys.count("point") + keys.count("decision"))

    def _way_of_talking(self, points: Sequence[Remark]) -> str:
        """Choose a student's step by their part in the talk, or else by what they brought to it."""
        first = next((point for point in points if point.key == "point"), None)
        if part := part_played(self.brief.analyses, self.brief.addressee):
            return part
        if first and _asks(first):
            return "question"
        if any(point.key == "habit.proposes_solution" or point.values.get("taken_up") for point in points):
            return "idea"
        return "point" if first else "nothing"

    def _better(self) -> str:
        """Say that the last step has worked, if it has. Of any other outcome there is nothing worth saying."""
        last = self.brief.follow_up
        if not last or last.outcome != "better" or not self._prompts.variants(f"{self.brief.level}.{last.focus}.aim"):
            return ""
        return self.say("better", aim=self.say(f"{last.focus}.aim"), better=self.say(f"{last.focus}.better"))

    def _greeting(self) -> str:
        team = self.brief.team
        if self.brief.addressee:
            name = greeting_name(self.brief.addressee)
            return self.say("greeting", name=name) if name else self.say("greeting_nameless")
        if re.fullmatch(r"(team|group) [^\W_]+", team, re.IGNORECASE):
            return self.say("greeting", name=team)
        return self.say("greeting", name=f"Team {team}" if team.isalpha() and team.istitle() else "everyone")


def _asks(point: Remark) -> bool:
    return any(quote.text.endswith("?") for quote in point.quotes)


def _plain(quotes: Sequence[Quote]) -> list[Quote]:
    return list({(quote.meeting, quote.line): quote.plain() for quote in quotes}.values())
