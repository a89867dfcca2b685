"""`evo probe`: from what the sources hold to one patch, and what the user should know about it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from evo.errors import EvoError, UnreachableError, suggest
from evo.evidence.admit import OUTRANKED, admit
from evo.ontology.names import Role, Table, part_id
from evo.ontology.nodes import Mapping, Node
from evo.ontology.patch import Patch
from evo.probe.equivalences import suggest_equivalences
from evo.probe.gone import about_what_is_gone, owners
from evo.probe.labels import read_labels, write_labels
from evo.probe.last_probe import LastProbe, SeenTable
from evo.probe.local_lists import store_lists
from evo.probe.losses import emptied, refuse_large_removal
from evo.probe.shards import families
from evo.probe.survey import Survey, is_chosen, survey
from evo.sources.profile import query_count
from evo.text.identifiers import may_name_a_key
from evo.workspace.date_spans import read_date_spans, write_date_spans
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace


@dataclass(frozen=True)
class Probed:
    revision: Revision
    patch: Patch
    tables: list[Table] = field(default_factory=list)  # Those that are now up to date.
    warnings: list[str] = field(default_factory=list)
    unreachable: list[str] = field(default_factory=list)  # Sources. Their nodes are left as they were.
    unchanged: set[Table] = field(default_factory=set)  # Those of `tables` that did not have to be read.
    seen: LastProbe | None = None
    mostly_unread: list[str] = field(default_factory=list)  # Sources, most of whose tables failed.


@dataclass(frozen=True)
class ProbePlan:
    source: str
    tables: int
    columns: int
    queries: int
    stored_bytes: int = 0  # Of the tables whose size the catalog knows.
    max_bytes: int | None = None


def probe(
    workspace: Workspace,
    revision: Revision,
    *,
    only: Sequence[str] = (),
    last: LastProbe | None = None,
    allow_removal: bool = False,
    report: Callable[[str], None] = lambda _: None,
) -> Probed:
    """Probe the sources, and return the revision with what was found written to it.

    `only` holds patterns over `table`, `schema.table` or `source.table`, or a source's name.
    With `last`, tables that are as that probe saw them are not read, and the result has `seen` for the next.
    """
    sources, before = workspace.sources(revision.config), revision.ontology
    labels = read_labels(workspace, sources)
    if last and len(sources) > 1:  # A table that was read while there was one source has left no labels.
        last = replace(last, tables={id: seen for id, seen in last.tables.items() if id in labels})
    surveys: list[Survey] = []
    unreachable: dict[str, UnreachableError] = {}
    for name in sources:
        try:
            surveys.append(survey(sources[name], revision, only, last, report))
        except UnreachableError as error:
            unreachable[name] = error
            if len(unreachable) == len(sources):
                raise
    labels = {**labels, **{id: own for result in surveys for id, own in result.labels.items()}}
    stale = suggest_equivalences(revision, sources, surveys, labels) if len(sources) > 1 else []
    stale += [node for result in surveys for node in _no_longer_found(revision, result)]
    if not allow_removal:
        for result in surveys:
            refuse_large_removal(before, result, stale)
    if only and not stale and not unreachable and not any(result.chosen for result in surveys):
        raise _no_match(only, [table for result in surveys for table in result.tables])
    additions = (
        Patch.put(before, _not_dismissed(revision, nodes), home) for result in surveys for home, nodes in result.files
    )
    patch = Patch.join([Patch.remove(stale), *additions])
    report("Writing the ontology")
    admitted = admit(revision.upgraded(), patch, "probe", sources, measured={edit.node.id for edit in patch})
    warnings = [
        f"The source `{name}` cannot be reached, and was left as it was: {error}" for name, error in unreachable.items()
    ]
    warnings += [text for result in surveys for text in result.warnings]
    vanished = {id: name for result in surveys for id, name in result.vanished.items()}
    warnings += about_what_is_gone(before, admitted.revision, vanished, sources)
    warnings += _still_published(admitted.revision)
    warnings += [f"`{id}` was left out. {reason}" for id, reason in admitted.refused if reason != OUTRANKED]
    tables = [table for result in surveys for table in (*result.probed, *result.unchanged)]
    spans = {**read_date_spans(workspace), **{id: span for result in surveys for id, span in result.date_spans.items()}}
    write_date_spans(workspace, {id: span for id, span in spans.items() if admitted.revision.ontology.get(id)})
    lists = {key: values for result in surveys for key, values in result.local_lists.items()}
    store_lists(workspace, admitted.revision, lists)
    write_labels(workspace, {id: own for id, own in labels.items() if admitted.revision.ontology.get(id)})
    unchanged = {table for result in surveys for table in result.unchanged}
    seen = last and _seen(last, surveys, warnings).at(admitted.revision)
    unread = [result.source for result in surveys if result.is_mostly_unread]
    warnings += [text for result in surveys for text in emptied(before, admitted.patch, result)]
    warnings += [notice.message(quoted=True) for result in surveys for notice in result.notices]
    warnings += [f"Most tables of `{name}` could not be read." for name in unread]
    return Probed(admitted.revision, admitted.patch, tables, warnings, list(unreachable), unchanged, seen, unread)


def _seen(last: LastProbe, surveys: list[Survey], warnings: list[str]) -> LastProbe:
    """What the next probe may rely on. A table that a warning names is read again, so that the warning comes again."""
    tables: dict[str, SeenTable] = {}
    warned = "\n".join(warnings)
    for result in surveys:
        tables |= {table.id: last.tables[table.id] for table in result.unchanged}
        tables |= {t.id: seen for t, seen in result.seen.items() if t.name not in warned and t.id not in warned}
    return replace(last, tables=tables)


def plan(workspace: Workspace, revision: Revision, only: Sequence[str] = ()) -> list[ProbePlan]:
    """What a probe would take, from the sources' catalogs alone."""
    plans, known = [], []
    for source in workspace.sources(revision.config).values():
        visible = source.tables()
        infos = [info for info in visible if is_chosen(only, info.table)]
        spared = {info.table for family in families(infos, source.config.unsharded) for info in family.members[1:]}
        infos = [info for info in infos if info.table not in spared]
        columns = [column for info in infos for column in info.columns]
        # Beside the profile, about one query for result key or join. Oddities add a few that only the data can tell.
        queries = sum(map(query_count, infos)) + sum(may_name_a_key(column.name) for column in columns)
        stored = sum(info.size or 0 for info in infos)
        plans.append(ProbePlan(source.name, len(infos), len(columns), queries, stored, source.max_bytes))
        known += [info.table for info in visible]
    if only and not any(planned.tables for planned in plans):
        raise _no_match(only, known)
    return plans


