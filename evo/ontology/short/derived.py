"""What the short spelling leaves out, and how it is worked out.

Stored workspaces rely on every text that is made here, and the lock file holds their hashes. So none may ever change,
and none may depend on a library, an engine or the code of the probe. A node that differs is written out.
"""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from evo.ontology.names import Table, root_id

Data = dict[str, Any]  # A node or an entry, as plain data.

LOCAL = "local"  # In place of the codes of a list that stays out of git.
SQL_TERMS = {"metrics": "metric", "filters": "filter", "measures": "measure", "dimensions": "dimension"}
RULE_LISTS = {"rules": "convention", "findings": "observation"}  # With the kind that their items have.
SECTIONS = ("columns", *SQL_TERMS, *RULE_LISTS)
PLACE = ("source", "catalog", "schema", "table")
# The keys that an entry has beside the fields of its term.
FILE_KEYS = ("version", *PLACE, "quoted", "quote_with", "sample", *SECTIONS)
TABLE_KEYS = ("key", "view", "shards", "mapping", "term")
COLUMN_KEYS = (
    *("type", "personal", "names", "joins", "codes", "contains", "seen", "select", "unit", "dates_seen"),
    *("mapping", "term"),
)
SQL_TERM_KEYS = (*PLACE, "sql", "checked", "shown_by", "mapping", "term")
INHERITED = ("status", "rests_on")  # The mapping of a term with SQL has its term's.

_MINED_KINDS = {"required_filter": "habit", "join_condition": "join", "right_table": "table", "unit": "unit"}
_REF = r"""t\.(\w+|"([^"]|"")*"|`([^`]|``)*`)"""
_LISTING = re.compile(rf"SELECT (1|{_REF}(, {_REF})*) FROM .+ t LIMIT 1")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Queries:
    """The queries behind the standard claims about a table."""

    table: Table
    quoted: frozenset[str] = frozenset()  # The plain names that SQL must quote all the same.
    quote_with: str = '"'
    sample: str = ""  # What follows FROM to read a sample of the table.

    def columns(self, names: Iterable[str]) -> str:
        return f"SELECT {self.refs(names) or '1'} FROM {self._rows(self.table)} t LIMIT 1"

    def select(self, values: str) -> str:
        return f"SELECT {values} FROM {self._rows(self.table)} t"

    def codes(self, value: str) -> str:
        return f"{self.select(f'{value}, COUNT(*)')} GROUP BY 1"

    def dates(self, name: str) -> str:
        return self.select(f"MIN({self.refs([name])}) AS starts, MAX({self.refs([name])}) AS reaches")

    def trial(self, sql: str) -> str:
        return f"SELECT {sql} FROM (SELECT * FROM {self._rows(self.table)} LIMIT 1000) {self._name(self.table.name)}"

    def match_rate(self, columns: Sequence[str], target: Table, target_columns: Sequence[str], sampled: bool) -> str:
        own = [f"f.{self._name(name)}" for name in columns]
        other = [f"t.{self._name(name)}" for name in target_columns]
        rows = (
            f"(SELECT {self.refs(columns)} FROM {self.sample})" if sampled and self.sample else self._rows(self.table)
        )
        return (
            f"SELECT AVG(CASE WHEN {other[0]} IS NULL THEN 0 ELSE 1e0 END) FROM {rows} f"
            f" LEFT JOIN (SELECT DISTINCT {', '.join(other)} FROM {self._rows(target)} t) t"
            f" ON {' AND '.join(f'{a} = {b}' for a, b in zip(own, other))}"
            f" WHERE {' AND '.join(f'{name} IS NOT NULL' for name in own)}"
        )

    def refs(self, names: Iterable[str]) -> str:
        return ", ".join(f"t.{self._name(name)}" for name in names)

    def _rows(self, table: Table) -> str:
        return ".".join(map(self._name, table.parts))

    def _name(self, name: str) -> str:
        if is_plain(name) and name not in self.quoted:
            return name
        return self.quote_with + name.replace(self.quote_with, self.quote_with * 2) + self.quote_with


def is_listing(query: str) -> bool:
    """Whether a query is one that `Queries.columns` could have made."""
    return bool(_LISTING.fullmatch(query))


def place_in(listing: str, ref: str) -> int:
    """A sort key for a column, spelt as `t.name`, by where such a query lists it. Those that it lacks come last."""
    text = listing.replace(" FROM ", ", ") + ", "
    return text.find(f" {ref}, ") % (len(text) + 1)


def is_plain(name: str) -> bool:
    return name.isascii() and name.isidentifier()


def default_name(name: str) -> str:
    """`unit_price`, `UnitPrice` and `UNIT_PRICE` all give "Unit price"."""
    words = name.replace("_", " ").split()
    if is_plain(name):
        words = words if name.islower() else _HUMP.sub(" ", " ".join(words)).split()
        words = [word if word.isupper() and not name.isupper() else word.lower() for word in words]
    text = " ".join("ID" if word == "id" else word for word in words)
    return text[:1].upper() + text[1:] or name


def least_match(rate: float | None) -> float:
    """The match rate under which a join fails its check: 5 to 10 points lower, so that only a real break counts."""
    if rate is None:
        return 0.95
    if rate < 0.15:
        return float(f"{rate / 2:.1g}")
    return math.floor((rate - 0.05) * 20 + 1e-9) / 20


def unit_statement(unit: str) -> str:
    return unit if unit.endswith(".") else f"In {unit}."


def subject_of(id: str, table: Table | None) -> list[str]:
    """What a rule in a table's file applies to: the column that its id starts with, or else the table."""
    if table is None:
        return []
    return [root_id(id) if ":" in id and id.startswith(f"{table.id}.") else table.id]


def support(kind: str, shown_by: Sequence[Any]) -> Data:
    """The `mined` of a node of this kind that these questions show, and that none goes against."""
    mined_kind = "word" if kind in SQL_TERMS.values() else _MINED_KINDS.get(kind, "style")
    return {"kind": mined_kind, "follow": len(shown_by), "of": len(shown_by), "shown_by": list(shown_by)}


def place_of(table: Table) -> Data:
    return {key: value for key, value in zip(PLACE, (table.source, table.catalog, table.schema, table.name)) if value}
