"""Deciding which edits of a patch may be written. Every probe, round and import goes through `admit`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from evo.evidence.expectations import verify
from evo.evidence.trial import Trial, filter_trial, mapping_trial
from evo.ontology.authorship import Writer, without_dangling
from evo.ontology.names import Table
from evo.ontology.nodes import Constraint, Evidence, Mapping, Node, Term
from evo.ontology.ontology import Key, Ontology
from evo.ontology.patch import Edit, Patch
from evo.ontology.validate import problems
from evo.privacy.disclosure import publishable_error
from evo.privacy.leaks import Privacy
from evo.sources.registry import Sources
from evo.workspace.revision import Revision

OUTRANKED = "A person, or a writer of higher rank, has edited or removed it or what it needs."


@dataclass(frozen=True)
class Admitted:
    patch: Patch  # The part that was let in.
    revision: Revision  # With that part written.
    refused: list[tuple[str, str]]  # Each id, and why. No reason quotes a value of a personal column.


def admit(
    revision: Revision,
    patch: Patch,
    writer: Writer,
    sources: Sources,
    *,
    measured: Collection[str] = (),
    try_drafts: bool = False,
) -> Admitted:
    """Let in what is valid, private, permitted and true of the data. A draft need not be true.

    `measured` names the nodes that the probe has just made from its own queries of columns that are not personal.
    With `try_drafts`, the SQL of a draft constraint must run too.
    Raises `UnreachableError` if a source that is needed cannot be opened.
    """
    ontology = revision.ontology
    proposed = []
    for edit in patch:
        edit = _with_trusted_observation(ontology, edit, edit.node.id in measured)
        if edit.after != ontology.nodes.get(edit.node.key):
            proposed.append(edit)
    patch = revision.lock.permit(ontology, Patch(tuple(proposed)), writer)
    refused = _not_permitted(ontology, proposed, patch)
    patch = _without_invalid(revision, patch, refused)

    patch, faults = _tested_on_data(revision, patch, sources, measured, try_drafts)
    if faults:
        patch = _without_invalid(revision, _without(ontology, patch, faults, refused), refused)
    return Admitted(patch, revision.patched(patch, writer), [(id, reason) for (_, id), reason in refused.items()])


def _with_trusted_observation(ontology: Ontology, edit: Edit, measured: bool) -> Edit:
    """The edit with an `observed` that evo itself measured: the stored one while the test is the same, else none."""
    stored, after = ontology.nodes.get(edit.node.key), edit.after
    if not isinstance(after, Evidence):
        return edit
    if isinstance(stored, Evidence) and _is_same_test(stored, after):
        return replace(edit, after=replace(after, observed=stored.observed))
    return edit if measured else replace(edit, after=replace(after, observed=None))


def _is_same_test(one: Evidence, other: Evidence) -> bool:
    return (one.source, one.query, one.expect) == (other.source, other.query, other.expect)


def _not_permitted(ontology: Ontology, proposed: list[Edit], permitted: Patch) -> dict[Key, str]:
    """Why each proposed edit that the lock left out was left out."""
    kept, known = {edit.node.key for edit in permitted}, {edit.node.id for edit in proposed}
    reasons = {}
    for edit in proposed:
        if edit.node.key not in kept:
            absent = [id for id in _cited_by(edit.node) if id not in known and not ontology.get(id)]
            reasons[edit.node.key] = f"It refers to `{absent[0]}`, which does not exist." if absent else OUTRANKED
    return reasons


def _tested_on_data(
    revision: Revision, patch: Patch, sources: Sources, measured: Collection[str], try_drafts: bool
) -> tuple[Patch, dict[Key, str]]:
    """The patch with what its evidence observed, and the fault of each node that leaks a value or does not hold."""
    untested = [edit for edit in patch if edit.after and edit.after.id not in measured]
    if not untested:
        return patch, {}
    privacy, patched = Privacy(revision, sources), patch.apply(revision.ontology)
    leaks = privacy.leaks(untested)
    edits = {edit.node.key: edit for edit in patch}
    faults = {}
    for edit in untested:
        node = edit.node
        if node.id in leaks:
            faults[node.key] = f"It holds a value of the personal column {leaks[node.id]}."
        elif node.status != "active" and not (try_drafts and node.status == "draft" and isinstance(node, Constraint)):
            continue
        elif isinstance(node, Evidence):
            source = sources[node.source]
            result = verify(node, source)
            if result.error:
                faults[node.key] = f"Its query fails: {publishable_error(result.error, node.query, source, privacy)}"
            elif not result.holds:
                faults[node.key] = result.problem
            elif not (isinstance(edit.before, Evidence) and _is_same_test(edit.before, node)):
                edits[node.key] = replace(edit, after=replace(node, observed=result.observed))
        elif fault := _failed_trial(node, patched, sources, privacy):
            faults[node.key] = fault
    return Patch(tuple(edits.values())), faults


def _failed_trial(node: Node, ontology: Ontology, sources: Sources, privacy: Privacy) -> str:
    """Why a mapping or a filter does not run, or "" if it does."""
    for table, trial in _trials(node, ontology, sources):
        source = sources[table.source]
        result = trial.run(source)
        if result.error:
            return f"Its SQL does not run on {table}: {publishable_error(result.error, trial.query, source, privacy)}"
    return ""


def _trials(node: Node, ontology: Ontology, sources: Sources) -> Iterator[tuple[Table, Trial]]:
    if isinstance(node, Mapping) and node.table and not node.document:
        yield node.place, mapping_trial(node, node.place, sources[node.source].catalog)
    if isinstance(node, Constraint) and node.filter:
        for table in sorted(_filtered_tables(node, ontology)):
            yield table, filter_trial(node.filter, table, sources[table.source].catalog)


def _filtered_tables(constraint: Constraint, ontology: Ontology) -> set[Table]:
    """The tables that a filter must run on: the one that it names, or else those of all that it applies to."""
    targets = [ontology.get(id) for id in constraint.applies_to]
    targets += [other for id in constraint.applies_to for other in ontology.referrers.get(id, ())]
    tables = {mapping.place for mapping in targets if isinstance(mapping, Mapping) and mapping.table}
    if not constraint.table:
        return tables
    source_names = {constraint.source} if constraint.source else {table.source for table in tables}
    return {Table(name, constraint.table, constraint.schema, constraint.catalog) for name in source_names}


def _without_invalid(revision: Revision, patch: Patch, refused: dict[Key, str]) -> Patch:
    """The patch without the edits that the schema layer objects to. Their reasons are added to `refused`."""
    sources, before = revision.config.sources, revision.ontology
    while patch and (objections := list(problems(patch.apply(before), sources, before))):
        keys = {edit.node.key for edit in patch}
        faults = {problem.node.key: problem.cause for problem in objections if problem.node.key in keys}
        if not faults:  # The patch breaks a node that it does not edit, so no single edit can be blamed.
            faults = dict.fromkeys(keys, objections[0].cause)
        patch = _without(revision.ontology, patch, faults, refused)
    return patch


def _without(ontology: Ontology, patch: Patch, faults: dict[Key, str], refused: dict[Key, str]) -> Patch:
    """The patch without the faulty edits, and without those that fall with them. Reasons are added to `refused`."""
    edits = {edit.node.key: edit for edit in patch}
    while faults:
        refused |= faults
        dropped = [edits.pop(key).node for key in faults]
        intact = {edit.node.key for edit in without_dangling(ontology, edits.values())}
        faults = {key: "It needs a node that was refused." for key in edits if key not in intact}
        faults |= _resting_on(dropped, edits)
        faults |= _left_unused(dropped, edits)
    return Patch(tuple(edits.values()))


def _resting_on(dropped: list[Node], edits: dict[Key, Edit]) -> dict[Key, str]:
    """The remaining edits that cite evidence that was dropped, each with its reason."""
    evidence_ids = {node.id for node in dropped if isinstance(node, Evidence)}
    faults = {}
    for key, edit in edits.items():
        if edit.after:
            for id in evidence_ids.intersection(_cited_by(edit.after)):
                faults[key] = f"It rests on `{id}`, which was refused."
    return faults


def _left_unused(dropped: list[Node], edits: dict[Key, Edit]) -> dict[Key, str]:
    """The new evidence that only dropped nodes cited and the new terms that only they mapped, each with its reason."""
    remaining = [edit.after for edit in edits.values() if edit.after]
    cited = {id for node in remaining for id in _cited_by(node)}
    mapped = {node.term for node in remaining if isinstance(node, Mapping)}
    faults = {}
    for node in dropped:
        for id in _cited_by(node):
            edit = edits.get(("content", id))
            if edit is None or edit.before:
                continue
            is_uncited = isinstance(edit.node, Evidence) and edit.node.kind == "probe" and id not in cited
            is_unmapped = isinstance(node, Mapping) and isinstance(edit.node, Term) and id not in mapped
            if is_uncited or is_unmapped:
                faults[edit.node.key] = f"It came with `{node.id}`, which was refused."
    return faults


def _cited_by(node: Node) -> list[str]:
    return [id for _, id, _ in node.references()]
