"""Decide who each label is, or that only the instructor can."""

import math
from collections import defaultdict
from dataclasses import dataclass

from teamlens.course.intake import SpeakerQuestion
from teamlens.course.names import name_words
from teamlens.course.roster import Student
from teamlens.course.utterances import Role, clock
from teamlens.intake import names, who_is_who
from teamlens.intake.enrolment import Enrolment
from teamlens.intake.names import Directory
from teamlens.intake.parts import Part
from teamlens.intake.who_is_who import Answer
from teamlens.store.forgotten import TOKEN, Forgotten

_SAMPLES = 3
_ROLE_ANSWERS = {who_is_who.STAFF: Role.STAFF, who_is_who.PEER_LEADER: Role.PEER_LEADER}
_NOBODY_ANSWERS = (who_is_who.NOBODY, "shared", "shared microphone", "shared mic", "no one")
_TEAMLESS = (
    " The meeting's team is unknown, so every unnamed speaker in it is held back. To go on, move the file into "
    "a folder named after its team, or say who one speaker is, and run again."
)


@dataclass(frozen=True)
class Attribution:
    name: str
    role: Role
    withheld: bool = False
    question: SpeakerQuestion | None = None
    person: Student | None = None


class Speakers:
    def __init__(self, enrolment: Enrolment, answers: list[Answer], forgotten: Forgotten) -> None:
        people = self.people = enrolment.people
        self.has_roster, self._teams = enrolment.has_roster, enrolment.teams
        self._marks, self._forgotten = forgotten, enrolment.forgotten
        self._by_uid = {person.uid: at for at, person in enumerate(people) if person.uid}
        self.faults: list[str] = []
        """Answers that name nobody."""
        self.matched: set[str] = set()
        """The names of those of `people` whom a label is, or may be."""
        self._directory = Directory(people)
        self._answers: dict[str, list[Answer]] = defaultdict(list)
        for answer in reversed(answers):
            self._answers[answer.label].append(answer)
        self._members: dict[str, set[int]] = defaultdict(set)
        for at, person in enumerate(people):
            for team in person.teams or ([] if person.left else [""]):
                self._members[team].add(at)
        self._others: dict[tuple[str, str], Student] = {}
        self._questions: dict[tuple[str, str, str, str], SpeakerQuestion] = {}
        self._first_heard: dict[tuple[str, str], Part] = {}

    @property
    def everyone(self) -> list[Student]:
        """The roster, then the people known only by their labels."""
        return [*self.people, *self._others.values()]

    @property
    def questions(self) -> list[SpeakerQuestion]:
        return list(self._questions.values())

    def possible(self, label: str, file: str) -> tuple[set[int], bool]:
        """Find the students whom a label could be before the team is known, and whether a whole name says so."""
        answered = next((answer.who for answer in self._answers.get(label, ()) if answer.file == file), None)
        match = self._directory.match(answered or label)
        found = set() if not answered and names.is_bot(label) else match.full or match.partial
        return {at for at in found if self.people[at].role == Role.STUDENT}, bool(found and match.full)

    def note_presence(self, part: Part) -> None:
        """Count among a team's people whoever speaks in it under their whole name, whatever the roster says now."""
        for label in part.labels:
            if len(full := self._directory.match(label).full) == 1:
                self._members[part.team] |= {at for at in full if self.people[at].opted_out or not self.people[at].left}

    def members(self, team: str) -> list[Student]:
        return [self.people[at] for at in sorted(self._members[team])]

    def team_size(self, team: str) -> int:
        """Count how many students and peer leaders the roster lists in it."""
        return sum(self.people[at].team == team and self.people[at].role != Role.STAFF for at in self._members[team])

    def may_record_opted_out(self, team: str) -> bool:
        """Say whether a recording of this team, or with "" of any team, may hold someone who opted out."""
        if not team:
            return any(person.opted_out and person.role != Role.STAFF for person in self.people)
        return self._may_be_opted_out(team) or self.has_unplaced_opt_out()

    def has_unplaced_opt_out(self) -> bool:
        """Say whether someone opted out whom no roster or transcript puts in a team, as with a misspelt name."""
        out = {at for at in self._members[""] if self.people[at].opted_out and self.people[at].role != Role.STAFF}
        return bool(out and out.difference(*(members for team, members in self._members.items() if team)))

    def answered_labels(self, file: str) -> list[str]:
        return [label for label, answers in self._answers.items() if any(answer.file == file for answer in answers)]

    def answered_opted_out(self, part: Part) -> bool:
        """Say whether the instructor has said that one of its numbered voices is a student who opted out."""
        answers = (a for label, given in self._answers.items() if names.is_numbered(label) for a in given)
        matches = (self._directory.match(a.who) for a in answers if self._applies(a, part, a.meeting))
        near = self._members[part.team]
        return any(self.people[at].opted_out for match in matches for at in match.full or match.partial & near)

    def consents(self, label: str, part: Part, *, surely: bool) -> bool:
        """Say whether the label's lines would be kept and, with `surely`, are known to be one person's.

        Nobody is asked.
        """
        asked = dict(self._questions)
        attribution = self.resolve(label, part, "")
        self._questions = asked
        known = attribution.role != Role.UNSETTLED and not names.is_anonymous(attribution.name)
        return not attribution.withheld and (known or not surely)

    def resolve(self, label: str, part: Part, meeting: str) -> Attribution:
        """Decide who a label is in this part, and whether its lines may be read."""
        if not label:
            return Attribution("", Role.UNSETTLED, self._may_hide_someone(part))
        answer = self._answer(label, part, meeting)
        forgotten = self._marks.has("someone") and self._was_forgotten(label, answer, part)
        attribution = None if forgotten else self._resolve(label, answer, part, meeting)
        if attribution and not (attribution.person and attribution.name in self._forgotten):
            return attribution
        if part.meeting_uid:
            # The label stays theirs in this meeting, whatever becomes of their row, their team or a namesake.
            self._marks.add("spoke", part.meeting_uid, label)
        return Attribution("", Role.UNSETTLED, withheld=True)

    def _was_forgotten(self, label: str, answer: Answer | None, part: Part) -> bool:
        """Say whether a label is a forgotten student's in this meeting, or in this team and no present member's."""
        name = answer.who if answer else label
        if self._marks.has("spoke", part.meeting_uid, label):
            return True
        if not self._marks.in_team("label", part.team_names, name) and not self._marks.has_full_name(name):
            return False
        match, then = self._directory.match(name), self._then(part)
        present = (at for at in match.full | match.partial if self.people[at].name not in self._forgotten)
        return not any(
            at in then or (part.team in self.people[at].teams and not part.members_settled) for at in present
        )

    def _then(self, part: Part) -> set[int]:
        return {self._by_uid[uid] for uid in part.members if uid in self._by_uid}

    def _resolve(self, label: str, answer: Answer | None, part: Part, meeting: str) -> Attribution:
        if answer:
            return self._answered(label, answer, part, meeting)
        match, title = self._directory.match(label), names.title_role(label)
        if self._marks.has("may have spoken", part.meeting_uid, label):
            return self._ask(label, part, meeting, self._candidates(label, self._then(part)))
        if names.is_bot(label) and not any(name_words(self.people[at].name) == name_words(label) for at in match.full):
            return self._other(label, label, Role.STAFF, part.team)
        then, now = self._then(part), self._members[part.team] | self._members[""]
        if part.members_settled:
            # A namesake who has joined since does not put a member's old lines in doubt.
            named = {at for other in part.labels if len(full := self._directory.match(other).full) == 1 for at in full}
            if (at := self._only(label, then | named | self._members[""], title)) is not None and at in now:
                return self._person(at, label, title)
        if (at := self._only(label, then | now, title)) is not None:
            return self._person(at, label, title)
        if not self.has_roster:
            return self._without_roster(label, part, meeting, title)
        if title and len(match.full) != 1 and not (match.full or match.partial) & (then | now):
            return self._other(label, label, title, part.team)
        if any(self._marks.in_team("word", part.team_names, word) for word in TOKEN.findall(label)):
            return Attribution("", Role.UNSETTLED, withheld=True)  # it holds a forgotten teammate's name
        return self._ask(label, part, meeting, self._candidates(label, then | now))

    def _only(self, label: str, near: set[int], title: Role | None) -> int | None:
        """Find the one person whom a label surely means. One who has left is not sure while a namesake remains."""
        match = self._directory.match(label)
        found = match.full if len(match.full) == 1 else (match.full or match.partial) & near
        if len(found) != 1:
            return None
        [at] = found
        in_doubt = self.people[at].left and len(match.full) > 1
        return at if not in_doubt and self._is_sure(label, at, near, title) else None

    def _is_sure(self, label: str, at: int, near: set[int], title: Role | None) -> bool:
        match = self._directory.match(label)
        if match.full:
            return True
        if not self.has_roster or (title and self.people[at].role == Role.STUDENT):
            return False
        # "Sam" is not surely Samantha while there is a Sam in the course, or a Samir in her team.
        outranked = at in match.nicknamed and match.partial - match.nicknamed
        return not outranked and self._directory.shortened(label, near) <= {at}

    def _candidates(self, label: str, near: set[int]) -> set[int]:
        match = self._directory.match(label)
        if match.full:
            return match.full if any(self.people[at].left for at in match.full) else match.full & near or match.full
        if match.partial & near:
            elsewhere = match.partial - match.nicknamed if match.partial & near <= match.nicknamed else set()
            return match.partial & near | self._directory.shortened(label, near) | elsewhere
        return match.partial | match.similar & near | self._directory.resembling(label, near)

    def _applies(self, answer: Answer, part: Part, meeting: str) -> bool:
        """Say whether an answer is about this part. One about a file holds even once it has shown the file's team."""
        if answer.file and (answer.file != str(part.path) or part.whole):
            return answer.file == str(part.path)
        return self._teams.now(answer.team) in ("", part.team) and answer.meeting in ("", meeting)

    def _answer(self, label: str, part: Part, meeting: str) -> Answer | None:
        fitting = (answer for answer in self._answers.get(label, ()) if self._applies(answer, part, meeting))
        return max(fitting, key=lambda answer: (bool(answer.meeting), bool(answer.team)), default=None)

    def _answered(self, label: str, answer: Answer, part: Part, meeting: str) -> Attribution:
        who = answer.who
        plain, match = " ".join(name_words(who)), self._directory.match(who)
        if plain in _ROLE_ANSWERS:
            return self._other(label, label, _ROLE_ANSWERS[plain], part.team)
        if plain in _NOBODY_ANSWERS:
            return Attribution(label, Role.UNSETTLED, self._may_hide_someone(part))
        near = self._members[part.team] | self._then(part) if self.has_roster else set()
        found = match.full or match.partial & near
        if len(found) == 1 and not answer.meeting and (namesakes := self._unheard_namesakes(label, found, part)):
            return self._ask(label, part, meeting, found | namesakes, once=True)
        if len(found) == 1:
            return self._person(next(iter(found)), label, None)
        if not self.has_roster:
            return self._other(who, label, Role.STUDENT, part.team)
        self.faults.append(
            f'The answer "{who}" for the label "{label}" fits {"more than one person" if found else "nobody"} on the '
            f"roster. Write the name as the roster has it, or one of: {', '.join(who_is_who.SPECIAL_ANSWERS)}."
        )
        return self._ask(label, part, meeting, self._candidates(label, self._members[part.team] | self._members[""]))

    def _unheard_namesakes(self, label: str, answered: set[int], part: Part) -> set[int]:
        """Find who else "Alex" may be, when the Alex of an earlier answer is in this file under their whole name."""
        # The answer was given by the sample lines of the first file with this label, so there it stands.
        if self._first_heard.setdefault((part.team, label), part) is part:
            return set()
        heard = {at for other in part.labels if other != label for at in self._directory.match(other).full}
        namesakes = self._directory.match(label).partial & self._members[part.team]
        return namesakes - heard if answered <= heard & namesakes else set()

    def _person(self, at: int, label: str, title: Role | None) -> Attribution:
        person = self.people[at]
        _add_alias(person, label)
        self.matched.add(person.name)
        if title and person.role == Role.STUDENT and not person.teams and self.has_roster and label != person.name:
            person.role = title  # Moodle lists staff among the participants.
        return Attribution(person.name, person.role, person.opted_out, person=person)

    def _other(self, name: str, label: str, role: Role, team: str) -> Attribution:
        if self.has_roster and any(self.people[at].name == name for at in self._directory.match(name).full):
            name = f"{name} ({role.replace('_', ' ')})"
        key = ("" if self.has_roster else team, name)
        person = self._others.setdefault(key, Student(name=name, team=key[0] or None, role=role))
        _add_alias(person, label)
        return Attribution(name, role, person=person)

    def _without_roster(self, label: str, part: Part, meeting: str, title: Role | None) -> Attribution:
        """Make a person of each label, unless it may be one who opted out."""
        match = self._directory.match(label)
        within = {at for at in match.similar if set(name_words(self.people[at].name)) <= set(name_words(label))}
        doubtful = {at for at in match.full | match.partial | within if self.people[at].opted_out}
        heard = (self.people[at] for at in self._members[part.team])
        by_name = any(person.opted_out and not names.is_anonymous(person.name) for person in heard)
        if doubtful or (by_name and names.is_anonymous(label) and not title):
            return self._ask(label, part, meeting, doubtful)
        return self._other(label, label, Role.PEER_LEADER if title else Role.STUDENT, part.team)

    def _may_be_opted_out(self, team: str) -> bool:
        """Say whether anyone in the team opted out, or anyone at all if the roster does not know the team."""
        members = (self.people[at] for at in self._members[team])
        return any(person.opted_out for person in (members if self._knows(team) else self.people))

    def _may_hide_someone(self, part: Part) -> bool:
        """Say whether a line of no known speaker may be a member's, then or now, who opted out or was forgotten."""
        if part.meeting_uid and any(person.name in self._forgotten for person in self.members(part.team)):
            self._marks.add("attended", part.meeting_uid)
        then = any(self.people[at].opted_out for at in self._then(part))
        return then or self._may_be_opted_out(part.team) or self._marks.has("attended", part.meeting_uid)

    def _knows(self, team: str) -> bool:
        return not self.has_roster or any(team in self.people[at].teams for at in self._members[team])

    def _could_be(self, part: Part, withheld: bool) -> set[int]:
        """Find who may be behind an unknown label: the team as it was then, less those heard by name."""
        now, then = self._members[part.team], self._then(part)
        listed = {at for at in now if part.team in self.people[at].teams}
        members = then if part.members_settled else listed or now
        matches = [self._directory.match(label) for label in part.labels]
        heard = {at for match in matches if len(own := (match.full or match.partial) & members) == 1 for at in own}
        return members - heard or (members if withheld else set())

    def _ask(self, label: str, part: Part, meeting: str, candidates: set[int], *, once: bool = False) -> Attribution:
        match, anonymous = self._directory.match(label), names.is_anonymous(label)
        by_name = set() if anonymous else candidates & (match.full | match.partial)
        if part.meeting_uid and any(self.people[at].name in self._forgotten for at in by_name):
            self._marks.add("may have spoken", part.meeting_uid, label)  # even once their row is gone
        withheld = any(self.people[at].opted_out for at in candidates)
        withheld = withheld or self._marks.has("may have spoken", part.meeting_uid, label)
        withheld = withheld or (not by_name and self._may_hide_someone(part))
        self.matched |= {self.people[at].name for at in by_name or (set() if self.has_roster else candidates)}
        key = (part.team, meeting if anonymous or once else "", str(part.path) if anonymous else "", label)
        if key not in self._questions:
            teamless = withheld and not by_name and not self._knows(part.team)
            among = set(range(len(self.people))) if teamless else self._could_be(part, withheld)
            members = sorted(at for at in among if self.people[at].role != Role.STAFF)
            then = self._then(part) if by_name else set()
            offered = sorted(candidates, key=lambda at: (at not in then, at))
            offered += [] if by_name else [at for at in members if at not in candidates]
            self._questions[key] = SpeakerQuestion(
                team=part.team,
                meeting=key[1],
                file=key[2],
                label=label,
                reason=_reason(label, len(candidates) if by_name else 0, self.has_roster),
                candidates=[self.people[at].name for at in offered if self.people[at].name not in self._forgotten],
            )
            _add_evidence(self._questions[key], part, withheld)
            if teamless:
                self._questions[key].reason += _TEAMLESS
        return Attribution(label, Role.UNSETTLED, withheld, self._questions[key])


