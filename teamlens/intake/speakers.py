"""Decide who each label is, or that only the instructor can."""

from collections import defaultdict
from dataclasses import dataclass

from teamlens.course.intake import SpeakerQuestion
from teamlens.course.names import name_words
from teamlens.course.roster import Student
from teamlens.course.utterances import Role, clock
from teamlens.intake import identity, names
from teamlens.intake.identity import Answer
from teamlens.intake.names import Directory
from teamlens.intake.parts import Part

_SAMPLES = 3
_ROLE_ANSWERS = {identity.STAFF: Role.STAFF, identity.PEER_LEADER: Role.PEER_LEADER}
_NOBODY_ANSWERS = (identity.NOBODY, "shared", "shared microphone", "shared mic", "no one")
_TEAMLESS = (
    " The roster does not show whose meeting it is, so that holds for every such label. To go on, move the file into "
    "a folder named after its team, or say who one speaker is, and run again."
)


@dataclass(frozen=True)
class Verdict:
    name: str
    role: Role
    withheld: bool = False
    question: SpeakerQuestion | None = None


class Speakers:
    def __init__(self, people: list[Student], answers: list[Answer], has_roster: bool) -> None:
        self.people, self.has_roster = people, has_roster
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
            for team in person.teams or [""]:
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
        """The students whom a label could be before the team is known, and whether a whole name says so."""
        answered = next((answer.who for answer in self._answers.get(label, ()) if answer.file == file), None)
        match = self._directory.match(answered or label)
        found = set() if not answered and names.is_bot(label) else match.full or match.partial
        return {at for at in found if self.people[at].role == Role.STUDENT}, bool(found and match.full)

    def note_presence(self, part: Part) -> None:
        """Whoever speaks in a team under their whole name is among its people, whatever the roster says now."""
        for label in part.labels:
            if len(full := self._directory.match(label).full) == 1:
                self._members[part.team] |= full

    def team_size(self, team: str) -> int:
        """How many students and peer leaders the roster lists in it."""
        return sum(self.people[at].team == team and self.people[at].role != Role.STAFF for at in self._members[team])

    def may_record_opted_out(self, team: str) -> bool:
        """Whether a recording of this team, or with "" of any team, may hold someone who opted out."""
        if not team:
            return any(person.opted_out and person.role != Role.STAFF for person in self.people)
        return self._may_be_opted_out(team) or self.has_unplaced_opt_out()

    def has_unplaced_opt_out(self) -> bool:
        """Whether someone opted out whom no roster or transcript puts in a team, as with a misspelt name."""
        out = {at for at in self._members[""] if self.people[at].opted_out and self.people[at].role != Role.STAFF}
        return bool(out and out.difference(*(members for team, members in self._members.items() if team)))

    def answered_labels(self, file: str) -> list[str]:
        return [label for label, answers in self._answers.items() if any(answer.file == file for answer in answers)]

    def answered_opted_out(self, part: Part) -> bool:
        """Whether the instructor has said that one of its numbered voices is a student who opted out."""
        answers = (a for label, given in self._answers.items() if names.is_numbered(label) for a in given)
        matches = (self._directory.match(a.who) for a in answers if _applies(a, part, a.meeting))
        near = self._members[part.team]
        return any(self.people[at].opted_out for match in matches for at in match.full or match.partial & near)

    def drop_answers(self, file: str) -> None:
        for answers in self._answers.values():
            answers[:] = [answer for answer in answers if answer.file != file]

    def consents(self, label: str, part: Part, *, surely: bool) -> bool:
        """Whether the label's lines would be kept and, with `surely`, are known to be one person's. Nobody is asked."""
        asked = dict(self._questions)
        verdict = self.resolve(label, part, "")
        self._questions = asked
        known = verdict.role != Role.UNSETTLED and not names.is_anonymous(verdict.name)
        return not verdict.withheld and (known or not surely)

    def resolve(self, label: str, part: Part, meeting: str) -> Verdict:
        if not label:
            return Verdict("", Role.UNSETTLED, self._may_be_opted_out(part.team))
        match = self._directory.match(label)
        if verdict := self._answered(label, part, meeting):
            return verdict
        if names.is_bot(label) and not any(name_words(self.people[at].name) == name_words(label) for at in match.full):
            return self._other(label, label, Role.STAFF, part.team)
        near = self._members[part.team] | self._members[""]
        title = names.title_role(label)
        found = match.full if len(match.full) == 1 else (match.full or match.partial) & near
        if len(found) == 1 and self._is_sure(label, next(iter(found)), near, title):
            return self._person(next(iter(found)), label, title)
        if not self.has_roster:
            return self._without_roster(label, part, meeting, title)
        if title and not found:
            return self._other(label, label, title, part.team)
        return self._ask(label, part, meeting, self._candidates(label, near))

    def _is_sure(self, label: str, at: int, near: set[int], title: Role | None) -> bool:
        match = self._directory.match(label)
        if match.full:
            return True
        if not self.has_roster or (title and self.people[at].role == Role.STUDENT):
            return False
        # "Sam" is not surely Samantha while there is a Sam in the course, or a Samir in her team.
        return not (at in match.nicknamed and match.partial - match.nicknamed) and not (
            self._directory.shortened(label, near) - {at}
        )

    def _candidates(self, label: str, near: set[int]) -> set[int]:
        match = self._directory.match(label)
        if match.full:
            return match.full & near or match.full
        if match.partial & near:
            elsewhere = match.partial - match.nicknamed if match.partial & near <= match.nicknamed else set()
            return match.partial & near | self._directory.shortened(label, near) | elsewhere
        return match.partial | match.similar & near | self._directory.resembling(label, near)

    def _answered(self, label: str, part: Part, meeting: str) -> Verdict | None:
        fitting = [answer for answer in self._answers.get(label, ()) if _applies(answer, part, meeting)]
        if not fitting:
            return None
        answer = max(fitting, key=lambda answer: (bool(answer.meeting), bool(answer.team)))
        who = answer.who
        plain, match = " ".join(name_words(who)), self._directory.match(who)
        if plain in _ROLE_ANSWERS:
            return self._other(label, label, _ROLE_ANSWERS[plain], part.team)
        if plain in _NOBODY_ANSWERS:
            return Verdict(label, Role.UNSETTLED, self._may_be_opted_out(part.team))
        found = match.full or (match.partial & self._members[part.team] if self.has_roster else set())
        if len(found) == 1 and not answer.meeting and (namesakes := self._unheard_namesakes(label, found, part)):
            return self._ask(label, part, meeting, found | namesakes, once=True)
        if len(found) == 1:
            return self._person(next(iter(found)), label, None)
        if not self.has_roster:
            return self._other(who, label, Role.STUDENT, part.team)
        self.faults.append(
            f'The answer "{who}" for the label "{label}" is {"more than one person" if found else "nobody"} on the '
            f"roster. Write the name as the roster has it, or one of: {', '.join(identity.SPECIAL_ANSWERS)}."
        )
        return self._ask(label, part, meeting, self._candidates(label, self._members[part.team] | self._members[""]))

    def _unheard_namesakes(self, label: str, answered: set[int], part: Part) -> set[int]:
        """Who else "Alex" may be, when the Alex of an earlier answer is in this file under their whole name."""
        # The answer was given by the sample lines of the first file with this label, so there it stands.
        if self._first_heard.setdefault((part.team, label), part) is part:
            return set()
        heard = {at for other in part.labels if other != label for at in self._directory.match(other).full}
        namesakes = self._directory.match(label).partial & self._members[part.team]
        return namesakes - heard if answered <= heard & namesakes else set()

    def _person(self, at: int, label: str, title: Role | None) -> Verdict:
        person = self.people[at]
        _add_alias(person, label)
        self.matched.add(person.name)
        if title and person.role == Role.STUDENT and not person.teams and self.has_roster and label != person.name:
            person.role = title  # Moodle lists staff among the participants.
        return Verdict(person.name, person.role, person.opted_out)

    def _other(self, name: str, label: str, role: Role, team: str) -> Verdict:
        if self.has_roster and any(self.people[at].name == name for at in self._directory.match(name).full):
            name = f"{name} ({role.replace('_', ' ')})"
        key = ("" if self.has_roster else team, name)
        _add_alias(self._others.setdefault(key, Student(name=name, team=key[0] or None, role=role)), label)
        return Verdict(name, role)

    def _without_roster(self, label: str, part: Part, meeting: str, title: Role | None) -> Verdict:
        """Each label is a person, unless it may be one who opted out."""
        match = self._directory.match(label)
        within = {at for at in match.similar if set(name_words(self.people[at].name)) <= set(name_words(label))}
        doubtful = {at for at in match.full | match.partial | within if self.people[at].opted_out}
        heard = (self.people[at] for at in self._members[part.team])
        by_name = any(person.opted_out and not names.is_anonymous(person.name) for person in heard)
        if doubtful or (by_name and names.is_anonymous(label) and not title):
            return self._ask(label, part, meeting, doubtful)
        return self._other(label, label, Role.PEER_LEADER if title else Role.STUDENT, part.team)

    def _may_be_opted_out(self, team: str) -> bool:
        """For lines that may be anybody's in the team, or anybody's at all if the roster does not know the team."""
        members = (self.people[at] for at in self._members[team])
        return any(person.opted_out for person in (members if self._knows(team) else self.people))

    def _knows(self, team: str) -> bool:
        return not self.has_roster or any(team in self.people[at].teams for at in self._members[team])

    def _ask(self, label: str, part: Part, meeting: str, candidates: set[int], *, once: bool = False) -> Verdict:
        match, anonymous = self._directory.match(label), names.is_anonymous(label)
        by_name = set() if anonymous else candidates & (match.full | match.partial)
        withheld = any(self.people[at].opted_out for at in candidates)
        withheld = withheld or (not by_name and self._may_be_opted_out(part.team))
        self.matched |= {self.people[at].name for at in by_name or (set() if self.has_roster else candidates)}
        key = (part.team, meeting if anonymous or once else "", str(part.path) if anonymous else "", label)
        if key not in self._questions:
            teamless = withheld and not by_name and not self._knows(part.team)
            among = range(len(self.people)) if teamless else self._members[part.team]
            members = sorted(at for at in among if self.people[at].role != Role.STAFF)
            offered = sorted(candidates) + ([] if by_name else [at for at in members if at not in candidates])
            self._questions[key] = SpeakerQuestion(
                team=part.team,
                meeting=key[1],
                file=key[2],
                label=label,
                reason=_reason(label, len(candidates) if by_name else 0, self.has_roster),
                candidates=[self.people[at].name for at in offered],
            )
            _add_evidence(self._questions[key], part, withheld)
            self._questions[key].reason += _TEAMLESS * teamless
        return Verdict(label, Role.UNSETTLED, withheld, self._questions[key])


