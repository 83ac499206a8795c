"""Builds the shipped SentiWordNet table, so that scoring needs neither a tagger nor a lemmatiser."""

import gzip
from collections import defaultdict
from pathlib import Path

from textblob.en import lexicon as tagger_lexicon
from textblob.en import parser

from teamlens.classifiers.lexicon import OTHER, PARTS_OF_SPEECH

_EXCEPTION_FILES = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
_PENN = {"NN": "n", "VB": "v", "JJ": "a", "RB": "r"}
_ENDINGS = {
    "n": (("s", ""), ("ses", "s"), ("xes", "x"), ("zes", "z"), ("ches", "ch"), ("shes", "sh"), ("ies", "y")),
    "v": (("s", ""), ("ies", "y"), ("es", ""), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", "")),
    "a": (("er", "e"), ("er", ""), ("est", "e"), ("est", "")),
    "r": (),
}
"""WordNet's rules of detachment."""


def write_lexicon(source: Path, path: Path) -> None:
    """Write each word form's usual part of speech, and its score as a noun, verb, adjective and adverb."""
    scores = lemma_scores(source / "SentiWordNet_3.0.0.txt.gz")
    irregular = {
        (form, part): lemma
        for part, name in _EXCEPTION_FILES.items()
        for form, lemma, *_ in map(str.split, (source / "wordnet" / f"{name}.exc").read_text().splitlines())
    }
    forms = {lemma for (lemma, _), score in scores.items() if score} | set(tagger_lexicon)
    rows = ["# Derived from SentiWordNet 3.0 (Baccianella, Esuli and Sebastiani 2010), CC BY-SA 3.0, and from WordNet."]
    # WordNet's licence asks that its notice go with every copy.
    rows += [f"# {line}".strip() for line in (source / "wordnet" / "LICENSE").read_text().splitlines()]
    for form in sorted(form for form in forms if form.isalpha() and form.islower()):
        found = [scores.get((_lemma(form, part, scores, irregular), part)) for part in PARTS_OF_SPEECH]
        usual = _PENN.get(parser.find_tags([form])[0][1][:2], OTHER)
        if any(found):
            rows.append("\t".join([form, usual, *("" if score is None else f"{round(score, 3):g}" for score in found)]))
    path.write_bytes(gzip.compress("\n".join(rows).encode(), mtime=0))


def lemma_scores(path: Path) -> dict[tuple[str, str], float]:
    """Return the positive less the negative score, averaged over a lemma's senses with the weight 1 / rank."""
    senses = defaultdict(list)
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        rows = (line.split("\t") for line in lines if line[0] in PARTS_OF_SPEECH)
        for part, _, positive, negative, terms, *_ in rows:
            for lemma, rank in (term.rsplit("#", 1) for term in terms.split()):
                senses[lemma, part].append((1 / int(rank), float(positive) - float(negative)))
    return {key: sum(w * score for w, score in found) / sum(w for w, _ in found) for key, found in senses.items()}


def _lemma(form: str, part: str, scores: dict[tuple[str, str], float], irregular: dict[tuple[str, str], str]) -> str:
    stems = [form.removesuffix(ending) + stem for ending, stem in _ENDINGS[part] if form.endswith(ending)]
    candidates = [irregular.get((form, part), form), form, *stems]
    return next((lemma for lemma in candidates if (lemma, part) in scores), form)
