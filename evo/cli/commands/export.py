from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

from evo.cli import options, output
from evo.cli.options import Json, Rev
from evo.errors import EvoError


def command(
    kind: Annotated[
        Literal["ossie", "owl", "markdown", "json-schema"],
        typer.Argument(metavar="KIND", show_choices=False, help="ossie, owl, markdown or json-schema."),
    ],
    file: Annotated[Path | None, typer.Option("--output", metavar="FILE", help="Write here, not to stdout.")] = None,
    rules: Annotated[
        bool, typer.Option("--rules", help="With markdown: the rule book alone, for an AGENTS.md.")
    ] = False,
    rev: Rev = None,
    as_json: Json = False,
) -> None:
    """Write the ontology as an Ossie model, as OWL or as a Markdown page, or the JSON Schema of its files."""
    from evo.workspace.disk import replacing

    if rules and kind != "markdown":
        raise EvoError("--rules writes Markdown.", "Use `evo export markdown --rules`.")
    workspace = options.workspace()
    revision = workspace.at(rev)
    exporter = import_module(f"evo.interop.exports.{kind.replace('-', '_')}")
    sources = workspace.sources(revision.config)
    text, notes = exporter.write_rules(revision, sources) if rules else exporter.write(revision.ontology, sources)
    for note in notes:
        output.note(note, "yellow")
    if file:
        workspace.require_no_input(file, revision.config)
        with replacing(file) as draft:
            draft.write_text(text, encoding="utf-8")
    if as_json:
        output.emit({"output": file and str(file), "text": None if file else text, "notes": notes})
    elif file:
        output.note(f"Wrote {file}")
    else:
        output.say_lines((line, "") for line in text.removesuffix("\n").split("\n"))
