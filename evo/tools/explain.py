"""`explain`: why a metric changed between two periods, with no model."""

from collections.abc import Sequence
from typing import Any

from evo.graph.served import Served
from evo.metrics.condition_text import parse_condition
from evo.metrics.request import Where
from evo.reply import Reply
from evo.tools.tool import Tool, parameters


def explain(served: Served, where: Sequence[str] = (), **arguments: Any) -> Reply:
    from evo.causes.comparison import Question
    from evo.causes.explain import explain
    from evo.causes.report import report

    return report(explain(served, Question(where=[Where(**parse_condition(each)) for each in where], **arguments)))


_TEXT = {"type": "string"}
_TEXTS = {"type": "array", "items": _TEXT}
TOOL = Tool(
    "explain",
    parameters(
        ["metric", "before", "after"],
        metric=_TEXT,
        before=_TEXT,
        after=_TEXT,
        by=_TEXTS,
        where=_TEXTS,
        via=_TEXTS,
        lift=_TEXTS,
        time=_TEXTS,
    ),
    explain,
)
