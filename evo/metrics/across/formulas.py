"""Formulas whose parts are in different sources: which pieces a source computes, and which the join does."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sqlglot import exp

from evo.errors import EvoError
from evo.graph.equivalents import sources_of
from evo.graph.graph import Graph
from evo.metrics.formulas import Formula, FormulaReader, Leaf
from evo.metrics.terms import terms_named
from evo.ontology.nodes import FORMULA_PART, Term

JOIN_DIALECT = "duckdb"
Piece = Formula | Leaf  # What one source computes whole.


@dataclass(frozen=True)
class SpanningReader(FormulaReader):
    """Reads each term in its own source. `source` is empty while the formula in hand spans several."""

    preferred: tuple[str, ...] = ()  # For a term that several sources hold.

    @property
    def dialect(self) -> str:
        return self.graph.dialect(self.source) if self.source else JOIN_DIALECT

    def read(self, formula: str, owner: str) -> Formula:
        return FormulaReader.read(self._at_home(FORMULA_PART.findall(formula)), formula, owner)

    def _term(self, term: Term) -> Formula:
        reader = self._at_home([term.id])
        above = tuple(_as_it_holds_in(self.graph, outer, reader.source) for outer in self.above)
        return FormulaReader._term(replace(reader, above=above), term)

    def _at_home(self, terms: list[str]) -> "SpanningReader":
        if self.source:
            return self
        sources = set.intersection(*(sources_of(self.graph, term) for term in terms))
        return replace(self, source=min(sources.intersection(self.preferred) or sources, default=""))


def _as_it_holds_in(graph: Graph, formula: Term, source: str) -> Term:
    """A formula's `time` is for its parts in the source that has that date."""
    if not source or not formula.time:
        return formula
    is_here = any(source in sources_of(graph, id) for id in terms_named(graph, formula.time))
    return formula if is_here else replace(formula, time="")


def leaves_of(piece: Piece) -> list[Leaf]:
    return [piece] if isinstance(piece, Leaf) else list(piece.leaves())


def source_of(piece: Piece) -> str:
    """Empty if it spans several."""
    sources = {leaf.aggregate.table.source for leaf in leaves_of(piece)}
    return sources.pop() if len(sources) == 1 else ""


def is_computed_whole(piece: Piece) -> bool:
    """A formula within one source is left to that engine, so that it has the value that it has when asked alone."""
    return isinstance(piece, Leaf) or (bool(source_of(piece)) and not isinstance(piece.tree, exp.Column))


def pieces_of(piece: Piece) -> Iterator[Piece]:
    if isinstance(piece, Leaf) or is_computed_whole(piece):
        yield piece
        return
    for part in piece.parts:
        yield from pieces_of(part)


def refuse_foreign_filters(leaves: list[Leaf], lifted: list[str]) -> None:
    for aggregate in (leaf.aggregate for leaf in leaves):
        for rule, table in aggregate.filters:
            if table.source != aggregate.table.source and rule.id not in lifted:
                cause = (
                    f"`{rule.id}` holds for `{aggregate.term}` in {aggregate.table.source}, but tests {table.source}."
                )
                raise EvoError(cause, "Apply it to the parts of the formula that are in its own source.")
