"""Turn each corpus into targets for the minutes network.

A target column holds what the line shows, and its `weight:` column how much that counts; 0 where nobody knows.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from teamlens.classifiers.minutes.inputs import HEADS
from teamlens.course.utterances import COLUMNS
from teamlens.training import corpora

STATUSES = ("done", "in_progress", "not_done")
OUTCOMES = ("taken_up", "declined", "no_response")
SECTIONS = {"decision": "decisions", "open_question": "problems", "task": "actions"}
"""The section of people's minutes that each head stands for."""

_LINE = ["corpus", "split", *COLUMNS]
_LINKED = {"decision": 6.0, "open_question": 6.0, "task": 4.0}
"""Links mark only some of the talk that supports an entry, so a linked line counts for more than an unlinked one."""


def _put(table: pd.DataFrame, head: str, target: Any, weight: Any) -> None:
    table[head], table[f"weight:{head}"] = np.asarray(target, float) + np.zeros(len(table)), weight


def _blank(table: pd.DataFrame) -> pd.DataFrame:
    """Start from talk in which nobody reports on a task or leaves work loose, and nothing else is known."""
    table = table.reset_index(drop=True)
    for head in HEADS:
        _put(table, head, 0, 0.2 if head in (*STATUSES, "left_loose", "unplanned") else 0.0)
    return table


def written_targets(lines: pd.DataFrame) -> pd.DataFrame:
    """Label one model-written meeting."""
    table = _blank(lines)
    tags = ("task", "decision", "open", "idea", "accept", "vague")
    has = {tag: table[f"tag:{tag}"].map(bool).to_numpy() for tag in tags}
    owners = [tasks[0][1] if tasks else "" for tasks in table["tag:task"]]
    unplanned = not (has["task"].any() or has["decision"].any())
    ours = table["team"].iloc[0].startswith("train_c")
    for status in STATUSES:
        _put(table, status, [any(told[1] == status for told in said) for said in table["tag:status"]], 1.0)
    for outcome in OUTCOMES:
        _put(table, outcome, [said == [[outcome]] for said in table["tag:idea"]], has["idea"] * 1.0)
    _put(table, "own_task", table["speaker"] == owners, has["task"] * 1.0)
    _put(table, "nobodys_task", np.array(owners) == "-", has["task"] * 1.0)
    _put(table, "responds", table["tag:uptake"].map(bool), 1.0)
    # Only some files tag loose work, and their study groups have no plan to make.
    _put(table, "left_loose", has["vague"], 2.0 if ours else 0.0 if unplanned else 0.3)
    _put(table, "unplanned", has["vague"].any() if ours else unplanned, 0.3)
    for head, tag in (("task", "task"), ("decision", "decision"), ("open_question", "open"), ("idea", "idea")):
        _put(table, head, has[tag], 1.0 + has[tag])
    _put(table, "accepts", has["accept"], 1.0)
    return table


