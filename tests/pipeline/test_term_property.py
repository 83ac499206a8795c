"""Play terms of random events against a model of what is true, and check after each what must always hold.

Nobody gets another's message, no opted-out or forgotten word goes out or comes back, nothing is sent twice, and no
meeting is lost. The model knows who said each line, and TeamLens is given only the files.
"""

import json
import random
import shutil
from collections import Counter
from dataclasses import dataclass, field

import pytest

from teamlens.intake.who_is_who import settle
from tests.support.term import Term, said

FIRST = ("Ada", "Bram", "Cleo", "Dov", "Esme", "Finn", "Gita", "Hugo", "Imre", "Jun", "Kofi", "Lene", "Mateo", "Noor")
LAST = ("Quill", "Oyelaran", "Vance", "Marsh", "Holt", "Adeyemi", "Brandt", "Okafor", "Silva", "Tanaka", "Ferraro")
BIRDS = ("Kestrel", "Heron", "Plover", "Magpie", "Tern", "Wren", "Swift", "Egret", "Finch", "Stork", "Crane", "Ibis")


@dataclass(eq=False)
class Person:
    name: str
    email: str
    team: int
    enrolled: bool = True
    opted_out: bool = False
    forgotten: bool = False


@dataclass(eq=False)
class Held:
    """A meeting as it really was."""

    team: int
    week: int
    lines: list[tuple[Person, str, str]]
    """Who spoke, under which label, and what they said."""
    files: list[str] = field(default_factory=list)
    read: bool = False
    forgotten: bool = False