def _no_match(only: Sequence[str], tables: list[Table]) -> EvoError:
    return EvoError(f"No table matches --only {', '.join(only)}.", suggest(only[0], {str(table) for table in tables}))


def _not_dismissed(revision: Revision, nodes: list[Node]) -> Iterator[Node]:
    """The nodes, without new ones about a table or a column whose term a person has deleted or rejected."""

    def dismissed(id: str) -> bool:
        term = revision.ontology.get(id)
        return term.status == "rejected" if term else revision.was_deleted(id)

    return (node for node in nodes if revision.ontology.get(node.id) or not any(map(dismissed, owners(node.id))))


def _no_longer_found(revision: Revision, survey: Survey) -> Iterator[Node]:
    """The nodes that an earlier probe wrote and this one did not, about tables that were read or are gone."""
    written = {node.id for _, nodes in survey.files for node in nodes}
    gone = {table.id for table in survey.gone}
    covered = gone | {table.id for table in survey.probed}
    if survey.passages:
        mappings = (mapping for mapping in revision.ontology.all(Mapping).values() if mapping.document)
        covered |= {m.term for m in mappings if m.source == survey.source and m.id == part_id(m.term, Role.PASSAGE)}
    waiting = _about_unread_files(revision, survey)
    for (layer, id), node in revision.ontology.nodes.items():
        owner, table = owners(id)
        is_outdated = (owner in covered or table in covered) and owner not in survey.failed_columns
        is_orphan = bool(gone) and any(owners(target)[0] in gone for _, target, _ in node.references())
        is_stale = (is_outdated or is_orphan) and layer == "content" and id not in written and id not in waiting
        if is_stale and revision.lock.creator(node.key) == "probe":
            yield node


def _about_unread_files(revision: Revision, survey: Survey) -> set[str]:
    """The ids of the nodes that stay as they are until a file can be read again. Joins to its tables are among them."""
    ids: set[str] = set()
    if survey.unread:
        for node in revision.ontology:
            about = (node.id, *(target for _, target, _ in node.references()))
            if any(owner in survey.unread for id in about for owner in owners(id)):
                ids.update([node.id], getattr(node, "evidence", ()))
    return ids


def _still_published(revision: Revision) -> Iterator[str]:
    """A warning for each code list of a personal column that stays, because others have edited or cited it."""
    for mapping in revision.ontology.all(Mapping).values():
        if mapping.personal and (codes := revision.ontology.get(part_id(mapping.term, Role.CODES))):
            place = revision.locations[codes.key]
            yield f"{place.file}:{place.line}: `{codes.id}` lists personal values. Delete it, and what cites it."
