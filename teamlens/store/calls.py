"""Every prompt and reply. The record doubles as the cache, so an interrupted run pays for nothing twice."""

from pydantic import BaseModel, Field

from teamlens.store.database import Table, now


class Call(BaseModel):
    key: str
    at: str = Field(default_factory=now)
    team: str
    step: str
    model: str
    prompt: str
    reply: str = ""
    error: str = ""
    tokens: int = 0
    version: str = ""
    """The model's name and fingerprint, as its server reported them."""


_FIELDS = tuple(Call.model_fields)


class Calls(Table):
    def add(self, call: Call) -> None:
        self._db.insert("calls", **dict(call))

    def answered(self, key: str) -> Call | None:
        """Find the last call of exactly this request that got a usable reply."""
        return next(iter(self._select("WHERE key = ? AND error = '' ORDER BY id DESC LIMIT 1", key)), None)

    def discard(self, key: str, reason: str) -> None:
        """Keep a reply on record, and ask afresh next time."""
        self._db.query("UPDATE calls SET error = ? WHERE key = ? AND error = ''", reason, key)

    def all(self) -> list[Call]:
        return self._select("ORDER BY id")

    def _select(self, clause: str, *values: str) -> list[Call]:
        rows = self._db.query(f"SELECT {', '.join(_FIELDS)} FROM calls {clause}", *values)
        return [Call(**dict(zip(_FIELDS, row, strict=True))) for row in rows]

    def remove(self, team: str) -> None:
        self._db.query("DELETE FROM calls WHERE team = ?", team)
