"""Columns of different sources that hold the same values. Each pair is suggested as a draft `equivalence`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from evo.evidence import make
from evo.ontology.names import Column, Role, Table, part_id
from evo.ontology.nodes import Node, Relation
from evo.probe.labels import Labels, folded, is_telling
from evo.probe.survey import Survey
from evo.sources.registry import Sources
from evo.sql.write import quote_table, ref
from evo.text.identifiers import stem, subject
from evo.wording import count
from evo.workspace.revision import Revision

MAX_DRAFTS = 30
MAX_FOR_A_COLUMN = 3  # In each other source.
_MAX_HOLDERS = 50  # A value that more lists than this hold tells nothing.
_MAX_ALIKE = 20  # Of a source's columns with one list, so many are compared.
_Values = frozenset[str]


class _Pair(NamedTuple):
    rank: tuple[bool, float]  # The lowest is the best.
    column: Column  # In the source with fewer tables, such as a sheet.
    other: Column

    @property
    def id(self) -> str:
        return part_id(self.column.id, f"{Role.SAME}.{self.other.id}")


def waiting_equivalences(revision: Revision) -> list[Relation]:
    """The probe's suggestions that are still drafts."""
    drafts = (each for each in revision.ontology.all(Relation).values() if each.status == "draft")
    return [each for each in drafts if each.type == "equivalence" and revision.lock.creator(each.key) == "probe"]


def suggest_equivalences(revision: Revision, sources: Sources, surveys: Sequence[Survey], labels: Labels) -> list[Node]:
    """Adds the drafts to the surveys' files, and returns the nodes of those that the values no longer bear out."""
    by_source = {survey.source: survey for survey in surveys}
    tables = {table.id: table for survey in surveys for table in survey.tables}
    values = _found_elsewhere_too(tables, labels)
    values = {column: own for column, own in values.items() if not _is_dismissed(revision, column)}
    sizes = {survey.source: (len(survey.tables), survey.source) for survey in surveys}
    decided = _decided(revision)
    pairs = [pair for pair in _best(_pairs(values, sizes)) if frozenset((pair.column.id, pair.other.id)) not in decided]
    pairs = [pair for pair in pairs if not revision.was_deleted(pair.id)]
    if left_out := pairs[MAX_DRAFTS:]:
        words = count(len(left_out), "more pair")
        surveys[0].warnings.append(f"{words} of columns in different sources may be the same. Decide the drafts first.")
    earlier = {frozenset((draft.from_, draft.to)): draft for draft in waiting_equivalences(revision)}
    for pair in pairs[:MAX_DRAFTS]:
        draft = earlier.pop(frozenset((pair.column.id, pair.other.id)), None)
        _add(by_source, tables, _with_evidence(draft, revision) if draft else _nodes(pair, values, sources))
    stale = []
    for draft in earlier.values():
        if any(_is_unknown(end, by_source, tables, labels, revision) for end in (draft.from_, draft.to)):
            _add(by_source, tables, _with_evidence(draft, revision))
        else:
            stale += _with_evidence(draft, revision)
    return stale


def _found_elsewhere_too(tables: Mapping[str, Table], labels: Labels) -> dict[Column, list[str]]:
    """The columns that share a value with another source. Most do not, and need no closer look."""
    ids = tables.keys() & labels.keys()
    held: dict[str, set[str]] = defaultdict(set)
    for id in ids:
        held[tables[id].source].update(*labels[id].values())
    folds = {value: folded(value) for own in held.values() for value in own}
    sources_with = Counter(fold for own in held.values() for fold in {folds[value] for value in own})
    shared = {value for value, fold in folds.items() if sources_with[fold] > 1 and is_telling(value)}
    return {
        tables[id].column(name): own for id in ids for name, own in labels[id].items() if not shared.isdisjoint(own)
    }


