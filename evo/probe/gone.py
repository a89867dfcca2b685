"""What others have written about tables and columns that are gone. A probe leaves it, and says so."""

from evo.graph.graph import Graph
from evo.graph.look_alikes import guessed_renames, rename_command
from evo.ontology.names import make_id, root_id
from evo.ontology.nodes import Constraint, Mapping, Node, Relation, is_example
from evo.ontology.ontology import Ontology
from evo.sources.registry import Sources
from evo.workspace.revision import Revision

MAX_NAMED = 30


def about_what_is_gone(before: Ontology, after: Revision, vanished: dict[str, str], sources: Sources) -> list[str]:
    """A warning for each such node. `vanished` has the name of each table and column, by its id.

    If any of them seem only to have been renamed, the command for that comes first.
    """
    if not vanished:
        return []
    graph, warnings, missed = Graph(before, sources), [], set[str]()
    for node in after.ontology:
        gone = [id for id in (*_subjects(node), *_read_by(node, graph)) if id in vanished]
        if gone and not after.lock.is_only_by(node, "probe"):
            missed.update(id for subject in gone for id in (subject, *owners(subject)))
            place, name = after.locations[node.key], vanished[gone[0]]
            warnings.append(
                f"{place.file}:{place.line}: `{node.id}` is about {name}, which is gone. Move it or delete it."
            )
    if len(warnings) > MAX_NAMED:
        warnings[MAX_NAMED:] = [f"So are {len(warnings) - MAX_NAMED:,} more nodes. `evo check` lists them."]
    guesses = guessed_renames(graph, sources) if warnings else {}
    if guesses := {old: new for old, new in guesses.items() if old.id in missed}:
        seen = "; ".join(f"`{old}` is gone, and `{new}` has appeared" for old, new in guesses.items())
        command = rename_command(guesses, with_source=len(sources) > 1)
        warnings.insert(0, f"{seen}. After a rename, `{command}` moves what you wrote.")
    return warnings


def owners(id: str) -> tuple[str, str]:
    """The ids of the column or the table that a generated node belongs to, and of the table in case it is a column."""
    owner = root_id(id)
    is_passage = "#" in owner
    return owner, "" if is_passage else owner.rpartition(".")[0]


def _subjects(node: Node) -> list[str]:
    """The ids of what a node is about."""
    about = [node.id, owners(node.id)[0], *(target for _, target, _ in node.references())]
    if isinstance(node, Relation) and node.join:
        ends = ((node.from_, node.join.from_columns), (node.to, node.join.to_columns))
        about += [f"{table}.{make_id(name)}" for table, names in ends for name in names]
    if isinstance(node, Mapping):
        about += [node.place.column(node.column).id, node.place.id]
    return about


def _read_by(node: Node, graph: Graph) -> list[str]:
    """The ids of the tables and columns that a node's SQL read, before they went."""
    has_sql = is_example(node) or (isinstance(node, Mapping) and node.expression)
    if has_sql or (isinstance(node, Constraint) and node.filter):
        used = graph.usage(node)
        return [*(table.id for table in used.tables), *(column.id for column in used.columns)]
    return []
