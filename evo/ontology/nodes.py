"""The families of nodes in each layer. Fields are written to YAML in the order given here."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeGuard, get_args

from evo.ontology.names import Role, Table

Layer = Literal["content", "schema", "tools"]
# Fields that say where a node came from, and not what it means.
PROVENANCE = ("mined", "live", "rests_on", "before_round")
LAYERS: tuple[Layer, ...] = get_args(Layer)
Status = Literal["active", "draft", "rejected"]
TermKind = Literal["entity", "dimension", "measure", "metric", "filter", "concept", "topic"]
ConstraintKind = Literal[
    "required_filter",
    "join_condition",
    "right_table",
    "not_additive",
    "history",
    "unit",
    "grain",
    "values",
    "convention",
    "caveat",
    "observation",
]
# Only a person, a document, the gate or the team's own SQL makes one of these active. The exception is the
# condition of a polymorphic key, without which a probe's own join would be false.
RULE_KINDS = ("required_filter", "join_condition", "right_table", "convention")
MinedKind = Literal["habit", "join", "table", "word", "unit", "calendar", "style", "finding"]
ENFORCED: tuple[MinedKind, ...] = ("habit", "join", "table")  # A check warns of SQL that breaks one of these.
# A query that breaks one of these most likely gives a wrong number. Breaking a style only changes its form.
BINDING: tuple[MinedKind, ...] = (*ENFORCED, "unit", "calendar")
SqlKind = Literal[
    "count", "sum", "avg", "extreme", "ratio", "top", "group", "distinct", "join", "date", "today", "fiscal", "list"
]
Cardinality = Literal["many_to_one", "one_to_one", "many_to_many"]
Grain = Literal["day", "week", "month", "quarter", "year"]
Take = Literal["last", "first", "average"]
Weekday = Literal["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
# Built-in fields that a workspace may have declared for itself before they were built in. It then keeps its own.
DECLARABLE = frozenset(
    {"time", "grain", "via", "fill_nulls", "fill_periods", "metricflow", "names", "view"}
    | {"everywhere", "take", "per", "valid", "calendar", "shards"}
)
FORMULA_PART = re.compile(r"\{([^{}]+)\}")

# The field that holds the id, the id, and the families that it may belong to.
Reference = tuple[str, str, tuple[str, ...]]


@dataclass(frozen=True, kw_only=True)
class Mined:
    """What the team's SQL shows for a node. Queries that differ only in their literals count once."""

    kind: MinedKind
    follow: int  # How many queries follow the rule.
    of: int  # How many queries it applies to.
    shown_by: tuple[str, ...] = ()  # The ids of questions, or places in a log.
    against: tuple[str, ...] = ()
    logged: bool = False  # It comes from a query log, and not from accepted SQL.
    doubt: str = ""  # Why it is only a draft.


@dataclass(frozen=True, kw_only=True)
class Live:
    """A node came through `feedback`: as a person's correction, or as their agent's proposal."""

    kind: Literal["correction", "proposal"]
    contradicts: tuple[str, ...] = ()  # The ids of the rules and verified queries that it is at odds with.
    doubt: str = ""  # Why it is only a draft.


@dataclass(frozen=True, kw_only=True)
class Calendar:
    """How the team counts time. What it leaves empty, another calendar may say."""

    fiscal_year_starts: str = ""  # A month and a day: "02-01".
    fiscal_year_named: Literal["start", "end"] | None = None  # For the year in which it starts, or ends.
    week_starts: Weekday | None = None
    time_zone: str = ""  # The zone in which days are cut: "America/New_York".
    stored_in: str = ""  # The zone of timestamps that have none.
    today: str = ""  # A fixed day, for data that has stopped: "2026-06-30".
    time_spine: str = ""  # The term of dbt's list of days, over which the periods of a `metricflow` metric run.


@dataclass(frozen=True, kw_only=True)
class Shards:
    """Tables that are one table, cut up by the date in their names."""

    pattern: str  # "events_{YYYYMMDD}"
    spans: tuple[str, ...]  # The dates that have a table, as the names spell them: "20240301..20240330".
    uneven: bool = False  # They do not all have the same columns.


