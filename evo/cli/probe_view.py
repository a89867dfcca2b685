"""What a probe did, or would do, for the terminal and as JSON."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from evo.agents.meter import Meter
from evo.cli import output
from evo.cli.import_view import show_outcome
from evo.cli.rounds import spend
from evo.graph.served import Served
from evo.interop.importer import Imported
from evo.ontology.names import is_json_key
from evo.ontology.nodes import Constraint, Evidence, Mapping, Relation, Term, is_local_list
from evo.ontology.ontology import Ontology
from evo.ontology.patch import Patch
from evo.probe.equivalences import waiting_equivalences
from evo.probe.gaps import ungrounded
from evo.probe.local_lists import local_terms, taken_out
from evo.probe.probing import Probed, ProbePlan
from evo.probe.suggestions import waiting
from evo.rename.carry import Carried
from evo.sources.spending import in_bytes
from evo.wording import listed

if TYPE_CHECKING:
    from evo.evolve.estimate import Estimate

_WAITING = (
    "for you, on numbers that may not add up across dates or currencies: evo show rules. "
    "Until you set a draft's `status` to `active` or `rejected`, `metric` refuses such a sum, or warns of it."
)


@dataclass(frozen=True)
class ProbeRun:
    probed: Probed
    served: Served  # What it left.
    carried: Carried  # What it started from.
    dbt: Imported | None
    merged: list[str] | None  # With --merge, the files that had conflicts.
    meter: Meter
    commit: str | None


def commit_message(probed: Probed, carried: Carried) -> str:
    message = f"Probe {output.count(len(probed.tables), 'table')}\n\nNodes: {_summary(probed.patch)}."
    return message + "".join(f"\nRenamed {rename}." for rename in carried.renames)


def as_json(run: ProbeRun) -> dict[str, Any]:
    probed, carried, revision = run.probed, run.carried, run.probed.revision
    local = local_terms(revision)
    return {
        "probed": len(probed.tables),
        "unchanged": len(probed.unchanged),
        "found": _node_counts(revision.ontology),
        "nodes": _changes(probed.patch),
        "suggested": [node.id for node in (*waiting(revision), *waiting_equivalences(revision))],
        "local_lists": {"columns": local, "taken_out": taken_out(carried.revision, local)},
        "merged": run.merged or [],
        "renamed": {"names": carried.renames, "nodes": carried.nodes, "questions": carried.questions},
        "cost": vars(run.meter.since()),
        "ungrounded": ungrounded(run.served),
        "warnings": probed.warnings,
        "commit": run.commit,
        "dbt": run.dbt and run.dbt.as_json(),
    }


def show(run: ProbeRun) -> None:
    probed, carried, revision = run.probed, run.carried, run.probed.revision
    if run.merged is not None:
        output.say(f"Resolved the conflicts in {output.count(len(run.merged), 'file')}.")
    if carried.renames:
        reach = f"{output.count(carried.nodes, 'node')} and {output.count(carried.questions, 'question')}"
        output.say(f"Renamed {', '.join(carried.renames)}, in {reach}.")
    tables = output.count(len(probed.tables), "table")
    output.say(f"Probed {tables}. Nodes: {_summary(probed.patch)}. {spend(run.meter)}".strip())
    if probed.unchanged:
        output.say(f"{len(probed.unchanged):,} had not changed, and were not read. --full reads them too.", "dim")
    counts = _node_counts(revision.ontology)
    names = {name: name.replace("_", " ").replace("json", "JSON")[:-1] for name in counts}
    held = ", ".join(output.count(number, names[name]) for name, number in counts.items() if number)
    output.say(f"The ontology has {held or 'nothing yet'}.")
    _show_local_lists(run)
    if run.dbt:
        show_outcome(run.dbt, "From dbt")
    if missing := ungrounded(run.served):
        output.say(f"Words of the questions that nothing grounds yet: {', '.join(missing)}")
    if counts["observations"] or counts["draft_joins"]:
        output.say("To review: evo show findings, evo show joins", "dim")
    if drafts := list(waiting(revision)):
        output.say(f"{output.count(len(drafts), 'draft rule waits', 'draft rules wait')} {_WAITING}", "yellow")
    if pairs := list(waiting_equivalences(revision)):
        alike = output.count(len(pairs), "pair of columns looks", "pairs of columns look")
        output.say(f"{alike} the same in two sources. To review: evo show findings", "yellow")
    if run.commit:
        output.say(f"Committed as {run.commit[:7]}.")
    step = "evo evolve" if revision.questions else "evo browse WORDS, or evo serve"
    output.say(f"Next: {step if run.merged is None else 'git commit, or git rebase --continue'}", "bold")


def plan_as_json(plans: list[ProbePlan], expected: "Estimate | None") -> dict[str, Any]:
    totals = {name: sum(getattr(plan, name) for plan in plans) for name in ("tables", "columns", "queries")}
    return totals | {"sources": [asdict(plan) for plan in plans], "estimate": expected and vars(expected)}


def show_plan(plans: list[ProbePlan], expected: "Estimate | None") -> None:
    for plan in plans:
        sizes = f"{output.count(plan.tables, 'table')}, {output.count(plan.columns, 'column')}"
        output.say(f"Source {plan.source}: {sizes}, about {output.count(plan.queries, 'query', 'queries')}")
        if plan.stored_bytes:
            cap = f"A probe scans at most {in_bytes(plan.max_bytes)}." if plan.max_bytes else "There is no `max_gb`."
            output.say(f"  They hold {in_bytes(plan.stored_bytes)}, by the catalog. {cap}")
    if expected:
        output.say(str(expected))


def _show_local_lists(run: ProbeRun) -> None:
    columns = local_terms(run.probed.revision)
    if columns:
        output.say(f"Kept out of git, since their values do not look like codes: {listed(columns, 12)}.")
        output.say(
            "Agents still get them. To commit one, list TABLE.COLUMN under its source's `public` in evo.yaml.", "dim"
        )
    if removed := taken_out(run.carried.revision, columns):
        output.say(f"Taken out of the files, but not out of earlier commits: {listed(removed, 12)}.", "yellow")


def _changes(patch: Patch) -> dict[str, int]:
    actions = Counter(edit.action for edit in patch)
    return {"added": actions["add"], "changed": actions["change"], "removed": actions["remove"]}


def _summary(patch: Patch) -> str:
    return ", ".join(f"{number:,} {verb}" for verb, number in _changes(patch).items() if number) or "none changed"


def _node_counts(ontology: Ontology) -> dict[str, int]:
    mappings = ontology.active(Mapping).values()
    kinds = Counter[str](term.kind for term in ontology.active(Term).values())
    kinds.update(constraint.kind for constraint in ontology.active(Constraint).values())
    evidence = ontology.active(Evidence).values()
    joins = Counter(relation.status for relation in ontology.all(Relation).values() if relation.join)
    return {
        "tables": kinds["entity"],
        "columns": len({(m.source, m.catalog, m.schema, m.table, m.column) for m in mappings if m.column}),
        "personal_columns": sum(1 for mapping in mappings if mapping.personal and mapping.column),
        "json_keys": sum(is_json_key(mapping.term) for mapping in mappings),
        "keys": kinds["grain"],
        "joins": joins["active"],
        "draft_joins": joins["draft"],
        "code_lists": sum(bool(each.expect.listed) or is_local_list(each) for each in evidence),
        "concepts": kinds["filter"] + kinds["metric"] + kinds["concept"],
        "observations": kinds["observation"],
    }
