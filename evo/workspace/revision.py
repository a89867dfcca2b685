"""The workspace's files at one moment, and what they say. A revision never changes: editing gives a new one."""

import codecs
import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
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
_SHORT = re.compile(f"^(version: 2|({'|'.join(SECTIONS)}):)".encode(), re.MULTILINE)
_DELETED = "It has been deleted. Bring it back, as `git restore` does for a whole file, or remove this reference too."
CACHED_BYTES = 500_000  # Less YAML than this loads too quickly to need a cache.


@dataclass(frozen=True, eq=False)
class ParsedFile:
    raw: bytes
    declared: Declared
    nodes: list[Node]

    @cached_property
    def by_key(self) -> dict[Key, Node]:
        return {node.key: node for node in self.nodes}


Parsed = dict[str, ParsedFile]  # By path.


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
            fix = _DELETED if problem.missing and self.was_deleted(problem.missing) else problem.fix
            yield EvoError(problem.cause, fix, file=location.file, line=location.line_of(problem.field))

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
        changes |= self._locks(patch.layers, self.lock.stamped(patch, writer), homes)
        return replace(self.with_files(changes), patched_from=self.ontology)

    def file_with(self, path: str, nodes: list[Node], renames: Renames) -> bytes:
        """A file with these nodes in place of its own. An entry that is renamed stays where it is."""
        raw, old = self.files[path], self.nodes_in(path)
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
        return self.with_files(self._locks({layer for layer, _ in stamps}, stamps, self.homes))

    def with_one_lock(self) -> "Revision":
        """The revision in which no lock file has the lines of two sides of a merge."""
        layers = [layer for layer in LAYERS if lock_path(layer) in self.files]
        return self.with_files(self._locks(layers, {}, self.homes))

    def _locks(self, layers: Iterable[Layer], stamps: Mapping[Key, Stamps], homes: Mapping[Key, str]) -> FileChanges:
        """The lock files of these layers, with these nodes' stamps replaced."""
        return {lock_path(layer): self._lock_files.rewritten(layer, stamps, homes) for layer in layers}

    def nodes_in(self, path: str) -> list[Node]:
        return self._parsed(path, self._declared).nodes

    def upgraded(self) -> "Revision":
        """The same nodes, with the files that a probe wrote in format 1 written in format 2."""
        changes: FileChanges = {}
        for path in self.ontology_files():
            if path.startswith("ontology/content/") and not _is_short(self.files[path]):
                nodes = self.nodes_in(path)
                if nodes and self.lock.creator(nodes[0].key) == "probe":
                    changes[path] = self._in_format_2(path, [])
        if not changes:
            return self
        changes |= self._locks(["content"], {}, self.homes)
        changes |= {path: raw for path, raw in ATTRIBUTES.items() if path not in self.files}
        return replace(self.with_files(changes), patched_from=self.ontology)

    def _in_format_2(self, path: str, edits: list[Edit]) -> bytes:
        old = self.nodes_in(path) if path in self.files else []
        nodes = {node.id: node for node in old} | {edit.node.id: edit.after for edit in edits}
        new = [node for node in nodes.values() if node]
        raw, written = rewritten(self.files.get(path, b""), path, self._declared, old, new, self._yours(old))
        self.parsed[path] = ParsedFile(raw, self._declared, written)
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
            unread = [digest for digest, path in digests.items() if not self._known(path, declared)]
            for digest, found in cache.load(unread).items():
                self.parsed[digests[digest]] = ParsedFile(self.files[digests[digest]], declared, found)
        by_file = {}
        for path in paths:
            try:
                file = by_file[path] = self._parsed(path, declared)
            except EvoError as error:
                errors.append(error)
                continue
            nodes |= file.by_key
            if len(nodes) < len(homes) + len(file.nodes):
                errors += self._used_again(path, homes)
            homes |= dict.fromkeys(file.by_key, path)
        if cache and not errors:
            cache.keep({digest: by_file[path].nodes for digest, path in digests.items()})
        return Ontology(nodes), homes, errors

    def _used_again(self, path: str, homes: Mapping[Key, str]) -> Iterator[EvoError]:
        """An error for each id of a file that comes earlier in it, or has one of these homes."""
        seen: set[Key] = set()
        for node in self.nodes_in(path):
            if node.key in seen or node.key in homes:
                yield self._used_twice(node, path if node.key in seen else homes[node.key], path)
            seen.add(node.key)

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
                    nodes += self._parsed(path, frozenset()).nodes
        own = (node for node in nodes if isinstance(node, Field) and node.id in DECLARABLE and node.status == "active")
        return frozenset((family, node.id) for node in own for family in node.of)

    def _known(self, path: str, declared: Declared) -> ParsedFile | None:
        known = self.parsed.get(path)
        return known if known and (known.raw, known.declared) == (self.files[path], declared) else None

    def _parsed(self, path: str, declared: Declared) -> ParsedFile:
        file = self._known(path, declared)
        if file is None:
            nodes = [node for node, _ in read_nodes(self.files[path], path, declared)]
            file = self.parsed[path] = ParsedFile(self.files[path], declared, nodes)
        return file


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
