from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from evo.cli import options, output
from evo.cli.collector import uncollected
from evo.cli.options import ApiBase, Json, MaxCalls, MaxCost
from evo.cli.rounds import spend
from evo.errors import EvoError

if TYPE_CHECKING:
    from evo.agents.models import Models
    from evo.evolve.estimate import Estimate
    from evo.ontology.ontology import Ontology
    from evo.probe.probing import Probed, ProbePlan
    from evo.workspace.config import Config
    from evo.workspace.workspace import Workspace

_WAITING = (
    "for you, on numbers that may not add up across dates or currencies: evo show rules. "
    "Until you set a draft's `status` to `active` or `rejected`, `metric` refuses such a sum, or warns of it."
)


def command(
    only: Annotated[
        list[str] | None, typer.Option(metavar="PATTERN", help="Probe only these tables or sources.")
    ] = None,
    renamed: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="Carry all that is known of a TABLE.COLUMN or a TABLE to its new name."),
    ] = None,
    reset: Annotated[
        list[str] | None,
        typer.Option(metavar="ID", help="Write a probe's node and its parts afresh, over your edits or deletion."),
    ] = None,
    merge: Annotated[
        bool, typer.Option("--merge", help="First resolve git's conflicts in the ontology, and then stage it.")
    ] = False,
    allow_removal: Annotated[
        bool, typer.Option("--allow-removal", help="Go on even if most of a source is gone.")
    ] = False,
    full: Annotated[bool, typer.Option("--full", help="Read every table, even those that have not changed.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count the tables and queries, and read no rows.")] = False,
    commit: Annotated[bool, typer.Option("--commit", help="Commit the workspace's files, and nothing else.")] = False,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="Also ask a litellm model, or agent:NAME, for concepts.")
    ] = "offline",
    api_base: ApiBase = None,
    max_cost: MaxCost = None,
    max_calls: MaxCalls = None,
    as_json: Json = False,
) -> None:
    """Build or refresh the ontology from the data."""
    from evo.agents.backbone import OFFLINE
    from evo.agents.meter import Meter
    from evo.agents.models import Models
    from evo.cli.import_view import show_outcome
    from evo.graph.served import Served
    from evo.interop.dbt.scope import scoped
    from evo.interop.importer import refresh_dbt
    from evo.ontology.patch import Patch
    from evo.probe.equivalences import waiting_equivalences
    from evo.probe.gaps import ungrounded
    from evo.probe.last_probe import LastProbe
    from evo.probe.local_lists import local_terms, taken_out
    from evo.probe.probing import plan, probe
    from evo.probe.reset import handed_back
    from evo.probe.suggestions import waiting
    from evo.rename.carry import carry
    from evo.search import stored_values
    from evo.search.index import index_of

    workspace, meter = options.workspace(), Meter(max_cost, max_calls)
    if merge and (commit or dry_run):
        raise EvoError("--merge takes neither --commit nor --dry-run.", "Run it alone, and then `git commit`.")
    if dry_run:
        old = workspace.at()
        carry(old, workspace.sources(old.config), renamed or ())  # Raises for a rename that would be refused.
        plans = plan(workspace, old, only or ())
        expected = None if model == OFFLINE else _estimate(Models(workspace, old.config), model, plans)
        _show_plan(plans, expected, as_json)
        return
    with workspace.exclusive(), workspace.spending.as_one():
        conflicts = _resolve_conflicts(workspace) if merge else []
        old = workspace.at()
        models = Models(workspace, old.config, api_base, meter)
        models.backbone(model)  # Raises for a wrong name now, and not after a long probe.
        with output.progress() as report:
            with uncollected():
                start, not_reset = handed_back(scoped(workspace, old), reset or ())
                carried = carry(start, workspace.sources(start.config), renamed or ())
                last = None if only else LastProbe() if full or reset else LastProbe.read(workspace, carried.revision)
            probed = probe(
                workspace, carried.revision, only=only or (), last=last, allow_removal=allow_removal, report=report
            )
            dbt = None if probed.unreachable else refresh_dbt(workspace, probed.revision)
            if dbt:
                patch = Patch.between(carried.revision.ontology, dbt.revision.ontology)
                probed = replace(probed, revision=dbt.revision, patch=patch)
            workspace.write(old, probed.revision)
            report("Indexing stored values")
            read = [table for table in probed.tables if table not in probed.unchanged]
            stored_values.rebuild(workspace, probed.revision, read if probed.unchanged else None)
            if probed.seen:
                probed.seen.write(workspace)
            if model != OFFLINE:
                probed = _described(probed, models, model, report)
                probed = replace(probed, patch=Patch.between(carried.revision.ontology, probed.revision.ontology))
            report("Indexing names")  # So that the first browse does not wait for it.
            served = Served(workspace, probed.revision, probed.revision.config)
            with uncollected():
                index_of(served)
        warnings = [*not_reset, *carried.warnings(probed.revision), *probed.warnings, *workspace.spending.refusals()]
        if commit:
            warnings += _untracked_sources(workspace, probed.revision.config)
        probed = replace(probed, warnings=warnings)
        changes = Counter(edit.action for edit in probed.patch)
        changed = {"added": changes["add"], "changed": changes["change"], "removed": changes["remove"]}
        summary = ", ".join(f"{number:,} {verb}" for verb, number in changed.items() if number) or "none changed"
        message = f"Probe {output.count(len(probed.tables), 'table')}\n\nNodes: {summary}."
        message += "".join(f"\nRenamed {rename}." for rename in carried.renames)
        if merge:
            workspace.git.stage_workspace()
        commit_id = workspace.git.commit_workspace(message) if commit else None
    counts, missing = _node_counts(probed.revision.ontology), ungrounded(served)
    drafts = [rule.id for rule in waiting(probed.revision)]
    pairs = [relation.id for relation in waiting_equivalences(probed.revision)]
    local = local_terms(probed.revision)
    removed = taken_out(carried.revision, local)
    for text in probed.warnings:
        output.note(text, "yellow")
    if as_json:
        rest = {"ungrounded": missing, "warnings": probed.warnings, "commit": commit_id, "dbt": dbt and dbt.as_json()}
        found = {
            "probed": len(probed.tables),
            "unchanged": len(probed.unchanged),
            "found": counts,
            "nodes": changed,
            "suggested": [*drafts, *pairs],
            "local_lists": {"columns": local, "taken_out": removed},
            "merged": conflicts,
            "renamed": {"names": carried.renames, "nodes": carried.nodes, "questions": carried.questions},
        }
        output.emit(found | {"cost": vars(meter.since())} | rest)
    else:
        if merge:
            output.say(f"Resolved the conflicts in {output.count(len(conflicts), 'file')}.")
        if carried.renames:
            reach = f"{output.count(carried.nodes, 'node')} and {output.count(carried.questions, 'question')}"
            output.say(f"Renamed {', '.join(carried.renames)}, in {reach}.")
        output.say(f"Probed {output.count(len(probed.tables), 'table')}. Nodes: {summary}. {spend(meter)}".strip())
        if probed.unchanged:
            output.say(f"{len(probed.unchanged):,} had not changed, and were not read. --full reads them too.", "dim")
        listed = (
            output.count(number, name.replace("_", " ").replace("json", "JSON")[:-1])
            for name, number in counts.items()
            if number
        )
        output.say(f"The ontology has {', '.join(listed) or 'nothing yet'}.")
        _show_local_lists(local, removed)
        if dbt:
            show_outcome(dbt, "From dbt")
        if missing:
            output.say(f"Words of the questions that nothing grounds yet: {', '.join(missing)}")
        if counts["observations"] or counts["draft_joins"]:
            output.say("To review: evo show findings, evo show joins", "dim")
        if drafts:
            output.say(f"{output.count(len(drafts), 'draft rule waits', 'draft rules wait')} {_WAITING}", "yellow")
        if pairs:
            alike = output.count(len(pairs), "pair of columns looks", "pairs of columns look")
            output.say(f"{alike} the same in two sources. To review: evo show findings", "yellow")
        if commit_id:
            output.say(f"Committed as {commit_id[:7]}.")
        step = "evo evolve" if probed.revision.questions else "evo browse WORDS, or evo serve"
        output.say(f"Next: {'git commit, or git rebase --continue' if merge else step}", "bold")
    if probed.unreachable or probed.mostly_unread:
        raise typer.Exit(1)


