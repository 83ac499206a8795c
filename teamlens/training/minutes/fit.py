"""Train the minutes model, and write its files."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from teamlens.analysis.minutes import MinuteTaker
from teamlens.classifiers.encoder import Encoder
from teamlens.classifiers.minutes.model import MinutesModel
from teamlens.classifiers.minutes.vectors import WordVectors
from teamlens.course.progress import Progress
from teamlens.training import corpora
from teamlens.training.minutes import choosers
from teamlens.training.minutes.examples import Example, invented_meetings, prepare, real_meetings, word_table
from teamlens.training.minutes.labels import minuted

_STEPS, _MEMBERS = 3000, 2


def write_minutes_model(data: Path, out: Path, progress: Progress) -> None:
    """Write the network, the word vectors and the choosers into `out`, beside the encoder that they are fitted to."""
    from teamlens.training.minutes.network import Committee, export_network, fit_network

    encoder, vectors = Encoder(out), WordVectors(out / "tokenizer.json", word_table(out / "encoder.onnx"))
    meetings = [lines for lines in (*invented_meetings(), *real_meetings(data)) if _is_learnt(lines)]
    examples = [prepare(lines, encoder, vectors, out) for lines in meetings]
    progress.stage("Training the minutes", _STEPS * _MEMBERS)
    members = [fit_network(examples, vectors, _STEPS, progress, seed) for seed in range(1, _MEMBERS + 1)]
    export_network(Committee(members), examples[0], vectors, out / "minutes.onnx")
    np.save(out / "minutes-words.npy", vectors.table)
    write_choosers(data, examples, out)


def _is_learnt(lines: pd.DataFrame) -> bool:
    """Tell whether a meeting trains. Validation teams do too, except ICSI's, which is also its test group."""
    corpus, split = lines["corpus"].iloc[0], lines["split"].iloc[0]
    return split == "train" or (split == "validation" and corpus != "icsi")


def write_choosers(data: Path, examples: list[Example], out: Path) -> None:
    """Fit the choosers to what the network in `out` makes of the examples."""
    model = MinutesModel(out)
    read = [(e, MinuteTaker("", e.remarks, model.predict(e.inputs), model)) for e in examples]
    written = [pair for pair in read if pair[0].corpus == "written"]
    links = pd.concat(minuted(data, corpus)[1] for corpus in ("ami", "icsi"))
    abstracts = links.drop_duplicates(["meeting", "summary"]).groupby("meeting")["summary"].agg(" ".join)
    topical = [pair for pair in written if pair[0].lines["variant"].iloc[0] == 0]
    topical += [pair for pair in read if pair[0].corpus in ("ami", "icsi")]
    clean = corpora.load(data, ["goemotions", "written"]).query("split == 'train'")["text"]
    joins = choosers.odd_joins(clean)
    weights = {
        "joins": joins,
        "owner": choosers.fit_chooser(choosers.owner_lessons(written), 0.3),
        "due": choosers.fit_chooser(choosers.due_lessons(written), 1, least=6),
        "link": choosers.fit_chooser(choosers.link_lessons(written), 0.3),
        "topic": choosers.fit_chooser(choosers.topic_lessons(topical, abstracts), 0.5, least=20),
        **choosers.quote_choosers(data, Encoder(out), model.vectors, joins),
    }
    (out / "minutes.json").write_text(json.dumps(weights, separators=(",", ":")), encoding="utf-8")
