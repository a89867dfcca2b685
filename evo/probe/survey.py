"""Probing one source: its tables, then how they relate, then the nodes that say so."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace

from evo.ontology.names import Column, Role, Table, part_id, root_id
from evo.ontology.nodes import Mapping, Node, Relation
from evo.ontology.ontology import Ontology
from evo.privacy.marking import is_newly_personal, mark_personal
from evo.probe.concepts import concept_nodes
from evo.probe.copies import copy_relation
from evo.probe.documents import document_nodes
from evo.probe.histories import history_nodes
from evo.probe.key_terms import JsonColumns
from evo.probe.keys import is_unique_by_chance
from evo.probe.labels import labels_of
from evo.probe.last_probe import LastProbe, SeenTable
from evo.probe.local_lists import ListScreen
from evo.probe.oddities import date_spans, remark_nodes
from evo.probe.reading import Reading, earlier_key
from evo.probe.shards import Folding, as_one_term, families, foldings, shard_relation
from evo.probe.source_joins import find_joins
from evo.probe.suggestions import suggestion_nodes
from evo.probe.tables import table_nodes
from evo.sources.notices import Notice
from evo.sources.patterns import matches
from evo.sources.profile import ColumnProfile, TableProfile
from evo.sources.protocol import TableInfo
from evo.sources.source import Source
from evo.workspace.revision import Revision


@dataclass
class Survey:
    """What the probe of one source found."""

    source: str
    tables: list[Table]  # All that the source has.
    chosen: list[Table]  # Those that were asked for.
    probed: list[Table] = field(default_factory=list)  # Those that were read.
    unchanged: list[Table] = field(default_factory=list)  # Those that did not have to be.
    seen: dict[Table, SeenTable] = field(default_factory=dict)  # What the next probe may take for these.
    passages: bool = False  # Whether `files` holds all the passages of documents that the source has.
    gone: set[Table] = field(default_factory=set)
    vanished: dict[str, str] = field(default_factory=dict)  # The name of each table and column that is gone, by its id.
    failed_tables: int = 0  # Those of which no column could be read.
    failed_columns: set[str] = field(default_factory=set)  # Their ids. Their nodes stay as they are.
    files: list[tuple[tuple[str, ...], list[Node]]] = field(default_factory=list)  # Each home, and its nodes.
    date_spans: dict[str, str] = field(default_factory=dict)
    labels: dict[str, dict[str, list[str]]] = field(default_factory=dict)  # Of the tables that were read.
    local_lists: dict[str, list[str]] = field(default_factory=dict)  # The values that stay out of `files`.
    warnings: list[str] = field(default_factory=list)
    notices: list[Notice] = field(default_factory=list)  # About its files.
    unread: set[str] = field(default_factory=set)  # The ids of known tables and passages whose files cannot be read.

    @property
    def is_mostly_unread(self) -> bool:
        """Files that cannot be read count too, unless only some tables were asked for."""
        files = sum(notice.kind == "unreadable" for notice in self.notices) if self.chosen == self.tables else 0
        return self.failed_tables + files > (len(self.chosen) + files) / 2


def is_chosen(only: Sequence[str], table: Table) -> bool:
    """Whether the patterns of `--only` select a table. With no patterns, every table is selected."""
    qualified = Table("", str(table), table.source)
    return not only or table.source in only or matches(tuple(only), table) or matches(tuple(only), qualified)


def survey(
    source: Source, revision: Revision, only: Sequence[str], last: LastProbe | None, report: Callable[[str], None]
) -> Survey:
    """Read the chosen tables, but for those that are as the `last` probe saw them."""
    before, infos = revision.ontology, {info.table: info for info in source.tables()}
    result = Survey(source.name, list(infos), [table for table in infos if is_chosen(only, table)])
    result.notices = source.notices()
    result.passages = not only and not any(info.documents for info in infos.values())
    sharded = _fold_shards(source, revision, infos, result)
    reading = Reading(source, revision, infos, sharded, report)
    reading.read(result.chosen, last)
    read, profiles, histories, layered = reading.fresh, reading.profiles, reading.histories, reading.layered
    kinship, mains = reading.kinship, reading.kinship.mains
    result.probed, result.unchanged = [*read, *reading.documents], list(reading.unchanged)
    result.warnings += reading.warnings
    result.failed_tables = len(reading.failed)
    _note_what_is_gone(result, infos, before, only)
    for table in reading.documents:
        result.files += document_nodes(source, infos[table])
        result.passages = True
    # Their old nodes go only once the shard that stands for them has been read.
    result.gone |= {table for folding in sharded.values() if folding.main in read for table in folding.folded}
    json_columns = JsonColumns(source, revision, read.values())
    columns = [column for profile in read.values() for column in profile.columns.values()]
    unread = [c for profile in reading.unchanged.values() for c in profile.columns.values() if c.personal]
    mark_personal(source.config, revision, columns, json_columns.harmless_values(), unread)
    if last and reading.unchanged and any(is_newly_personal(revision, column) for column in columns):
        return survey(source, revision, only, replace(last, tables={}), report)  # Any table may repeat its values.
    keys = json_columns.nodes(_personal_columns(source, columns, before))
    result.warnings += json_columns.warnings
    joins = find_joins(source, profiles, sorted(read), kinship, revision, report)
    result.warnings += joins.warnings
    result.seen = reading.seen()
    for table, profile in sorted(read.items()):
        report(f"{source.name}: oddities in {table}")
        joined = joins.joined_columns(table)
        if is_unique_by_chance(profile, joined) and not earlier_key(before, table):
            profile.key = ()
        documents = [name for name in profile.columns if table.column(name) in keys]
        folding = sharded.get(table)
        # One shard is only a sample of all, so its code lists are not complete.
        listed = replace(profile, sampled=True) if folding and table == folding.main else profile
        nodes = [*table_nodes(listed, source.dialect, joined, documents, revision)]
        nodes += [node for name in documents for node in keys[table.column(name)]]
        nodes += remark_nodes(source, profile, joined)
        nodes += suggestion_nodes(source, profile, joined, revision)
        if table in histories:
            nodes += history_nodes(histories[table], source.dialect)
        if folding and table == folding.main:
            nodes = list(as_one_term(nodes, folding))
        elif folding:
            nodes += [shard_relation(table, folding.main, folding.shards)] if folding.main in profiles else []
        elif table in mains:
            copy = copy_relation(profile, profiles[mains[table]])
            earlier = before.get(copy.id)
            nodes.append(earlier if isinstance(earlier, Relation) and earlier.to == copy.to else copy)
        if table in layered:
            nodes.append(layered[table].relation)
        if len(revision.config.sources) > 1 and not profile.failures:
            result.labels[table.id] = {} if table in mains or table in layered else labels_of(profile)
        result.date_spans.update(date_spans(source, profile, nodes))
        nodes = _with_failed_columns_kept(result, profile, nodes, before) + joins.nodes[table]
        result.files.append(((source.name, *table.parts), nodes))
    result.files += [((source.name, *table.parts), nodes) for table, nodes in joins.nodes.items() if table not in read]
    _add_concepts(source, revision, {*mains, *sharded, *layered}, result)
    screen = ListScreen(source.config, revision)
    result.files = [(home, screen.screened(nodes)) for home, nodes in result.files]
    result.local_lists = screen.lists
    result.warnings += screen.warnings
    return result


def _fold_shards(
    source: Source, revision: Revision, infos: dict[Table, TableInfo], result: Survey
) -> dict[Table, Folding]:
    """By each of its shards, what becomes of a family. To choose one shard is to choose those that have terms."""
    chosen = set(result.chosen)
    named = families(infos.values(), source.config.unsharded)
    found = [family for family in named if any(info.table in chosen for info in family.members)]
    sharded: dict[Table, Folding] = {}
    for folding in foldings(source, found, revision):
        chosen = chosen.union([folding.main], folding.kept).difference(folding.folded)
        sharded |= dict.fromkeys((folding.main, *folding.kept, *folding.folded), folding)
    result.chosen = [table for table in infos if table in chosen]
    return sharded


def _personal_columns(source: Source, read: list[ColumnProfile], before: Ontology) -> set[Column]:
    """Those that were marked just now, and those of the source's other tables that are marked in the ontology."""
    marked = {mapping.place.column(mapping.column) for mapping in before.all(Mapping).values() if mapping.personal}
    earlier = {column for column in marked if column.name in source.catalog.columns.get(column.table, ())}
    return (earlier - {column.column for column in read}) | {column.column for column in read if column.personal}


