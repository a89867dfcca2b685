"""The joins of one source: those that the ontology has, those that are declared, and those that are discovered."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace

from evo.errors import QueryError
from evo.evidence import make
from evo.evidence.expectations import Verification, verify
from evo.evidence.joins import CandidateJoin, join_evidence, join_relation, match_query, type_condition, with_match_rate
from evo.ontology.names import Role, Table, part_id
from evo.ontology.nodes import Constraint, Evidence, Node, Relation
from evo.ontology.ontology import Ontology
from evo.probe.cardinality import Cardinalities
from evo.probe.counters import counts_own_rows, is_passed_over
from evo.probe.discover import Discovery, Kinship, in_one_direction
from evo.probe.keys import is_row_number
from evo.probe.polymorphic import PolymorphicKey
from evo.probe.targets import DECLARED, Target
from evo.sources.profile import TableProfile
from evo.sources.source import Source
from evo.sql.catalog import Catalog
from evo.text.identifiers import stem, subject
from evo.workspace.revision import Revision


@dataclass
class SourceJoins:
    """What a probe found of a source's joins. `nodes` and `certain` are by the table that a join starts from."""

    nodes: dict[Table, list[Node]] = field(default_factory=lambda: defaultdict(list))
    certain: dict[Table, list[CandidateJoin]] = field(default_factory=lambda: defaultdict(list))
    mined: list[CandidateJoin] = field(default_factory=list)  # Of `certain`, those that only the team's SQL shows.
    warnings: list[str] = field(default_factory=list)

    def joined_columns(self, table: Table) -> set[str]:
        """The names of the table's columns that point at other rows. That a query joins on one makes it no key."""
        return {name for join in self.certain[table] if join not in self.mined for name in join.columns}


def find_joins(
    source: Source,
    profiles: Mapping[Table, TableProfile],
    probed: Collection[Table],
    kinship: Kinship,
    revision: Revision,
    report: Callable[[str], None],
) -> SourceJoins:
    """The joins that start from the `probed` tables. They may end in any of `profiles`.

    A join from another table is among them if its cardinality has changed.
    """
    result, probed, before = SourceJoins(), dict.fromkeys(probed), revision.ontology
    cardinalities, written = Cardinalities(source, profiles), {}
    catalog = Catalog(source.dialect, {table: profile.columns for table, profile in profiles.items()})
    discovery = Discovery(source, profiles, kinship)
    polymorphic = {table: discovery.polymorphic_keys(profiles[table]) for table in probed}
    for join, relation in _in_ontology(before, profiles):
        may_go = join.table in probed and _is_guessed(join, relation, profiles[join.table], catalog, revision)
        if may_go and (_is_misread(join, profiles, polymorphic, before) or _is_outdone(join, discovery, before)):
            continue  # It is sought afresh.
        if join.table in probed or join.target in probed:
            relation, warning = cardinalities.remeasured(join, relation, revision)
            result.warnings += filter(None, [warning])
        if join.table in probed:
            _keep(source, profiles[join.table], join, relation, before, result)
        elif relation != before.get(relation.id):
            result.nodes[join.table].append(relation)
        if not _awaits_values(join, before):
            written[join.column_pairs] = relation

    measured = []
    for table in probed:
        report(f"{source.name}: joins from {table}")
        for join in dict.fromkeys(_declared(profiles[table], catalog)):
            result.certain[table].append(join)
            earlier = written.get(join.column_pairs)
            if not earlier or earlier.status == "draft":
                measured += _measure_declared(source, profiles[table], join, result)
        keys = polymorphic[table]
        measured += discovery.joins_from(profiles[table], result.certain[table], [key.column for key in keys])
        measured += [join for key in keys for join in key.joins]

    for join in in_one_direction(measured, profiles):
        earlier = written.get(join.column_pairs)
        if not earlier or (earlier.status == "draft" and join.certain and earlier.id == join.id("join")):
            relation = join_relation(join, cardinalities.of(join))
            result.nodes[join.table] += [relation, join_evidence(source, join)]
            if join.certain:
                result.certain[join.table].append(join)
        if join.type_column and (not earlier or _follows_the_data(earlier, join, revision)):
            result.nodes[join.table].append(type_condition(join, source.dialect))
    return result


def _is_guessed(
    join: CandidateJoin, relation: Relation, table: TableProfile, catalog: Catalog, revision: Revision
) -> bool:
    """Whether it is a join on one column that a probe found, and that nobody has declared or edited."""
    is_undeclared = len(join.columns) == 1 and join not in _declared(table, catalog)
    return is_undeclared and revision.lock.is_only_by(relation, "probe")


def _is_outdone(join: CandidateJoin, discovery: Discovery, before: Ontology) -> bool:
    """Whether a form of its target has appeared that it should end in, such as a mart after its staging table."""
    links = (before.get(part_id(join.target.id, role)) for role in (Role.LAYER, Role.COPY))
    is_unlinked = any(link and link.status == "rejected" for link in links)
    return not is_unlinked and not before.get(join.id("when")) and discovery.fits_a_nearer_form(join)


def _is_misread(
    join: CandidateJoin,
    profiles: Mapping[Table, TableProfile],
    polymorphic: Mapping[Table, list[PolymorphicKey]],
    before: Ontology,
) -> bool:
    """Whether a join takes a row number or a polymorphic key for a plain key."""
    table, other = profiles[join.table], profiles[join.target]
    column = table.columns[join.columns[0]]
    if before.get(join.id("when")):
        return counts_own_rows(table, column)
    if is_row_number(column) and stem(column.name) != subject(join.target.name):
        return True
    target = Target(other, other.columns[join.target_columns[0]])
    return is_passed_over(table, column, target) or any(key.column == column.name for key in polymorphic[join.table])


