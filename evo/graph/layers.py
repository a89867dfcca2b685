"""Which tables give way to another: the raw to the curated, and an old copy or a shard to its main table."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from evo.graph.graph import Graph
from evo.ontology.names import Role, Table, part_id, root_id
from evo.ontology.nodes import Node
from evo.text.deprecation import is_deprecated
from evo.text.words import stems


def curated_forms(graph: Graph) -> dict[Table, Table]:
    """For each table of an early layer, the one to read instead. What the team reads more often gives way to none."""
    pairs = {
        table: curated
        for table, term in graph.table_terms.items()
        if (link := graph.relations.get(part_id(term.id, Role.LAYER)))
        for curated in graph.tables_of([link.to])[:1]
    }
    uses = _uses(graph) if pairs else Counter()
    rights = {right for _, right in graph.wrong_tables.values()}
    return {
        table: curated
        for table, curated in pairs.items()
        if uses[table] <= uses[curated] and table not in rights and curated not in graph.wrong_tables
    }


def passed_over(graph: Graph) -> dict[Table, Table]:
    """Of `curated_forms`, the tables that none of the team's verified queries, metrics and filters reads."""
    filters = (rule for rule in graph.constraints.values() if rule.kind == "required_filter" and not _is_logged(rule))
    read = {*_uses(graph), *map(graph.filter_table, filters)}
    return {table: curated for table, curated in curated_forms(graph).items() if table not in read}


def spare_tables(graph: Graph) -> set[Table]:
    """The copies, the early layers, and the tables that a rule says not to read."""
    copies = (table for table, term in graph.table_terms.items() if part_id(term.id, Role.COPY) in graph.relations)
    rights = {right for _, right in graph.wrong_tables.values()}
    return {*copies, *curated_forms(graph), *graph.wrong_tables} - rights


def live_versions(graph: Graph) -> dict[Table, list[Table]]:
    """For a main table, its copies, parts and versions that neither a name nor a rule marks as out of use."""
    versions = defaultdict(list)
    for table, term in graph.table_terms.items():
        link = graph.relations.get(part_id(term.id, Role.COPY))
        if not link or table in graph.wrong_tables or table in graph.sharded.mains:
            continue
        if not _is_an_old_copy(graph, table) and not is_deprecated(term.definition):
            for main in graph.tables_of([link.to])[:1]:
                versions[main].append(table)
    return versions


def preferred(graph: Graph, terms: list[str], near: Table | None = None) -> list[str]:
    """Of terms with one name, those that no other replaces. From an early layer, those of its own schema come first."""
    # A dropped shard keeps, with no mapping, the terms that a person wrote about.
    terms = [id for id in terms if graph.mappings_of(id) or graph.sharded.main_id(id) == id] or terms
    curated, tables = curated_forms(graph), {id: graph.tables_of([id]) for id in terms}
    if near in curated:
        beside = [id for id in terms if any(table.parts[:-1] == near.parts[:-1] for table in tables[id])]
        if 0 < len(beside) < len(terms):
            return beside
    offered = {table for own in tables.values() for table in own}

    def is_replaced(table: Table) -> bool:
        entity = graph.table_terms.get(table)
        # Where the curated table lacks the name, its earlier forms still give way to any other table that has it.
        has_a_better = table in curated and (curated[table] in offered or not offered <= curated.keys())
        main = graph.sharded.mains.get(table, table)
        is_a_spare = (main != table and main in offered) or _is_an_old_copy(graph, table)
        return has_a_better or is_a_spare or bool(entity and is_deprecated(entity.definition))

    return [id for id in terms if not tables[id] or not all(map(is_replaced, tables[id]))] or terms


def telling_words(graph: Graph, copy: Table, main: Table) -> list[str]:
    """The words by which a question asks for a copy or an earlier form: of its name, and of its own columns."""
    own, theirs = list(stems(str(copy))), set(stems(str(main)))
    if part_id(copy.id, Role.LAYER) in graph.relations:
        columns = graph.catalog(copy.source).columns
        own += _words_of(columns.get(copy, ()))
        theirs |= set(_words_of(columns.get(main, ())))
    return [word for word in dict.fromkeys(own) if word not in theirs]


def _words_of(names: Iterable[str]) -> list[str]:
    return [word for name in names for word in stems(name)]


def _is_an_old_copy(graph: Graph, table: Table) -> bool:
    copy = graph.relations.get(part_id(table.id, Role.COPY))
    return bool(copy and "old copy" in copy.statement)


def _uses(graph: Graph) -> Counter[Table]:
    """How many verified queries read each table, and how many terms with SQL the team has mapped on it.

    A term that only a log shows does not count.
    """
    uses = Counter(table for example in graph.examples.values() for table in graph.usage(example).tables)
    for mapping in graph.mappings.values():
        is_probed = root_id(mapping.term) != mapping.term and mapping.term.startswith(mapping.place.id)
        if mapping.expression and not is_probed and not _is_logged(graph.terms[mapping.term]):
            uses[graph.table_of(mapping)] += 1
    return uses


def _is_logged(node: Node) -> bool:
    return bool(node.mined and node.mined.logged)
