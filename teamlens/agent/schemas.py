"""The forms of an LLM's answers, and their JSON schemas as providers want them."""

from collections.abc import Collection
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, create_model


class Reply(BaseModel):
    """The base of every answer. Strict structured output wants every field required, and no others."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


@cache
def either(shapes: tuple[type[Reply], ...]) -> type[Reply]:
    """Join shapes into one, with a key for each that may be null.

    Hosted providers put the schema before the messages, so calls share a cached prefix only if they share a schema.
    """
    fields: dict[str, Any] = {shape.__name__: (shape | None, ...) for shape in shapes}
    return create_model("Answer", __base__=Reply, **fields)


def strict(schema: dict[str, Any], unsupported: Collection[str] = ()) -> dict[str, Any]:
    """Rewrite a schema for strict mode, which allows no default, no optional key and nothing beside a `$ref`."""
    node = {key: value for key, value in schema.items() if key != "default" and key not in unsupported}
    for key in ("properties", "$defs"):
        if key in node:
            node[key] = {name: strict(part, unsupported) for name, part in node[key].items()}
    if "items" in node:
        node["items"] = strict(node["items"], unsupported)
    if "anyOf" in node:
        node["anyOf"] = [strict(part, unsupported) for part in node["anyOf"]]
    if "properties" in node:
        node |= {"required": list(node["properties"]), "additionalProperties": False}
    if "$ref" in node and len(node) > 1:
        node["anyOf"] = [{"$ref": node.pop("$ref")}]
    return node
