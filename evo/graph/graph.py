"""The ontology as agents get it: active nodes only, with all that the schema layer derives."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from typing import Any, NamedTuple, TypeVar

from evo.graph.held_back import held_back
from evo.graph.known_names import known_names
from evo.graph.local_lists import LocalLists
from evo.graph.mapped_columns import MappedColumns, as_known, mapped_columns
from evo.graph.paths import Edge, connect, distinct_joins
from evo.graph.remembered import remembered
from evo.graph.sharded import Sharded
from evo.graph.sharing import Sharing
from evo.ontology.names import Column, Role, Table, part_id
from evo.ontology.nodes import (
    FORMULA_PART,
    Constraint,
    Evidence,
    Expect,
    Field,
    Mapping,
    Node,
    Relation,
    RelationType,
    Term,
    is_local_list,
)
from evo.ontology.ontology import Ontology
from evo.sources.patterns import matches
from evo.sources.registry import Sources
from evo.sql.catalog import Catalog
from evo.sql.reader import analyze_filter, expression_usage, usage
from evo.sql.usage import Usage
from evo.sql.write import written
from evo.workspace.date_spans import DateSpans

N = TypeVar("N", bound=Node)


class RelatedTerm(NamedTuple):
    """A relation seen from one term. `type` is the inverse's name where it is seen from its far end."""

    type: str
    term: str
    relation: Relation


