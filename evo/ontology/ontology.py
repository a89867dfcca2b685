"""An ontology: the nodes of all three layers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from operator import attrgetter, is_
from typing import TypeVar

from evo.ontology.defaults import DEFAULTS, default_setting
from evo.ontology.nodes import Layer, Node, Setting
from evo.ontology.shipped_skills import SHIPPED_SKILLS

N = TypeVar("N", bound=Node)
Key = tuple[Layer, str]
_ID, _STATUS = attrgetter("id"), attrgetter("status")


@dataclass(frozen=True)
class Ontology:
    """Holds the nodes as written, of any status. `graph.graph.Graph` is the view that agents get."""

    nodes: dict[Key, Node] = field(default_factory=dict)
    # One that this was made from. They share the listing of each family in which they have the same nodes.
    origin: "Ontology | None" = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, nodes: Iterable[Node]) -> "Ontology":
        return cls({node.key: node for node in nodes})

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes.values())

    def get(self, id: str) -> Node | None:
        """The content node of this id."""
        return self.nodes.get(("content", id))

    def all(self, family: type[N]) -> dict[str, N]:
        """One family by id, in id order, with the defaults that the workspace does not replace."""
        if family not in self._families and self.origin and self._has_same(family, self.origin):
            self._families[family] = self.origin.all(family)
        elif family not in self._families:
            defaults = (*DEFAULTS, *SHIPPED_SKILLS.values())
            kept = [node for node in defaults if type(node) is family and node.key not in self.nodes]
            found = sorted([*kept, *self._by_type.get(family, ())], key=_ID)
            self._families[family] = dict(zip(map(_ID, found), found))
        return self._families[family]  # type: ignore[return-value]

    def active(self, family: type[N]) -> dict[str, N]:
        """As `all`, less drafts and what is rejected. Without any it is the same object: a copy would be large."""
        nodes = self.all(family)
        if family not in self._is_all_active:
            self._is_all_active[family] = set(map(_STATUS, nodes.values())) <= {"active"}
        if self._is_all_active[family]:
            return nodes
        return {id: node for id, node in nodes.items() if node.status == "active"}

    def setting(self, name: str) -> float:
        node = self.nodes.get(("tools", name))
        return node.value if isinstance(node, Setting) and node.status == "active" else default_setting(name)

    @cached_property
    def referrers(self) -> dict[str, list[Node]]:
        """For a content id, the nodes that name it."""
        referrers = defaultdict(list)
        for node in self:
            for _, target, _ in node.references():
                referrers[target].append(node)
        return dict(referrers)

    def _has_same(self, family: type[Node], other: "Ontology") -> bool:
        own, others = self._by_type.get(family, []), other._by_type.get(family, [])
        return family.layer == "content" and len(own) == len(others) and all(map(is_, own, others))

    @cached_property
    def _by_type(self) -> dict[type, list[Node]]:
        groups = defaultdict(list)
        for node in self.nodes.values():
            groups[type(node)].append(node)
        return dict(groups)

    @cached_property
    def _families(self) -> dict[type, dict[str, Node]]:
        return {}

    @cached_property
    def _is_all_active(self) -> dict[type, bool]:
        return {}
