"""Step 4: the LLM words a brief. It picks a line by number, and code puts in the words."""

from collections.abc import Sequence

from teamlens.agent.client import Client, Reply
from teamlens.agent.failures import BadReply
from teamlens.agent.pseudonyms import Pseudonyms
from teamlens.agent.verify import check_draft
from teamlens.course.judgment import Judgment
from teamlens.course.records import DIMENSIONS
from teamlens.course.roster import Student
from teamlens.course.settings import CourseContext
from teamlens.course.text import printable
from teamlens.feedback.follow_up import FLOOR
from teamlens.feedback.job import Attempt
from teamlens.feedback.wording import quoted
from teamlens.prompts import Prompts


class Draft(Reply):
    line: int
    went_well: str
    work_on: str
    next_step: str


class Drafter:
    def __init__(
        self, client: Client, prompts: Prompts, course: CourseContext, people: Sequence[Student], examples: list[str]
    ) -> None:
        self._client, self._prompts, self._course = client, prompts, course
        self._people, self._examples = people, examples
        self._words = max(35, course.words - 35)

    def _material(self, attempt: Attempt) -> dict[str, object]:
        wording, brief = attempt.wording, attempt.wording.brief
        speakers = [person.speaker for analysis in brief.analyses for person in analysis.participants]
        attempt.pseudonyms = attempt.pseudonyms or Pseudonyms(speakers, self._people)
        hide, course = attempt.pseudonyms.hide, self._course
        return {
            "level": brief.level,
            "course": {key: hide(getattr(course, key)[:600]) for key in ("tone", "level", "assignment")},
            "topics": [hide(topic) for topic in brief.topics],
            "strengths": [
                (number, "took part" if kind == "takes_part" else wording.say(f"did.{kind}"), hide(quote.text))
                for number, (kind, quote) in enumerate(brief.praise[:4], 1)
            ],
            "notice": hide(wording.notice(with_example=False)),
            "step": hide(wording.step()),
            "examples": [hide(example) for example in self._examples],
            "note": hide(attempt.note),
            "words": self._words,
        }

    async def write(self, attempt: Attempt, judgments: Sequence[Judgment]) -> None:
        reading = ", ".join(
            f"{DIMENSIONS[c.dimension].lower()} is {c.classifier if c.kept == 'classifier' else c.llm}"
            for judgment in judgments[-1:]
            for c in judgment.comparisons
            # Neither a prediction nor a view that faces or voices may have swayed has a place behind a message.
            if c.dimension != "outlook" and (c.verdict == "agree" or (c.kept and set(c.basis) <= {"polarity"}))
        )
        attempt.prompt = self._prompts.prompt(
            "draft", **self._material(attempt), reading=reading, faults=attempt.faults
        )
        wording = attempt.wording
        try:
            attempt.reply = await self._client.ask(
                attempt.prompt, Draft, team=wording.brief.team, step="draft", repeat=wording.take
            )
        except BadReply as error:
            attempt.reply, attempt.faults = None, [str(error)]

    def verify(self, attempt: Attempt) -> None:
        """Set the attempt's result if the reply is sound, and its faults if not."""
        wording, brief, reply, names = attempt.wording, attempt.wording.brief, attempt.reply, attempt.pseudonyms
        if reply is None or names is None:
            return
        material = self._material(attempt)
        parts = [" ".join(printable(part).split()) for part in (reply.went_well, reply.work_on, reply.next_step)]
        lines = [names.hide(quote.text) for _, quote in brief.praise[:4]]
        given = [*lines, *(str(material[key]) for key in ("course", "topics", "notice", "step", "note"))]
        blank = material | {"course": {"tone": "", "level": "", "assignment": ""}, "notice": "", "step": "", "note": ""}
        blank |= {"topics": [], "examples": [], "strengths": [(1, "", "")] if lines else []}
        attempt.faults = check_draft(
            parts,
            evidence="\n".join(given).replace("'", " "),
            instructions=self._prompts.prompt("system") + self._prompts.prompt("draft", **blank, reading="", faults=[]),
            asked=f"{material['course']} {material['note']}",
            focus=brief.focus,
            team_level=not brief.addressee,
            shares_known=all(analysis.meeting.shows_shares for analysis in brief.analyses)
            or brief.focus in FLOOR
            or brief.shared_floor,
            words=self._words,
        )
        if lines and not 1 <= reply.line <= len(lines):
            attempt.faults.append("it cites a line that was not offered")
        if attempt.faults:
            self._client.discard(attempt.prompt, Draft, "refused: " + "; ".join(attempt.faults), repeat=wording.take)
            return
        went_well, work_on, step = map(names.restore, parts)
        if lines:
            went_well += " " + wording.say(f"{brief.level}.cite", quote=quoted(brief.praise[reply.line - 1][1]))
        if brief.example:
            work_on += " " + wording.say("individual.cite_concern", quote=quoted(brief.example))
        attempt.result = wording.message(went_well, work_on, step, step=step, by=self._client.provider.spec)
