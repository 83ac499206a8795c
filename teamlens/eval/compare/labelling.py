"""What an LLM is asked about lines, and the form of its answer. Both follow from the codebook."""

import json
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, create_model

from teamlens.agent.schemas import Reply
from teamlens.coding.codebook import NO, YES, Codebook, Meaning
from teamlens.course.cps import FACET_KEYS, FACETS
from teamlens.course.utterances import EMOTIONS, SENTIMENTS


class LineQuestion:
    """A code with values is a field of the answer. The yes-or-no codes are one list, which keeps the answer short."""

    def __init__(self, codebook: Codebook) -> None:
        self._choices = {name: code for name, code in codebook.codes.items() if not code.yes_or_no}
        self._marks = {name: code for name, code in codebook.codes.items() if code.yes_or_no}
        self._list_key = "facets" if tuple(self._marks) == FACET_KEYS else "codes"
        while self._list_key in self._choices:
            self._list_key += "_shown"
        kinds: dict[str, Any] = {name: Literal[code.labels] for name, code in self._choices.items()}
        if marks := tuple(self._marks):
            kinds[self._list_key] = Annotated[list[Literal[marks]], Field(json_schema_extra={"maxItems": len(marks)})]  # type: ignore[valid-type]
        # A code may have any name, which a field may not.
        fields: dict[str, Any] = {
            f"field{n}": (kind, Field(alias=name)) for n, (name, kind) in enumerate(kinds.items())
        }
        self._line = create_model("LineLabels", __base__=Reply, **fields)
        self.tokens_a_line = 25 + 12 * len(self._choices) + 6 * min(len(marks), 8)
        """Enough for a model that indents."""

    def shape(self, numbers: Sequence[int]) -> type[Reply]:
        """Make the answer's schema.

        With a key for each line, a server that keeps to the schema cannot skip a line or make one up.
        """
        fields: dict[str, Any] = {f"line{number}": self._line for number in numbers}
        return create_model("Labels", __base__=Reply, **fields)

    def labels(self, reply: Reply) -> list[dict[str, str]]:
        """Return each line's label for each code."""
        return [
            {name: line[name] for name in self._choices}
            | {name: YES if name in line[self._list_key] else NO for name in self._marks}
            for line in reply.model_dump(by_alias=True).values()
        ]

    def values(self, examples: int | None) -> dict[str, Any]:
        """Return what a template may use, with at most this many examples of each code and value."""

        def described(name: str, meaning: Meaning) -> dict[str, Any]:
            shown = ", ".join(json.dumps(line, ensure_ascii=False) for line in meaning.examples[:examples])
            return {"name": name, "definition": meaning.definition, "examples": shown and f" For example: {shown}"}

        return {
            "choices": [
                described(name, code) | {"options": [described(*value) for value in code.values.items()]}
                for name, code in self._choices.items()
            ],
            "marks": [described(name, code) for name, code in self._marks.items()],
            "list_key": self._list_key,
            "sentiments": SENTIMENTS,
            "emotions": EMOTIONS,
            "facets": FACETS,
        }