@dataclass(frozen=True, kw_only=True)
class Node:
    family: ClassVar[str]
    layer: ClassVar[Layer] = "content"
    refers: ClassVar[dict[str, tuple[str, ...]]] = {}

    id: str
    status: Status = "active"
    mined: Mined | None = None
    live: Live | None = None
    rests_on: tuple[str, ...] = ()  # The questions that it was written from. It is hidden while they are scored.
    # If a round changed the node and did not make it, the earlier value of each changed field.
    before_round: dict[str, Any] = field(default_factory=dict)
    extra: dict[str, Any] = field(default_factory=dict)  # Fields that the schema layer declares.

    @property
    def key(self) -> tuple[Layer, str]:
        return self.layer, self.id

    def references(self) -> Iterator[Reference]:
        for name, families in self.refers.items():
            value = getattr(self, name)
            if isinstance(value, str):
                yield name.rstrip("_"), value, families
            elif value:
                for target in value:
                    yield name, target, families


@dataclass(frozen=True, kw_only=True)
class Term(Node):
    family = "terms"
    refers: ClassVar = {"members": ("terms",), "via": ("relations", "terms"), "evidence": ("evidence",)}

    kind: TermKind
    name: str
    aliases: tuple[str, ...] = ()
    definition: str = ""
    formula: str = ""  # A metric made of others: "{net_revenue} / {order_count}".
    members: tuple[str, ...] = ()  # The tables and terms of a topic.
    # The date that a metric is counted on: a column of its table, or a term. On an entity, that of all its metrics.
    time: str = ""
    grain: Grain | None = None  # The period that each value of a date stands for, or a metric's usual one.
    via: tuple[str, ...] = ()  # The joins to take where several paths fit.
    fill_nulls: float | None = None  # A metric's value where it would be NULL.
    fill_periods: bool = False  # A metric has a row for a period with no data, too.
    metricflow: bool = False  # Where MetricFlow computes a metric in another way than evo, its way is taken.
    evidence: tuple[str, ...] = ()

    def references(self) -> Iterator[Reference]:
        yield from super().references()
        if self.formula:
            yield from (("formula", part, ("terms",)) for part in FORMULA_PART.findall(self.formula))


@dataclass(frozen=True, kw_only=True)
class Mapping(Node):
    family = "mappings"
    refers: ClassVar = {"term": ("terms",), "evidence": ("evidence",)}

    term: str
    source: str
    catalog: str = ""
    schema: str = ""
    table: str = ""
    column: str = ""
    type: str = ""
    expression: str = ""
    document: str = ""
    passage: str = ""
    names: tuple[str, ...] = ()  # What it is called within its table, in a name such as `listing__country`.
    view: bool = False
    shards: Shards | None = None  # The table is one of these, and stands for them all.
    personal: bool = False  # The column looks personal, so its values stay out of git.
    evidence: tuple[str, ...] = ()

    @property
    def place(self) -> Table:
        return Table(self.source, self.table, self.schema, self.catalog)


@dataclass(frozen=True, kw_only=True)
class Constraint(Node):
    family = "constraints"
    refers: ClassVar = {
        "applies_to": ("terms", "mappings"),
        "joined_to": ("terms",),
        "instead_of": ("terms",),
        "via": ("relations", "terms"),
        "evidence": ("evidence",),
    }

    kind: ConstraintKind
    applies_to: tuple[str, ...] = ()
    source: str = ""  # With no `applies_to`, it holds for this whole source.
    when: tuple[SqlKind, ...] = ()  # It holds only for these kinds of SQL.
    statement: str
    catalog: str = ""
    schema: str = ""
    table: str = ""
    filter: str = ""
    written_as: str = ""  # How the team writes it in SQL. It is shown, and never run.
    # The key of a grain, or of what a history has versions of; the table's own columns in a join that has a
    # condition; or what must not be added across.
    columns: tuple[str, ...] = ()
    joined_to: tuple[str, ...] = ()  # The tables whose joins have the condition.
    instead_of: tuple[str, ...] = ()  # The like tables that are not to be read.
    everywhere: bool = False  # A table's filter also holds for every metric that can reach the table.
    via: tuple[str, ...] = ()  # The joins by which a filter reaches its table.
    take: Take | None = None  # Which of a period's values a balance has.
    per: tuple[str, ...] = ()  # The columns each of whose values has a last or first date of its own.
    valid: tuple[str, ...] = ()  # The columns of a history that say from when a row holds, and when it no longer does.
    calendar: Calendar | None = None
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Join:
    from_columns: tuple[str, ...]
    to_columns: tuple[str, ...]
    cardinality: Cardinality


