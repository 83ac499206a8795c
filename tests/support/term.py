"""A course that an instructor works in over a term: invented people, and talk in which every line is its own."""

import csv
import random

from teamlens import Course
from teamlens.output.tables import csv_rows
from tests.readers.writers import save, zoom_vtt

ADA, BRAM, CLEO, DOV, ESME, FINN = (
    "Ada Quill", "Bram Oyelaran", "Cleo Vance", "Dov Marsh", "Esme Holt", "Finn Adeyemi",
)  # fmt: skip
RED, BLUE = (ADA, BRAM, CLEO), (DOV, ESME, FINN)

_FORMS = (
    "I think we should build the {} from {} because it carries {} kilos.",
    "We could mount the {} under the {} and save {} minutes.",
    "What do you all think about a {} with {} for {} dollars?",
    "The {} worked with the {} in test number {}.",
    "Maybe we should order the {} and the {} before day {}.",
)
_THINGS = ["frame", "motor", "axle", "pump", "sensor", "casing", "lever", "valve", "hinge", "panel", "cable", "wheel"]
_STUFF = ["steel", "plywood", "copper", "nylon", "rubber", "bamboo", "carbon", "brass", "cork", "glass", "felt"]


def said(people, seed, lines=36):
    """(speaker, text) of a meeting that shares hardly a run of words with that of another seed."""
    rng = random.Random(seed)

    def sentence(number):
        words = (
            _FORMS[number % len(_FORMS)].format(rng.choice(_THINGS), rng.choice(_STUFF), rng.randrange(10**6)).split()
        )
        return (
            " ".join(f"{word} {rng.choice(_THINGS)}" if at % 3 == 2 else word for at, word in enumerate(words[:-1]))
            + f" {words[-1]}"
        )

    return [(people[number % len(people)], sentence(number)) for number in range(lines)]


def address(name):
    return f"{name.split()[0].lower()}@example.edu"


class Term:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        self.rows = [
            {"name": name, "email": address(name), "team": team}
            for team, names in (("Red", RED), ("Blue", BLUE))
            for name in names
        ]

    def row(self, name):
        return next(row for row in self.rows if name in (row["name"], row.get("email")))

    def roster(self, file="roster.csv"):
        with (self.folder / file).open("w", newline="", encoding="utf-8") as out:
            writer = csv.DictWriter(out, list(dict.fromkeys(key for row in self.rows for key in row)))
            writer.writeheader()
            writer.writerows(self.rows)

    def change(self, name, /, **cells):
        self.row(name).update({key.replace("_", " "): value for key, value in cells.items()})
        self.roster()

    def remove(self, name):
        self.rows.remove(self.row(name))
        self.roster()

    def rename_team(self, old, new):
        for row in self.rows:
            row["team"] = new if row["team"] == old else row["team"]
        self.roster()

    def meeting(self, file, rows):
        """Save a Zoom transcript or, by the file's name, a table. `rows` are (speaker, text)."""
        timed = [(who, 5 * number, 5 * number + 4, text) for number, (who, text) in enumerate(rows)]
        table = "speaker,start,end,text\n" + "".join(
            f'{who},{start},{end},"{text}"\n' for who, start, end, text in timed
        )
        return save(self.folder / file, table if file.endswith(".csv") else zoom_vtt(timed))

    def open(self, **options):
        return Course(self.folder, **{"level": "both"} | options)

    def run(self, **options):
        with self.open(**options) as course:
            return course.run()

    def messages(self, *states):
        with self.open() as course:
            return [item for item in course.feedback() if item.status in (states or ("draft", "approved", "sent"))]

    def approve_all(self):
        with self.open() as course:
            course.approve(*(item.id for item in course.feedback() if item.status == "draft" and item.recipients))

    def send(self):
        """Send by files, and return what went."""
        with self.open() as course:
            return [outcome.parcel for outcome in course.send("files") if outcome.status == "sent"]

    def forget(self, **what):
        with self.open() as course:
            return course.forget(**what)

    def lines(self):
        """(team, meeting, speaker, text) of every stored line."""
        with self.open() as course:
            return [
                tuple(row)
                for one in course.meetings()
                for row in course.store.meetings.lines(one.meeting.team, one.meeting.name)[
                    ["team", "meeting", "speaker", "text"]
                ].to_numpy()
            ]

    def stored(self):
        """All the bytes of the course's state, as text."""
        state = [path for path in (self.folder / ".teamlens").rglob("*") if path.is_file()]
        return b"".join(path.read_bytes() for path in state).decode(errors="replace")

    def merged(self):
        """The rows of every mail merge in the outbox."""
        return [row for path in self.folder.glob("outbox/*/mail-merge.csv") for row in csv_rows(path)[1:]]
