"""The workspace's files at one moment, and what they say. A revision never changes: editing gives a new one."""

import codecs
import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath

from evo.errors import EvoError
from evo.ontology.authorship import Lock, Stamps, Writer
from evo.ontology.codec import encode
from evo.ontology.names import slug
from evo.ontology.nodes import DECLARABLE, FAMILIES, LAYERS, Evidence, Field, Layer, Node, Skill, Term
from evo.ontology.ontology import Key, Ontology
from evo.ontology.patch import Edit, Patch
from evo.ontology.short.derived import SECTIONS
from evo.ontology.validate import problems
from evo.workspace.config import CONFIG, Config, read_config
from evo.workspace.lockfile import LockFiles, lock_path
from evo.workspace.node_cache import NodeCache
from evo.workspace.node_files import Declared, Locations, read_nodes
from evo.workspace.owned import ATTRIBUTES, SKILLS, is_skill
from evo.workspace.short_edit import Renames, rewritten
from evo.workspace.skill_files import skill_path, with_skill
from evo.workspace.workload import SUFFIXES, Question, read_questions, with_ids_and_splits
from evo.workspace.yaml_edit import Changes, edit_lists, keeping_line_ends, rekeyed

YAML = (".yaml", ".yml")
FileChanges = dict[str, bytes | None]  # By path from the workspace's root. None deletes.


Parsed = dict[str, tuple[bytes, Declared, list[Node]]]
_SHORT = re.compile(f"^(version: 2|({'|'.join(SECTIONS)}):)".encode(), re.MULTILINE)
CACHED_BYTES = 500_000  # Less YAML than this loads too quickly to need a cache.


