"""Writing renamed nodes where they stood, and giving a renamed table's file its new name."""

from collections import defaultdict
from collections.abc import Mapping

from evo.ontology.names import Table
from evo.ontology.nodes import Node
from evo.ontology.ontology import Key
from evo.workspace.revision import FileChanges, Revision, home_path
from evo.workspace.short_edit import Renames
from evo.workspace.yaml_text import comments_in, text_of


def with_nodes(revision: Revision, nodes: Mapping[Key, Node | None], renames: Renames) -> Revision:
    """The revision with each of these nodes in the place of the one with that key. The lock files stay as they are."""
    moves = {_file_of(old): _file_of(new) for old, new in renames.tables.items()}
    moves = {old: new for old, new in moves.items() if old in revision.files and old != new}
    contents: dict[str, list[Node]] = defaultdict(list)
    for key, path in revision.homes.items():
        if node := nodes.get(key, revision.ontology.nodes[key]):
            contents[path].append(node)
    touched = {revision.homes[key] for key in nodes} | moves.keys()
    changes: FileChanges = dict.fromkeys(moves)
    # A probe since the rename has made the new file. Its nodes join those of the old one.
    taken = {new for new in moves.values() if new in revision.files and new not in moves}
    for path in sorted(touched - taken):
        target = moves.get(path, path)
        if target in taken:
            raw = revision.file_with(path, contents[target] + contents[path], renames)
            comments = comments_in(text_of(revision.files[target], target)).values()
            changes[target] = raw + "".join(f"{comment}\n" for comment in comments).encode()
        else:
            changes[target] = revision.file_with(path, contents[path], renames) or None
    return revision.with_files(changes)


def _file_of(table: Table) -> str:
    return home_path("content", (table.source, *table.parts))