def _applies(answer: Answer, part: Part, meeting: str) -> bool:
    """An answer about one file holds for that file even when settling it has shown whose meeting it is."""
    if answer.file and (answer.file != str(part.path) or part.whole):
        return answer.file == str(part.path)
    return answer.team in ("", part.team) and answer.meeting in ("", meeting)


def _add_alias(person: Student, label: str) -> None:
    if label not in person.aliases and (label == person.name or not names.is_anonymous(label)):
        person.aliases.append(label)


def _reason(label: str, namesakes: int, has_roster: bool) -> str:
    if namesakes > 1:
        return "More than one person goes by this name."
    if names.is_shared(label):
        return "It may be a microphone that several people share."
    if names.is_anonymous(label):
        return "The label names nobody."
    return "It is not surely anyone on the roster." if has_roster else "It resembles a name in the settings."


def _add_evidence(question: SpeakerQuestion, part: Part, withheld: bool) -> None:
    """The label's longest lines or, if they may not be shown, where to find them."""
    own = [line for line in part.lines if line.speaker == question.label]
    if withheld:
        when = f" at {clock(own[0].start)}" if own[0].start == own[0].start else ""
        question.reason += f" It may be a student who opted out, so its lines are held back; see {part.path}{when}."
        return
    longest = sorted(range(len(own)), key=lambda at: -min(len(own[at].text), 160))[:_SAMPLES]
    question.samples = [own[at].text[:160].rstrip() + "…" * (len(own[at].text) > 160) for at in sorted(longest)]
