"""Compute everything that one scored meeting shows: figures, findings, windows and minutes."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from teamlens.analysis.engagement import measure_windows
from teamlens.analysis.findings import find
from teamlens.analysis.findings.evidence import SHOWS, Evidence
from teamlens.analysis.flags import raise_flags
from teamlens.analysis.outlook import GeneralOutlook, Outlook
from teamlens.analysis.rollup import level, line_values, ranges, roll_up_rows
from teamlens.analysis.summary import mentions, minute_taker, summarise
from teamlens.classifiers.scoring import Passages
from teamlens.course.intake import Meeting
from teamlens.course.minutes import Summary, TaskTalk
from teamlens.course.records import RATED_BY, Analysis
from teamlens.course.text import count
from teamlens.course.utterances import Role, own_code_columns


def analyse(
    meeting: Meeting,
    lines: pd.DataFrame,
    sentences: pd.DataFrame,
    *,
    names: Iterable[str] = (),
    window_minutes: float = 15,
    fingerprint: str = "",
    signals: Sequence[pd.DataFrame] = (),
    outlook: Outlook | None = None,
    passages: Passages | None = None,
    model: str | None = None,
) -> Analysis:
    """Analyse one scored meeting. `lines` is indexed from 1, and `model` scored them.

    `sentences` are those of its long lines, and `names` those to keep out of quotes. `signals` are what was measured
    in its recording, as `measure_windows` takes them. Without `passages`, there are no flags and no minutes.
    """
    evidence = Evidence(meeting, lines, sentences, [*lines["speaker"].unique(), *names], passages)
    talk, values = evidence.passages, line_values(evidence.passages.lines)
    # A researcher's codes are about the rows that people coded, so they are averaged over those.
    coded = {key: lines[key].to_numpy(float) for key in own_code_columns(lines)}
    scores = roll_up_rows(values, talk.students) | roll_up_rows(coded, np.asarray(evidence.students))
    levels = {name: None if evidence.thin else level(key, scores.get(key), model) for name, key in RATED_BY.items()}
    # A course's own model was fitted to rows as its files have them.
    assessed = talk.lines if isinstance(outlook, GeneralOutlook) else lines
    expected = outlook.assess(assessed) if outlook and not evidence.thin else None
    levels["outlook"] = expected.level if expected else None
    for person in evidence.participants:
        own = talk.speakers == person.speaker
        person.counts = {
            key: int((shown[own] >= SHOWS).sum()) for key, shown in talk.shown.items() if talk.measures(key)
        }
        if person.role in (Role.STUDENT, Role.PEER_LEADER):
            rows = (lines["speaker"] == person.speaker).to_numpy()
            person.scores = roll_up_rows(values, own) | roll_up_rows(coded, rows)
    taker = minute_taker(evidence, model)
    summary = summarise(evidence, taker) if taker else Summary()
    findings, measured = find(evidence, taker, getting_along=levels["team_function"] == "high")
    for person in evidence.participants if not meeting.shows_shares else ():
        person.share = None
    # A window is a figure of the whole group, so it need not wait for anyone's name.
    group = lines[lines["role"].isin([Role.STUDENT, Role.UNSETTLED])]
    emotions = lines["emotion"][evidence.students & (lines["emotion"] != "")]
    return Analysis(
        meeting=meeting,
        fingerprint=fingerprint,
        lines=len(lines),
        scores=scores,
        levels=levels,
        usual={key: usual for key, usual in ranges(model).items() if key in scores},
        emotion=emotions.mode().iloc[0] if len(emotions) else "",
        measured=measured,
        participants=evidence.participants,
        flags=raise_flags(evidence) if passages else [],
        findings=findings,
        windows=measure_windows(group, window_minutes * 60, signals, model),
        outlook=expected,
        summary=summary,
        task_talk=taker.task_talk() if taker else TaskTalk(),
        mentions=mentions(taker, meeting.absent) if taker else [],
        limits=_limits(evidence, measured),
    )


def _limits(evidence: Evidence, measured: list[str]) -> list[str]:
    meeting, people = evidence.meeting, evidence.participants
    unsettled = sum(person.lines for person in people if person.role == Role.UNSETTLED)
    scored = evidence.measures("gives_reasons")
    limits = {
        "The talk is not in English, which is all that the models cover. "
        "Only participation was measured, and no flag was looked for.": not scored,
        "There is too little talk to judge, so the scores are shown without a level.": scored and evidence.thin,
        "Talk time was not measured: this is chat, or its lines have no end times.": people[0].talk_seconds is None,
        "Interruptions were not measured: the lines' times cannot show them.": scored
        and not evidence.thin
        and meeting.separated
        and "interruptions" not in measured,
        "The voices were told apart poorly, so no finding names a student and no share of the talk is given.": (
            not meeting.separated
        ),
        f"{count(meeting.withheld_tracks, 'track')} left out for an opt-out, so no share of the talk is given.": (
            meeting.withheld_tracks
        ),
        f"{count(unsettled, 'line')} left out of the figures, as the speaker is unidentified.": unsettled,
        f"{count(meeting.withheld, 'line')} left out, as their speaker opted out.": meeting.withheld,
        f"Not heard: {', '.join(meeting.absent)}. They may have been ill or muted.": meeting.separated
        and meeting.absent,
    }
    return [limit for limit, holds in limits.items() if holds] + meeting.notes