def _add_concepts(source: Source, revision: Revision, copies: Collection[Table], result: Survey) -> None:
    """Add a file for each concept that the `build` questions ask for, over the tables that no other stands for."""
    questions = [asked.question for asked in revision.split("build") if asked.source in ("", source.name)]
    if not questions or not result.probed:
        return
    homes_of_copies = {(source.name, *table.parts) for table in copies}
    probed = [node for home, nodes in result.files if home not in homes_of_copies for node in nodes]
    found = list(concept_nodes(source, Ontology.of(probed), questions))
    unchanged = set(result.unchanged).difference(copies)
    if unchanged and not all(revision.ontology.get(concept.id) for concept, _ in found):
        # The phrase for a new concept may mean something in another table too.
        found = list(concept_nodes(source, Ontology.of([*_named_in(revision, unchanged), *probed]), questions))
    for concept, nodes in found:
        if concept.table not in unchanged:
            result.files.append((("concepts", f"{source.name} {concept.name}"), nodes))


def _named_in(revision: Revision, tables: Collection[Table]) -> Iterator[Node]:
    """The terms, mappings and code lists of these tables and their columns."""
    ontology = revision.ontology
    for mapping in ontology.all(Mapping).values():
        if not mapping.expression and root_id(mapping.id) == mapping.term and mapping.place in tables:
            ids = mapping.term, part_id(mapping.term, Role.CODES), part_id(mapping.term, Role.NUMBERS_AS_TEXT)
            yield mapping
            yield from filter(None, map(ontology.get, ids))


