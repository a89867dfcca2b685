"""A diff, for the terminal."""

from collections.abc import Iterable

from evo.cli import output
from evo.review.changes import Diff
from evo.review.fields import field_lines, shown
from evo.review.github_markdown import SECTIONS, affects, heading


def show_diff(diff: Diff, limit: int | None = None) -> None:
    """Print a diff by section and concept. `limit` is the most changes to print."""
    lines = [(diff.summary, "bold"), *_coloured(field_lines(diff.config), "  ")]
    section = ""
    for name, concept, changes in diff.groups(limit):
        if name != section:
            lines += [("", ""), (SECTIONS[name], "bold yellow" if name == "risky" else "bold")]
        section = name
        lines.append((f"  {concept}", "cyan"))
        for change in changes:
            lines.append((f"    {heading(change)}", "bold"))
            if change.risk:
                lines.append((f"      {change.risk}", "yellow"))
            lines += _coloured(change.lines, "      ")
            if impact := affects(change):
                lines.append((f"      {impact}", "dim"))
    if limit is not None and len(diff.changes) > limit:
        lines.append((f"  and {len(diff.changes) - limit:,} more", "dim"))
    if diff.values:
        lines += [("", ""), ("Values on today's data", "bold")]
        lines += [(f"  {id}: {shown(old)} -> {shown(new)}", "") for id, (old, new) in diff.values.items()]
    output.say_lines(lines)


def _coloured(lines: Iterable[str], indent: str) -> list[tuple[str, str]]:
    return [(row, "green" if line.startswith("+") else "red") for line in lines for row in output.wrapped(line, indent)]
