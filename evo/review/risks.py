"""Which changes could make an answer that was right wrong."""

from evo.ontology.nodes import (
    PROVENANCE,
    Constraint,
    Evidence,
    Mapping,
    Node,
    Relation,
    SavedQuery,
    Term,
    is_local_list,
)
from evo.review.fields import PLACE, Fields
from evo.review.impact import Dependents
from evo.review.replacements import COUNTING

_WORDS_ONLY = {"statement", "evidence", *PROVENANCE}  # Of a constraint.


def risk_of(old: Node | None, new: Node | None, fields: Fields, view: Dependents) -> str:
    """Why a change could make an answer that was right wrong."""
    was_served, is_served = (bool(node and node.status == "active") for node in (old, new))
    required = any(
        isinstance(node, Constraint) and node.kind in ("required_filter", "join_condition") for node in (old, new)
    )
    if was_served and not is_served:
        return "A required filter no longer applies." if required else "Agents no longer get it."
    if not new or not is_served:
        return ""
    if required and (not was_served or fields.keys() - _WORDS_ONLY):
        return "A required filter changed." if was_served else "A new required filter leaves rows out."
    if (governed := _governed(new) or _governed(old)) and (not was_served or fields.keys() - _WORDS_ONLY):
        return f"It changes {governed}."
    if not was_served:
        return ""
    if isinstance(new, Term) and fields.keys() & COUNTING:
        return f"How this {new.kind} is counted changed."
    if isinstance(new, Term) and "formula" in fields:
        return "The formula of a metric changed."
    if isinstance(new, Mapping) and fields.keys() & (PLACE | {"term"}):
        return f"The SQL of this {view.subjects(new)[0].kind} changed."
    if isinstance(old, Mapping) and isinstance(new, Mapping) and set(old.names) - set(new.names):
        return "A name that `metric` takes has gone."
    if isinstance(new, Mapping) and "personal" in fields and not new.personal:
        return "Its values may now reach git."
    if isinstance(old, Evidence) and old.expect.listed and is_local_list(new):
        return "Its values leave git, so `evo check` no longer sees one come or go."
    if isinstance(old, Evidence) and isinstance(new, Evidence) and set(old.expect.codes) - set(new.expect.codes):
        return "A code has gone, so SQL that tests for it may be wrong."
    if isinstance(new, Relation) and new.join and fields.keys() & {"from", "to", "join"}:
        return "A join changed."
    if isinstance(new, SavedQuery) and fields.keys() & {"sql", "source"}:
        return "The SQL of a tool changed."
    return ""


def _governed(node: Node | None) -> str:
    """What a balance, a history or a calendar decides of a metric's numbers. Empty for any other node."""
    if not isinstance(node, Constraint):
        return ""
    if node.calendar:
        return "how time is cut into periods"
    return {"not_additive": "what may be added up", "history": "which version a join takes"}.get(node.kind, "")
