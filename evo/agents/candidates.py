"""Several answers to one question, each checked and repaired once, and a vote on their results."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from evo.agents.agent import Agent
from evo.agents.meter import Meter
from evo.agents.prompts import render
from evo.agents.trajectory import ChosenBy, Dissent, Trajectory, Vote
from evo.errors import EvoError, UnreachableError
from evo.graph.served import Served
from evo.results.store import Results
from evo.sources.match import difference, sort_columns
from evo.sources.memo import MAX_ROWS
from evo.sources.protocol import Rows
from evo.tools.run_sql import run_sql
from evo.tools.tool import parameters
from evo.tools.toolbox import Toolbox
from evo.workspace.workload import Question

# The prompt that each route adds to the question. The direct one adds none, so it shares a single answer's replay.
ROUTES = (None, "route_decomposed", "route_self_checked")
SAMPLE_STRIDE = 1000  # A route that comes round again needs another sample number, or it would only be replayed.
REPAIR_TURNS = 3  # To look something up, to run the new query, and to answer.
ROWS_IN_TIE = 10


@dataclass(frozen=True)
class CheckedAnswer:
    """One candidate's answer, and what running its SQL showed."""

    run: Trajectory
    error: str = ""  # Why there is no answer, or why its SQL fails.
    findings: tuple[str, ...] = ()  # The warnings on its SQL, and whether the result is empty or missing.
    rows: Rows | None = None  # The whole result, which may be longer than what an agent is shown.
    sorted_by: Sequence[int] = ()
    shown: dict[str, Any] = field(default_factory=dict)  # The data of `run_sql`'s reply.

    @property
    def is_empty(self) -> bool:
        """Whether its SQL returns no rows, or only NULLs."""
        return self.rows is not None and all(value is None for row in self.rows.rows for value in row)

    def agrees_with(self, other: "CheckedAnswer") -> bool:
        """Whether both give the same result. Row order counts only if both sort. With no SQL, the words must match."""
        if self.rows is None or other.rows is None:
            return self.rows is other.rows and self.run.text.casefold().split() == other.run.text.casefold().split()
        if self.rows.truncated or other.rows.truncated:  # The rows that were cut may differ.
            return (self.run.source, self.run.sql) == (other.run.source, other.run.sql)
        return not difference(self.rows, other.rows, self.sorted_by if other.sorted_by else ())


@dataclass(frozen=True)
class ResultGroup:
    """The candidates that gave one result."""

    best: CheckedAnswer  # The first of those with the fewest findings. One that sorts comes before one that does not.
    votes: int

    @property
    def support(self) -> int:
        """Its votes. Any mistake can give an empty result, so all that are empty count as one."""
        return 1 if self.best.is_empty else self.votes


@dataclass
class VotingAgent:
    """A backbone that has an agent answer several times, and returns the answer with the most support."""

    agent: Agent
    candidates: int
    parallel: int
    meter: Meter
    name: str = field(init=False)
    answers_vary: bool = True
    is_metered: bool = True

    def __post_init__(self) -> None:
        self.name = self.agent.name

    def answer(self, question: Question, toolbox: Toolbox, sample: int) -> Trajectory:
        """The chosen candidate's trajectory, with the vote, and with the turns, tokens and cost of every call."""
        answers = self._all_candidates(question, toolbox, sample)
        runs = [answer.run for answer in answers]
        failures = tuple(answer.error for answer in answers if answer.error)
        groups = _grouped([answer for answer in answers if not answer.error])
        if not groups:
            return replace(_with_spending(runs[0], runs), vote=Vote(self.candidates, 0, None, (), failures))
        leaders, chosen_by = _leaders(groups)
        winner = leaders[0]
        if len(leaders) > 1:
            position, asking = self._break_tie(question, leaders, sample)
            runs.append(asking)
            if position is not None:
                winner, chosen_by = leaders[position], "model"
        others = tuple(
            Dissent(group.votes, group.best.run, group.best.shown) for group in groups if group is not winner
        )
        vote = Vote(self.candidates, winner.votes, chosen_by, others, failures)
        return replace(_with_spending(winner.best.run, runs), vote=vote)

    def _all_candidates(self, question: Question, toolbox: Toolbox, sample: int) -> list[CheckedAnswer]:
        # `Models.in_parallel` stops the meter whenever it ends, which would pause the other questions of a run.
        with ThreadPoolExecutor(self.parallel) as pool:
            try:
                return list(pool.map(partial(self._candidate, question, toolbox, sample), range(self.candidates)))
            except KeyboardInterrupt:
                with self.meter.stopping():
                    pool.shutdown(cancel_futures=True)
                raise

    def _candidate(self, question: Question, toolbox: Toolbox, sample: int, number: int) -> CheckedAnswer:
        """Answer by the route whose turn it is, and ask for one repair if the SQL fails, warns or returns nothing."""
        lap, position = divmod(number, len(ROUTES))
        sample += lap * SAMPLE_STRIDE
        template = ROUTES[position]
        route = render(template) if template else ""
        first = _checked(self.agent.answer(question, toolbox, sample, route), toolbox.served)
        findings = [first.error] if first.error else first.findings
        if not (first.run.sql and findings):
            return first
        turns = min(REPAIR_TURNS, self.agent.turns)
        told = render("repair", route=route, source=first.run.source, sql=first.run.sql, findings=findings, turns=turns)
        repair = replace(self.agent, turns=turns).answer(question, toolbox, sample, told)
        second = _checked(replace(repair, source=repair.source or first.run.source), toolbox.served)
        kept = first if second.rows is None else second
        run = replace(kept.run, steps=first.run.steps + repair.steps)
        return replace(kept, run=_with_spending(run, [first.run, repair]))

    def _break_tie(self, question: Question, tied: Sequence[ResultGroup], sample: int) -> tuple[int | None, Trajectory]:
        """The position in `tied` that the model prefers, or None with no usable choice, and the run that asked it."""
        hint = question.hint if self.agent.hints else ""
        prompt = render("tie", question=question.question, hint=hint, attempts=[_as_json(group.best) for group in tied])
        schema = parameters(["attempt"], attempt={"type": "integer", "minimum": 1, "maximum": len(tied)})
        return self.agent.consult(prompt, "choose", schema, lambda reply: int(reply["attempt"]) - 1, sample)


