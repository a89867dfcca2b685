"""`evo import`: run an importer, admit its nodes as a patch, and report what was carried over and what was not."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial
from importlib import import_module
from pathlib import Path, PurePosixPath
from typing import Any

from evo.errors import EvoError, suggest
from evo.evidence.admit import admit
from evo.interop.collector import Collector, Item
from evo.interop.origins import PATH, Facts, Origins, facts_of, new_facts, node_of
from evo.interop.reading import within
from evo.ontology.names import root_id
from evo.ontology.nodes import Evidence, Mapping, Node, Term
from evo.ontology.ontology import Key, Ontology
from evo.ontology.patch import Edit, Patch
from evo.privacy.leaks import Privacy
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace

_EDITED = "A person has edited or removed it here."
_UNSEEN = "With no manifest, nothing that one brought is deleted. Run `dbt parse`, and import again."


@dataclass(frozen=True)
class Imported:
    revision: Revision
    patch: Patch
    items: list[Item]
    notes: tuple[str, ...] = ()

    @property
    def refused(self) -> list[Item]:
        return [item for item in self.items if item.refusal]

    def as_json(self) -> dict[str, Any]:
        carried = [item for item in self.items if not item.refusal]
        return {
            "changes": len(self.patch),
            "carried": len(carried),
            "confirmed": sum(item.confirmed for item in carried),
            "drafts": sum(item.draft for item in carried),
            "refused": [{"what": item.what, "reason": item.refusal} for item in self.refused],
            "notes": list(self.notes),
        }


def import_path(workspace: Workspace, revision: Revision, kind: str, path: Path, source: str | None = None) -> Imported:
    if not path.exists():
        raise EvoError("No such file or folder.", "Check the path.", file=path)
    known = revision.config.sources
    if source is not None and source not in known:
        raise EvoError(f"There is no source `{source}`.", suggest(source, known))
    chosen = list(known) if source is None else [source]
    if kind == "dbt":
        return import_dbt(workspace, revision, path, chosen)
    # The record is committed, so it names no folder outside of the workspace.
    full = path.resolve()
    name = full.relative_to(workspace.root).as_posix() if full.is_relative_to(workspace.root) else full.name
    origin = f"{kind} {name}" + (f" into {source}" if source else "")
    read = import_module(f"evo.interop.imports.{kind}").read
    with within(path):
        return _run(workspace, revision, origin, chosen, lambda collector: read(path, collector))


def import_dbt(workspace: Workspace, revision: Revision, path: Path, chosen: Collection[str]) -> Imported:
    """Import a dbt project. It counts as the same origin whether it is read from its manifest or from its YAML."""
    from evo.interop.dbt.model_tests import carry
    from evo.interop.dbt.project import read_project

    project = read_project(path)
    with within(path):
        return _run(workspace, revision, f"dbt {project.name}", chosen, partial(carry, project), project.is_parsed)


def refresh_dbt(workspace: Workspace, revision: Revision) -> Imported | None:
    """Read again each dbt project that evo.yaml names. None if it names none."""
    from evo.interop.dbt.scope import projects_of

    latest = revision
    items: list[Item] = []
    for path, names in projects_of(workspace, revision).items():
        imported = import_dbt(workspace, latest, path, names)
        latest, items = imported.revision, items + imported.items
    return None if latest is revision else Imported(latest, Patch.between(revision.ontology, latest.ontology), items)


def _run(
    workspace: Workspace,
    revision: Revision,
    origin: str,
    chosen: Collection[str],
    read: Callable[[Collector], None],
    in_full: bool = True,
) -> Imported:
    """Unless the origin is read `in_full`, what an earlier reading in full wrote is not taken to have gone."""
    ontology, sources = revision.ontology, workspace.sources(revision.config)
    if not ontology.all(Mapping):
        raise EvoError("The ontology has no tables to import onto.", "Run `evo probe` first.")
    origins = Origins.read(revision.files)
    collector = Collector(origins.without(origin, ontology), sources, chosen, Privacy(revision, sources), revision.lock)
    read(collector)
    stated = _stated_facts(collector, ontology)
    patch, reasons = _follow(origins, origin, ontology, collector, stated)
    if not in_full and not origins.is_sketched(origin):
        patch = _without_losses(patch, stated, collector)
    patch = Patch(tuple(replace(edit, home=_home(edit.node, revision, collector)) for edit in patch))
    admitted = admit(revision, patch, "import", sources, measured=collector.measured)
    result, reasons = admitted.revision.ontology, dict(admitted.refused) | reasons
    items = [_outcome(item, stated, result, reasons) for item in collector.items]
    for edit in patch:
        if not edit.after and edit.node.key in result.nodes:
            items.append(Item(f"removal of {edit.node.id}", refusal="A person has edited it, or it is still in use."))
    record = origins.after(origin, collector.base, stated, result, in_full).file()
    return Imported(admitted.revision.with_files({PATH: record}), admitted.patch, items, tuple(collector.notes))


def _stated_facts(collector: Collector, ontology: Ontology) -> dict[Key, Facts]:
    """The facts that the origin adds to each node. A draft that a person has approved is not made a draft again."""
    stated = {}
    for key, node in collector.nodes.items():
        facts = new_facts(collector.base.nodes.get(key), node)
        current = ontology.nodes.get(key)
        is_approved = current and current.status == "active" and (not current.mined or current.mined.doubt)
        if facts.get("status") == "draft" and is_approved:
            del facts["status"]
        stated[key] = facts
    return stated


def _follow(
    origins: Origins, origin: str, ontology: Ontology, collector: Collector, stated: dict[Key, Facts]
) -> tuple[Patch, dict[str, str]]:
    """The edits that bring the ontology in line with the origin, and why some nodes are left as they are."""
    edits, reasons, own = [], {}, origins.of(origin)
    for key in sorted(stated.keys() | own.keys()):
        now, wanted, facts = ontology.nodes.get(key), collector.nodes.get(key), stated.get(key, {})
        if now is None or (wanted and type(now) is not type(wanted)):
            if wanted:
                edits.append(Edit(now, wanted))
            continue
        by_others = origins.others(origin, now)
        if not wanted and "id" in own[key]:
            if not by_others:
                edits.append(Edit(now, None))
            continue
        for name in facts.keys() & by_others.keys():
            reasons[now.id] = f"Its {name} was written by the import of {by_others[name]}."
        merged = origins.undone(origin, now, facts) | {name: facts[name] for name in facts if name not in by_others}
        if merged != facts_of(now):
            after = node_of(type(now), merged)
            if isinstance(after, Evidence) and isinstance(wanted, Evidence):
                after = replace(after, observed=wanted.observed)
            edits.append(Edit(now, after))
    return Patch(tuple(edits)), reasons


def _without_losses(patch: Patch, stated: dict[Key, Facts], collector: Collector) -> Patch:
    """The patch without what it would remove, except from the SQL and settings of a metric that it states afresh."""
    edits, kept = [], 0
    for edit in patch:
        owner = collector.nodes.get(("content", root_id(edit.node.id)))
        is_restated = isinstance(owner, Term) and owner.kind == "metric"
        before, after = facts_of(edit.before), facts_of(edit.after)
        whole = before | {name: after[name] for name in stated.get(edit.node.key, {}) if name in after}
        if is_restated or not edit.before or whole == after:
            edits.append(edit)
            continue
        kept += 1
        if edit.after and whole != before:
            edits.append(Edit(edit.before, node_of(type(edit.after), whole)))
    if kept:
        collector.refuse(f"removals from {kept:,} {'node' if kept == 1 else 'nodes'}", _UNSEEN)
    return Patch(tuple(edits))


def _home(node: Node, revision: Revision, collector: Collector) -> tuple[str, ...]:
    """The file for a new node, or () to let the workspace choose.

    Evidence refers to no other node, so it is put beside the term that its id starts with.
    """
    if node.id in collector.homes:
        return collector.homes[node.id]
    owner = root_id(node.id)
    if not isinstance(node, Evidence) or not isinstance(collector.get(owner), Term):
        return ()
    place = revision.locations.get(("content", owner))
    return PurePosixPath(place.file).with_suffix("").parts[2:] if place else ("concepts", owner)


def _outcome(item: Item, stated: dict[Key, Facts], result: Ontology, reasons: dict[str, str]) -> Item:
    """The item, marked as refused if any of its facts did not reach the resulting ontology."""
    if item.refusal:
        return item
    refusals = []
    for key, names in item.facts.items():
        held, wanted = facts_of(result.nodes.get(key)), stated.get(key, {})
        if any(held.get(name) != wanted[name] for name in names if name in wanted):
            refusals.append(reasons.get(key[1], _EDITED))
    if not refusals:
        return item
    # A refused node takes its companions with it, and their reasons only point back at it.
    causes = [reason for reason in refusals if not reason.endswith("was refused.")]
    return replace(item, refusal=(causes or refusals)[0])
