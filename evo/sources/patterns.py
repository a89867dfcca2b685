"""The shell-style patterns with which evo.yaml names tables and columns."""

from fnmatch import fnmatchcase

from evo.ontology.names import Table


def matches(patterns: tuple[str, ...], table: Table, column: str | None = None) -> bool:
    """Whether a pattern from evo.yaml names this table, or this column of it."""
    if not patterns:
        return False
    parts = (*table.parts, column) if column is not None else table.parts
    names = [".".join(parts[start:]).lower() for start in range(len(table.parts))]
    return any(name == pattern.lower() or fnmatchcase(name, pattern.lower()) for pattern in patterns for name in names)