def _follows_the_data(earlier: Relation, join: CandidateJoin, revision: Revision) -> bool:
    """Whether a probe looks after the condition of this join, as it does for those that it found."""
    is_own = earlier.id == join.id("join") and revision.lock.creator(earlier.key) == "probe"
    return is_own and earlier.status != "rejected"


def _in_ontology(
    ontology: Ontology, profiles: Mapping[Table, TableProfile]
) -> Iterator[tuple[CandidateJoin, Relation]]:
    """The ontology's joins whose columns are still there, whoever wrote them, each with its relation."""
    tables = {table.id: profile for table, profile in profiles.items()}
    for relation in ontology.all(Relation).values():
        start, end, join = tables.get(relation.from_), tables.get(relation.to), relation.join
        if start and end and join and {*join.from_columns} <= {*start.columns} and {*join.to_columns} <= {*end.columns}:
            yield CandidateJoin(start.table, join.from_columns, end.table, join.to_columns), relation


def _awaits_values(join: CandidateJoin, ontology: Ontology) -> bool:
    """Whether the join was written when its columns were empty, and so has no match rate yet."""
    evidence = ontology.get(join.id("matches"))
    return isinstance(evidence, Evidence) and evidence.expect.min_match is None


def _keep(
    source: Source, table: TableProfile, join: CandidateJoin, relation: Relation, before: Ontology, result: SourceJoins
) -> None:
    """Add a join that the ontology has, unchanged. If it has stopped matching, say so: the data may be at fault."""
    is_active = relation.status == "active"
    result.nodes[join.table].append(relation)
    if is_active:
        result.certain[join.table].append(join)
    if relation.mined:
        result.mined.append(join)
    if is_active and (condition := before.get(join.id("when"))):
        result.nodes[join.table].append(condition)
    evidence = before.get(join.id("matches"))
    if not isinstance(evidence, Evidence):
        return
    verified = verify(evidence, source) if is_active and table.rows else Verification()
    if not verified.holds and not verified.observed and evidence.sampled and not before.get(join.id("when")):
        # A table that has become a view, or has hidden columns now, can give only its first rows.
        on_first_rows = replace(evidence, query=match_query(source, replace(join, sampled=True)))
        if verify(on_first_rows, source).holds:
            evidence, verified = on_first_rows, Verification()
    # Its evidence follows a join that a person has approved or rejected, so that checks do too.
    result.nodes[join.table].append(replace(evidence, status="active" if is_active else "draft"))
    if problem := verified.problem:
        result.warnings.append(f"The join {join} no longer holds. {problem} Mend the data, or reject `{relation.id}`.")
    if verified.failed == "min_match" and verified.observed is not None:
        result.nodes[join.table].append(_broken(join, evidence, verified))


def _broken(join: CandidateJoin, evidence: Evidence, verified: Verification) -> Constraint:
    """The observation by which agents learn that a join has stopped matching."""
    return Constraint(
        id=part_id(evidence.id, Role.BROKEN),
        kind="observation",
        applies_to=tuple(join.table.column(name).id for name in join.columns),
        statement=(
            f"The join {join} was broken at the last probe: {verified.problem} "
            "A query over it loses rows, or puts them under NULL."
        ),
        evidence=(evidence.id,),
    )


def _declared(profile: TableProfile, catalog: Catalog) -> Iterator[CandidateJoin]:
    """The table's foreign keys whose columns all exist."""

    def stored_names(table: Table, names: tuple[str, ...]) -> tuple[str, ...]:
        columns = (catalog.column(table, name) for name in names)
        return tuple(column.name for column in columns if column)

    for key in profile.info.foreign_keys:
        if target := catalog.table(key.target.name, key.target.schema, key.target.catalog):
            own, other = stored_names(profile.table, key.columns), stored_names(target, key.target_columns)
            if len(own) == len(other) == len(key.columns):
                yield CandidateJoin(profile.table, own, target, other, name_score=DECLARED)


def _measure_declared(
    source: Source, profile: TableProfile, join: CandidateJoin, result: SourceJoins
) -> list[CandidateJoin]:
    """A declared key with its rate, if any row matches. Otherwise nothing, and `result` gets what can be said of it."""
    if not all(profile.columns[name].filled for name in join.columns):
        # With no values yet, all that evidence can show is that the join runs.
        evidence = make.runs(join.id("matches"), source.name, match_query(source, join))
        result.nodes[join.table] += [join_relation(join, "many_to_one"), evidence]
        return []
    try:
        join = with_match_rate(source, replace(join, sampled=profile.sampled, percent=profile.percent))
    except QueryError as error:
        result.warnings.append(f"The declared key {join} could not be measured: {error.cause}")
        return []
    if join.rate:
        return [join]
    result.nodes[join.table] += _unmatched_nodes(source, profile, join)
    return []


def _unmatched_nodes(source: Source, profile: TableProfile, join: CandidateJoin) -> list[Node]:
    """The observation that a declared key matches no row, and its evidence."""
    statement = f"The declared key {join} matches no row."
    if any(profile.columns[name].padded for name in join.columns):
        statement += " Its values are padded: try TRIM."
    evidence = make.runs(join.id("matches_none"), source.name, match_query(source, join), observed=0)
    columns = tuple(join.table.column(name).id for name in join.columns)
    observation = Constraint(
        id=join.id("unmatched"), kind="observation", applies_to=columns, statement=statement, evidence=(evidence.id,)
    )
    return [observation, evidence]