class Graph:
    def __init__(
        self, ontology: Ontology, sources: Sources, date_spans: DateSpans | None = None, lists: LocalLists | None = None
    ) -> None:
        """Without `lists`, it knows only the codes that are in git, and so what is made from it may be published."""
        self.lists = lists
        self.ontology, self._sources, self.date_spans = ontology, sources, date_spans or {}
        self._types = ontology.active(RelationType)
        self._usages: dict[str, Usage] = {}
        self.sharded = Sharded(ontology.active(Mapping).values())
        self._sharing = Sharing(ontology, self.sharded)
        self.dialect = cache(sources.dialect)
        self._catalogs: dict[str, Catalog] = {}
        self._tables: dict[Table, Table] = {}
        hidden = self._hidden()
        self.held_back = held_back(ontology, hidden)
        self.terms = self._sharing.terms(self._served(Term, hidden | self.held_back.keys()))
        self.evidence = self._served(Evidence, hidden)
        self.examples = {id: node for id, node in self.evidence.items() if node.kind == "example"}
        self.mappings, self._mappings_of = _served_mappings(self._served(Mapping, hidden), self.terms)
        self.relations = {
            id: r for id, r in self._served(Relation, hidden).items() if r.from_ in self.terms and r.to in self.terms
        }
        self.constraints = {
            id: c
            for id, c in self._sharing.rules(self._served(Constraint, hidden)).items()
            if not c.applies_to or any(target in self.terms or target in self.mappings for target in c.applies_to)
        }
        self._constraints_on = _group(self.constraints.values(), lambda constraint: constraint.applies_to)

    def node(self, id: str) -> Node | None:
        families: tuple[dict[str, Any], ...] = (
            self.terms,
            self.mappings,
            self.constraints,
            self.relations,
            self.evidence,
        )
        return next((family[id] for family in families if id in family), None)

    def terms_called(self, name: str) -> list[str]:
        """The terms that a person may mean by this: by id, else `table.column`, else name or alias, else column."""
        name = self.sharded.current(name)
        wanted = name.casefold()
        return (
            [id for id in self.terms if id.casefold() == wanted]
            or self.terms_stored_as(name)
            or self._without_copies(
                term for term in self.terms.values() if wanted in map(str.casefold, (term.name, *term.aliases))
            )
            or self._without_copies(term for c, term in self.column_terms.items() if c.name.casefold() == wanted)
            or self.terms_of_families(name)
        )

    def terms_of_families(self, name: str) -> list[str]:
        """The terms of a table or a `table.column` that is called as shards are, but without the date."""
        return [id for spelt in self.sharded.with_a_date(name) for id in self.terms_stored_as(spelt)]

    def terms_stored_as(self, name: str) -> list[str]:
        """The terms of the tables and columns that SQL would call this, with or without their schema."""
        stored: list[tuple[Table | Column, Term]] = [*self.table_terms.items(), *self.column_terms.items()]
        return [term.id for thing, term in stored if name.casefold() in _spellings(thing)]

    def _without_copies(self, terms: Iterable[Term]) -> list[str]:
        """Where a table and its stale copy both have a name, it means the table."""
        ids = [term.id for term in terms]
        return [id for id in ids if self.wrong_tables.keys().isdisjoint(self.tables_of([id]))] or ids

    def catalog(self, source: str) -> Catalog:
        if source not in self._catalogs:
            self._catalogs[source] = known_names(self.ontology, source, self.dialect(source), self.sharded.folded)
        return self._catalogs[source]

    def mappings_of(self, term: str) -> list[Mapping]:
        return self._mappings_of.get(term, [])

    def table_of(self, mapping: Mapping) -> Table:
        """A mapping's table as the probe spells it: a person may leave out the schema, or use another case."""
        return self._table(mapping.place)

    def _table(self, named: Table) -> Table:
        if named not in self._tables:
            self._tables[named] = as_known(named, self.catalog(named.source))
        return self._tables[named]

    def links_of(self, term: str) -> list[RelatedTerm]:
        """A term's relations, with the inverse and transitive ones that the schema layer declares."""
        links = list(self._links.get(term, ()))
        seen = {(link.type, link.term) for link in links}
        for link in links:  # The list grows as transitive links are followed.
            if not self._types[link.relation.type].transitive:
                continue
            for further in self._links.get(link.term, ()):
                if further.type == link.type and further.term != term and (further.type, further.term) not in seen:
                    seen.add((further.type, further.term))
                    links.append(further)
        return links

    def derived_from(self, term: str) -> list[str]:
        """The terms that a `derivation` gives as this one's inputs."""
        return [link.term for link in self.links_of(term) if link.type == "derivation"]

    def constraints_of(self, term: str) -> list[Constraint]:
        """The constraints on a term and its mappings, with those that it inherits."""
        owners = [term]
        for owner in owners:  # The list grows as parents are found.
            for link in self._links.get(owner, ()):
                inherits = self._types[link.relation.type].inherit_constraints and link.relation.from_ == owner
                if inherits and link.term not in owners:
                    owners.append(link.term)
        targets = [target for owner in owners for target in (owner, *(m.id for m in self.mappings_of(owner)))]
        return list({rule.id: rule for target in targets for rule in self._constraints_on.get(target, ())}.values())

    def filter_table(self, constraint: Constraint) -> Table | None:
        """The table that a constraint's filter is over: the one that it names, or else its first target's."""
        mapping = self._first_mapping(constraint.applies_to)
        source = constraint.source or (mapping.source if mapping else "")
        if constraint.table and source:
            return self._table(Table(source, constraint.table, constraint.schema, constraint.catalog))
        return self.table_of(mapping) if mapping else None

    def _first_mapping(self, targets: Iterable[str]) -> Mapping | None:
        """The first mapping to a table among these terms and mappings, or among the parts of their formulas."""
        ids = list(targets)
        for id in ids:  # The list grows as formulas are opened.
            node = self.ontology.get(id)
            for mapping in [node] if isinstance(node, Mapping) else self.mappings_of(id):
                if mapping.table:
                    return mapping
            if isinstance(node, Term):
                ids += [part for part in FORMULA_PART.findall(node.formula) if part not in ids]
        return None

    def wide_rules(self, table: Table) -> list[Constraint]:
        """The constraints that name no term, and hold for this table's whole source or for the table by name."""
        rules = (*self._source_wide.get(table.source, ()), *self._source_wide.get("", ()))
        return [rule for rule in rules if not rule.table or self.filter_table(rule) == table]

    def key_of(self, table: Table) -> tuple[Column, ...]:
        rules = self.constraints_of(self.table_terms[table].id) if table in self.table_terms else ()
        grains = (r for r in rules if r.kind == "grain" and r.columns and self.filter_table(r) == table)
        return next((tuple(self._column(table, name) for name in grain.columns) for grain in grains), ())

    def type_of(self, column: Column) -> str:
        return next((mapping.type for mapping in self._column_mappings(column) if mapping.type), "")

    def codes_of(self, column: Column) -> tuple[Any, ...]:
        """All the values that a column held when it was probed, if they are known."""
        for mapping in self._column_mappings(column):
            for evidence in filter(None, map(self.evidence.get, mapping.evidence)):
                codes = self.expected(evidence).codes
                # A probe's own list is known to be of its column, which spares reading its query.
                is_its_own = evidence.id == part_id(column.id, Role.CODES)
                if codes and (is_its_own or self.usage(evidence).columns[:1] == (column,)):
                    return codes
        return ()

    def expected(self, evidence: Evidence) -> Expect:
        """What evidence expects, with the values of a list that stays out of git filled in."""
        return self.local_lists.get(evidence.id, evidence.expect) if is_local_list(evidence) else evidence.expect

    @cached_property
    def local_lists(self) -> dict[str, Expect]:
        return self.lists.expected_of(list(filter(is_local_list, self.evidence.values()))) if self.lists else {}

    def _column_mappings(self, column: Column) -> list[Mapping]:
        return self.columns.by_column.get(column, [])

    @cached_property
    def columns(self) -> MappedColumns:
        mappings = [mapping for mapping in self.mappings.values() if mapping.column and mapping.table]
        return mapped_columns(mappings, {source: self.catalog(source) for source in {m.source for m in mappings}})

    def bare_columns(self) -> dict[str, Column]:
        """The terms that are one column and take nothing more, as most are. This spares `columns_of` for each."""
        ruled = (self.mappings[id].term if id in self.mappings else id for id in self._constraints_on)
        mapped_twice = (term for term, own in self._mappings_of.items() if len(own) > 1)
        bare = dict(self.columns.by_term)
        for term in (*ruled, *mapped_twice, *self._links, *self.formulas):
            bare.pop(term, None)
        return bare

    def extra_fields(self, node: Node) -> dict[str, Any]:
        """The fields that the schema layer adds to a node, written or computed."""
        values = dict(node.extra)
        cited = [self.evidence[id] for id in getattr(node, "evidence", ()) if id in self.evidence]
        for name, field in self.ontology.active(Field).items():
            if field.from_evidence and node.family in field.of:
                given = (getattr(evidence, field.from_evidence) for evidence in cited)
                if (first := next((value for value in given if value is not None), None)) is not None:
                    values[name] = first
        return values

    @cached_property
    def column_terms(self) -> dict[Column, Term]:
        """The term that stands for each column. Where several do, the probe's."""
        return _column_terms(self.columns, self.terms)

    @cached_property
    def table_terms(self) -> dict[Table, Term]:
        whole = (m for m in self.mappings.values() if m.table and not m.column and not m.expression)
        pairs = [(self.table_of(m), self.terms[m.term]) for m in whole]
        return dict(sorted(pairs, key=lambda pair: pair[0].id == pair[1].id))

    @cached_property
    def mappings_at(self) -> dict[Table, list[Mapping]]:
        return _group(self.mappings.values(), lambda mapping: [self.table_of(mapping)] if mapping.table else [])

    @cached_property
    def formulas(self) -> dict[str, list[str]]:
        """The parts of each term that is made of others."""
        written = ((id, term.formula) for id, term in self.terms.items() if term.formula)
        return {id: parts for id, formula in written if (parts := FORMULA_PART.findall(formula))}

    @cached_property
    def drafts_on(self) -> dict[str, list[Constraint]]:
        """For a term or a mapping, the draft constraints that name it."""
        drafts = (node for node in self.ontology if node.status == "draft" and isinstance(node, Constraint))
        return _group(drafts, lambda rule: [target for _, target, _ in rule.references()])

    @cached_property
    def _source_wide(self) -> dict[str, list[Constraint]]:
        return _group(self.constraints.values(), lambda rule: [] if rule.applies_to else [rule.source])

    @cached_property
    def edges(self) -> list[Edge]:
        return distinct_joins(filter(None, map(self.edge, self._sharing.joins(self.relations.values()))), self.key_of)

    @cached_property
    def draft_edges(self) -> dict[Table, list[Edge]]:
        """The joins between served columns that await approval, by the table that they start from."""
        drafts = (node for node in self.ontology.all(Relation).values() if node.status == "draft")
        active = {edge.joined_columns for edge in self.edges}
        edges = (edge for edge in filter(None, map(self._edge_on_columns, drafts)) if edge.joined_columns not in active)
        served = (edge for edge in edges if all(column in self.column_terms for pair in edge.pairs for column in pair))
        return _group(served, lambda edge: [edge.from_table])

    def edge(self, relation: Relation) -> Edge | None:
        """A join, with the conditions that it needs beyond its columns."""
        edge = self._edge_on_columns(relation)
        if edge is None:
            return None
        many, one = edge.from_table, edge.to_table
        conditions = (
            *self.conditions_of_join(many, edge.from_columns, one),
            *self.conditions_of_join(one, edge.to_columns, many),
        )
        catalog = self.catalog(many.source)
        tests = (test.tree for rule, table in conditions for test in analyze_filter(rule.filter, table, catalog))
        further = (f"({sql})" if " OR " in (sql := written(tree, catalog.dialect)) else sql for tree in tests)
        findings = (self.constraints.get(part_id(id, Role.BROKEN)) for id in relation.evidence)
        return edge._replace(conditions=conditions, further=tuple(further), broken=next(filter(None, findings), None))

    def _edge_on_columns(self, relation: Relation) -> Edge | None:
        ends = [next((m for m in self.mappings_of(term) if m.table), None) for term in (relation.from_, relation.to)]
        if not relation.join or not ends[0] or not ends[1]:
            return None
        many, one = self.table_of(ends[0]), self.table_of(ends[1])
        own = tuple(self._column(many, name).name for name in relation.join.from_columns)
        other = tuple(self._column(one, name).name for name in relation.join.to_columns)
        return Edge(relation, many, own, one, other, relation.join.cardinality)

    @cached_property
    def join_conditions(self) -> list[tuple[Constraint, Table, set[Table]]]:
        """Each condition of a join, with its own table and those at the other end."""
        rules = (rule for rule in self.constraints.values() if rule.kind == "join_condition")
        return [
            (rule, table, set(self.tables_of(rule.joined_to))) for rule in rules if (table := self.filter_table(rule))
        ]

    def join_repeats(self, edge: Edge, table: Table) -> bool:
        """Whether a row of a table may meet several over a join. A condition over both tables is there to pick one."""
        far = edge.other(table)
        picks_a_row = any(over == far and len(self.usage(rule).tables) > 1 for rule, over in edge.conditions)
        return edge.repeats(table) and not picks_a_row

    def conditions_of_join(self, table: Table, columns: Iterable[str], other: Table) -> list[tuple[Constraint, Table]]:
        """What a join of a table to another needs, where it is on these columns of the first."""
        names = set(map(str.lower, columns))
        return [
            (rule, table)
            for rule, own, others in self.join_conditions
            if self.sharded.main_of(own) == self.sharded.main_of(table)
            if other in others and names.issuperset(map(str.lower, rule.columns))
        ]

    @cached_property
    def wrong_tables(self) -> dict[Table, tuple[Constraint, Table]]:
        """For each table that is not to be read, the rule that says so and the table to read instead."""
        rules = (rule for rule in self.constraints.values() if rule.kind == "right_table")
        return {
            copy: (rule, right)
            for rule in rules
            for right in self.tables_of(rule.applies_to)[:1]
            for copy in self.tables_of(rule.instead_of)
        }

    def tables_of(self, terms: Iterable[str]) -> list[Table]:
        mappings = (mapping for term in terms for mapping in self.mappings_of(term))
        return list(dict.fromkeys(self.table_of(mapping) for mapping in mappings if mapping.table))

    @cached_property
    def edges_at(self) -> dict[Table, list[Edge]]:
        return _group(self.edges, lambda edge: dict.fromkeys((edge.from_table, edge.to_table)))

    def join_path(self, tables: Iterable[Table]) -> list[Edge]:
        """Joins that connect these tables, each by a shortest path to those before it. One out of reach adds none."""
        return [edge for paths in connect(self.edges_at, tables) for edge in paths[0]]

    def usage(self, node: Node) -> Usage:
        """What a mapping, a constraint's filter, a join or a query uses."""
        if node.id not in self._usages:
            found = Usage()
            if isinstance(node, Evidence):
                found = usage(node.query, self.catalog(node.source))
            elif isinstance(node, Mapping) and node.table:
                table = self.table_of(node)
                found = Usage((table,), (self._column(table, node.column),) if node.column else ())
                if node.expression:
                    found = expression_usage(node.expression, table, self.catalog(node.source))
            elif isinstance(node, Constraint) and node.filter and (over := self.filter_table(node)):
                found = expression_usage(node.filter, over, self.catalog(over.source))
            elif isinstance(node, Relation) and (edge := self._edge_on_columns(node)):
                found = Usage((edge.from_table, edge.to_table), tuple(c for pair in edge.pairs for c in pair))
            self._usages[node.id] = found
        return self._usages[node.id]

    def _column(self, table: Table, name: str) -> Column:
        return self.catalog(table.source).column(table, name) or table.column(name)

    @cached_property
    def _links(self) -> dict[str, list[RelatedTerm]]:
        links = defaultdict(list)
        for relation in self.relations.values():
            links[relation.from_].append(RelatedTerm(relation.type, relation.to, relation))
            if inverse := self._types[relation.type].inverse:
                links[relation.to].append(RelatedTerm(inverse, relation.from_, relation))
        return dict(links)

    def _served(self, family: type[N], hidden: set[str]) -> dict[str, N]:
        nodes = self.ontology.active(family)
        if nodes.keys().isdisjoint(hidden):
            return nodes  # A copy for each view of a large ontology would take much memory.
        return {id: node for id, node in nodes.items() if id not in hidden}

    def _hidden(self) -> set[str]:
        """The nodes that touch a table or column that evo.yaml hides, and the terms that they map."""
        patterns = {name: location.config.hidden for name, location in self._sources.locations.items()}
        hidden: set[str] = set()
        if not any(patterns.values()):
            return hidden
        self._mappings_of = _group(self.ontology.active(Mapping).values(), lambda mapping: [mapping.term])
        for node in self.ontology:
            used = self.usage(node) if node.layer == "content" else Usage()
            if any(matches(patterns[table.source], table) for table in used.tables) or any(
                matches(patterns[column.table.source], column.table, column.name) for column in used.columns
            ):
                hidden |= {node.id, getattr(node, "term", node.id)}
        return hidden


@remembered
def _served_mappings(
    mappings: dict[str, Mapping], terms: dict[str, Term]
) -> tuple[dict[str, Mapping], dict[str, list[Mapping]]]:
    """The mappings of these terms by id, and by term."""
    by_term = _group(mappings.values(), lambda mapping: (mapping.term,))
    if unserved := by_term.keys() - terms.keys():
        mappings = {id: mapping for id, mapping in mappings.items() if mapping.term not in unserved}
        by_term = {term: own for term, own in by_term.items() if term not in unserved}
    return mappings, by_term


@remembered
def _column_terms(columns: MappedColumns, terms: dict[str, Term]) -> dict[Column, Term]:
    return dict(zip(columns.terms, map(terms.__getitem__, columns.terms.values())))


def _spellings(place: Table | Column) -> tuple[str, str]:
    """A table's or a column's name with its schema and without, in lower case."""
    short = place.name if isinstance(place, Table) else f"{place.table.name}.{place.name}"
    return str(place).casefold(), short.casefold()


def _group(items: Iterable[Any], keys: Callable[[Any], Iterable[Any]]) -> dict[Any, list[Any]]:
    groups = defaultdict(list)
    for item in items:
        for key in keys(item):
            groups[key].append(item)
    return dict(groups)
