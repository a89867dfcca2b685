"""How an engine's SQL departs from the standard, where sqlglot does not know or gets it wrong.

Each file in `evo/sources/engines/` states its own. Code asks for a capability, and never for a dialect's name.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlglot import exp


@dataclass(frozen=True, kw_only=True)
class DateTemplates:
    """SQL for dates. `{0}` is a date or a timestamp, and `{1}` a whole number unless it is said otherwise."""

    add_days: str = "CAST({0} + INTERVAL '1' DAY * {1} AS DATE)"
    add_months: str = "CAST({0} + INTERVAL '1' MONTH * {1} AS DATE)"  # It must not run over into the next month.
    add_minutes: str = "({0} + INTERVAL '1' MINUTE * {1})"
    greatest: str = "GREATEST"
    in_utc: str = "({0} AT TIME ZONE 'UTC')"  # From a timestamp with a zone to one without.
    # A timestamp without a zone, from the zone `{1}` to the zone `{2}`. Empty if the engine may not know zones by name.
    between_zones: str = "({0} AT TIME ZONE {1} AT TIME ZONE {2})"


@dataclass(frozen=True, kw_only=True)
class JsonTemplates:
    """SQL for the keys of JSON objects."""

    # `{0}` is a column.
    printed: str = ""  # One of a JSON type, as text. Empty if a cast does that.
    parsed: str = "{0}"  # One of text, as JSON.
    if_valid: str = "CASE WHEN JSON_VALID({0}) THEN {0} END"  # One of text, with NULL for what is no JSON.
    # `{0}` is a key, and the steps make a path.
    step: str = ".{0}"
    odd_step: str = '."{0}"'  # For a key that is no plain word.
    last_step: str = ""  # Empty if it is like the others.
    # The scalar at the path `{1}` in `{0}`.
    text: str = "JSON_VALUE({0}, '${1}')"
    # `{0}` is that scalar.
    integer: str = "CAST({0} AS BIGINT)"
    number: str = "CAST({0} AS DOUBLE)"
    boolean: str = "({0} = 'true')"


@dataclass(frozen=True, kw_only=True)
class Capabilities:
    """The defaults describe standard SQL."""

    # Types.
    enforces_types: bool = True  # If not, a column may hold a value of any type, whatever it is declared as.
    has_date_types: bool = True  # If not, dates are kept as ISO text.
    # Types that sqlglot cannot parse, in lower case and without arguments, each with a like type that it can.
    type_aliases: Mapping[str, str] = field(default_factory=dict)
    # A UNION settles its types two branches at a time, and takes a column that is NULL in both for text.
    types_unions_pairwise: bool = False

    mixes_zoned_times: bool = True  # A timestamp with a zone can be compared with a date, or with one that has none.
    enforces_keys: bool = True  # If not, a declared primary key may repeat.

    # Reading a query. Most of these are ways to reach data, which the guard of `hidden` must know of.
    unknown_quoted_name_is_text: bool = False  # "x" is the text 'x' where no column has that name.
    runs_comments: bool = False  # What is in a `/*! … */` comment is run.
    attributes_call_functions: bool = False  # `x.f` is `f(x)` where x has no such column.
    reads_table_after_in: bool = False  # `x IN t` reads the table t.
    ctes_are_always_recursive: bool = False  # A CTE sees itself and later ones, even without RECURSIVE.
    dummy_tables: tuple[str, ...] = ()  # Names that may follow FROM and hold no data, in lower case.

    # Writing a query, where sqlglot's SQL would fail or give other values.
    casts: Mapping[str, str] = field(default_factory=dict)  # What to write after AS, by sqlglot's name of the type.
    # By grain, the SQL for the first day of the period that holds the date `{0}`. Weeks start on Monday.
    date_truncation: Mapping[str, str] = field(default_factory=dict)
    date_templates: DateTemplates = DateTemplates()
    # Rewrites one node of a query from another dialect, before sqlglot translates the query into this one.
    translate: "Callable[[exp.Expr], exp.Expr] | None" = None
    json: JsonTemplates = JsonTemplates()
    # What follows FROM to read about `{percent}` in 100 rows of `{table}`, under the alias `t`. They must come from all
    # over the table, and be the same rows each time. Empty if the engine cannot, and a probe then reads the first rows.
    # One that bills by the scan gives even a sample that varies, since its first rows cost as much as all.
    sample: str = ""
    # A whole number that changes with any of the values `{0}`, which commas separate. Empty if a scan is too dear.
    row_hash: str = ""


_STANDARD = Capabilities()
_declared: dict[str, Capabilities] = {}


def declare_capabilities(dialect: str, capabilities: Capabilities) -> None:
    """Called for each engine when the engines are listed, which is before any source can name its dialect."""
    _declared[dialect] = capabilities


def capabilities_of(dialect: str) -> Capabilities:
    """Those of the engine that speaks this dialect. A dialect with no engine is taken for standard SQL."""
    return _declared.get(dialect, _STANDARD)