def shown_result(run: Trajectory, served: Served) -> dict[str, Any]:
    """The data of `run_sql`'s reply to an answer's SQL. It has no name, since a run's results end with the run."""
    data = run_sql(replace(served, results=run.results or Results()), run.sql, run.source or None).data
    return {key: value for key, value in data.items() if key not in ("result", "result_notes")}


def _checked(run: Trajectory, served: Served) -> CheckedAnswer:
    """Run an answer's SQL through the checks of `run_sql`."""
    if run.failure:
        return CheckedAnswer(run, error=run.failure)
    if not run.sql:  # It counts as a finding, or an answer that cannot be checked would beat one with a warning.
        return CheckedAnswer(run, findings=("The answer has no SQL.",))
    try:
        source = run.source if run.results else served.source_name(run.source or None)
        shown = shown_result(replace(run, source=source), served)
        rows = run.rows_over_results(MAX_ROWS, served.config.limits.seconds) or served.query(source, run.sql, MAX_ROWS)
        sorted_by = sort_columns(run.sql, "duckdb" if run.results else served.sources.dialect(source), rows.columns)
    except UnreachableError:  # No fault of the candidate's, so it must not lose a vote for it.
        raise
    except EvoError as error:
        return CheckedAnswer(run, error=f"Its SQL fails: {error}")
    findings = tuple(warning["message"] for warning in shown["warnings"])
    answer = CheckedAnswer(run, findings=findings, rows=rows, sorted_by=sorted_by, shown=shown)
    if answer.is_empty:
        return replace(answer, findings=(*findings, "It returns only NULLs." if rows.rows else "It returns no rows."))
    return answer


def _grouped(answers: Sequence[CheckedAnswer]) -> list[ResultGroup]:
    """The answers by result: most support first, then fewest findings, and then in the order of the candidates.

    An answer that does not sort joins those that do, unless it fits several orders, between which it cannot decide.
    """
    alike: list[list[CheckedAnswer]] = []
    for answer in sorted(answers, key=lambda answer: not answer.sorted_by):
        fitting = [members for members in alike if all(member.agrees_with(answer) for member in members)]
        if len(fitting) > 1:
            fitting = [members for members in fitting if not members[0].sorted_by]
        if fitting:
            fitting[0].append(answer)
        else:
            alike.append([answer])
    groups = [ResultGroup(min(members, key=lambda member: len(member.findings)), len(members)) for members in alike]
    return sorted(groups, key=lambda group: (-group.support, len(group.best.findings), answers.index(group.best)))


def _leaders(groups: Sequence[ResultGroup]) -> tuple[list[ResultGroup], ChosenBy]:
    """The groups that share first place in a sorted list, and the reason to take the first of them."""
    most_votes = [group for group in groups if group.support == groups[0].support]
    if len(most_votes) == 1:
        return most_votes, "agreement"
    cleanest = [group for group in most_votes if len(group.best.findings) == len(groups[0].best.findings)]
    return cleanest, "warnings" if len(cleanest) == 1 else "order"


def _as_json(answer: CheckedAnswer) -> str:
    """An answer as the model sees it in a tie."""
    attempt: dict[str, Any] = {"answer": answer.run.text, "sql": answer.run.sql, "warnings": answer.findings}
    if answer.rows is not None:
        attempt["columns"] = answer.shown["columns"]
        attempt["first_rows"] = answer.shown["rows"][:ROWS_IN_TIE]
        attempt["row_count"] = f"over {MAX_ROWS}" if answer.rows.truncated else len(answer.rows.rows)
    return json.dumps(attempt, ensure_ascii=False)


def _with_spending(run: Trajectory, paid: Sequence[Trajectory]) -> Trajectory:
    """The run with the total turns, tokens and cost of the `paid` runs in place of its own."""
    prices = [each.usd for each in paid]
    return replace(
        run,
        turns=sum(each.turns for each in paid),
        tokens=sum(each.tokens for each in paid),
        usd=None if None in prices else sum(price or 0 for price in prices),
    )
