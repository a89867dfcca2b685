"""The query that shows a cause: one row, with the segment's value in each period."""

from collections.abc import Sequence

from sqlglot import exp

from evo.causes.comparison import Comparison
from evo.causes.shape import Shape, Sum
from evo.metrics.request import Where
from evo.sql.build import call, number

_ALIASES = ("b", "a")


def cause_sql(comparison: Comparison, shape: Shape, conditions: Sequence[Where]) -> str:
    """Its columns are `value_before`, `value_after`, and then `amount` or the two denominators."""
    dialect, column = comparison.dialect, comparison.compilation.column
    names = {each: f"s{position + 1}" for position, each in enumerate(shape.sums)}

    def total(weights: dict[Sum, float], alias: str) -> str:
        terms = []
        for each, weight in weights.items():
            value = call("COALESCE", column(alias, names[each]), number(0)).sql(dialect)
            terms.append(f"{'-' if weight < 0 else '+'} {value}{'' if abs(weight) == 1 else f' * {abs(weight):.15g}'}")
        sql = " ".join(terms).removeprefix("+ ")
        return f"({sql})" if len(terms) > 1 or sql.startswith("-") else sql

    before, after = (total(shape.numerator, alias) for alias in _ALIASES)
    outputs = {"value_before": before, "value_after": after, "amount": f"{after} - {before}"}
    if shape.denominator:
        below = [total(shape.denominator, alias) for alias in _ALIASES]
        above = (exp.cast(exp.var(value), "DOUBLE").sql(dialect) for value in (before, after))
        before, after = (f"{one} / NULLIF({other}, 0)" for one, other in zip(above, below))
        outputs = {"value_before": before, "value_after": after, "weight_before": below[0], "weight_after": below[1]}
    leaves, where = {name: each.leaf for each, name in names.items()}, [*comparison.question.where, *conditions]
    earlier, later = (comparison.compile(period, leaves, where=where).sql for period in comparison.periods)
    selected = ", ".join(f"{value} AS {name}" for name, value in outputs.items())
    return f"SELECT {selected}\nFROM (\n{earlier}\n) AS {_ALIASES[0]} CROSS JOIN (\n{later}\n) AS {_ALIASES[1]}"
