"""Have shuffled drafts rated against the rubric, by a second LLM or on a person's sheet, and sum the ratings up."""

import asyncio
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from teamlens.agent.client import REPLY_TOKENS, Client, estimate_tokens
from teamlens.agent.failures import BadReply, LLMUnavailable
from teamlens.agent.providers import Provider
from teamlens.agent.run import run_with_client
from teamlens.agent.schemas import Reply
from teamlens.agent.transcript import NumberedTalk
from teamlens.course.errors import TeamLensError
from teamlens.course.feedback import digest
from teamlens.eval.blind_drafts import AGENT, PLAIN, SOURCES, Contest, label
from teamlens.eval.figures import Figure
from teamlens.output.tables import write_table
from teamlens.pipeline import Course
from teamlens.prompts import Prompts
from teamlens.readers import read_cells
from teamlens.stats import team_interval

CRITERIA = ("accurate", "specific", "actionable", "kind", "prioritised")
_ANSWERS = dict.fromkeys(("yes", "y", "1", "true"), 1) | dict.fromkeys(("no", "n", "0", "false"), 0)

Score = Literal[1, 2, 3, 4, 5]


class DraftRating(Reply):
    draft: str
    faults: str
    accurate: Score
    specific: Score
    actionable: Score
    kind: Score
    prioritised: Score
    sendable: bool
    could_hurt: bool
    rank: int


class DraftRatings(Reply):
    ratings: list[DraftRating]


def draft_table(contests: Sequence[Contest]) -> pd.DataFrame:
    """List the drafts, one to a row. An id does not show its source."""
    rows = []
    for contest in contests:
        brief = contest.attempt.wording.brief
        message = {"team": brief.team, "period": brief.period, "to": brief.addressee or "team"}
        for place, one in enumerate(contest.candidates):
            known = {
                "source": one.source,
                "fell_back": int(one.fell_back),
                "later_week": int(bool(contest.job.earlier)),
            }
            rows.append({"id": "d" + digest(message, place, one.text)[:6], **message, "text": one.text, **known})
    return pd.DataFrame(rows)


def rate_by_llm(course: Course, contests: Sequence[Contest], rater: Provider) -> pd.DataFrame:
    """Add an LLM's ratings to the `draft_table`. It sees the talk, the week before and the drafts, and no source."""
    table, prompts = draft_table(contests), Prompts(course.folder)
    ratings: list[dict[str, Any]] = []
    ids = iter(table["id"])
    numbered = [(contest, [next(ids) for _ in contest.candidates]) for contest in contests]

    async def rate(client: Client, group: list[tuple[Contest, list[str]]]) -> None:
        job = group[0][0].job
        transcript = NumberedTalk.of_meetings(course.store, [*job.earlier[-1:], *job.analyses])
        hide, messages = transcript.pseudonyms.hide, []
        for contest, own in group:
            sent = contest.attempt.wording.brief.earlier
            drafts = [(id, hide(one.text)) for id, one in zip(own, contest.candidates, strict=True)]
            last = hide(sent.text.removesuffix(course.settings.course.signature)) if sent else ""
            messages.append((label(contest.attempt, transcript), last, drafts))
        values, reply_tokens = {"messages": messages, "two_weeks": bool(job.earlier)}, 600 * len(group)
        fixed = estimate_tokens(prompts.prompt("rate_drafts", **values, transcript=""))
        talk = transcript.fitted(reversed(transcript.lines), client.room + REPLY_TOKENS - reply_tokens - fixed)
        prompt, team = prompts.prompt("rate_drafts", **values, transcript=talk), job.analyses[0].meeting.team
        try:
            reply = await client.ask(prompt, DraftRatings, team=team, step="rate", reply_tokens=reply_tokens)
        except (BadReply, LLMUnavailable):
            return
        ratings.extend(rating.model_dump() for rating in reply.ratings)

    async def work(client: Client) -> None:
        await asyncio.gather(*(rate(client, list(group)) for _, group in groupby(numbered, lambda one: id(one[0].job))))

    if failure := run_with_client(work, rater, course.settings.agent, course.store, prompts).failure:
        raise TeamLensError(failure)
    given = pd.DataFrame(ratings, columns=list(DraftRating.model_fields)).drop_duplicates("draft")
    return table.merge(given.rename(columns={"draft": "id"}), on="id")