def _show_local_lists(columns: list[str], taken_out: list[str]) -> None:
    from evo.wording import listed

    if columns:
        output.say(f"Kept out of git, since their values do not look like codes: {listed(columns, 12)}.")
        output.say(
            "Agents still get them. To commit one, list TABLE.COLUMN under its source's `public` in evo.yaml.", "dim"
        )
    if taken_out:
        output.say(f"Taken out of the files, but not out of earlier commits: {listed(taken_out, 12)}.", "yellow")


def _resolve_conflicts(workspace: "Workspace") -> list[str]:
    """Write the merged files at once, so that a fault in them can be mended before the probe is run again."""
    from evo.workspace.conflicts import resolved

    conflicted = workspace.at()
    merged, notes = resolved(conflicted, workspace.git)
    workspace.write(conflicted, merged)
    for note in notes:
        output.note(note, "yellow")
    return list(workspace.git.unmerged())


def _untracked_sources(workspace: "Workspace", config: "Config") -> list[str]:
    """A warning for each source that has files in the repository which a clone would lack."""
    from evo.sources.files.layout import kind_of
    from evo.wording import listed

    warnings, git = [], workspace.git
    for name, location in workspace.sources(config).locations.items():
        untracked = git.untracked([location.path]) if location.config.path else []
        if files := [path for path in untracked if kind_of(git.top / path)]:
            fix = "A clone will lack it. Use `git add`, or list it in .gitignore if its data must stay out of git."
            warnings.append(f"git does not track {listed(files, 3)}, of the source `{name}`. {fix}")
    return warnings


