"""A simulated class that builds chatbots, as in the paper, with known effects. Its wording is model-written."""

from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.course.errors import TeamLensError
from teamlens.output.files import require_new_folder

_REASONS = (
    "We need that one because people ask it in different ways.",
    "That will not work, since the bot would mix it up with the other intent.",
    "If we only use short phrases, then it cannot tell them apart.",
    "I think it failed because the two questions share most of their words.",
)
_CHATTER = (
    "Okay.",
    "Yeah, sure.",
    "Can you type that in?",
    "Let's add one about the weather.",
    "What do we do next?",
    "I'll try it now.",
    "Wait, go back.",
    "Nice, that looks good.",
)
_TOPICS = "ocean cloud river forest climate storm glacier desert planet volcano island animal energy insect".split()  # noqa: SIM905
_DENSE, _THIN = "explain {} {} damage", "what is it about the {} and the {}"
_SUBMISSIONS = 8
_ABOUT = """Simulated: nobody here exists, and the lines are model-written and drawn at random.

Planted: phrase_count follows the add_phrase events; lexical_density follows the reasons given in the talk;
lexical_variation grows with each submission, and falls with the number of phrases;
mark follows phrase_count; luck follows nothing.
"""


def simulate(folder: Path | str, *, teams: int = 30, seed: int = 0) -> Path:
    """Write utterances.csv, events.csv and outcomes.csv, with a note that says what was planted."""
    require_new_folder(folder := Path(folder))
    if not 1 <= teams <= 2000 or seed < 0:
        raise TeamLensError("A simulated class has from 1 to 2,000 teams, and its seed is not negative.")
    rng, lines, events, outcomes = np.random.default_rng(seed), [], [], []
    for number in range(1, teams + 1):
        team, effort, care, now = f"Team {number}", rng.normal(), rng.normal(), 0.0
        # A model knows a team again by its members' names, so each seed has students of its own.
        pair = [f"Sim{number}{letter}{seed or ''}" for letter in "ab"]
        for submission in range(_SUBMISSIONS):
            length, reasoning = 60 + rng.lognormal(4.5, 0.7), 1 / (1 + np.exp(-care - 1.5 * rng.normal()))
            added = 2 + rng.poisson(3 * np.exp(0.4 * effort))
            for start in np.sort(rng.uniform(now + 1, now + length - 4, rng.integers(8, 16))):
                text = rng.choice(_REASONS if rng.random() < 0.7 * reasoning else _CHATTER)
                lines.append((team, rng.choice(pair), start, start + 3, text))
            kinds = rng.permutation(["add_phrase"] * added + ["test_chatbot"] * rng.poisson(2) + ["edit_response"])
            times = np.sort(rng.uniform(now + 1, now + length - 1, len(kinds)))
            events += [(team, time, rng.choice(pair), kind, "") for time, kind in zip(times, kinds, strict=True)]
            words = rng.choice(_TOPICS, 3 + submission, replace=False)
            phrases = [
                (_DENSE if rng.random() < reasoning else _THIN).format(*rng.choice(words, 2))
                for _ in range(added + rng.integers(-1, 2))
            ]
            events.append((team, now := now + length, rng.choice(pair), "submit", " | ".join(phrases)))
        outcomes.append((team, 65 + 8 * effort + 3 * rng.normal(), 50 + 10 * rng.normal(), "yes"))
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows, columns in (
        ("utterances", lines, ["team", "speaker", "start", "end", "text"]),
        ("events", events, ["team", "time", "actor", "event", "text"]),
        ("outcomes", outcomes, ["team", "mark", "luck", "simulated"]),
    ):
        pd.DataFrame(rows, columns=columns).round(1).to_csv(folder / f"{name}.csv", index=False)
    (folder / "README.md").write_text(_ABOUT, encoding="utf-8")
    return folder
