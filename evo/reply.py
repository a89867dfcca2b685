"""What a tool returns."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from evo.ontology.names import Table
from evo.sql.usage import Usage

REPLY_LIMIT = 16_000  # Characters of text.


class ShownSql(NamedTuple):
    """SQL in a reply: a verified query, or else an expression of a rule."""

    source: str
    sql: str
    is_query: bool = False
    table: Table | None = None  # The one that an expression is over.


@dataclass(frozen=True)
class Reply:
    """`text` is complete by itself, since clients differ in which of the two the model sees.

    Neither holds a revision id, a count of nodes or a ranking score: equal replies are what lets a run be replayed.
    """

    text: str
    data: dict[str, Any] = field(default_factory=dict)
    is_error: bool = False
    private: str = ""  # The end of `text` that is for one person alone, and so is never logged.
    images: tuple[bytes, ...] = field(default=(), compare=False, repr=False)  # Charts, as PNG.
    # What the text delivers, from which grounding is scored.
    listed: Usage = field(default=Usage(), compare=False)  # Its columns are in order, the likeliest first.
    shown_sql: tuple[ShownSql, ...] = field(default=(), compare=False)
