"""A metric that is no balance, on a table of snapshots. It takes every date of a period, which suits only a flow."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from evo.graph.counting import own_limits
from evo.metrics.additivity import is_mixed
from evo.metrics.aggregates import balance_rule
from evo.metrics.compilation import Compilation
from evo.metrics.dimensions import of_column
from evo.metrics.formulas import Formula
from evo.metrics.part_request import PartRequest
from evo.metrics.rows import RowSet
from evo.metrics.stored_dates import holds_dates


def say_if_over_snapshots(part: PartRequest, rows: RowSet, groups: Sequence[exp.Expr]) -> None:
    compilation, graph = part.compilation, part.compilation.graph
    if compilation.request.instead or balance_rule(part.aggregate):
        return
    terms = dict.fromkeys(mapping.term for mapping in graph.mappings_at.get(part.table, ()))
    rules = [rule for term in terms for rule in own_limits(graph, term) if rule.columns]
    for name in dict.fromkeys(rule.columns[0] for rule in rules):
        date = of_column(graph, part.table, name)
        has_a_balance = any(rule.take for rule in rules if rule.columns[0] == name)
        if date.term not in graph.terms or not (has_a_balance or holds_dates(compilation, date)):
            continue
        aggregates = (leaf.aggregate for leaf in part.leaves)
        unruled = [each.term for each in aggregates if not any(name in rule.columns for rule in each.not_additive)]
        if unruled and is_mixed(part, rows, groups, date):
            how = f"takes the rows of every {name} in a period"
            for term in unruled:
                compilation.over_snapshots[term] = how
                compilation.account.say("Caveats", f"{part.table.name} holds snapshots, and {term} {how}")


def warn_of_mixed_dates(compilation: Compilation, formulas: Mapping[str, Formula]) -> None:
    """One month's revenue over three months' customers is seldom what was meant."""
    for formula in formulas.values():
        aggregates = [leaf.aggregate for leaf in formula.leaves()]
        balance = next((each for each in aggregates if balance_rule(each)), None)
        for each in aggregates:
            if balance and (how := compilation.over_snapshots.get(each.term)):
                message = (
                    f"A formula mixes `{balance.term}`, a balance, with `{each.term}`, which {how}. That is right if "
                    f"`{each.term}` is a flow. If it is a level, give it a `not_additive` rule with `take`."
                )
                compilation.account.warn("mixed_dates", each.term, message)
