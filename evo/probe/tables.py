"""The nodes of one table: its entity, its columns, its key and its code lists."""

from collections.abc import Collection, Iterator
from typing import Any

from evo.evidence import make
from evo.evidence.joins import key_query
from evo.ontology.names import Role, part_id
from evo.ontology.nodes import Constraint, Evidence, Mapping, Node, Term
from evo.ontology.ontology import Ontology
from evo.privacy.marking import comment_quotes_a_value
from evo.probe.units import is_stamp
from evo.sources.cells import plain
from evo.sources.profile import MAX_CODE_LENGTH, MAX_CODES, STAND_INS, ColumnProfile, TableProfile
from evo.sql.capabilities import capabilities_of
from evo.sql.datatypes import is_varying_text
from evo.sql.write import as_text, quote_table, ref
from evo.text.english import vocabulary
from evo.text.identifiers import humanize, names_a_key, words
from evo.workspace.revision import Revision

_CODED = vocabulary("status state st type typ kind code cd flag flg class category cat tier level priority is has")
_LABELS = _CODED | vocabulary("year yr month quarter week day zip zipcode postcode phone version rank")


def table_nodes(
    profile: TableProfile, dialect: str, joined: Collection[str], documents: Collection[str], revision: Revision
) -> Iterator[Node]:
    """A table's terms, mappings, grain and evidence.

    `joined` names the columns that point at other rows, and so are neither measures nor codes. `documents` names
    those of JSON, whose keys have the codes.
    """
    table, before = profile.table, revision.ontology
    rows = f"{quote_table(table, dialect)} t"
    where: dict[str, Any] = {
        "source": table.source,
        "catalog": table.catalog,
        "schema": table.schema,
        "table": table.name,
    }
    exists = part_id(table.id, Role.COLUMNS)
    kept = (name for name, column in profile.columns.items() if not revision.was_deleted(column.column.id))
    listed = ", ".join(ref(name, dialect) for name in kept) or "1"
    yield Term(
        id=table.id, kind="entity", name=humanize(table.name), definition=_definition(profile.info.comment, table.name)
    )
    yield Mapping(id=part_id(table.id, Role.TABLE), term=table.id, view=profile.info.view, evidence=(exists,), **where)
    yield make.runs(exists, table.source, f"SELECT {listed} FROM {rows} LIMIT 1")
    if profile.key:
        unique = part_id(table.id, Role.UNIQUE)
        statement = f"One row per {' and '.join(profile.key)}."
        yield Constraint(
            id=part_id(table.id, Role.GRAIN),
            kind="grain",
            applies_to=(table.id,),
            statement=statement,
            columns=profile.key,
            evidence=(unique,),
        )
        yield make.unique(unique, table.source, key_query(table, profile.key, dialect))
    for name, column in profile.columns.items():
        id = column.column.id
        codes = None
        if name not in joined and name not in documents:
            codes = code_list(id, _listed_as(column, dialect), column, profile, dialect, before)
        yield Term(
            id=id,
            kind="measure" if is_measure(column, profile, joined) else "dimension",
            name=humanize(name),
            definition="" if comment_quotes_a_value(column) else _definition(column.info.comment, name),
        )
        yield Mapping(
            id=part_id(id, Role.COLUMN),
            term=id,
            column=name,
            type=column.info.type,
            personal=column.personal,
            evidence=(exists, codes.id) if codes else (exists,),
            **where,
        )
        if codes:
            yield codes


def is_measure(column: ColumnProfile, profile: TableProfile, joined: Collection[str]) -> bool:
    identifies = column.name in joined or column.name in profile.key or names_a_key(column.name)
    return _adds_up(column) and not identifies


def _definition(comment: str, name: str) -> str:
    """A comment as a definition. Empty if it only repeats the name."""
    return "" if set(words(comment)) <= {"the", *words(name)} else comment.strip()


def _adds_up(column: ColumnProfile) -> bool:
    """Whether a column holds amounts, and not labels, flags or timestamps that happen to be numbers."""
    parts = words(column.name)
    label = column.has_leading_zeros or (bool(parts) and (parts[-1] in _LABELS or parts[0] in ("is", "has", "year")))
    return column.numeric and not label and not column.personal and not is_stamp(column) and not _is_flag(column)


def _is_flag(column: ColumnProfile) -> bool:
    return column.filled >= 10 and set(column.common) == {0, 1}


def _listed_as(column: ColumnProfile, dialect: str) -> str:
    """The SQL for a column's values as its profile read them. A cast drops the padding of a CHAR(n)."""
    name = ref(column.name, dialect)
    needs_cast = capabilities_of(dialect).enforces_types and not is_varying_text(column.info.type, dialect)
    return as_text(name, dialect) if column.kind == "text" and needs_cast else name


def code_list(
    term: str, sql: str, column: ColumnProfile, profile: TableProfile, dialect: str, before: Ontology
) -> Evidence | None:
    """The evidence that lists the codes of a column or a JSON key, if it has a short list of values that repeat.

    Once it has such evidence, it keeps it for as long as the list is short.
    """
    id, counts = part_id(term, Role.CODES), column.common
    earlier = before.get(id)
    if column.personal or not 0 < column.distinct == len(counts) <= MAX_CODES or column.longest > MAX_CODE_LENGTH:
        return None
    if not earlier and not _is_coded(column):
        return None
    values = tuple(map(plain, sorted(counts, key=lambda value: (isinstance(value, str), value))))
    query = f"SELECT {sql}, COUNT(*) FROM {quote_table(profile.table, dialect)} t GROUP BY 1"
    observed = {str(value): count for value, count in counts.items()}
    if profile.sampled:
        return make.contains(id, profile.table.source, query, values, observed=observed, sampled=True)
    return make.codes(id, profile.table.source, query, values, observed=observed)


def _is_coded(column: ColumnProfile) -> bool:
    looks_coded = bool(_CODED & set(words(column.name))) or _is_flag(column)
    if column.kind == "integer" and not looks_coded:
        return False
    spelt_as_codes = column.has_leading_zeros or any(_is_a_word_or_a_sign(str(value)) for value in column.common)
    if not looks_coded and (names_a_key(column.name) or not spelt_as_codes):
        return False
    return column.filled >= (1.5 if looks_coded else 3) * column.distinct


def _is_a_word_or_a_sign(text: str) -> bool:
    """A `-` alone is none, since it stands for a missing value among dates and numbers too."""
    if any(map(str.isalpha, text)):
        return True
    return bool(text.strip()) and not any(map(str.isdigit, text)) and text.strip() not in STAND_INS
