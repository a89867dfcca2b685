"""A mined rule: its nodes, and what a document that states it would have to say."""

import hashlib
from dataclasses import dataclass, replace
from typing import Any

from sqlglot import exp

from evo.learn.queries import Support
from evo.ontology.names import Column, Table, part_id, slug
from evo.ontology.nodes import Constraint, MinedKind, Node

MAX_SLUG = 32
_LOGGED = "logged_"


@dataclass(frozen=True)
class MinedRule:
    node: Node  # It carries the support.
    support: Support
    parts: tuple[Node, ...] = ()  # What belongs to the node, such as a term's mapping. Their ids start with its own.
    keys: frozenset[str] = frozenset()  # The canonical form of its SQL, to tell that another node says the same.
    trees: tuple[exp.Expr, ...] = ()  # Its SQL, as some query has it.
    columns: tuple[Column, ...] = ()
    cues: tuple[str, ...] = ()  # Phrases that a document would use for it.

    @property
    def nodes(self) -> tuple[Node, ...]:
        return self.node, *self.parts

    @property
    def kind(self) -> MinedKind:
        assert self.node.mined
        return self.node.mined.kind

    @property
    def is_active(self) -> bool:
        return self.node.status == "active"


def supported(node: Node, kind: MinedKind, support: Support, doubt: str) -> Node:
    """The node with its support. A doubt makes it a draft."""
    return replace(node, status="draft" if doubt else "active", mined=support.as_mined(kind, doubt))


def rule_id(owner: str, role: str, support: Support, name: str = "", key: str = "") -> str:
    """A readable id that is the same from run to run. A log's rule gets another than one from accepted SQL."""
    return f"{owner}:{_LOGGED if support.following[0].is_logged else ''}{role}{rule_suffix(name, key)}"


def rule_suffix(name: str, key: str = "") -> str:
    """What tells a rule's id from others of its owner and role: a name, and a digest of what it says."""
    suffix = f".{slug(name)[:MAX_SLUG].rstrip('_')}" if name else ""
    if key:
        suffix += f"_{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:4]}"
    return suffix


def counterpart_id(id: str) -> str:
    """The id that a log's rule would have if accepted SQL showed it, and the other way round."""
    owner, _, role = id.partition(":")
    return part_id(owner, role.removeprefix(_LOGGED) if role.startswith(_LOGGED) else _LOGGED + role)


def place_of(table: Table) -> dict[str, Any]:
    return {"source": table.source, "catalog": table.catalog, "schema": table.schema, "table": table.name}


def finding(id: str, statement: str, about: tuple[str, ...], source: str, support: Support) -> MinedRule:
    """Something for a person to look into, which `evo show findings` lists."""
    node = Constraint(id=id, kind="observation", applies_to=about, source="" if about else source, statement=statement)
    return MinedRule(supported(node, "finding", support, ""), support)


def quoted(question: str, most: int = 90) -> str:
    text = " ".join(question.split())
    return f'"{text}"' if len(text) <= most else f'"{text[:most].rsplit(" ", 1)[0]} …"'
