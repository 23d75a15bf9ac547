"""Reading a reply into a pydantic model, and making up a reply that a forecast can read so."""

import json
from typing import Any, Generic, TypeVar

from pydantic import TypeAdapter, ValidationError

from longform.calls.json_in_text import json_values

T = TypeVar("T")

USUAL_ITEMS = 3
FILLER_WORDS = 12
MOST_PROBLEMS = 3
DEEPEST = 8


class Shape(Generic[T]):
    """What a reply should hold: a pydantic model, or any type that pydantic can check."""

    def __init__(self, kind: type[T]) -> None:
        self._adapter = TypeAdapter(kind)
        self.schema = self._adapter.json_schema()

    def read(self, reply: str) -> T:
        """The last JSON value in the reply that fits. Raises `ValueError`, which says what is wrong."""
        problem = "it holds no JSON"
        found = [value for _, value in json_values(reply)]
        values = [value for value in found if value != self.schema]
        sources = [*map(json.dumps, values)]
        if values == found:  # A number, a string or a list of numbers is found only if it stands alone.
            sources.append(reply.strip().strip("`").removeprefix("json"))
        for place, source in reversed(list(enumerate(sources))):
            try:
                return self._adapter.validate_json(source)
            except ValidationError as error:
                if place == len(values) - 1:
                    problem = _problems(error)
        raise ValueError(problem)

    def filler(self, tag: str) -> str:
        return json.dumps(self._made_up(self.schema, tag, 0))

    def _made_up(self, schema: dict[str, Any], tag: str, depth: int) -> Any:
        if "$ref" in schema:
            return self._made_up(self.schema["$defs"][schema["$ref"].rpartition("/")[2]], tag, depth)
        if choices := schema.get("anyOf") or schema.get("oneOf"):
            return self._made_up(choices[-1 if depth > DEEPEST else 0], tag, depth)
        if "const" in schema or "enum" in schema:
            return schema.get("enum", [schema.get("const")])[0]
        match schema.get("type", "string"):
            case "object":
                fields = schema.get("properties", {})
                return {name: self._made_up(one, tag, depth + 1) for name, one in fields.items()}
            case "array":
                usual = min(USUAL_ITEMS * (depth < DEEPEST), schema.get("maxItems", USUAL_ITEMS))
                items = schema.get("prefixItems") or [schema.get("items", {})] * max(
                    usual, schema.get("minItems", 0)
                )
                return [self._made_up(one, f"{tag}{n}", depth + 1) for n, one in enumerate(items)]
            case "integer" | "number":
                return schema.get("minimum", schema.get("exclusiveMinimum", 0) + 1)
            case "boolean":
                return True
            case "null":
                return None
        text = f"{tag}{' the' * FILLER_WORDS}".ljust(schema.get("minLength", 0), ".")
        return text[: schema.get("maxLength")]


def _problems(error: ValidationError) -> str:
    places = ((".".join(map(str, one["loc"])), one["msg"]) for one in error.errors()[:MOST_PROBLEMS])
    return "; ".join(f"{place}: {what}" if place else what for place, what in places)[:400]