@dataclass(frozen=True, eq=False)
class Revision:
    files: dict[str, bytes]
    commit: str | None = None
    # Shared between related revisions, so that only the files that differ are read again.
    parsed: Parsed = field(default_factory=dict, repr=False)
    cache: Callable[[], NodeCache] | None = field(default=None, repr=False)
    patched_from: Ontology | None = field(default=None, repr=False)  # It was valid, with the same settings.

    @cached_property
    def config(self) -> Config:
        if CONFIG not in self.files:
            raise EvoError(f"There is no {CONFIG} in that revision.", "Name one that holds the workspace.")
        return read_config(self.files[CONFIG])

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the ontology's files. It ignores line ends, which git may change on checkout."""
        digest = hashlib.sha256()
        for path in self.ontology_files():
            digest.update(path.encode() + b"\0" + self.files[path].replace(b"\r\n", b"\n") + b"\0")
        return digest.hexdigest()[:20]

    @cached_property
    def ontology(self) -> Ontology:
        """The nodes of all layers. Raises if any has a fault, so that a broken ontology is never served in part."""
        self.require_valid()
        return self._loaded[0]

    @property
    def homes(self) -> dict[Key, str]:
        """The file of each node."""
        return self._loaded[1]

    @cached_property
    def locations(self) -> Locations:
        return Locations(self.files, self.homes, self._declared)

    def faults(self) -> Iterator[EvoError]:
        """The errors in reading the ontology's files or, if there are none, the ways in which it breaks its schema."""
        ontology, _, errors = self._loaded
        if errors:
            yield from errors
            return
        for problem in problems(ontology, self.config.sources, self.patched_from):
            location = self.locations[problem.node.key]
            yield EvoError(problem.cause, problem.fix, file=location.file, line=location.line_of(problem.field))

    def require_valid(self) -> None:
        """A large ontology is validated once: the cache notes which were, and with which sources."""
        cache = self._node_cache
        mark = repr((self.fingerprint, sorted(self.config.sources))) if cache else ""
        if cache and cache.is_valid(mark):
            return
        if fault := next(self.faults(), None):
            raise fault
        if cache:
            cache.note_valid(mark)

    @cached_property
    def lock(self) -> Lock:
        return Lock(self._lock_files)

    def was_deleted(self, id: str) -> bool:
        """Whether evo wrote this content node, and a person has taken it out."""
        return ("content", id) in self.lock.stamps and ("content", id) not in self.homes

    @cached_property
    def _lock_files(self) -> LockFiles:
        return LockFiles(self.files, lambda: self._loaded[0])

    @cached_property
    def questions(self) -> list[Question]:
        read = (read_questions(self.files[path], Path(path), self.config.sources) for path in self.workload_files())
        return with_ids_and_splits(question for questions in read for question in questions)

    def workload_files(self) -> list[str]:
        """YAML comes first: it holds the copies that `init` made, with their ids and splits written out."""
        paths = (path for path in self.files if path.startswith("workloads/"))
        workloads = (path for path in paths if PurePosixPath(path).suffix.lower() in SUFFIXES)
        return sorted(workloads, key=lambda path: (not path.endswith(YAML), path))

    def split(self, *names: str) -> list[Question]:
        return [question for question in self.questions if question.split in names]

    def with_files(self, changes: FileChanges) -> "Revision":
        merged = self.files | changes
        files = {path: raw for path, raw in merged.items() if raw is not None}
        return Revision(files, parsed=self.parsed, cache=self.cache)

    def changes_to(self, other: "Revision") -> FileChanges:
        paths = sorted(self.files | other.files)
        return {path: other.files.get(path) for path in paths if self.files.get(path) != other.files.get(path)}

    def patched(self, patch: Patch, writer: Writer) -> "Revision":
        """The revision with this patch written to its files and locks. `evidence.admit` says what may be written."""
        patch = patch.onto(self.ontology)
        if not patch and not self.commit:
            return self
        changes: FileChanges = {}
        homes = dict(self.homes)
        for path, edits in _edits_by_file(patch, homes).items():
            raw = self.files.get(path, b"")
            if is_skill(path):
                changes[path] = with_skill(raw, path, edits[0].after) or None
            elif path.startswith("ontology/content/") and (not raw or _is_short(raw)):
                changes[path] = self._in_format_2(path, edits) or None
            else:
                changes[path] = edit_lists(raw, _by_list(edits), path) or None
        stamped = self.lock.stamped(patch, writer)
        for layer in patch.layers:
            changes[lock_path(layer)] = self._lock_files.rewritten(layer, stamped, homes)
        return replace(self.with_files(changes), patched_from=self.ontology)

    def file_with(self, path: str, nodes: list[Node], renames: Renames) -> bytes:
        """A file with these nodes in place of its own. An entry that is renamed stays where it is."""
        raw, old = self.files[path], self._nodes_in(path, self._declared)
        if is_skill(path):
            return with_skill(raw, path, nodes[0] if nodes else None)
        if path.startswith("ontology/content/") and _is_short(raw):
            return rewritten(raw, path, self._declared, old, nodes, self._yours(old), renames)[0]
        new = {node.id: node for node in nodes}
        ids = renames.ids if path.startswith("ontology/content/") else {}
        keys: dict[tuple[str, ...], str] = {(n.family, n.id): ids[n.id] for n in old if ids.get(n.id) in new}
        raw = keeping_line_ends(raw, path, lambda text: rekeyed(text, keys))
        written = Ontology.of(node for node, _ in read_nodes(raw, path, self._declared))
        return edit_lists(raw, _by_list(list(Patch.between(written, Ontology.of(nodes)))), path)

    def with_stamps(self, stamps: Mapping[Key, Stamps]) -> "Revision":
        layers = {layer for layer, _ in stamps}
        return self.with_files({lock_path(own): self._lock_files.rewritten(own, stamps, self.homes) for own in layers})

    def with_one_lock(self) -> "Revision":
        """The revision in which no lock file has the lines of two sides of a merge."""
        layers = [layer for layer in LAYERS if lock_path(layer) in self.files]
        return self.with_files({lock_path(own): self._lock_files.rewritten(own, {}, self.homes) for own in layers})

    def nodes_in(self, path: str) -> list[Node]:
        return self._nodes_in(path, self._declared)

    def upgraded(self) -> "Revision":
        """The same nodes, with the files that a probe wrote in format 1 written in format 2."""
        changes: FileChanges = {}
        for path in self.ontology_files():
            if path.startswith("ontology/content/") and not _is_short(self.files[path]):
                nodes = self._nodes_in(path, self._declared)
                if nodes and self.lock.creator(nodes[0].key) == "probe":
                    changes[path] = self._in_format_2(path, [])
        if not changes:
            return self
        changes[lock_path("content")] = self._lock_files.rewritten("content", {}, self.homes)
        changes |= {path: raw for path, raw in ATTRIBUTES.items() if path not in self.files}
        return replace(self.with_files(changes), patched_from=self.ontology)

    def _in_format_2(self, path: str, edits: list[Edit]) -> bytes:
        old = self._nodes_in(path, self._declared) if path in self.files else []
        nodes = {node.id: node for node in old} | {edit.node.id: edit.after for edit in edits}
        new = [node for node in nodes.values() if node]
        raw, written = rewritten(self.files.get(path, b""), path, self._declared, old, new, self._yours(old))
        self.parsed[path] = raw, self._declared, written
        return raw

    def _yours(self, nodes: list[Node]) -> set[str]:
        return {node.id for node in nodes if self.lock.creator(node.key) == "person"}

    def ontology_files(self) -> list[str]:
        """The files that hold nodes. YAML that came with a skill is not among them."""
        skills = [path for path in self.files if path.startswith(SKILLS) and is_skill(path)]
        beside = tuple(f"{PurePosixPath(path).parent}/" for path in skills)
        listed = (path for path in self.files if path.startswith("ontology/") and path.lower().endswith(YAML))
        return sorted([*skills, *(path for path in listed if not path.startswith(beside))])

    @cached_property
    def _node_cache(self) -> NodeCache | None:
        is_large = self.cache and sum(len(self.files[path]) for path in self.ontology_files()) > CACHED_BYTES
        return self.cache() if self.cache and is_large else None

    @cached_property
    def _loaded(self) -> tuple[Ontology, dict[Key, str], list[EvoError]]:
        """The nodes, the file of each, and the errors in reading them."""
        nodes: dict[Key, Node] = {}
        homes: dict[Key, str] = {}
        errors = []
        paths, declared = self.ontology_files(), self._declared
        cache = self._node_cache
        digests = {_digest(path, self.files[path], declared): path for path in paths} if cache else {}
        if cache:
            unread = [digest for digest, path in digests.items() if self._known(path, declared) is None]
            for digest, found in cache.load(unread).items():
                self.parsed[digests[digest]] = self.files[digests[digest]], declared, found
        by_file = {}
        for path in paths:
            try:
                by_file[path] = self._nodes_in(path, declared)
            except EvoError as error:
                errors.append(error)
                continue
            for node in by_file[path]:
                key = node.key
                if key in homes:
                    errors.append(self._used_twice(node, homes[key], path))
                nodes[key], homes[key] = node, path
        if cache and not errors:
            cache.keep({digest: by_file[path] for digest, path in digests.items()})
        return Ontology(nodes), homes, errors

    def _used_twice(self, node: Node, first_path: str, path: str) -> EvoError:
        first, *_, last = (
            place
            for file in dict.fromkeys((first_path, path))
            for other, place in read_nodes(self.files[file], file, self._declared)
            if other.key == node.key
        )
        cause = f"The id `{node.id}` is also used at {first.file}:{first.line}."
        return EvoError(cause, "Rename or remove one.", file=path, line=last.line)

    @cached_property
    def _declared(self) -> Declared:
        """The built-in fields that the schema layer takes for its own."""
        nodes: list[Node] = []
        for path in self.ontology_files():
            if path.startswith("ontology/schema/"):
                with suppress(EvoError):  # It is reported with the other files' errors.
                    nodes += self._nodes_in(path, frozenset())
        own = (node for node in nodes if isinstance(node, Field) and node.id in DECLARABLE and node.status == "active")
        return frozenset((family, node.id) for node in own for family in node.of)

    def _known(self, path: str, declared: Declared) -> list[Node] | None:
        known = self.parsed.get(path)
        return known[2] if known and known[:2] == (self.files[path], declared) else None

    def _nodes_in(self, path: str, declared: Declared) -> list[Node]:
        nodes = self._known(path, declared)
        if nodes is None:
            nodes = [node for node, _ in read_nodes(self.files[path], path, declared)]
            self.parsed[path] = self.files[path], declared, nodes
        return nodes


