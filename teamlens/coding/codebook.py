"""A codebook: each code's name, definition and examples, and the values that it takes."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from teamlens.course.cps import FACETS, SUBFACETS
from teamlens.course.errors import TeamLensError
from teamlens.course.settings import CODEBOOK_FILE, decode
from teamlens.course.utterances import EMOTIONS, SENTIMENTS
from teamlens.readers.headers import key
from teamlens.readers.single import read_cells
from teamlens.readers.tables import filled_down, whole

NO, YES = YES_OR_NO = ("no", "yes")
_SUBFACET_KEYS = tuple(subfacet.key for subfacet in SUBFACETS)
_TABLE_COLUMNS = ["code", "value", "definition", "examples", "ordered"]


class Meaning(BaseModel):
    """What a code, or one of its values, means. The examples are lines that show it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    definition: str = ""
    examples: tuple[str, ...] = ()


class Code(Meaning):
    """One question about a line. With no `values` the answer is yes or no; `ordered` values run from low to high."""

    values: dict[str, Meaning] = Field(default={}, max_length=20)
    ordered: bool = False
    subfacet: Literal["", *_SUBFACET_KEYS] = ""  # type: ignore[valid-type]
    """The sub-facet that it is an indicator of, for the test of fit."""

    @field_validator("values", mode="before")
    @classmethod
    def _spelled_out(cls, values: Any) -> Any:
        """Accept a list of names, and a definition in place of a table."""
        if not isinstance(values, list | tuple | Mapping):
            return values
        pairs = values.items() if isinstance(values, Mapping) else [(name, "") for name in values]
        found = {str(name).strip().lower(): {"definition": x} if isinstance(x, str) else x for name, x in pairs}
        if len(found) != len(values) or len(found) == 1 or "" in found:
            raise ValueError("give two or more values, each with a name of its own")
        return found

    @property
    def labels(self) -> tuple[str, ...]:
        return YES_OR_NO if self.yes_or_no else tuple(self.values)

    @property
    def yes_or_no(self) -> bool:
        return not self.values or set(self.values) == set(YES_OR_NO)

    @property
    def ranked(self) -> bool:
        """Whether its labels have an order, as no and yes have."""
        return self.ordered or self.yes_or_no

    def numbers(self, labels: pd.DataFrame | pd.Series) -> np.ndarray:
        """Return each label's position among `labels`, and -1 for none."""
        return pd.Index(self.labels).get_indexer(pd.Index(labels.to_numpy(object).ravel())).reshape(labels.shape)


