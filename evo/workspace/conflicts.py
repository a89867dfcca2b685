"""Resolving the conflicts that git has left in the ontology's files."""

import re
from collections.abc import Iterator

from evo.errors import EvoError
from evo.ontology.authorship import Stamps
from evo.ontology.merge import Clash, Side, merged
from evo.ontology.nodes import LAYERS, Node, Term
from evo.ontology.ontology import Key
from evo.workspace.git import Repository, Sides
from evo.workspace.lockfile import lock_path
from evo.workspace.owned import is_skill
from evo.workspace.revision import YAML, FileChanges, Revision
from evo.workspace.short_edit import NO_RENAMES
from evo.workspace.yaml_edit import keeping_line_ends, lines_of
from evo.workspace.yaml_text import comments_in, has_conflict, text_of

# The markers, and the common ancestor's lines if git was told to show them.
_MARKERS = re.compile(rb"^\|{7}.*\n(?:.*\n)*?(?=={7})|^(?:<{7}|={7}|>{7}).*\n?", re.MULTILINE)
_OUTLIVED = (
    "{}: One side removed `{}`, and the other changed or used it, so it stays. "
    "If it was renamed, run `evo probe --renamed` for it again."
)


def resolved(revision: Revision, git: Repository) -> tuple[Revision, list[str]]:
    """The work tree's `revision` with both sides' changes to the files in conflict, and lock files that fit it.

    With it come notes on what a person has to look at.
    """
    locks = [path for path in map(lock_path, LAYERS) if path in revision.files]
    both_locks: FileChanges = {path: _MARKERS.sub(b"", revision.files[path]) for path in locks}
    revision = revision.with_files(both_locks)
    conflicts = {path: sides for path, sides in git.unmerged().items() if _is_open(path, revision, sides)}
    paths = list(conflicts)
    # Only a side's own lock tells what its probe removed from what a person deleted.
    if commits := [git.files(commit) for commit in git.being_merged()]:
        conflicts |= {path: [None, *(files.get(path) for files in commits)] for path in locks}
    base, ours, theirs = (
        revision.with_files({path: sides[side] for path, sides in conflicts.items()}) for side in range(3)
    )
    our_side, their_side = Side(_nodes(ours, paths), ours.lock), Side(_nodes(theirs, paths), theirs.lock)
    nodes, clashes = merged(_nodes(base, paths), our_side, their_side)
    if clashes:
        raise _clash_error(clashes, ours if clashes[0].key in our_side.nodes else theirs)
    homes = theirs.homes | ours.homes
    changes: FileChanges = {}
    for path in paths:
        own = [node for key, node in nodes.items() if homes[key] == path]
        start = ours if path in ours.files else theirs
        changes[path] = start.file_with(path, own, NO_RENAMES) if own else None
    revision = revision.with_files(changes)
    kept_yaml = [path for path in paths if changes[path] and not is_skill(path)]
    commented = {path: _with_their_comments(path, revision, base, theirs) for path in kept_yaml}
    revision = revision.with_files({**commented}).with_one_lock()
    stamps: dict[Key, Stamps] = {}
    for key in our_side.nodes.keys() | their_side.nodes.keys():
        known = [side.lock.stamps[key] for side in (ours, theirs) if key in side.lock.stamps]
        if len(known) == 1:  # One side's probe has added it, or removed it.
            stamps[key] = known[0] if key in nodes else {}
    outlived = (base.homes.keys() & nodes.keys()) - (our_side.nodes.keys() & their_side.nodes.keys())
    notes = [_OUTLIVED.format(homes[key], key[1]) for key in sorted(outlived) if isinstance(nodes[key], Term)]
    return revision.with_stamps(stamps), notes


def _is_open(path: str, revision: Revision, sides: Sides) -> bool:
    """Whether this is a file of nodes as git left it: with markers, or changed by one side and deleted by one."""
    raw = revision.files.get(path)
    if raw is None or not path.startswith("ontology/") or not (path.lower().endswith(YAML) or is_skill(path)):
        return False
    return has_conflict(text_of(raw, path)) or (raw in sides[1:] and None in sides[1:])


def _nodes(revision: Revision, paths: list[str]) -> dict[Key, Node]:
    return {node.key: node for path in paths if path in revision.files for node in revision.nodes_in(path)}


def _clash_error(clashes: list[Clash], side: Revision) -> EvoError:
    path = side.homes[clashes[0].key]
    told = (
        f"both sides changed the `{field}` of `{key[1]}`"
        if field
        else f"one side changed `{key[1]}` and one deleted it"
        for key, field in clashes
        if side.homes.get(key) == path
    )
    fix = "Edit this file to what you want, with no markers, and `git add` or `git rm` it. Then run again."
    return EvoError(f"Only you can merge it, since {'; '.join(told)}.", fix, file=path)


def _with_their_comments(path: str, revision: Revision, base: Revision, theirs: Revision) -> bytes:
    """The file, with each comment that only their side has above the line of the node that it stood by."""
    known = {comment for side in (base, revision) for _, comment in _comments(side, path)}

    def edit(text: str) -> str:
        lines = lines_of(text)
        for key, comment in _comments(theirs, path):
            if comment not in known:
                number = revision.locations[key].line - 1 if key and revision.homes.get(key) == path else 0
                above, line = lines[number][:-1].rpartition("\n")[::2]
                margin = line[: len(line) - len(line.lstrip())]
                lines[number] = "\n".join(filter(None, (above, margin + comment, line))) + "\n"
        return "".join(lines)

    return keeping_line_ends(revision.files[path], path, edit)


def _comments(revision: Revision, path: str) -> Iterator[tuple[Key | None, str]]:
    """Each comment, with the node that it ends a line of, or else the next."""
    text = text_of(revision.files.get(path, b""), path)
    comments, lines = comments_in(text), lines_of(text)
    nodes = revision.nodes_in(path) if comments else []
    starts = {revision.locations[node.key].line - 1: node.key for node in reversed(nodes)}
    for number, comment in comments.items():
        if lines[number].strip() == comment:
            start = min((start for start in starts if start > number), default=-1)
        else:
            start = max((start for start in starts if start <= number), default=-1)
        yield starts.get(start), comment
