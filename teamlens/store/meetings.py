"""Stored meetings: their scored lines, analyses and judgments."""

import json
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from teamlens.course.findings import Finding
from teamlens.course.flags import Flag, merge_flags
from teamlens.course.intake import Intake, Meeting
from teamlens.course.judgment import Judgment
from teamlens.course.records import Analysis, MeetingHeadline
from teamlens.course.registry import Registry
from teamlens.course.text import natural_key
from teamlens.store.database import Table, now
from teamlens.store.search import TranscriptSearch, searchable

if TYPE_CHECKING:
    import pandas as pd

_ONE = "WHERE team = ? AND meeting = ?"


class _StoredLines(BaseModel):
    columns: list[str]
    data: list[Any]


class Meetings(Table):
    def intake(self) -> Intake:
        """Load what the last run understood of the folder."""
        return self._db.record(Intake, "SELECT record FROM intake") or Intake()

    def registry(self) -> Registry:
        return self._db.record(Registry, "SELECT record FROM registry") or Registry()

    def save_intake(self, intake: Intake, registry: Registry | None = None) -> None:
        with self._db.transaction():
            self._db.query("REPLACE INTO intake VALUES (1, ?)", intake.model_dump_json())
            if registry:
                self._db.query("REPLACE INTO registry VALUES (1, ?)", registry.model_dump_json())

    def contents(self) -> list[Any]:
        """Return a value that changes whenever what was read or scored does."""
        scored = self._db.query(
            "SELECT team, meeting, json_extract(analysis, '$.fingerprint') FROM meetings ORDER BY 1, 2"
        )
        return [self._db.query("SELECT record FROM intake"), self._db.query("SELECT count(*) FROM forgotten"), scored]

    def fingerprints(self, only: str | None = None) -> dict[str, list[list[str | None]]]:
        """Give by team, for each meeting: an LLM's tasks, its record, its fingerprint, and `TaskTalk.followed`."""
        own = (f"json_extract(analysis, '$.{key}')" for key in ("meeting", "fingerprint", "task_talk.followed"))
        parts = ", ".join(("json_extract(judgment, '$.summary.tasks')", *own))
        by_team: dict[str, list[list[str | None]]] = {}
        where, teams = _of_team(only)
        for team, *values in self._db.query(
            f"SELECT team, {parts} FROM meetings {where} ORDER BY team, meeting", *teams
        ):
            by_team.setdefault(team, []).append(values)
        return by_team

    def analyses(self, team: str) -> list[Analysis]:
        """List a team's analyses, oldest first."""
        analyses = self._db.records(Analysis, "SELECT analysis FROM meetings WHERE team = ?", team)
        return sorted(analyses, key=lambda analysis: analysis.meeting.position)

    def by_team(self) -> Iterator[list[Analysis]]:
        """Yield each team's analyses in turn, as a whole term's are large."""
        teams = self._db.column("SELECT DISTINCT team FROM meetings ORDER BY team")
        return filter(None, map(self.analyses, sorted(teams, key=natural_key)))

    def __iter__(self) -> Iterator[Analysis]:
        return chain.from_iterable(self.by_team())

    def headlines(self) -> list[MeetingHeadline]:
        """List every meeting's headline, each team's oldest first."""
        rows = self._db.query(
            "SELECT glance, (SELECT group_concat(json_extract(value, '$.dimension')) "
            "FROM json_each(judgment, '$.comparisons') WHERE json_extract(value, '$.verdict') = 'disagree') "
            "FROM meetings"
        )
        headlines = [self._db.parse(MeetingHeadline, record) for record, _ in rows]
        for headline, (_, disputed) in zip(headlines, rows, strict=True):
            if disputed:
                headline.disputed = disputed.split(",")
        return sorted(headlines, key=lambda headline: headline.meeting.position)

    def analysis(self, team: str, meeting: str) -> Analysis | None:
        return self._db.record(Analysis, f"SELECT analysis FROM meetings {_ONE}", team, meeting)

    def lines(self, team: str, meeting: str) -> "pd.DataFrame":
        """Load the scored utterance table, indexed by line number from 1. It has no rows if the meeting is gone."""
        import pandas as pd

        if not (stored := self.plain_lines(team, meeting)):
            return pd.DataFrame()
        table = pd.DataFrame(stored["data"], columns=stored["columns"], index=range(1, len(stored["data"]) + 1))
        table = table.copy()  # or its columns of text keep every number alive as an object, at six times the memory
        return table.astype(dict.fromkeys(table.columns[table.isna().all()], float))

    def plain_lines(self, team: str, meeting: str) -> dict[str, list[Any]]:
        """Load the same table as `columns` and rows of `data`, for those who cannot wait for pandas to load."""
        return dict(self._db.record(_StoredLines, f"SELECT lines FROM meetings {_ONE}", team, meeting) or {})

    def rows(self, meeting: Meeting, columns: Iterable[str]) -> list[list[Any]]:
        """Load some columns of a meeting's lines, as plain rows."""
        stored = self.plain_lines(meeting.team, meeting.name)
        places = [stored["columns"].index(column) for column in columns] if stored else []
        return [[row[place] for place in places] for row in stored.get("data", ())]

    def said(self, team: str, meeting: str, line: int) -> tuple[str, str]:
        """Return one line's speaker and text, without loading the rest. Both are empty if it is gone."""
        rows = self._db.query(
            f"SELECT json_extract(lines, '$.columns', ?) FROM meetings {_ONE}", f"$.data[{line - 1}]", team, meeting
        )
        columns, row = json.loads(rows[0][0]) if rows else ((), None)
        return (row[columns.index("speaker")], row[columns.index("text")]) if row else ("", "")

    def search(self, meetings: Iterable[Meeting]) -> TranscriptSearch:
        """Load these meetings' text for searching."""
        rows = self._db.query("SELECT team, meeting, words FROM searchable")
        return TranscriptSearch({(team, name): words for team, name, words in rows}, meetings)

    def save(self, analysis: Analysis, lines: "pd.DataFrame") -> None:
        """Store a meeting that was scored. What an LLM flagged stays flagged, where the words are still there."""
        key = (analysis.meeting.team, analysis.meeting.name)
        if old := self.analysis(*key):
            analysis.flags = merge_flags(analysis.flags, _still_said(old.flags, lines))
        rows = lines.to_json(orient="values", double_precision=3)
        table = f'{{"columns":{json.dumps(list(lines.columns))},"data":{rows}}}'
        with self._db.transaction():
            self._db.query("REPLACE INTO meetings VALUES (?, ?, ?, NULL, ?, ?)", *key, *self._marked(analysis), table)
            self._db.query("REPLACE INTO searchable VALUES (?, ?, ?)", *key, searchable(lines.get("text", ())))

    def update(self, analysis: Analysis) -> None:
        """Replace the analysis of a meeting whose lines are unchanged."""
        key = (analysis.meeting.team, analysis.meeting.name)
        self._db.query(f"UPDATE meetings SET glance = ?, analysis = ? {_ONE}", *self._marked(analysis), *key)

    def _marked(self, analysis: Analysis) -> tuple[str, str]:
        meeting = analysis.meeting
        dismissed = self._db.query(f"SELECT kind, speaker FROM dismissals {_ONE}", meeting.team, meeting.name)
        for finding in analysis.findings:
            finding.dismissed = (finding.kind, finding.speaker or "") in dismissed
        read = set(self._db.column(f"SELECT mark FROM flags_read {_ONE}", meeting.team, meeting.name))
        for flag in analysis.flags:
            flag.read = flag.marks <= read
        return MeetingHeadline.of(analysis).model_dump_json(), analysis.model_dump_json()

    def dismiss(self, team: str, meeting: str, finding: Finding, actor: str, *, dismissed: bool = True) -> None:
        """Record that a finding is wrong, or take that back. It holds when the meeting is scored again."""
        key = (team, meeting, finding.kind, finding.speaker or "")
        with self._db.transaction():
            self._db.query(f"DELETE FROM dismissals {_ONE} AND kind = ? AND speaker = ?", *key)
            if dismissed:
                label = (json.dumps(finding.lines), now(), actor)
                self._db.query("INSERT INTO dismissals VALUES (?, ?, ?, ?, ?, ?, ?)", *key, *label)
            if analysis := self.analysis(team, meeting):
                self.update(analysis)

    def mark_read(self, team: str, meeting: str, flag: Flag, actor: str, *, read: bool = True) -> None:
        """Record that the flag's lines were read, or take that back. It holds when the meeting is scored again."""
        with self._db.transaction():
            for mark in flag.marks:
                self._db.query(f"DELETE FROM flags_read {_ONE} AND mark = ?", team, meeting, mark)
                if read:
                    self._db.query("INSERT INTO flags_read VALUES (?, ?, ?, ?, ?)", team, meeting, mark, now(), actor)
            if analysis := self.analysis(team, meeting):
                self.update(analysis)

    def remove(self, team: str, meeting: str) -> None:
        """Delete a meeting, and its words wherever the team's other meetings quote them."""
        self._db.query(f"DELETE FROM meetings {_ONE}", team, meeting)
        for analysis in self.analyses(team):
            tasks = (*analysis.summary.tasks, *(analysis.judged_tasks or ()))
            quoting = [task for task in tasks if task.update and task.update.meeting == meeting]
            findings = [f for f in analysis.findings if all(quote.meeting != meeting for quote in f.quotes)]
            for task in quoting:
                task.status, task.update = "unmentioned", None
            if quoting or findings != analysis.findings:
                self.update(analysis.model_copy(update={"findings": findings}))

    def judgment(self, team: str, meeting: str) -> Judgment | None:
        """Load the newest LLM judgment of the meeting's present lines."""
        sql = f"SELECT judgment FROM meetings {_ONE} AND judgment IS NOT NULL"
        return self._db.record(Judgment, sql, team, meeting)

    def awaits_judgment(self, analysis: Analysis, model: str) -> bool:
        """Whether the meeting has enough talk for a verdict, and none from this model yet."""
        judgment = self.judgment(analysis.meeting.team, analysis.meeting.name)
        thin = any(finding.kind == "too_little_talk" for finding in analysis.findings)
        return not thin and (judgment is None or judgment.model != model)

    def save_judgment(self, team: str, meeting: str, judgment: Judgment) -> None:
        """Store an LLM's judgment, and add its flags to the meeting's. It can remove none."""
        with self._db.transaction():
            self._db.query(f"UPDATE meetings SET judgment = ? {_ONE}", judgment.model_dump_json(), team, meeting)
            if judgment.flags and (analysis := self.analysis(team, meeting)):
                flags = [flag.model_copy(update={"raised_by": ["llm"]}) for flag in judgment.flags]
                self.update(analysis.model_copy(update={"flags": merge_flags(analysis.flags, flags)}))


def _of_team(team: str | None) -> tuple[str, list[str]]:
    """Make the clause that selects one team's meetings, or all for None, and its values."""
    return ("", []) if team is None else ("WHERE team = ?", [team])


def _still_said(flags: list[Flag], lines: "pd.DataFrame") -> Iterator[Flag]:
    """Yield the LLM's flags with those of their quotes that the meeting still holds, at their present lines."""
    for flag in (flag for flag in flags if "llm" in flag.raised_by):
        quotes = []
        for quote in flag.quotes:
            same = (lines["speaker"] == quote.speaker) & lines["text"].str.contains(quote.text, regex=False)
            if distances := [(abs(line - quote.line), line) for line in lines.index[same].tolist()]:
                quotes.append(quote.model_copy(update={"line": min(distances)[1]}))
        if quotes:
            yield flag.model_copy(update={"quotes": quotes, "raised_by": ["llm"]})