@dataclass(frozen=True, kw_only=True)
class Relation(Node):
    """A typed link between two terms.

    A hierarchy runs from child to parent, a composition from part to whole, and a derivation from result to input.
    """

    family = "relations"
    refers: ClassVar = {"from_": ("terms",), "to": ("terms",), "evidence": ("evidence",)}

    type: str
    from_: str
    to: str
    statement: str = ""
    join: Join | None = None
    evidence: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Expect:
    """What a query's result must show. With nothing set, the query only has to run."""

    runs: bool = False
    unique: bool = False  # No row comes twice.
    contains: tuple[Any, ...] = ()  # The first column holds each of these.
    codes: tuple[Any, ...] = ()  # The first column holds these and no others.
    min_match: float | None = None  # The one value returned, a share from 0 to 1, is at least this.
    quote: str = ""  # The text returned holds these words.

    @property
    def listed(self) -> tuple[Any, ...]:
        return self.codes or self.contains


@dataclass(frozen=True, kw_only=True)
class Evidence(Node):
    family = "evidence"

    kind: Literal["probe", "example"] = "probe"
    source: str
    question: str = ""
    query: str
    expect: Expect = Expect()
    sampled: bool = False  # `expect` was drawn from part of the table.
    observed: Any = None


_ONLY_RUNS = Expect(runs=True)


def is_local_list(node: Node | None) -> TypeGuard[Evidence]:
    """Whether a node is a code list whose values stay out of git. It holds only the query that gives them."""
    if not isinstance(node, Evidence) or not node.expect.runs:
        return False
    return node.id.endswith(f":{Role.CODES}") and node.expect == _ONLY_RUNS


def is_example(node: Node | None) -> TypeGuard[Evidence]:
    """Whether a node is a verified query."""
    return isinstance(node, Evidence) and node.kind == "example"


@dataclass(frozen=True, kw_only=True)
class RelationType(Node):
    family = "relation_types"
    layer = "schema"

    description: str = ""
    from_kinds: tuple[TermKind, ...] = ()  # Empty allows any kind.
    to_kinds: tuple[TermKind, ...] = ()
    acyclic: bool = False
    transitive: bool = False
    inverse: str = ""  # Serve each relation from its other end too, under this name.
    inherit_constraints: bool = False  # `from` obeys the constraints of `to`.


@dataclass(frozen=True, kw_only=True)
class Field(Node):
    """A field that content nodes may carry beside the built-in ones. Its id is its name."""

    family = "fields"
    layer = "schema"

    of: tuple[Literal["terms", "mappings", "constraints", "relations", "evidence"], ...]
    description: str = ""
    type: Literal["text", "number", "boolean", "list"] = "text"
    from_evidence: Literal["observed", "query"] | None = None  # Computed when served, and never written.


@dataclass(frozen=True, kw_only=True)
class Description(Node):
    """What the agent reads about the built-in tool of this id, or the text of the `manifest`."""

    family = "descriptions"
    layer = "tools"

    text: str


@dataclass(frozen=True, kw_only=True)
class Setting(Node):
    family = "settings"
    layer = "tools"

    value: bool | float


@dataclass(frozen=True, kw_only=True)
class Parameter:
    name: str
    type: Literal["text", "integer", "number", "boolean", "date"]
    description: str = ""
    default: Any = None


@dataclass(frozen=True, kw_only=True)
class SavedQuery(Node):
    """A read-only query that is offered as a tool of its own. `:name` in the SQL stands for a parameter."""

    family = "queries"
    layer = "tools"

    description: str
    source: str
    sql: str
    parameters: tuple[Parameter, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Skill(Node):
    """An analyst's procedure, in prose. It has a SKILL.md of its own, and its id is the `name` there."""

    family = "skills"
    layer = "tools"

    description: str = ""
    triggers: str = ""  # The words that call for it: "why drop/fall, root cause".
    steps: str = ""
    license: str = ""
    compatibility: str = ""
    metadata: dict[str, str] = field(default_factory=dict)


_CLASSES = (Term, Mapping, Constraint, Relation, Evidence, RelationType, Field, Description, Setting, SavedQuery, Skill)
FAMILIES: dict[str, type[Node]] = {cls.family: cls for cls in _CLASSES}
YAML_FAMILIES = {name: cls for name, cls in FAMILIES.items() if cls is not Skill}
