from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import typer

from evo.cli import options, output
from evo.cli.collector import uncollected
from evo.cli.options import ApiBase, Json, MaxCalls, MaxCost
from evo.cli.rounds import spend
from evo.errors import EvoError

if TYPE_CHECKING:
    from evo.agents.meter import Meter
    from evo.agents.models import Models
    from evo.evolve.estimate import Estimate
    from evo.interop.importer import Imported
    from evo.probe.probing import Probed, ProbePlan
    from evo.workspace.config import Config
    from evo.workspace.revision import Revision
    from evo.workspace.workspace import Workspace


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
    from evo.cli import probe_view
    from evo.graph.served import Served
    from evo.interop.dbt.scope import scoped
    from evo.ontology.patch import Patch
    from evo.probe.last_probe import LastProbe
    from evo.probe.probing import plan, probe
    from evo.probe.reset import handed_back
    from evo.rename.carry import carry
    from evo.search.search import warm

    workspace, meter = options.workspace(), Meter(max_cost, max_calls)
    if merge and (commit or dry_run):
        raise EvoError("--merge takes neither --commit nor --dry-run.", "Run it alone, and then `git commit`.")
    if dry_run:
        old = workspace.at()
        carry(old, workspace.sources(old.config), renamed or ())  # Raises for a rename that would be refused.
        plans = plan(workspace, old, only or ())
        expected = None if model == OFFLINE else _estimate(workspace, old.config, model, plans)
        if as_json:
            output.emit(probe_view.plan_as_json(plans, expected))
        else:
            probe_view.show_plan(plans, expected)
        return
    with workspace.exclusive(), workspace.spending.as_one():
        merged = _resolve_conflicts(workspace) if merge else None
        old = workspace.at()
        models = None if model == OFFLINE else _models(workspace, old.config, model, api_base, meter)
        with output.progress() as report:
            with uncollected():
                start, not_reset = handed_back(scoped(workspace, old), reset or ())
                carried = carry(start, workspace.sources(start.config), renamed or ())
                last = None if only else LastProbe() if full or reset else LastProbe.read(workspace, carried.revision)
            probed = probe(
                workspace, carried.revision, only=only or (), last=last, allow_removal=allow_removal, report=report
            )
            probed, dbt = _written(workspace, old, probed, report)
            if models:
                probed = _described(probed, models, model, report)
            if dbt or models:
                probed = replace(probed, patch=Patch.between(carried.revision.ontology, probed.revision.ontology))
            report("Indexing names")  # So that the first browse does not wait for it.
            served = Served(workspace, probed.revision, probed.revision.config)
            with uncollected():
                unindexed = warm(served)
        warnings = [*not_reset, *carried.warnings(probed.revision), *probed.warnings, *unindexed]
        warnings += workspace.spending.refusals()
        if commit:
            warnings += _untracked_sources(workspace, probed.revision.config)
        probed = replace(probed, warnings=warnings)
        if merge:
            workspace.git.stage_workspace()
        commit_id = workspace.git.commit_workspace(probe_view.commit_message(probed, carried)) if commit else None
    for text in probed.warnings:
        output.note(text, "yellow")
    run = probe_view.ProbeRun(probed, served, carried, dbt, merged, meter, commit_id)
    if as_json:
        output.emit(probe_view.as_json(run))
    else:
        probe_view.show(run)
    if probed.unreachable or probed.mostly_unread:
        raise typer.Exit(1)


def _written(
    workspace: "Workspace", old: "Revision", probed: "Probed", report: Callable[[str], None]
) -> "tuple[Probed, Imported | None]":
    """Add what a dbt project says, write the files, and bring what .evo/ holds of the tables' rows up to date."""
    from evo.interop.importer import refresh_dbt
    from evo.search import stored_values

    dbt = None if probed.unreachable else refresh_dbt(workspace, probed.revision)
    if dbt:
        probed = replace(probed, revision=dbt.revision)
    workspace.write(old, probed.revision)
    report("Indexing stored values")
    read = [table for table in probed.tables if table not in probed.unchanged]
    stored_values.rebuild(workspace, probed.revision, read if probed.unchanged else None)
    if probed.seen:
        probed.seen.write(workspace)
    return probed, dbt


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


def _models(workspace: "Workspace", config: "Config", model: str, api_base: str | None, meter: "Meter") -> "Models":
    """Raises for a wrong name now, and not after a long probe."""
    from evo.agents.models import Models

    models = Models(workspace, config, api_base, meter)
    models.backbone(model)
    return models


def _estimate(workspace: "Workspace", config: "Config", model: str, plans: "list[ProbePlan]") -> "Estimate":
    from evo.agents.models import Models
    from evo.evolve.estimate import of_probe
    from evo.probe.model_builder import fewest_batches

    return of_probe(Models(workspace, config), model, sum(fewest_batches(plan.tables, plan.columns) for plan in plans))