def _described(probed: "Probed", models: "Models", model: str, report: Callable[[str], None]) -> "Probed":
    """Add a model's concepts to a probe. The probe is written already, so an outage or a cap loses none of it."""
    from evo.evolve.estimate import of_probe
    from evo.graph.served import Served
    from evo.probe.model_builder import batches, describe

    served = Served(models.workspace, probed.revision, models.config)
    groups = list(batches(served, probed.tables))
    output.note(str(of_probe(models, model, len(groups))))
    admitted = describe(served, models, model, groups, lambda text: report(f"{text}  {spend(models.meter)}"))
    models.workspace.write(probed.revision, admitted.revision)
    left_out = [f"Left out of the model's part, `{id}`: {why}" for id, why in admitted.refused]
    held_back = [
        f"`{id}` is not served until you set the `status` of its filter `{rule.id}` to `active` or `rejected`."
        for id, rule in sorted(Served(models.workspace, admitted.revision, models.config).graph.held_back.items())
        if rule.status == "draft"
    ]
    return replace(probed, revision=admitted.revision, warnings=[*probed.warnings, *left_out, *held_back])


def _estimate(models: "Models", model: str, plans: "list[ProbePlan]") -> "Estimate":
    from evo.evolve.estimate import of_probe
    from evo.probe.model_builder import fewest_batches

    return of_probe(models, model, sum(fewest_batches(plan.tables, plan.columns) for plan in plans))


def _node_counts(ontology: "Ontology") -> dict[str, int]:
    from evo.ontology.names import is_json_key
    from evo.ontology.nodes import Constraint, Evidence, Mapping, Relation, Term, is_local_list

    mappings = ontology.active(Mapping).values()
    kinds = Counter[str](term.kind for term in ontology.active(Term).values())
    kinds.update(constraint.kind for constraint in ontology.active(Constraint).values())
    evidence = ontology.active(Evidence).values()
    joins = Counter(relation.status for relation in ontology.all(Relation).values() if relation.join)
    return {
        "tables": kinds["entity"],
        "columns": len({(m.source, m.catalog, m.schema, m.table, m.column) for m in mappings if m.column}),
        "personal_columns": sum(mapping.personal for mapping in mappings if mapping.column),
        "json_keys": sum(is_json_key(mapping.term) for mapping in mappings),
        "keys": kinds["grain"],
        "joins": joins["active"],
        "draft_joins": joins["draft"],
        "code_lists": sum(bool(each.expect.listed) or is_local_list(each) for each in evidence),
        "concepts": kinds["filter"] + kinds["metric"] + kinds["concept"],
        "observations": kinds["observation"],
    }


def _show_plan(plans: "list[ProbePlan]", expected: "Estimate | None", as_json: bool) -> None:
    if as_json:
        totals = {name: sum(getattr(plan, name) for plan in plans) for name in ("tables", "columns", "queries")}
        output.emit(totals | {"sources": [asdict(plan) for plan in plans], "estimate": expected and vars(expected)})
        return
    from evo.sources.spending import in_bytes

    for plan in plans:
        sizes = f"{output.count(plan.tables, 'table')}, {output.count(plan.columns, 'column')}"
        output.say(f"Source {plan.source}: {sizes}, about {output.count(plan.queries, 'query', 'queries')}")
        if plan.stored_bytes:
            cap = f"A probe scans at most {in_bytes(plan.max_bytes)}." if plan.max_bytes else "There is no `max_gb`."
            output.say(f"  They hold {in_bytes(plan.stored_bytes)}, by the catalog. {cap}")
    if expected:
        output.say(str(expected))
