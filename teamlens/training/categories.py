"""Word categories for the forest: the project's open list, or a user's own dictionary in LIWC's `.dic` format."""

from collections import defaultdict
from pathlib import Path

from teamlens.classifiers.forest import Categories
from teamlens.course.errors import TeamLensError
from teamlens.course.settings import decode
from teamlens.training.written import DATA


def open_categories() -> Categories:
    categories = defaultdict(list)
    for line in (DATA / "categories.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            name, words = line.split(":")
            for word in words.split():
                categories[word].append(name)
    return dict(categories)


def read_dic(path: Path) -> Categories:
    """Read numbered categories between two lines of `%`, then each word with its numbers, separated by tabs."""
    try:
        text = decode(path.read_bytes()) or ""
    except OSError as error:
        raise TeamLensError(f"{path} cannot be read: {error.strerror}.") from error
    lines = [line.strip() for line in text.lstrip("\ufeff").splitlines() if line.strip()]
    fences = [number for number, line in enumerate(lines) if line == "%"]
    categories = {}
    if len(fences) >= 2:
        names = dict(line.split()[:2] for line in lines[fences[0] + 1 : fences[1]] if len(line.split()) > 1)
        for line in lines[fences[1] + 1 :]:
            word, *numbers = line.split("\t") if "\t" in line else line.split()
            if found := [names[number] for number in map(str.strip, numbers) if number in names]:
                categories[word.strip().lower()] = found
    if not categories:
        raise TeamLensError(
            f"{path} is not a .dic dictionary. It needs numbered categories between two lines of %, "
            "and then words, each with its numbers."
        )
    return categories
