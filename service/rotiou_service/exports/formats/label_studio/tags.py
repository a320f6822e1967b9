"""What an export shows of its project's labeling interface, which a prediction must follow to go back in."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from rotiou_service.exports.values import Json, name_of

Shape = Literal["rectangle", "polygon"]
View = tuple[str | None, int | None]  # A result's `to_name` and `item_index`: which of the task's images it is on.


class Part(NamedTuple):
    """One result of a region: its outline, its classes, or both."""

    type: str
    from_name: str
    classes: list[Any] | None


@dataclass(slots=True, eq=False)
class Tags:
    data_key: str | None = None
    """The field of a task's `data` that holds the picture."""
    regions: dict[tuple[str | None, Shape], dict[str, list[Part]]] = field(default_factory=lambda: defaultdict(dict))
    """By `to_name` and shape, and then by class, how labelers' regions were saved."""
    attribute_types: dict[str, str] = field(default_factory=dict)
    """By `from_name`."""
    choices: dict[str, dict[str, Any]] = field(default_factory=lambda: defaultdict(dict))
    """By `from_name`, and then by the one text that reading makes of them, choices as they were saved."""

    def note_region(self, shape: Shape, label: str, siblings: list[Json]) -> None:
        known, label = self.regions[siblings[0].get("to_name"), shape], name_of(label)
        if label in known or not all("from_name" in result for result in siblings):
            return
        known[label] = []
        for result in siblings:
            value, from_name = result["value"], str(result["from_name"])
            if key := next((key for key in value if key.endswith("labels")), None):
                known[label].append(Part(key, from_name, value[key]))
            elif result.get("type") == shape or ("type" not in result and from_name not in self.attribute_types):
                known[label].append(Part(shape, from_name, None))  # JSON-MIN has no types.

    def note_attribute(self, from_name: str, type: str, entry: Any, texts: Any = None) -> None:
        self.attribute_types[from_name] = type
        if type in ("choices", "taxonomy") and isinstance(texts, list):
            self.choices[from_name]["+".join(sorted(map(str, texts)))] = entry
