"""Claims and mappings against today's data. One cause gives one finding, however many nodes meet it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache

from sqlglot import exp

from evo.build.personal import decided, looks_personal
from evo.build.privacy import Privacy
from evo.errors import EvoError, QueryError
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Constraint, Evidence, Mapping, Node, Relation, SavedQuery
from evo.ontology.patch import Edit
from evo.review.findings import Fault, Finding
from evo.review.impact import Dependents
from evo.review.lint import UNPUBLISH
from evo.review.statements import Statement, needs, source_of, statement
from evo.review.structure import MEND, Structure
from evo.sources.claims import ClaimResult, verify
from evo.sources.registry import Sources
from evo.sources.sql import literal, parse_query, quote_table
from evo.sources.usage import usage
from evo.tools.graph import Graph
from evo.wording import count, listed
from evo.workspace.config import CONFIG
from evo.workspace.revision import Revision
from evo.workspace.yaml_text import load_versioned

PARALLEL = 4
_FIELDS = {"missing_table": "table", "missing_column": "column", "type_changed": "type", "missing_passage": "passage"}
_OR_ACCEPT = "Mend the data or, if this is meant, run `evo probe`."


def drift(revision: Revision, graph: Graph, sources: Sources, nodes: Sequence[Node], whole: bool) -> Iterator[Finding]:
    """`whole` says that these are all the nodes, so that every source is opened and what is new in it is told."""
    by_source: dict[str, list[Node]] = {name: [] for name in sources if whole}
    for node in nodes:
        if name := source_of(node, graph):
            by_source.setdefault(name, []).append(node)
    for name, own in by_source.items():
        line = load_versioned(revision.files[CONFIG], CONFIG)["sources"].lines[name]
        try:
            audit = _Audit(revision, graph, sources, name)
            yield from audit.findings(own)
            yield from audit.private_values([*own, *(node for node in nodes if not source_of(node, graph))])
            yield from audit.news(line) if whole else ()
        except EvoError as error:
            message = f"The source `{name}` cannot be reached, so its claims are unchecked. {error.cause} {error.fix}"
            yield Finding("error", "unreachable", message.strip(), None, CONFIG, line)


class _Audit:
    def __init__(self, revision: Revision, graph: Graph, sources: Sources, name: str) -> None:
        self.revision, self.graph, self.source = revision, graph, sources[name]
        self.structure = Structure(name, self.source.tables(), graph)
        self.privacy, self.dependents = Privacy(revision, sources), Dependents(graph)
        self._is_empty = cache(self._has_no_rows)

    def findings(self, nodes: Sequence[Node]) -> Iterator[Finding]:
        met: dict[Fault, list[Node]] = defaultdict(list)
        intact = []
        for node in nodes:
            gone = self.structure.missing(needs(node, self.graph))
            for fault in gone:
                met[fault].append(node)
            intact += [] if gone else [node]
        with ThreadPoolExecutor(PARALLEL) as pool:
            for node, found in zip(intact, pool.map(self._test, intact)):
                if found:
                    met[found].append(node)
        for fault, sufferers in met.items():
            yield self._finding(fault, sufferers)

    def private_values(self, nodes: Sequence[Node]) -> Iterator[Finding]:
        """Values that a round or an import put in an alias, a statement or SQL, before their column was marked."""
        config, lock = self.source.config, self.revision.lock
        written = [node for node in nodes if config.private and lock.creator(node.key) != "person"]
        prose = [n for n in written if not isinstance(n, Evidence) or n.kind == "example"]
        for id, column in self.privacy.leaks(Edit(None, node) for node in prose).items():
            if column.table.source == self.source.name and decided(config, column):
                cause = f"`{id}` holds a value of `{column}`, which evo.yaml marks private."
                node = next(node for node in prose if node.id == id)
                yield Fault("error", "private_values", cause, UNPUBLISH).at(self.revision, node)

    def news(self, line: int) -> Iterator[Finding]:
        for pattern in self.source.unmatched():
            message = f"`{pattern}` under `hidden` names nothing in `{self.source.name}`. Check for a typo or a rename."
            yield Finding("warning", "hidden", message, None, CONFIG, line)
        deleted = self.revision.lock.stamps
        if new := [f"`{stored}`" for stored in self.structure.unseen() if ("content", stored.id) not in deleted]:
            message = f"`{self.source.name}` has what the ontology lacks: {listed(new, 6)}. `evo probe` adds it."
            yield Finding("info", "unmapped", message, None, CONFIG, line)

    def _finding(self, fault: Fault, nodes: list[Node]) -> Finding:
        """It stands at the node nearest to the cause. What people wrote is named first, since no probe mends it."""
        wanted = _FIELDS.get(fault.rule)
        first = min(
            nodes, key=lambda n: (not isinstance(n, Mapping), bool(getattr(n, "column", "")) != (wanted == "column"))
        )
        lone = [] if fault.rule in _FIELDS else [n for n in nodes if isinstance(n, Evidence)]
        reached = [
            *nodes,
            *(n for e in lone for n in self.graph.ontology.referrers.get(e.id, ()) if self.graph.node(n.id)),
        ]
        terms = {
            term.id: term
            for node in reached
            for term in self.dependents.subjects(node)
            if isinstance(node, Mapping) or (not getattr(node, "join", None) and not isinstance(node, Evidence))
        }
        metrics = sorted({id for term in terms.values() for id in self.dependents.metrics_of(term)})
        reached.sort(key=lambda node: self.revision.lock.creator(node.key) == "probe")
        own = statement(first, self.graph)
        field = "expect" if isinstance(first, Evidence) and not wanted and fault.rule != "query_fails" else None
        field = field or (own.field if own else wanted or "id")
        return fault.at(self.revision, first, field, [*metrics, *(node.id for node in reached)])

    def _test(self, node: Node) -> Fault | None:
        if isinstance(node, Evidence):
            return self._claim(node, verify(node, self.source))
        if isinstance(node, Mapping) and node.document:
            return self._passage(node)
        if isinstance(node, Mapping) and node.column:
            return self.structure.retyped(node)
        found = statement(node, self.graph)
        try:
            return self._run(node, found) if found else None
        except QueryError as error:
            return self._fails(node, error.cause)

    def _run(self, node: Node, found: Statement) -> Fault | None:
        tree = parse_query(found.sql, self.source.dialect)
        if isinstance(node, SavedQuery):
            self.source.query(trial_of(node, self.source.dialect), 1)
            return None
        self.source.query(found.sql, 1)
        used = usage(found.sql, self.structure.live)
        if self.source.dialect == "sqlite" and len(used.tables) == 1 and not tree.find(exp.Subquery):
            # SQLite takes a quoted name that no column has for text. That is plausible only beside a real column.
            meant = {text for _, text in used.values}
            names = [column.name for column in tree.find_all(exp.Column) if column.name not in meant]
            quoted = [n for n in names if f'"{n}"' in found.sql and not self.structure.live.column(used.tables[0], n)]
            lost = self.structure.missing(replace(used, columns=tuple(map(used.tables[0].column, quoted))))
            return lost[0] if lost else None
        return None

    def _passage(self, node: Mapping) -> Fault | None:
        if table := self.structure.passages:
            wanted = {"document": node.document, "passage": node.passage}
            tests = " AND ".join(f"{k} = {literal(v, self.source.dialect)}" for k, v in wanted.items() if v)
            if self.source.value(f"SELECT 1 FROM {quote_table(table, self.source.dialect)} WHERE {tests}"):
                return None
        what = f"passage `{node.passage}` of " * bool(node.passage) + f"document `{node.document}`"
        return Fault("error", "missing_passage", f"The {what} is not in `{node.source}`.", MEND)

    def _claim(self, node: Evidence, result: ClaimResult) -> Fault | None:
        used = self.graph.usage(node)
        about = listed((f"`{stored}`" for stored in used.columns or used.tables), 4) or f"`{node.id}`"
        if result.rule == "runs":
            return self._fails(node, result.problem.removeprefix("Its query fails: "))
        if result.holds and not result.new_codes:
            return None
        secret = self._reads_personal(node, result.new_codes)
        if result.holds:
            new = "" if secret else f": {listed(map(repr, result.new_codes), 8)}"
            cause = f"{about} has {count(len(result.new_codes), 'new code')}{new}."
            return Fault("warning", "new_code", cause, "Check the filters on it, and run `evo probe`.")
        if empty := next(filter(self._is_empty, used.tables), None):
            return Fault("error", "empty_table", f"The table `{empty}` has no rows.", "Check the job that loads it.")
        citing = self.graph.ontology.referrers.get(node.id, ())
        # An oddity that has been cleaned away breaks no answer.
        remark = bool(citing) and all(isinstance(n, Constraint) and n.kind == "observation" for n in citing)
        edge = next((edge for n in citing if isinstance(n, Relation) and (edge := self.graph.edge(n))), None)
        detail = "Its values are withheld." if secret and result.rule not in ("unique", "min_match") else result.problem
        rule, cause = {
            "unique": ("not_unique", f"The key {about} no longer holds."),
            "codes": ("code_gone", f"A code of {about} has gone."),
            "contains": ("code_gone", f"A value of {about} has gone."),
            "quote": ("quote_gone", f"The words that `{node.id}` quotes have changed."),
            "min_match": ("join_broken", f"The join `{edge.condition(self.source.dialect)}` stopped matching.")
            if edge
            else ("share_fell", f"The share that `{node.id}` measures on {about} fell."),
        }[result.rule]
        return Fault("warning" if remark else "error", rule, f"{cause} {detail}", _OR_ACCEPT)

    def _fails(self, node: Node, reason: str) -> Fault:
        reason = reason.strip().split("\n")[0].rstrip(".")
        if self._reads_personal(node) and not re.search(r"(?i)no such|not (exist|found)|unknown|limit of", reason):
            reason = "the engine's words are withheld, since they may quote a personal value"
        return Fault("error", "query_fails", f"Its SQL fails on `{self.source.name}`: {reason}.", "Correct the SQL.")

    def _reads_personal(self, node: Node, values: Sequence[object] = ()) -> bool:
        found = statement(node, self.graph)
        used = usage(found.sql, self.structure.live) if found else needs(node, self.graph)
        personal, config = self.privacy.personal(self.source.name), self.source.config
        columns: Sequence[Column] = used.columns
        if not columns or (found and re.search(r"(?i)(select|distinct|[.,])\s*\*", found.sql)):
            columns = [
                c
                for table in used.tables or self.structure.live.columns
                for c in map(table.column, self.structure.live.columns.get(table, ()))
            ]
        judged = (c for c in columns if values and decided(config, c) is None)
        return not personal.isdisjoint(columns) or any(looks_personal(column, values) for column in judged)

    def _has_no_rows(self, table: Table) -> bool:
        return not self.source.value(f"SELECT 1 FROM {quote_table(table, self.source.dialect)} LIMIT 1")


def trial_of(query: SavedQuery, dialect: str) -> str:
    """The query with a value of the right type for each parameter."""
    samples = {"text": "''", "integer": "1", "number": "1.0", "boolean": "TRUE", "date": "'2000-01-01'"}
    given = {p.name: samples[p.type] if p.default is None else literal(p.default, dialect) for p in query.parameters}
    return re.sub(r"'[^']*'|(?<!:):(\w+)", lambda match: given.get(match[1], match[0]), query.sql)