def _digest(path: str, raw: bytes, declared: Declared) -> str:
    return hashlib.sha256(repr((path, sorted(declared))).encode() + raw).hexdigest()


def _is_short(raw: bytes) -> bool:
    return bool(_SHORT.search(raw.removeprefix(codecs.BOM_UTF8)))


def _edits_by_file(patch: Patch, homes: dict[Key, str]) -> dict[str, list[Edit]]:
    """The files of new nodes are added to `homes`."""
    by_file: dict[str, list[Edit]] = {}
    order = list(FAMILIES)  # Terms come first, so that the nodes which refer to them can go beside them.
    for edit in sorted(patch, key=lambda edit: order.index(edit.node.family)):
        key = edit.node.key
        if key not in homes:
            homes[key] = _home(edit, homes)
        by_file.setdefault(homes[key], []).append(edit)
    return by_file


def _by_list(edits: list[Edit]) -> Changes:
    lists: Changes = {}
    for edit in edits:
        if edit.before:
            lists.setdefault(edit.before.family, {})[edit.before.id] = None
        if edit.after:
            lists.setdefault(edit.after.family, {})[edit.after.id] = encode(edit.after)
    return lists


def _home(edit: Edit, homes: dict[Key, str]) -> str:
    """The file for a new node: the one that the edit names, else that of a node that it refers to, else a default."""
    node = edit.node
    if isinstance(node, Skill):
        if not is_skill(skill_path(node.id)):
            raise EvoError(f"`{node.id}` cannot name a skill.", "Use lower-case letters, digits and hyphens.")
        return skill_path(node.id)
    if not edit.home and not isinstance(node, Term):
        for _, target, _ in node.references():
            if ("content", target) in homes:
                return homes["content", target]
    if edit.home:
        names = edit.home
    elif node.layer != "content":
        names = (node.family,)
    elif isinstance(node, Evidence):
        names = (node.source, "examples" if node.kind == "example" else "evidence")
    else:
        names = ("concepts", node.id)
    return home_path(node.layer, names)


def home_path(layer: Layer, names: tuple[str, ...]) -> str:
    return f"ontology/{layer}/{'/'.join(map(slug, names))}.yaml"
