"""Read the model-written student meetings. `data/meetings/README.md` gives their format."""

import random
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teamlens.training.augment import augment
from teamlens.training.written import DATA

_NOISES = ("Mm-hmm.", "Yeah.", "Okay.", "Um", "Right.", "Mm.", "Uh-huh.", "So", "Hmm.")
_HESITATIONS = ("um", "uh", "like,", "you know,", "I mean")
_TAGS = [f"tag:{tag}" for tag in ("task", "accept", "status", "decision", "open", "idea", "uptake", "repeat", "vague")]


def written_meetings() -> pd.DataFrame:
    """Read every meeting. Each `tag:` column holds lists: one entry, of the tag's values, for each use on the line."""
    return pd.concat(map(_read, sorted((DATA / "meetings").glob("*.txt"))), ignore_index=True)


def _read(path: Path) -> pd.DataFrame:
    rows, context = [], {"corpus": "written", "split": path.stem.split("_")[0], "start": np.nan, "end": np.nan}
    for line in filter(str.strip, path.read_text(encoding="utf-8").splitlines()):
        head, _, rest = (part.strip() for part in line.partition("|"))
        if line.startswith("##"):
            topics = [topic.strip() for topic in rest.removeprefix("topics:").split(";")]
            context |= {"meeting": f"{context['team']}, {head[2:].strip()}", "topics": topics}
        elif line.startswith("#"):
            members = [name.strip() for name in rest.split(",")]
            context |= {"team": f"{path.stem}: {head.removeprefix('# team:').strip()}", "members": members}
        else:
            tags, _, text = rest.partition("|")
            found: dict[str, list[list[str]]] = {tag: [] for tag in _TAGS}
            for tag, _, values in (tag.strip().partition("=") for tag in tags.split(";") if tag.strip()):
                found[f"tag:{tag}"].append(values.split(",", 2))
            rows.append(context | found | {"speaker": head, "text": text.strip()})
    return pd.DataFrame(rows)


def roughened(meeting: pd.DataFrame, rng: random.Random) -> pd.DataFrame:
    """Vary a meeting as real transcripts do: hesitations, listeners' noises, lines cut in two, no punctuation."""
    untagged: dict[Any, Any] = {tag: [] for tag in _TAGS}
    rows = []
    speakers, rough, bare = sorted(set(meeting["speaker"])), rng.choice((0, 0.15, 0.3)), rng.random() < 0.25
    for row in meeting.to_dict("records"):
        words = row["text"].split()
        for _ in range(len(words) // 4):
            if rng.random() < rough:
                at = rng.randrange(len(words))
                words.insert(at, rng.choice((*_HESITATIONS, words[at].strip(".,?"))))
        text = " ".join(words)
        text = augment(text, rng) if rng.random() < 0.3 and not row["tag:task"] and "?" not in text else text
        words = (text.lower().translate(str.maketrans("", "", ".,?!")) if bare else text).split() or words
        cut = rng.randrange(len(words) // 2 + 1, len(words) - 2) if len(words) > 12 and rng.random() < rough else None
        rows.append(row | {"text": " ".join(words[:cut])})
        if cut:
            rows.append(row | untagged | {"text": " ".join(words[cut:])})
        while rng.random() < rough:
            rows.append(row | untagged | {"speaker": rng.choice(speakers), "text": rng.choice(_NOISES)})
    return pd.DataFrame(rows)