def minuted(data: Path, corpus: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read the meetings of AMI or ICSI that have minutes, and the links from their entries to lines."""
    acts = pd.read_csv(data / corpus / "utterances.csv.gz", keep_default_na=False, usecols=["act", "act_id"])
    lines = corpora.load(data, [corpus])[_LINE]
    links = pd.read_csv(data / corpus / "minutes.csv.gz", keep_default_na=False)
    if corpus == "icsi":
        actions = pd.read_csv(data / corpus / "action_items.csv.gz").assign(section="actions", summary="")
        links = pd.concat([links, actions.assign(item=-1 - np.arange(len(actions)))])
        # One group trains. The other's earlier meetings choose the settings, and its later ones test them.
        held = sorted(set(lines["meeting"][lines["split"] != "train"]))
        lines["split"] = lines["split"].mask(lines["meeting"].isin(held[len(held) // 2 :]), "test")
    return lines.join(acts)[lines["meeting"].isin(links["meeting"])], links


def minuted_targets(data: Path, corpus: str) -> pd.DataFrame:
    """Label AMI or ICSI from people's minutes and dialogue acts."""
    lines, links = minuted(data, corpus)
    table = _blank(lines)
    words = table["text"].str.count(" ").to_numpy() + 1
    links = links[links["act_id"].isin(table["act_id"][words >= 4])]
    offers = table["act"].str.contains(r"Offer$|\bcc\b").to_numpy()
    for head, section in SECTIONS.items():
        own = links[links["section"] == section]
        share = own.groupby(["meeting", "item"])["act_id"].transform("size") ** -0.5
        linked = table["act_id"].map(share.groupby(own["act_id"].to_numpy()).max()).fillna(0).to_numpy()
        near = np.convolve(linked, np.ones(5), "same") > 0
        weight = np.where(linked > 0, linked * _LINKED[head], np.where(near & (words >= 4), 0.1, 0.5))
        # ICSI's decisions include next steps, and its problems are those of the research more than of the meeting.
        scale = {"task": np.where(linked > 0, 0.4, 1), "decision": 0.15}.get(head, 0.4) if corpus == "icsi" else 1
        _put(table, head, linked > 0, weight * scale)
    mine = table["text"].str.contains(r"\bI(?:'ll| will| can|'m going|'m gonna)\b").to_numpy()
    _put(table, "own_task", offers | mine, table["task"] * 0.5)
    _put(table, "nobodys_task", ~offers & ~mine & ~table["text"].str.contains(r"(?i)\byou\b"), table["task"] * 0.5)
    salient = table["act_id"].isin(links["act_id"]).to_numpy()
    suggests = table["act"].str.contains(r"^Suggest|\bcs\b").to_numpy()
    _put(table, "salient", salient, 0.3)
    _put(table, "idea", suggests & salient, np.where(suggests, np.where(salient, 0.6 * (words >= 6), 0.05), 0.3))
    if corpus == "ami":
        _responses(table, pd.read_csv(data / corpus / "adjacency_pairs.csv.gz"), suggests)
    return table


def _responses(table: pd.DataFrame, pairs: pd.DataFrame, suggests: np.ndarray) -> None:
    pairs = pairs[pairs["source_act_id"].isin(table["act_id"][suggests])]
    welcomed, opposed, answered = (
        table["act_id"].isin(pairs["source_act_id"][pairs["type"].isin(types)]).to_numpy()
        for types in (["POS"], ["NEG"], ["POS", "NEG", "UNC", "PART"])
    )
    _put(table, "taken_up", welcomed & ~opposed, suggests * np.where(answered, 0.3, 0.1))
    _put(table, "declined", opposed, suggests * 0.3)
    # A reply is paired with one act of a turn, so an act with no pair was often answered all the same.
    _put(table, "no_response", 0.3 * ~answered, suggests * 0.15)
    verdicts = pairs["target_act_id"][pairs["type"].isin(["POS", "NEG"])]
    _put(table, "responds", table["act_id"].isin(verdicts), 0.2)


def taskless_targets(data: Path) -> Iterator[pd.DataFrame]:
    """Label groups at a game or a puzzle, where "I'll do it" is always about the next few seconds."""
    for corpus in ("multicat", "weights_task", "delidata"):
        lines = corpora.load(data, [corpus])[_LINE]
        teams = sorted(set(lines["team"][(lines["split"] == "train") | (corpus == "weights_task")]))
        table = _blank(lines[lines["team"].isin(teams[: 3 if corpus == "weights_task" else 80])].assign(split="train"))
        for head, weight in (("task", 0.7), ("accepts", 0.3), ("decision", 0.1), ("open_question", 0.3)):
            _put(table, head, 0, weight)
        yield table


def exchange_targets() -> pd.DataFrame:
    """Label the model-written exchanges of the line classifiers, whose indicators show what a line is not."""
    lines = corpora.written().query("split == 'train'")
    lines = lines.assign(corpus="exchanges", team="exchanges", meeting=lines["meeting"].str.partition(":")[0])
    table = _blank(lines)
    proposes = (table["proposes_solution"] + table["builds_on_ideas"]).to_numpy() > 0
    # Only volunteering is labelled there, so a line that may promise or hand out a job stays unknown.
    promises = table["text"].str.contains(r"(?i)\b(?:i['’]?ll|i will|i can|(?:can|could|will|would) (?:you|u))\b")
    _put(table, "task", 0, np.where(promises | (table["offers_help"] > 0), 0, 1.0))
    _put(table, "idea", 0, np.where(proposes, 0, 0.6))
    _put(table, "decision", 0, np.where(proposes, 0.1, 0.5))
    _put(table, "open_question", 0, 0.2)
    for status in STATUSES:
        _put(table, status, 0, np.where(table["reports_results"] > 0, 0, 0.2))
    _put(table, "unplanned", 0, 0.0)
    return table[[*_LINE, *HEADS, *(f"weight:{head}" for head in HEADS)]]
