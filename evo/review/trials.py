"""Running one node against its source, and saying what is wrong without quoting a personal value."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial

from sqlglot import exp

from evo.errors import QueryError, nearest
from evo.evidence.expectations import MAX_NEW_CODES, Verification, verify
from evo.evidence.joins import has_repeats, is_narrowed, key_query
from evo.evidence.trial import Trial, sql_field, trial_of
from evo.graph.graph import Graph
from evo.ontology.names import Role, Table, part_id
from evo.ontology.nodes import Constraint, Evidence, Mapping, Node, Relation, SavedQuery
from evo.privacy.disclosure import WITHHELD_ERROR, is_about_names, may_show_error, may_show_values
from evo.privacy.leaks import Privacy
from evo.review.findings import Fault
from evo.review.structure import IF_RENAMED, PROBE_AGAIN, Structure
from evo.sources.files.passages import passage_query
from evo.sources.protocol import CapError, QueryTimeoutError
from evo.sources.source import Source
from evo.sql.capabilities import capabilities_of
from evo.sql.parse import parse_query
from evo.sql.reader import analyze, usage
from evo.sql.usage import Usage
from evo.sql.write import quote_table
from evo.wording import count, listed

ACCEPTED_SECONDS = 5
_OR_ACCEPT = "Mend the data or, if this is meant, run `evo probe`."
_OR_LOWER = "Mend the data or, if this is meant, lower its `matched` or reject it. Then run `evo probe`."
_NAME_IN_ERROR = re.compile(r"(?i)(column|table|relation)(?: with name)?\W+(?:\w+\.)*(\w+)")


class NodeTester:
    """Tests the nodes of one source, and turns each failure into a `Fault` that names its likely cause."""

    def __init__(self, source: Source, structure: Structure, graph: Graph, privacy: Privacy) -> None:
        self.structure, self.graph = structure, graph
        self._source, self._privacy = source, privacy
        self._is_empty, self._passages = cache(self._has_no_rows), cache(self._passages_of)
        self._has_repeats = cache(partial(has_repeats, source))

    def test(self, node: Node) -> Fault | None:
        trial = trial_of(node, self.graph)
        try:
            if isinstance(node, Evidence):
                return self._test_evidence(node)
            if trial:
                return self._test_sql(node, trial)
            if isinstance(node, Relation):
                return self._repeated_key(node)
            if isinstance(node, Mapping):
                return self._lost_passage(node) if node.document else self.structure.retyped(node)
        except QueryError as error:
            return self._query_fails(trial.query if trial else "", error)
        return None

    def test_accepted(self, sql: str) -> Fault | None:
        """The fault of a question's SQL. The engine plans it, and reads no row unless it refuses that."""
        try:
            try:
                self._source.query(f"SELECT * FROM (\n{sql.rstrip().rstrip(';')}\n) t LIMIT 0")
            except (QueryTimeoutError, CapError):
                raise
            except QueryError:
                # Not every query can stand in brackets. One that runs out of time has been planned.
                with suppress(QueryTimeoutError):
                    self._source.query(sql, 1, min(ACCEPTED_SECONDS, self._source.seconds))
        except QueryError as error:
            fault = self._query_fails(sql, error)
            if isinstance(error, CapError):
                return replace(fault, cause="Some accepted SQL is unchecked, since it does not fit in `max_gb`.")
            if not is_about_names(error):
                return fault
            if self._source.config.hidden:
                return replace(fault, severity="warning", fix=f"It may use what evo.yaml hides. {fault.fix}")
            return replace(fault, fix=f"{fault.fix} {IF_RENAMED}")
        return self._name_read_as_text(sql)

    def _name_read_as_text(self, sql: str) -> Fault | None:
        """A warning of a quoted name that no column has, in a query that runs since SQLite takes it for a string."""
        if capabilities_of(self._source.dialect).unknown_quoted_name_is_text and '"' in sql:
            for unknown in analyze(sql, self.structure.live).unknown_columns:
                if unknown.tables and unknown.quoted and not unknown.beside_a_column and not unknown.owners:
                    cause = f"This SQL quotes a name that `{unknown.tables[0]}` lacks, which is then read as text."
                    return Fault("warning", "query_fails", cause, f"Put text in single quotes. {IF_RENAMED}")
        return None

    def _test_evidence(self, evidence: Evidence) -> Fault | None:
        result = verify(evidence, self._source)
        if not result.holds:
            return self._changed_passage(evidence, result) or self._failed_evidence(evidence, result)
        if not result.new_codes:
            return None
        cause = f"{self._subject(evidence)} has {count(len(result.new_codes), 'new code')}"
        if may_show_values(evidence.query, result.new_codes, self._source, self._privacy):
            cause += f": {_list_codes(result.new_codes)}"
        return Fault("warning", "new_code", f"{cause}.", "Check the filters on it, and run `evo probe`.")

    def _test_sql(self, node: Node, trial: Trial) -> Fault | None:
        result = trial.run(self._source)
        if result.error:
            return self._query_fails(trial.query, result.error)
        if capabilities_of(self._source.dialect).unknown_quoted_name_is_text and not isinstance(node, SavedQuery):
            return self._column_read_as_text(getattr(node, sql_field(node)), trial)
        return None

    def _column_read_as_text(self, expression: str, trial: Trial) -> Fault | None:
        """The fault of a quoted name that no column has, which SQLite silently reads as a string.

        A name that is compared with a real column is let pass, since its author probably meant a string.
        """
        tree = parse_query(f"SELECT {expression}\n", self._source.dialect)
        used = usage(trial.query, self.structure.live)
        if len(used.tables) != 1 or tree.find(exp.Subquery):
            return None
        compared = {text for _, text in used.values}
        quoted = [column.name for column in tree.find_all(exp.Column) if f'"{column.name}"' in expression]
        columns = tuple(used.tables[0].column(name) for name in quoted if name not in compared)
        faults = self.structure.missing(Usage(columns=columns))
        return faults[0] if faults else None

    def _repeated_key(self, relation: Relation) -> Fault | None:
        """The fault of a join that is said to lead to one row, and leads to several."""
        edge = self.graph.edge(relation)
        if not edge or edge.cardinality == "many_to_many" or is_narrowed(self.graph.ontology, relation):
            return None
        key = tuple(map(edge.to_table.column, edge.to_columns))
        unique = self.graph.evidence.get(part_id(edge.to_table.id, Role.UNIQUE))
        # Reading a query takes far longer than comparing its text.
        as_probed = key_query(edge.to_table, edge.to_columns, self._source.dialect)
        has_own_evidence = unique and (unique.query == as_probed or set(self.graph.usage(unique).columns) == set(key))
        if has_own_evidence or not self._has_repeats(edge.to_table, edge.to_columns):
            return None
        cause = f"The key {listed((f'`{column}`' for column in key), 4)} repeats, so a join to it counts rows twice."
        return Fault("error", "not_unique", cause, "Mend the data or, if this is meant, make the join `many_to_many`.")

    def _lost_passage(self, mapping: Mapping) -> Fault | None:
        passages = self._passages(mapping.document)
        if not passages:
            lost = f"document `{mapping.document}`"
        elif mapping.passage and mapping.passage not in passages:
            lost = f"passage `{mapping.passage}` of the document `{mapping.document}`"
        else:
            return None
        return Fault("error", "missing_passage", f"The {lost} is not in `{mapping.source}`.", PROBE_AGAIN)

    def _changed_passage(self, evidence: Evidence, result: Verification) -> Fault | None:
        """The fault of the passage that this failed evidence backs, if that is gone or its digest has changed."""
        mappings = [node for node in self._citing(evidence) if isinstance(node, Mapping) and node.document]
        for mapping in mappings:
            if fault := self._lost_passage(mapping):
                return fault
        if not mappings or result.failed != "contains":
            return None
        mapping = mappings[0]
        # If a quoted sentence has changed too, that is the one finding.
        for id in mapping.evidence:
            other = self.graph.evidence.get(id)
            if other and other.expect.quote and (fault := self.test(other)):
                return fault
        cause = f"The passage `{mapping.passage}` of `{mapping.document}` has changed."
        fix = "Check the rules that were drawn from it, and run `evo probe`."
        return Fault("warning", "passage_changed", cause, fix)

    def _failed_evidence(self, evidence: Evidence, result: Verification) -> Fault:
        if result.error:
            return self._query_fails(evidence.query, result.error)
        for table in self.graph.usage(evidence).tables:
            if self._is_empty(table):
                return Fault(
                    "error", "empty_table", f"The table `{table}` has no rows.", "Check the job that loads it."
                )
        citing, subject = self._citing(evidence), self._subject(evidence)
        if result.failed == "unique":
            rule, cause = "not_unique", f"The key {subject} no longer holds. {result.problem}"
        elif result.failed == "quote":
            rule, cause = "quote_gone", f"The source no longer says what `{evidence.id}` quotes."
        elif result.failed in ("codes", "contains"):
            rule, cause = "code_gone", f"A value of {subject} has gone. {self._describe_lost_codes(evidence, result)}"
        elif any(isinstance(node, Constraint) and node.kind == "history" for node in citing):
            rule, cause = "not_unique", f"Two versions hold at once, by {subject}, so a join counts rows twice."
        elif condition := self._join_condition(citing):
            rule, cause = "join_broken", f"The join `{condition}` stopped matching. {result.problem}"
        else:
            rule, cause = "share_fell", f"The share that `{evidence.id}` measures on {subject} fell. {result.problem}"
        # An oddity that has been cleaned away breaks no answer.
        if citing and all(isinstance(node, Constraint) and node.kind == "observation" for node in citing):
            return Fault("warning", rule, cause, _OR_ACCEPT)
        return Fault("error", rule, cause, _OR_LOWER if rule == "join_broken" else _OR_ACCEPT)

    def _citing(self, evidence: Evidence) -> Sequence[Node]:
        return self.graph.ontology.referrers.get(evidence.id, ())

    def _join_condition(self, nodes: Sequence[Node]) -> str:
        """The SQL condition of the first join among these nodes, or "" if there is none."""
        for node in nodes:
            if isinstance(node, Relation) and (edge := self.graph.edge(node)):
                return edge.condition(self._source.dialect)
        return ""

    def _describe_lost_codes(self, evidence: Evidence, result: Verification) -> str:
        """Which codes have gone, and which have come: one that came as another went is likely its new spelling."""
        rows = self._source.query(evidence.query, MAX_NEW_CODES).rows if evidence.expect.codes else []
        known = set(map(str, evidence.expect.codes))
        new = [row[0] for row in rows if isinstance(row[0], str) and row[0] not in known]
        if not may_show_values(evidence.query, new, self._source, self._privacy):
            return "Its values are withheld."
        return f"{result.problem} It now holds {_list_codes(new)}." if new else result.problem

    def _query_fails(self, query: str, error: QueryError) -> Fault:
        if isinstance(error, CapError):  # With no figures, so that all such nodes make one finding.
            cause = f"Some nodes of `{self._source.name}` are unchecked, since their queries do not fit in `max_gb`."
            return Fault("error", "over_cap", cause, "Raise it in evo.yaml, or check less with --since.")
        reason, fix = error.cause.strip().split("\n")[0].rstrip("."), "Correct the SQL."
        if isinstance(error, QueryTimeoutError):
            fix = "Raise `limits.seconds` in evo.yaml, or narrow the query."
        elif is_about_names(error):
            if name := self._nearest_name(query, reason):
                fix = f"The nearest name is `{name}`. {fix}"
        elif not query or not may_show_error(error, query, self._source, self._privacy):
            reason = WITHHELD_ERROR
        return Fault("error", "query_fails", f"This SQL fails on `{self._source.name}`: {reason}.", fix)

    def _nearest_name(self, query: str, error: str) -> str:
        """The source's name that is most like the one that the error calls unknown, or "".

        After a probe the ontology knows only a column's new name, while SQL that people and rounds wrote has the old.
        """
        unknown, live = _NAME_IN_ERROR.search(error), self.structure.live
        if not query or not unknown:
            return ""
        if unknown[1].lower() == "column":
            names = [name for table in usage(query, live).tables for name in live.columns[table]]
        else:
            names = [table.name for table in live.columns]
        close = nearest(unknown[2], names, 1)
        return close[0] if close else ""

    def _subject(self, evidence: Evidence) -> str:
        """The columns that the evidence is about, as a message names them. Failing those its tables, or its id."""
        used = self.graph.usage(evidence)
        return listed((f"`{stored}`" for stored in used.columns or used.tables), 4) or f"`{evidence.id}`"

    def _passages_of(self, document: str) -> set[str]:
        if not self.structure.passages:
            return set()
        return {row[0] for row in self._source.query(passage_query("passage", document, "")).rows}

    def _has_no_rows(self, table: Table) -> bool:
        return not self._source.value(f"SELECT 1 FROM {quote_table(table, self._source.dialect)} LIMIT 1")


def may_query(node: Node) -> bool:
    """Whether the test of a node may have to wait for its source."""
    return bool(sql_field(node)) or isinstance(node, Relation)


def _list_codes(values: Sequence[object]) -> str:
    return listed((repr(value)[:80] for value in values), 8)
