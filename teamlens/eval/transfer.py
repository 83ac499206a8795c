"""Leave one corpus out: train an encoder and heads without it, then test on all of its labels."""

from collections.abc import Iterator

from teamlens.classifiers.scoring import score_utterances
from teamlens.course.utterances import COLUMNS, SENTIMENTS
from teamlens.eval.affect import class_f1
from teamlens.eval.bench import Bench
from teamlens.eval.figures import Figure
from teamlens.eval.indicators import against_people
from teamlens.training.curriculum import training_lines
from teamlens.training.rebuild import require_train_extra, write_model

_MOST_LINES = 20_000


def corpus_left_out(bench: Bench) -> Iterator[Figure]:
    """Measure encoders that each lack one corpus and the Weights Task. They have no teacher, which saw all."""
    require_train_extra()
    from teamlens.training.distil import plain_student

    for corpus in ("delidata", "multicat", "ami"):
        folder, left_out = bench.work / f"without-{corpus}", bench.corpora["corpus"] == corpus
        rest = bench.corpora[~left_out]
        write_model(plain_student(training_lines(rest), folder, bench.progress), rest, folder)
        lines = bench.corpora[left_out]
        if len(lines) > _MOST_LINES:
            lines = lines[lines["split"] == "test"]
        scores = score_utterances(lines[list(COLUMNS)], model=str(folder))
        yield from against_people(corpus, lines, scores)
        if corpus == "multicat":
            yield class_f1("sentiment, multicat", lines, "multicat_sentiment", SENTIMENTS, scores["sentiment"])
