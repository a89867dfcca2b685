"""One metric in two periods. Every number is compiled as `metric` compiles it, and no query is run twice."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from evo.errors import EvoError
from evo.graph.served import Served
from evo.metrics.compilation import Compilation
from evo.metrics.compiler import Compiled, compile_request
from evo.metrics.dimensions import without_grain
from evo.metrics.formulas import FormulaReader, Leaf, asked_formula
from evo.metrics.metric_time import asked_times
from evo.metrics.periods import EXAMPLES, Period, parse_period
from evo.metrics.request import METRIC_TIME, MetricRequest, Where
from evo.metrics.routes import UnusedViaError
from evo.metrics.shards import families_read
from evo.metrics.terms import is_metric, mapped_parts, shared_sources, terms_named
from evo.ontology.names import Table
from evo.ontology.nodes import FORMULA_PART
from evo.sources.protocol import Rows

TIME_LIMITS = 4  # No dimension is started once this many times the limit of one query has passed.


@dataclass(frozen=True)
class Question:
    metric: str
    before: str
    after: str
    by: Sequence[str] = ()  # The only dimensions to try.
    where: Sequence[Where] = ()
    via: Sequence[str] = ()
    lift: Sequence[str] = ()
    time: Sequence[str] = ()


class _Memo:
    """What the compiler asks of the data is the same for most of the requests."""

    def __init__(self, served: Served) -> None:
        self._served = served
        self.answers: dict[tuple[str, str, int], Rows] = {}

    def query(self, source: str, sql: str, max_rows: int) -> Rows:
        if (source, sql, max_rows) not in self.answers:
            self.answers[source, sql, max_rows] = self._served.query(source, sql, max_rows)
        return self.answers[source, sql, max_rows]


class Comparison:
    def __init__(self, served: Served, question: Question) -> None:
        self.question, self.graph, self._memo = question, served.graph, _Memo(served)
        self._served = replace(served, memo=self._memo)
        self._deadline = time.monotonic() + TIME_LIMITS * served.config.limits.seconds
        self.name, formula = asked_formula(self.graph, question.metric)
        self.source = self._only_source(formula)
        self.config = served.sources.locations[self.source].config
        self._request = MetricRequest([question.metric], where=question.where, lift=question.lift, time=question.time)
        self.compilation = Compilation(self._served, self.source, replace(self._request, via=question.via))
        self.dialect = self.compilation.dialect
        self.formula = FormulaReader(self.graph, self.source).read(formula, self.name)
        self.leaves = list(dict.fromkeys(self.formula.leaves()))
        self.compilation.families = families_read(self.compilation, (leaf.aggregate for leaf in self.leaves))
        self.periods = self._period(question.before), self._period(question.after)
        self._refuse_overlap()
        self._refuse_conditions_on_totals()
        self.used_via: set[str] = set()

    @property
    def queries(self) -> int:
        return len(self._memo.answers)

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def compile(
        self,
        period: Period,
        instead: Mapping[str, Leaf] | None = None,
        by: Sequence[str] = (),
        where: Sequence[Where] | None = None,
        limit: int | None = None,
    ) -> Compiled:
        """`where` takes the place of the question's conditions."""
        days = Where(METRIC_TIME, "=", f"{period.first}..{period.last}")
        conditions = [days, *(self.question.where if where is None else where)]
        request = replace(self._request, by=by, where=conditions, limit=limit, instead=instead or {})
        if instead and len({leaf.aggregate.table for leaf in instead.values()}) < len(self.tables):
            request = replace(request, time=self._times_of(instead))
        return self._with_via(request)

    def rows(self, sql: str, most: int = 1) -> Rows:
        return self._served.query(self.source, sql, most)

    @property
    def tables(self) -> list[Table]:
        return list(dict.fromkeys(leaf.aggregate.table for leaf in self.leaves))

    def _times_of(self, leaves: Mapping[str, Leaf]) -> list[str]:
        return [name for leaf in leaves.values() for name in asked_times(self.compilation, leaf.aggregate.table)]

    def _with_via(self, request: MetricRequest) -> Compiled:
        """A join in `via` may be meant for one dimension, and the compiler refuses one that a request does not pass."""
        via = list(self.question.via)
        while True:
            try:
                compiled = compile_request(self._served, replace(request, via=via))
            except UnusedViaError as error:
                via.remove(error.name)
            else:
                self.used_via.update(via)
                return compiled

    def _only_source(self, formula: str) -> str:
        parts = [part for id in FORMULA_PART.findall(formula) for part in mapped_parts(self.graph, id)]
        each = [shared_sources(self.graph, [part]) for part in parts]
        if not (shared := set.intersection(*each)):
            cause = f"`{self.name}` spans several sources, and a change is explained within one."
            raise EvoError(cause, f"Explain each of its parts: {', '.join(dict.fromkeys(parts))}.")
        return min(shared)

    def _period(self, said: str) -> Period:
        period = parse_period(said, self.compilation.calendar)
        if not isinstance(period, Period):
            raise EvoError(f"{said[:80]!r} is no period of whole days.", f"Give one such as {EXAMPLES}.")
        return period

    def _refuse_overlap(self) -> None:
        before, after = self.periods
        if before.first <= after.last and after.first <= before.last:
            cause = f"The periods overlap: one runs {before}, and the other {after}."
            raise EvoError(cause, "Give two that share no day.")

    def _refuse_conditions_on_totals(self) -> None:
        for where in self.question.where:
            called = terms_named(self.graph, where.term, self.tables[0])
            if where.term == self.name or (len(called) == 1 and is_metric(self.graph, called[0])):
                cause = f"The condition on `{where.term}` tests a metric, so it would keep other rows in each split."
                raise EvoError(cause, "Put conditions on dimensions.")
            if without_grain(where.term)[0] == METRIC_TIME:
                raise EvoError("The two periods already set metric_time.", "Remove that condition.")
