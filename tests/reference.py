"""docs/commands.md, made from the command line's own help. Run this file to write it again."""

from pathlib import Path

import typer
from typer.core import TyperArgument

from evo.cli.main import GROUPS, build_app

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"
MARK = "<!-- The rest is made from --help by tests/reference.py. -->\n"


def _row(parameter, context):
    if isinstance(parameter, TyperArgument):
        name = parameter.get_usage_pieces(context)[0].replace("{", "").replace("}", "")
    else:
        name = f"{parameter.opts[0]} {parameter.display_type_rich(ctx=context)}".strip()
    notes = [parameter.help]
    if getattr(parameter, "multiple", False) and "epeat" not in parameter.help:
        notes.append("Repeatable.")
    if parameter.default:
        notes.append(f"Default: `{parameter.default}`.")
    return "| `{}` | {} |\n".format(name.replace("|", r"\|"), " ".join(notes))


def _section(name, command):
    context = typer.Context(command)
    rows = "".join(_row(parameter, context) for parameter in command.params if parameter.opts != ["--json"])
    return f"\n### {name}\n\n{' '.join(command.help.split())}\n\n| Takes | Meaning |\n|---|---|\n{rows}"


def page():
    commands, text = build_app().commands, PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK
    for group, names in GROUPS.items():
        text += f"\n## {group}\n" + "".join(_section(f"evo {name}", commands[name]) for name in names)
    return text


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
