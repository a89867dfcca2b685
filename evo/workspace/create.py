"""`evo init`: making a workspace, or adding sources and questions to one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from evo.errors import EvoError, UnreachableError
from evo.ontology.codec import decode, encode
from evo.ontology.defaults import DEFAULTS
from evo.ontology.patch import Patch
from evo.sources.files import discover
from evo.sources.protocol import SourceConfig, UnsettledError
from evo.sources.registry import describe
from evo.wording import count
from evo.workspace.config import CONFIG, Config, choices, with_sources
from evo.workspace.git import Repository
from evo.workspace.intake import Intake
from evo.workspace.owned import ATTRIBUTES
from evo.workspace.revision import Revision
from evo.workspace.workload import TEST_SHARE, Question
from evo.workspace.workspace import Workspace

_IGNORE = b"# These hold rows of data.\nruns/\nlive/\n"


@dataclass(frozen=True, kw_only=True)
class InitRequest:
    sources: Sequence[str] = ()
    workloads: Sequence[Path] = ()
    test_share: float = TEST_SHARE
    settings: SourceConfig = field(default_factory=SourceConfig)  # Set on each source named, or else on all.
    trust: bool = False


@dataclass(frozen=True)
class Created:
    workspace: Workspace
    revision: Revision
    tables: dict[str, int]  # By source.
    added: list[Question]
    corrected: list[Question]
    notes: list[str]


def initialize(root: Path, request: InitRequest) -> Created:
    """Make a workspace at `root`, or add to the one there. Nothing is written unless all the input can be read."""
    workspace = Workspace(root)
    is_new = not (root / CONFIG).exists()
    arguments = request.sources
    if is_new and not arguments:
        arguments = _data_files(root, request.workloads)
    described = [describe(argument, workspace.root) for argument in arguments]
    notes = [note for _, _, source_notes in described for note in source_notes]
    workspace.git = Repository(workspace.root, create=True)
    with workspace.exclusive():
        old = workspace.at()
        known = {} if is_new else old.config.sources
        named = _named(described, known)
        chosen = {name: _with_settings(source, request.settings) for name, source in (named or known).items()}
        new = old.with_files({CONFIG: with_sources(old.files.get(CONFIG), chosen)} if chosen != known else {})
        if is_new:
            new = new.patched(Patch.put(new.ontology, DEFAULTS), "probe")
            new = new.with_files({"trajectories/.gitignore": _IGNORE, **ATTRIBUTES})
        # What the user typed is trusted. The rest of evo.yaml takes --trust.
        typed = Config(sources=named | {"": request.settings})
        for choice in choices(new.config if request.trust else typed).values():
            workspace.trust(choice)
        if request.trust:
            notes.append(f"Trusted in this clone: {', '.join(choices(new.config))}.")
        tables = _count_tables(workspace, new, set(named), notes, are_found=not request.sources)
        intake = Intake(new, workspace.sources(new.config), request.test_share, notes=notes)
        for path in request.workloads:
            intake.take(path)
        workspace.write(old, intake.revision)
    if faults := list(intake.misfits()):
        notes.append(f"The SQL of {count(len(faults), 'question')} does not fit its source. {faults[0]}")
    return Created(workspace, intake.revision, tables, intake.added, intake.corrected, notes)


def _data_files(root: Path, workloads: Sequence[Path]) -> list[str]:
    """The data files in a folder, but for the workloads. Raises if there are none."""
    excluded = {path.resolve() for path in workloads}
    files = [str(path) for path in discover(root) if path.resolve() not in excluded]
    if not files:
        raise EvoError("There are no data files in this folder.", "Name a source: `evo init FILE|FOLDER|URL`.")
    return files


def _with_settings(source: SourceConfig, settings: SourceConfig) -> SourceConfig:
    return decode(SourceConfig, encode(source) | encode(settings))


def _named(
    described: list[tuple[str, SourceConfig, list[str]]], known: dict[str, SourceConfig]
) -> dict[str, SourceConfig]:
    named: dict[str, SourceConfig] = {}
    for name, source, _ in described:
        other = named.get(name) or known.get(name)
        if other and (other.path, other.url) != (source.path, source.url):
            fix = f"Give it another name, as NAME=SOURCE, or change `{name}` in {CONFIG}."
            raise EvoError(f"Two different sources would be named `{name}`.", fix)
        named[name] = source
    return named


def _count_tables(
    workspace: Workspace, revision: Revision, named: set[str], notes: list[str], *, are_found: bool
) -> dict[str, int]:
    """Raises for a named source that cannot be read. Of those that were only found in the folder, one must be."""
    sources, tables = workspace.sources(revision.config), {}
    failed: set[str] = set()
    for name in sources:
        try:
            tables[name] = len(sources[name].tables())
            notes += (notice.message(quoted=True) for notice in sources[name].notices())
        except UnreachableError as error:
            if name in named and not isinstance(error, UnsettledError):  # Its fix needs an evo.yaml to go in.
                failed.add(name)
                if not are_found or failed == named:
                    raise
            notes.append(f"The source `{name}` cannot be reached: {error}")
        if tables.get(name) == 0:
            fix = "Check that it is the right one, and what --include and --exclude leave."
            raise EvoError(f"The source `{name}` is empty: it has no tables.", " ".join([fix, *notes]))
    return tables
