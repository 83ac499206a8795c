"""Small invented courses, and meetings with scores set by hand."""

import csv

import numpy as np
import pandas as pd

from teamlens.analysis.meeting import analyse
from teamlens.course.intake import Meeting
from teamlens.course.utterances import SCORE_COLUMNS

PEOPLE = ("Ada Quill", "Bram Oyelaran", "Cleo Vance")
TALK = (
    "I think we should build the frame from aluminium tubing.",
    "Steel would be better because the frame has to carry forty kilos.",
    "What do you all think about a smaller motor?",
    "We could mount the motor under the rear axle.",
    "I can write the section about the brakes tonight.",
    "The brakes worked in the test and stopped it within a metre.",
    "Maybe we should order the wheels before the holiday.",
    "That is a great idea, it saves us a whole week.",
    "So you mean the wheels come first and the motor after?",
    "We have to stay under the budget of two hundred.",
    "Let's use the old battery since it costs us nothing at all.",
)


def talk(people=PEOPLE, lines=45, shift=0):
    """(speaker, text) of an even, ordinary meeting. Another `shift` gives another meeting."""
    return [(people[n % len(people)], f"{TALK[(n + shift) % len(TALK)]}") for n in range(lines + shift)]


def write_meeting(path, rows, team="Team 1", meeting=None):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["team", "meeting", "speaker", "start", "end", "text"])
        writer.writerows(
            [team, meeting or path.stem, who, 5 * n, 5 * n + 4.5, text] for n, (who, text) in enumerate(rows)
        )


def write_roster(folder, people=PEOPLE, team="Team 1", domain="example.edu"):
    rows = [f"{name},{name.split()[0].lower()}@{domain},{team}" for name in people]
    (folder / "roster.csv").write_text("\n".join(["name,email,team", *rows]) + "\n", encoding="utf-8")


def scored(rows, roles=None, **columns):
    """A meeting from (speaker, text, *indicators). Those named are sure, and all others all but absent."""
    table = pd.DataFrame([row[:2] for row in rows], columns=["speaker", "text"], index=range(1, len(rows) + 1))
    start = 5.0 * np.arange(len(rows))
    table = table.assign(team="T", meeting="m", start=start, end=start + 4.5, medium="speech")
    table["role"] = [(roles or {}).get(speaker, "student") for speaker in table["speaker"]]
    for column in SCORE_COLUMNS:
        table[column] = [0.95 if column in row[2:] else 0.01 for row in rows]
    return table.assign(sentiment="neutral", emotion="neutral").assign(**columns)


def analysed(rows, roles=None, meeting=None, **columns):
    table = scored(rows, roles, **columns)
    return analyse(meeting or Meeting(team="T", name="m"), table, table[:0])


def concerns(analysis):
    return [(finding.kind, finding.speaker) for finding in analysis.findings if finding.concern]