def _pairs(values: Mapping[Column, list[str]], sizes: Mapping[str, tuple[int, str]]) -> Iterator[_Pair]:
    """Lists are found through their values, and each is compared once, however many columns hold it."""
    columns: dict[tuple[str, _Values], list[Column]] = defaultdict(list)
    for column in sorted(values):
        columns[column.table.source, frozenset(map(folded, filter(is_telling, values[column])))].append(column)
    holders = defaultdict(list)
    for source, own in columns:
        for value in own:
            holders[value].append((source, own))
    for (source, own), alike in columns.items():
        lists = (each for value in own if len(holders[value]) <= _MAX_HOLDERS for each in holders[value])
        for (far, theirs), shared in Counter(each for each in lists if sizes[each[0]] > sizes[source]).items():
            for column in alike[:_MAX_ALIKE]:
                for other in columns[far, theirs][:_MAX_ALIKE]:
                    is_named_alike = not _words(column).isdisjoint(_words(other))
                    if _overlap_enough(shared, len(own), len(theirs), is_named_alike):
                        yield _Pair((not is_named_alike, -shared / len(own | theirs)), column, other)


def _overlap_enough(shared: int, one: int, other: int, is_named_alike: bool) -> bool:
    if is_named_alike:
        return shared >= 2 and shared >= 0.6 * min(one, other)
    return shared >= 3 and shared >= 0.75 * min(one, other) and (shared >= 5 or shared >= max(one, other) / 2)


def _words(column: Column) -> set[str]:
    """What a column is about: `regions.name` is about a region."""
    return set(stem(column.name)) - {"name", "label", "title", "type", "value"} or set(subject(column.table.name))


def _best(pairs: Iterator[_Pair]) -> Iterator[_Pair]:
    taken: Counter[tuple[Column, str]] = Counter()
    for pair in sorted(pairs):
        taken[pair.column, pair.other.table.source] += 1
        if taken[pair.column, pair.other.table.source] <= MAX_FOR_A_COLUMN:
            yield pair


def _is_dismissed(revision: Revision, column: Column) -> bool:
    terms = {id: revision.ontology.get(id) for id in (column.id, column.table.id)}
    return any(term.status == "rejected" if term else revision.was_deleted(id) for id, term in terms.items())


def _decided(revision: Revision) -> set[frozenset[str]]:
    """The pairs of terms about which somebody has written an equivalence, or has decided a draft."""
    waiting = {draft.id for draft in waiting_equivalences(revision)}
    relations = (each for each in revision.ontology.all(Relation).values() if each.type == "equivalence")
    return {frozenset((each.from_, each.to)) for each in relations if each.id not in waiting}


def _nodes(pair: _Pair, values: Mapping[Column, list[str]], sources: Sources) -> list[Node]:
    """They count values and quote none, since a column may be personal without looking so."""
    column, other = pair.column, pair.other
    own, theirs = values[column], values[other]
    equal = len(set(own).intersection(theirs))
    alike = len(set(map(folded, own)).intersection(map(folded, theirs)))
    place = f"{other} in {other.table.source}"
    statement = f"When this was suggested, {alike} of the {len(own)} values seen in {column} were also in {place}."
    if equal < alike:
        statement += f" {alike - equal} differed in case or padding, which `metric` does not match."
    evidence = []
    for role, end in (("from", column), ("to", other)):
        dialect = sources.dialect(end.table.source)
        query = f"SELECT COUNT(DISTINCT {ref(end.name, dialect)}) FROM {quote_table(end.table, dialect)} t"
        evidence.append(make.runs(part_id(pair.id, role), end.table.source, query, observed=len(values[end])))
    relation = Relation(
        id=pair.id,
        status="draft",
        type="equivalence",
        from_=column.id,
        to=other.id,
        statement=statement,
        evidence=tuple(each.id for each in evidence),
    )
    return [relation, *evidence]


def _with_evidence(draft: Relation, revision: Revision) -> list[Node]:
    own = (id for id in draft.evidence if id.startswith(f"{draft.id}:"))
    return [draft, *filter(None, map(revision.ontology.get, own))]


def _table_id(column: str) -> str:
    return column.rpartition(".")[0]


def _is_unknown(
    column: str, surveys: Mapping[str, Survey], tables: Mapping[str, Table], labels: Labels, revision: Revision
) -> bool:
    """Whether a column's values have not been seen here, as in a new clone, or its source cannot be reached."""
    source = column.partition(".")[0]
    if source not in surveys:
        return source in revision.config.sources
    return _table_id(column) in tables and _table_id(column) not in labels


def _add(surveys: Mapping[str, Survey], tables: Mapping[str, Table], nodes: list[Node]) -> None:
    """A draft goes in the file of the table that it starts from."""
    draft = nodes[0]
    if isinstance(draft, Relation) and (table := tables.get(_table_id(draft.from_))):
        surveys[table.source].files.append(((table.source, *table.parts), nodes))
