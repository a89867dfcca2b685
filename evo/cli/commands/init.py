from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from evo.cli import output
from evo.cli.options import Json


def command(
    sources: Annotated[
        list[str] | None,
        typer.Argument(metavar="SOURCE", help="A file, folder or URL, or NAME= one. By default, the files here."),
    ] = None,
    workload: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Questions, best with their SQL.")] = None,
    test_share: Annotated[float, typer.Option(min=0, max=1, metavar="SHARE", help="Questions held out.")] = 0.2,
    include: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Take only these tables.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(metavar="PATTERN", help="Leave out these tables.")] = None,
    dbt: Annotated[Path | None, typer.Option(metavar="PATH", help="A dbt project, whose models to take.")] = None,
    trust: Annotated[bool, typer.Option("--trust", help="Allow all that evo.yaml points to.")] = False,
    as_json: Json = False,
) -> None:
    """Make a workspace here, or add sources and questions to it."""
    from evo.interop.dbt.scope import setting_for, with_models
    from evo.privacy.leaks import personal_questions
    from evo.sources.protocol import SourceConfig
    from evo.workspace.create import InitRequest, initialize

    settings = SourceConfig(include=tuple(include or ()), exclude=tuple(exclude or ()), dbt=setting_for(dbt))
    request = InitRequest(
        sources=sources or (), workloads=workload or (), test_share=test_share, settings=settings, trust=trust
    )
    created = initialize(Path.cwd(), request)
    created = with_models(created) if dbt else created
    splits = Counter(question.split for question in created.revision.questions)
    for text in created.notes:
        output.note(text, "yellow")
    taken = [*created.added, *created.corrected]
    personal = personal_questions(taken, created.workspace.sources(created.revision.config))
    if personal:
        output.note("The workload is committed as given, and these questions hold a personal value:", "yellow")
        for id, column in list(personal.items())[:20]:
            output.note(f"  {id}: from {column}")
        if len(personal) > 20:
            output.note(f"  and {len(personal) - 20:,} more, which --json lists")
    if as_json:
        questions = {split: splits[split] for split in ("build", "gate", "test")}
        listed = [{"name": name, "tables": tables} for name, tables in created.tables.items()]
        output.emit(
            {"sources": listed, "questions": questions, "added": len(created.added), "notes": created.notes}
            | {"personal_questions": list(personal), "corrected": len(created.corrected)}
        )
        return
    for name, tables in created.tables.items():
        output.say(f"Source {name}: {output.count(tables, 'table')}")
    output.say("To take fewer, run again with --include or --exclude PATTERN.", "dim")
    if splits:
        shares = f"{splits['build']} build, {splits['gate']} gate, {splits['test']} test"
        output.say(f"Workload: {output.count(splits.total(), 'question')} ({shares})")
    else:
        output.say("No questions yet. To evolve, add some: evo init --workload FILE")
    output.say("Next: evo probe", "bold")