def _add_alias(person: Student, label: str) -> None:
    if label not in person.aliases and (label == person.name or not names.is_anonymous(label)):
        person.aliases.append(label)


def _reason(label: str, namesakes: int, has_roster: bool) -> str:
    if namesakes > 1:
        return "More than one person goes by this name."
    if names.is_shared(label):
        return "It may be a microphone that several people share."
    if names.is_anonymous(label):
        return "The transcript gives no name for this speaker."
    return (
        "This name does not clearly match anyone on the roster."
        if has_roster
        else "It is similar to a name in teamlens.toml."
    )


def _add_evidence(question: SpeakerQuestion, part: Part, withheld: bool) -> None:
    """Add the label's longest lines or, if they may not be shown, where to find them."""
    own = [line for line in part.lines if line.speaker == question.label]
    if withheld:
        when = "" if math.isnan(own[0].start) else f" at {clock(own[0].start)}"
        question.reason += f" It may be a student who opted out, so its lines are held back; see {part.path}{when}."
        return
    longest = sorted(range(len(own)), key=lambda at: -min(len(own[at].text), 160))[:_SAMPLES]
    question.samples = [_shortened(own[at].text) for at in sorted(longest)]


def _shortened(text: str) -> str:
    return text if len(text) <= 160 else f"{text[:160].rstrip()}…"