def _note_what_is_gone(result: Survey, infos: dict[Table, TableInfo], before: Ontology, only: Sequence[str]) -> None:
    unchanged = {(table.name, table.schema, table.catalog) for table in result.unchanged}
    others = (infos[table] for table in infos.keys() - set(result.unchanged))
    columns = {info.table.column(column.name) for info in others for column in info.columns}
    unreadable = [notice for notice in result.notices if notice.kind == "unreadable"]
    for mapping in before.all(Mapping).values():
        is_unread = any(notice.is_about(mapping.document or mapping.table) for notice in unreadable)
        if is_unread and mapping.source == result.source and (mapping.document or mapping.place not in infos):
            result.unread.add(mapping.term if mapping.document else mapping.place.id)
            continue
        if (mapping.table, mapping.schema, mapping.catalog) in unchanged:
            continue
        table, column = mapping.place, mapping.place.column(mapping.column)
        if mapping.source != result.source or mapping.term not in (table.id, column.id) or not is_chosen(only, table):
            continue
        if table not in infos:
            result.gone.add(table)
            result.vanished[table.id] = str(table)
        if mapping.column and column not in columns:
            result.vanished[column.id] = str(column)


def _with_failed_columns_kept(result: Survey, profile: TableProfile, nodes: list[Node], before: Ontology) -> list[Node]:
    """The nodes, with what was known of each column that failed this time left as it was."""
    if profile.over_cap:
        table = f"The table {profile.table} of `{profile.table.source}`"
        result.warnings.append(f"{table} was not read in full: {profile.over_cap}")
    for name, cause in profile.failures.items():
        column = profile.columns[name]
        if cause != profile.over_cap:
            result.warnings.append(
                f"The column {column.column} of `{profile.table.source}` could not be probed: {cause}"
            )
        if not column.personal:
            result.failed_columns.add(column.column.id)
    kept = []
    for node in nodes:
        has_failed = root_id(node.id) in result.failed_columns
        earlier = before.get(node.id) if has_failed else None
        kept.append(earlier or node)
    return kept
