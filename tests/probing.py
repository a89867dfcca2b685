"""Small databases, and their ontologies, for the tests of the builder."""

from support import database, evo, git

from evo.ontology.nodes import Constraint, Relation
from evo.workspace.workspace import Workspace

NAMES = ["Quillon Vexley", "Marta Oyelaran", "Ines Brandvold", "Tobiah Wrenfield"]


def table(name, columns, rows):
    values = ", ".join(f"({', '.join(map(_literal, row))})" for row in rows)
    return f"CREATE TABLE {name} ({columns});" + (f"INSERT INTO {name} VALUES {values};" if values else "")


def _literal(value):
    return "NULL" if value is None else repr(value)


SHOP = table(
    "customers",
    "id INTEGER PRIMARY KEY, name TEXT, email TEXT, tier TEXT",
    [(n, NAMES[n % 4], f"user{n}@example.invalid", ["gold", "basic"][n % 2]) for n in range(1, 25)],
) + table(
    "orders",
    "id INTEGER, customer_id INTEGER, status TEXT, total_cents INTEGER, placed DATE",
    [(n, n % 24 + 1, ["paid", "open", "cancelled"][n % 3], n * 7, f"2023-01-{n % 28 + 1:02}") for n in range(1, 301)],
)


def ontology(folder):
    return Workspace(folder).at().ontology


def joins(folder, status="active"):
    """Each as `table.column>table.column`."""
    return {
        f"{r.from_[3:]}.{'+'.join(r.join.from_columns)}>{r.to[3:]}.{'+'.join(r.join.to_columns)}"
        for r in ontology(folder).all(Relation).values()
        if r.join and r.status == status
    }


def statements(folder):
    return {id[3:]: node.statement for id, node in ontology(folder).all(Constraint).items()}


def after(folder, script, *flags):
    """The result of a probe once the data has been changed."""
    database(folder.parent / "db.sqlite", script)
    return evo(folder, "probe", *flags)


def configure(folder, **settings):
    """Add settings to the last source in evo.yaml."""
    with (folder / "evo.yaml").open("a") as file:
        file.writelines(f"    {name}: {value}\n" for name, value in settings.items())


def edit(folder, path, old, new):
    file = folder / "ontology" / "content" / path
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new, 1))


def history(folder):
    return git(folder, "log", "--all", "-p")