def _key_path(sheet: Path) -> Path:
    return sheet.with_name(f"{sheet.stem}.key.csv")


def write_sheet(contests: Sequence[Contest], sheet: Path) -> Path:
    """Write a sheet for a person to rate, and beside it the key to the sources. Return the key's path."""
    table = draft_table(contests)
    blank: dict[str, Any] = dict.fromkeys((*CRITERIA, "sendable", "could_hurt", "rank"))
    write_table(table.drop(columns="text"), _key_path(sheet))
    write_table(table[["id", "team", "period", "to", "text"]].assign(**blank), sheet, bom=True)
    return _key_path(sheet)


def read_sheet(sheet: Path) -> pd.DataFrame:
    """Join a filled sheet to its key. Rows with no rating are left out."""
    if not _key_path(sheet).is_file():
        raise TeamLensError(f"{sheet} has no key beside it, {_key_path(sheet).name}. Put it back, or name a new sheet.")
    cells = read_cells(sheet).rename(columns=lambda name: name.strip().lower().replace(" ", "_"))
    if missing := [column for column in ("id", *CRITERIA, "sendable", "could_hurt", "rank") if column not in cells]:
        raise TeamLensError(f"{sheet} has lost its column {missing[0]}. Put it back.")
    cells = cells[(cells[list(CRITERIA)] != "").any(axis=1)]
    if cells.empty:
        raise TeamLensError(f"{sheet} has no ratings yet. Rate each draft from 1 to 5, and run this again.")
    given = cells[[*CRITERIA, "rank"]].apply(pd.to_numeric, errors="coerce")
    for column in ("sendable", "could_hurt"):
        given[column] = cells[column].str.strip().str.lower().map(_ANSWERS)
    wrong = ~given[list(CRITERIA)].isin(range(1, 6)).all(axis=1) | given[["sendable", "could_hurt"]].isna().any(axis=1)
    if wrong.any():
        raise TeamLensError(
            f"{sheet}, draft {cells['id'][wrong].iloc[0]}: give each criterion a whole number from 1 to 5, "
            "and write yes or no under sendable and could_hurt."
        )
    key = pd.read_csv(_key_path(sheet), keep_default_na=False, dtype={"team": str})
    return key.merge(given.assign(id=cells["id"]), on="id")


def figures(rated: pd.DataFrame, labels: str) -> Iterator[Figure]:
    """Sum up each source, then the agent against the plain request on the same messages. `labels` says who rated."""

    def mean(what: str, measure: str, rows: pd.DataFrame, values: pd.Series) -> Figure:
        interval = team_interval(lambda kept: kept.mean(), values.to_numpy(float), teams=rows["team"])
        if measure in ("sendable", "could_hurt", "fell_back", "preferred"):
            interval = interval.within(0, 1)
        return Figure(what, measure, *interval, len(rows), rows["team"].nunique(), labels)

    rated = rated.assign(mean=rated[list(CRITERIA)].mean(axis=1))
    for source in SOURCES:
        own = rated[rated["source"] == source]
        measures = ("mean", *CRITERIA, "sendable", "could_hurt", *(["fell_back"] if source == AGENT else []))
        yield from (mean(source, measure, own, own[measure]) for measure in measures if len(own))
    agent, plain = (rated[rated["source"] == source] for source in (AGENT, PLAIN))
    pairs = agent.merge(plain, on=["team", "period", "to", "later_week"], suffixes=("", "_plain"))
    for later, own in pairs.groupby("later_week"):
        what = f"{AGENT} against {PLAIN}, {'later weeks' if later else 'first week'}"
        yield mean(what, "mean_difference", own, own["mean"] - own["mean_plain"])
        if len(ranked := own.dropna(subset=["rank", "rank_plain"])):
            yield mean(what, "preferred", ranked, ranked["rank"] < ranked["rank_plain"])
