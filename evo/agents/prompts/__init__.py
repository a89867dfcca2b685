"""What evo says to models: Jinja templates, kept as data beside this file."""

from functools import cache
from pathlib import Path
from typing import Any


def render(name: str, **values: Any) -> str:
    return str(_templates().get_template(f"{name}.md").render(values)).strip()


@cache
def _templates() -> Any:
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    loader = FileSystemLoader(Path(__file__).parent)
    return Environment(loader=loader, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
