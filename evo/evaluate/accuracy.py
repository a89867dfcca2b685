"""Accuracy: an answer against the accepted SQL, else the expected answer, else the checklist."""

from dataclasses import dataclass

from evo.agents.backbone import Adviser
from evo.agents.trajectory import Trajectory
from evo.errors import QueryError
from evo.evaluate.answers import answer_difference, is_short
from evo.evaluate.judge import judge
from evo.evaluate.scorer import Mark
from evo.sources.match import difference, sort_columns, strict_difference
from evo.sources.memo import MAX_ROWS, QueryMemo
from evo.workspace.workload import Question


@dataclass
class Accuracy:
    memo: QueryMemo
    judge: Adviser
    strict: bool = False
    kind: str = "accuracy"
    tests_meaning: bool = True

    def fault(self, question: Question) -> str:
        if not question.sql:
            return "" if question.answer or question.checklist else "It has no accepted SQL, answer or checklist."
        try:
            accepted = self.memo.query(question.source, question.sql)
        except QueryError as error:
            return f"Its accepted SQL fails: {error.cause}"
        if accepted.truncated:
            return f"Its accepted SQL returns over {MAX_ROWS:,} rows."
        # Any wrong filter returns nothing too.
        empty = all(value is None for row in accepted.rows for value in row)
        return "Its accepted SQL returns nothing." if empty else ""

    def mark(self, question: Question, trajectory: Trajectory) -> Mark:
        if trajectory.failure:
            return Mark(0, trajectory.failure)
        if question.sql:
            reason = self._difference(question, trajectory)
        elif question.answer and is_short(question.answer):
            reason = answer_difference(question.answer, trajectory.text)
        else:
            items = [f"It agrees with this answer: {question.answer}"] if question.answer else question.checklist
            return judge(self.judge, question.question, items, trajectory.text)
        return Mark(0 if reason else 1, reason)

    def _difference(self, question: Question, run: Trajectory) -> str:
        if not run.sql:
            return "The answer has no SQL."
        accepted = self.memo.query(question.source, question.sql)
        try:
            seconds = self.memo.sources[question.source].seconds
            given = run.rows_over_results(MAX_ROWS, seconds) or self.memo.query(question.source, run.sql)
        except QueryError as error:
            return f"Its SQL fails: {error.cause}"
        if self.strict:
            return strict_difference(accepted, given)
        dialect = self.memo.sources.dialect(question.source)
        return difference(accepted, given, sort_columns(question.sql, dialect, accepted.columns))