class Codebook(BaseModel):
    """The codes by name.

    Examples
    --------
    >>> book = read_codebook({"codes": {"depth": {"values": ["low", "high"], "ordered": True}}})
    >>> book.codes["depth"].labels
    ('low', 'high')
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    codes: dict[str, Code] = Field(max_length=100)

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if len(keys := {key(name) for name in self.codes}) < len(self.codes) or "" in keys:
            raise ValueError("each code needs a name that differs from the others by more than case or punctuation")
        return self

    def only(self, names: Sequence[str]) -> "Codebook":
        known = {key(name): name for name in self.codes}
        if unknown := [name for name in names if key(name) not in known]:
            raise TeamLensError(f"The codebook has no code {unknown[0]!r}. It has {', '.join(self.codes)}.")
        return Codebook(codes={known[key(name)]: self.codes[known[key(name)]] for name in names})

    def table(self) -> pd.DataFrame:
        """Return a row for each code, and then for each of its values."""
        rows = [
            (name, value, meaning.definition, " | ".join(meaning.examples), YES if code.ordered and not value else "")
            for name, code in self.codes.items()
            for value, meaning in {"": code, **code.values}.items()
        ]
        return pd.DataFrame(rows, columns=_TABLE_COLUMNS)

    def __repr__(self) -> str:
        return f"Codebook({', '.join(self.codes)})"


CodebookSource = Codebook | Mapping[str, Any] | str | Path | pd.DataFrame

_FACETS = {
    facet.key: Code(definition=f"The speaker {'; or '.join(i.meaning for i in facet.indicators if not i.reverse)}.")
    for facet in FACETS
}
_SENTIMENTS, _EMOTIONS = dict.fromkeys(SENTIMENTS, Meaning()), dict.fromkeys(EMOTIONS, Meaning())
_AFFECT = {
    "sentiment": Code(definition="What the speaker expresses.", values=_SENTIMENTS, ordered=True),
    "emotion": Code(definition="The speaker's emotion.", values=_EMOTIONS),
}
_INDICATORS = {
    i.key: Code(definition=f"The speaker {i.meaning}.", subfacet=s.key) for s in SUBFACETS for i in s.indicators
}
BUILT_IN = {
    "default": Codebook(codes=_AFFECT | _FACETS),
    "facets": Codebook(codes=_FACETS),
    "indicators": Codebook(codes=_INDICATORS),
}
SHIPPED_CODES = BUILT_IN["default"].codes | BUILT_IN["indicators"].codes


def read_codebook(source: CodebookSource) -> Codebook:
    """Read a TOML file or a mapping of its shape, a table as `Codebook.table` gives it, or a built-in one by name."""
    if isinstance(source, Codebook):
        return source
    if isinstance(source, str) and source in BUILT_IN:
        return BUILT_IN[source]
    if isinstance(source, str | Path) and not Path(source).is_file():
        raise TeamLensError(f"There is no codebook {source}. Give a TOML file, a table, or {', '.join(BUILT_IN)}.")
    name = source if isinstance(source, str | Path) else "The codebook"
    try:
        book = Codebook.model_validate(_as_mapping(source))
    except tomllib.TOMLDecodeError as error:
        raise TeamLensError(f"{name} is not valid TOML: {error}.") from error
    except ValidationError as error:
        fault = error.errors()[0]
        raise TeamLensError(
            f"{name}, at {'.'.join(map(str, fault['loc'])) or 'codes'}: {fault['msg']}. "
            "A code is a table [codes.NAME], with any of definition, examples, values, ordered and subfacet."
        ) from error
    if not book.codes:
        raise TeamLensError(f"{name} has no codes. Add a table [codes.NAME] for each.")
    return book


def _as_mapping(source: Mapping[str, Any] | str | Path | pd.DataFrame) -> Mapping[str, Any]:
    if isinstance(source, Mapping):
        return source
    if isinstance(source, str | Path) and Path(source).suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        return tomllib.loads((decode(Path(source).read_bytes()) or "").removeprefix("\ufeff"))
    table = source if isinstance(source, pd.DataFrame) else read_cells(source)
    table = table.rename(columns=lambda name: key(str(name)))
    table = table.rename(columns={} if "code" in table else {"name": "code"})
    if "code" not in table:
        raise TeamLensError(f'A codebook\'s table needs a column "code". It may have {", ".join(_TABLE_COLUMNS[1:])}.')
    table = table.reindex(columns=[*_TABLE_COLUMNS, "subfacet"]).astype(object).fillna("").astype(str)
    table["code"] = filled_down(table["code"].tolist())
    codes: dict[str, dict[str, Any]] = {}
    for name, value, definition, examples, ordered, subfacet in table.to_numpy():
        code = codes.setdefault(name, {"values": {}})
        lines = [line.strip() for line in re.split("[|\n]", examples) if line.strip()]
        (code["values"].setdefault(whole(value), {}) if value else code).update(definition=definition, examples=lines)
        code.update(ordered=code.get("ordered") or ordered or False, subfacet=code.get("subfacet") or subfacet)
    return {"codes": codes}


def chosen_codebook(named: CodebookSource | None, talk: object, codes: Sequence[str] = ()) -> Codebook | None:
    """Return the codebook that was named, or else that of the course `talk`; with `codes`, only those of it."""
    if named is None and isinstance(talk, str | Path) and Path(talk, CODEBOOK_FILE).is_file():
        named = Path(talk, CODEBOOK_FILE)
    book = None if named is None else read_codebook(named)
    return book.only(codes) if book and codes else book
