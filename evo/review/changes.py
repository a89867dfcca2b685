"""A diff and its changes, as the terminal, a pull request and JSON get them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from evo.ontology.nodes import Node, Relation
from evo.review.fields import Fields, field_lines
from evo.review.impact import Impact
from evo.workspace.config import CONFIG

_NOUNS = {"evidence": "evidence", "queries": "saved query", "relation_types": "relation type"}


@dataclass(frozen=True)
class Change:
    action: str  # added, removed, renamed or changed.
    node: Node  # As it is now, unless it was removed.
    fields: Fields
    concept: str
    risk: str = ""
    impact: Impact = field(default_factory=Impact)
    was: str = ""  # The id before a rename.
    parts: tuple["Change", ...] = ()  # What follows from this one, such as the removal of a table's columns.
    replaced_by: tuple[str, ...] = ()  # The ids of the nodes that say what this one said, if it goes.

    @property
    def noun(self) -> str:
        kind = getattr(self.node, "kind", "probe")
        if isinstance(self.node, Relation) and self.node.join:
            return "join"
        family = _NOUNS.get(self.node.family, self.node.family.removesuffix("s"))
        return family if kind == "probe" else kind.replace("_", " ")

    @property
    def lines(self) -> list[str]:
        fields = {name: sides for name, sides in self.fields.items() if name != "kind" or all(sides)}
        if "mined" in fields:
            fields["mined"] = _support(fields["mined"][0]), _support(fields["mined"][1])
        return field_lines({name: sides for name, sides in fields.items() if name != "before_round"})

    def as_json(self) -> dict[str, Any]:
        return {
            "action": self.action,
            "id": self.node.id,
            "was": self.was or None,
            "layer": self.node.layer,
            "family": self.node.family,
            "concept": self.concept,
            "risk": self.risk or None,
            "replaced_by": list(self.replaced_by),
            "fields": _fields_json(self.fields),
            "affects": self.impact.as_json(),
        }


@dataclass(frozen=True)
class Diff:
    changes: tuple[Change, ...] = ()  # The risky ones first, and then by layer and concept.
    config: Fields = field(default_factory=dict)  # The settings of evo.yaml.
    workload: dict[str, int] = field(default_factory=dict)  # How many questions were added, removed and changed.
    values: dict[str, tuple[Any, Any]] = field(default_factory=dict)  # Of metrics, where they were asked for.

    def __bool__(self) -> bool:
        return bool(self.changes or self.config or self.workload)

    @property
    def every_change(self) -> list[Change]:
        return [part for change in self.changes for part in (change, *change.parts)]

    @property
    def summary(self) -> str:
        sentences = []
        if self.changes:
            counts = Counter(change.action for change in self.every_change)
            actions = [action for action in ("added", "changed", "renamed", "removed") if counts[action]]
            nodes = ", ".join(f"{counts[action]:,} {action}" for action in actions)
            risky = sum(bool(change.risk) for change in self.changes)
            sentences.append(f"Nodes: {nodes}; {risky:,} risky." if risky else f"Nodes: {nodes}.")
        if self.workload:
            questions = ", ".join(f"{count:,} {action}" for action, count in self.workload.items())
            sentences.append(f"Questions: {questions}.")
        if self.config:
            sentences.append(f"{CONFIG} changed.")
        return " ".join(sentences) or "No change in meaning."

    def groups(self, limit: int | None = None) -> Iterator[tuple[str, str, list[Change]]]:
        """Each section (`risky`, or a layer) and concept, with its changes."""

        def heading(change: Change) -> tuple[str, str]:
            return "risky" if change.risk else change.node.layer, change.concept

        for (section, concept), changes in groupby(self.changes[:limit], heading):
            yield section, concept, list(changes)

    def as_json(self) -> dict[str, Any]:
        return {
            "changes": [change.as_json() for change in self.every_change],
            "config": _fields_json(self.config),
            "workload": self.workload,
            "values": _fields_json(self.values),
        }


def _support(mined: dict[str, Any] | None) -> str | None:
    """A mined rule's support as a sentence, which counts the queries that the files list one by one."""
    if not mined:
        return None
    return f"{mined['follow']} of {mined['of']} queries follow it. {mined.get('doubt', '')}".strip()


def _fields_json(fields: Fields) -> dict[str, Any]:
    return {name: {"before": old, "after": new} for name, (old, new) in fields.items()}