class World:
    def __init__(self, folder, seed):
        self.rng, self.term, self.story = random.Random(seed), Term(folder), []
        self.names = iter(self.rng.sample([f"{a} {b}" for a in FIRST for b in LAST], 60))
        self.birds, self.numbers = list(self.rng.sample(BIRDS, len(BIRDS))), iter(range(1, 10**6))
        self.teams = [self.birds.pop() for _ in range(3)]
        self.people = [Person(self.new_name(), self.new_address(), team) for team in (0, 1, 2) for _ in range(3)]
        self.meetings, self.deleted, self.received = [], set(), Counter()
        self.week, self.roster_file, self.changed = 0, "groups.csv", set()
        self.save_roster(again=False)
        self.meet()
        self.run()

    def new_name(self):
        return next(self.names)

    def new_address(self):
        return f"s{next(self.numbers)}@example.edu"

    def pick(self, *, forgotten=False):
        """Someone whose row has not changed since TeamLens last looked: a new name and address at once is a new row."""
        able = [p for p in self.people if p.enrolled and p not in self.changed and (forgotten or not p.forgotten)]
        self.changed.add(person := self.rng.choice(able))
        self.story[-1] += f" {person}"
        return person

    def save_roster(self, again=True):
        """In place, or as the next download."""
        if again and self.rng.random() < 0.4:
            self.roster_file = f"groups ({next(self.numbers)}).csv"
        self.term.rows = [
            {"name": p.name, "email": p.email, "team": self.teams[p.team], "opted out": "yes" if p.opted_out else ""}
            for p in self.rng.sample(self.people, len(self.people))
            if p.enrolled
        ]
        self.term.roster(self.roster_file)

    def write(self, held):
        self.term.meeting(held.files[0], [(label, text) for _, label, text in held.lines])

    def is_rightly_asked_about(self, held, reports):
        """Its team cannot be known if its speakers have just moved, or all have namesakes."""
        why = next((report.skipped for report in reports if report.path in held.files[:1]), "")
        bearers = Counter(person.name for person in self.people)
        return "fit two teams" in why or (
            "several teams" in why and all(bearers[label] > 1 for _, label, _ in held.lines)
        )

    def file_under_its_team(self, held):
        (self.term.folder / held.files[0]).unlink()
        held.files[0] = f"{self.teams[held.team]}/week{held.week}.vtt"
        self.write(held)

    # Events

    def meet(self):
        self.week += 1
        for team in range(3):
            present = [p for p in self.people if p.team == team and p.enrolled]
            if len({p.name for p in present}) < max(len(present), 2):
                continue
            held = Held(team, self.week, [(p, p.name, text) for p, text in said(present, next(self.numbers), 18)])
            over = [m for m in self.meetings if m.team == team and m.read and m.files[:1] == [f"call {team}.vtt"]]
            free = not any(f"call {team}.vtt" in m.files for m in self.meetings)
            if (over or free) and self.rng.random() < 0.4:
                held.files = [f"call {team}.vtt"]
                for earlier in over:
                    earlier.files.pop(0)
            else:
                held.files = [f"week{self.week}/meeting {next(self.numbers)}.vtt"]
            self.meetings.append(held)
            self.write(held)

    def move(self):
        self.pick(forgotten=True).team = self.rng.randrange(3)
        self.save_roster()

    def rename_student(self):
        person = self.pick(forgotten=True)
        person.name = f"{person.name.split()[0]} {self.rng.choice(LAST)}{next(self.numbers)}"
        self.save_roster()

    def correct_address(self):
        self.pick(forgotten=True).email = self.new_address()
        self.save_roster()

    def rename_team(self):
        self.birds.insert(0, self.teams[team := self.rng.randrange(3)])
        self.teams[team] = self.birds.pop()
        self.save_roster()

    def namesake_arrives(self):
        person = self.pick()
        self.people.append(Person(person.name, self.new_address(), (person.team + self.rng.randrange(3)) % 3))
        self.changed.add(self.people[-1])
        self.save_roster()

    def leave(self):
        if sum(p.enrolled for p in self.people) > 8:
            self.pick(forgotten=True).enrolled = False
            self.save_roster()

    def opt_out(self):
        if sum(p.opted_out for p in self.people) < 2:
            self.pick().opted_out = True
            self.save_roster()

    def forget_student(self):
        if sum(p.forgotten for p in self.people) < 2:
            self.run()
            person = self.pick()
            self.term.forget(student=person.email)
            person.forgotten = True

    def forget_meeting(self):
        self.run()
        stored = {text: (team, name) for team, name, _, text in self.term.lines()}
        held = self.rng.choice(self.meetings)
        if len(set(stored.values())) > 2 and (found := [stored[text] for *_, text in held.lines if text in stored]):
            self.term.forget(team=found[0][0], meeting=found[0][1])
            held.forgotten = True

    def copy_file(self):
        if (held := self.rng.choice(self.meetings)).files and held.read:
            held.files.append(f"backup/{next(self.numbers)} - Copy.vtt")
            (self.term.folder / "backup").mkdir(exist_ok=True)
            shutil.copy(self.term.folder / held.files[0], self.term.folder / held.files[-1])

    def delete_a_line(self):
        if (held := self.rng.choice(self.meetings)).files and held.read and len(held.lines) > 15:
            self.run()
            self.deleted.add(held.lines.pop(self.rng.randrange(len(held.lines)))[2])
            self.write(held)
            self.run()

    def settle_labels(self):
        """Say truly who each waiting label is, where it is one person throughout."""
        result = self.run()
        people = {person.email: person.name for person in (*result.intake.people, *result.intake.former)}
        author = self.authors()
        for question in result.intake.questions:
            lines = [
                (name, text)
                for team, name, who, text in self.term.lines()
                if (team, who) == (question.team, question.label)
            ]
            behind = {author[text] for _, text in lines}
            if len(behind) == 1 and (person := behind.pop()).email in people and self.is_alone(person):
                settle(self.term.folder, question, people[person.email])
                self.story[-1] += f" {question.label}={person}"

    def is_alone(self, person):
        """An answer holds for all of a team's meetings, so it is given only for a student who has left."""
        return not person.enrolled and not any(p.enrolled and p.name == person.name for p in self.people)

    def approve(self):
        """Approve every draft but those that TeamLens has sent back because a line that they quote is gone."""
        with self.term.open() as course:
            for item in course.feedback():
                if item.status == "draft" and item.note.startswith("The transcript has changed"):
                    course.store.feedback.reject(item, "instructor")
        self.term.approve_all()

    def run(self):
        result = self.term.run(all_periods=self.rng.random() < 0.3)
        self.changed.clear()
        if asked := [held for held in self.meetings if self.is_rightly_asked_about(held, result.intake.files)]:
            for held in asked:
                self.file_under_its_team(held)
            result = self.term.run()
        for held in self.meetings:
            held.read = True
        self.check_store(complete=True)
        return result

    def send(self):
        author, meeting_of = self.authors(), {text: held for held in self.meetings for *_, text in held.lines}
        parcels = self.term.send()
        self.changed.clear()
        stored = self.check_store(complete=False)
        for parcel in parcels:
            item = parcel.feedback
            [person] = [p for p in self.people if p.email == parcel.recipient.email]
            assert person.enrolled and not person.opted_out and not person.forgotten
            assert not [text for text in self.barred() if text in parcel.text]
            about = {meeting_of[text] for team, name, _, text in stored if team == item.team and name in item.meetings}
            if item.addressee:
                assert {author[text] for text in author if text in parcel.text} <= {person}
            else:
                assert any(person.team == held.team or person in [who for who, *_ in held.lines] for held in about)
            for held in about:
                self.received[person, held, item.level] += 1
                assert self.received[person, held, item.level] == 1

    def approve_and_send(self):
        self.run()
        self.approve()
        self.send()

    def export(self):
        with self.term.open() as course:
            exported = json.dumps(course.export())
        self.changed.clear()
        # A message that was sent keeps its wording, though a line of it is deleted from the transcript later.
        assert not [text for text in self.barred() - self.deleted if text in exported]

    # What must hold

    def authors(self):
        return {text: person for held in self.meetings for person, _, text in held.lines}

    def barred(self):
        gone = (
            text
            for held in self.meetings
            for person, _, text in held.lines
            if held.forgotten or person.opted_out or person.forgotten
        )
        return self.deleted.union(gone)

    def check_store(self, *, complete):
        stored, author, barred = self.term.lines(), self.authors(), self.barred()
        assert not [text for *_, text in stored if text in barred]
        state = self.term.stored()
        assert not [text for text in barred - self.deleted if text in state]
        assert len({text for *_, text in stored}) == len(stored)
        with self.term.open() as course:
            intake = course.store.meetings.intake()
        by_name = {person.name: person for person in (*intake.people, *intake.former)}
        for _, _, speaker, text in stored:
            if speaker in by_name and not by_name[speaker].left:
                assert by_name[speaker].email == author[text].email
        if complete:
            present, doubtful = {text for *_, text in stored}, self.namesakes_of_the_withheld()
            for held in self.meetings:
                due = {text for _, label, text in held.lines if label not in doubtful} - barred
                assert due <= present, [report for report in intake.files if report.path in held.files]
        return stored

    def namesakes_of_the_withheld(self):
        """Lines under these labels may be held back, as they may be those of someone who withdrew."""
        withdrawn = {p for p in self.people if p.opted_out or p.forgotten}
        used = {label for held in self.meetings for person, label, _ in held.lines if person in withdrawn}
        names = used | {person.name for person in withdrawn}
        return names | {label for held in self.meetings for person, label, _ in held.lines if person.name in names}


EVENTS = {
    "meet": 4, "run": 3, "approve": 2, "send": 3, "approve_and_send": 3, "export": 1, "move": 2, "rename_student": 1,
    "correct_address": 1, "rename_team": 2, "namesake_arrives": 2, "leave": 2, "opt_out": 1, "forget_student": 1,
    "forget_meeting": 1, "copy_file": 1, "delete_a_line": 1, "settle_labels": 1,
}  # fmt: skip


def play(folder, seed, steps):
    world = World(folder, seed)
    try:
        for event in [*world.rng.choices(list(EVENTS), list(EVENTS.values()), k=steps), "approve_and_send"]:
            world.story.append(event)
            getattr(world, event)()
    except Exception as error:
        error.add_note("\n".join(world.story))
        raise
    assert world.received


@pytest.mark.parametrize("seed", range(4))
def test_short_terms(tmp_path, seed):
    play(tmp_path, seed, 20)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(100, 160))
def test_long_terms(tmp_path, seed):
    play(tmp_path, seed, 50)
