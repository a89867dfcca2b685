"""For each sharded table in a brief: its pattern, its range, and the shards that the question's dates need."""

import datetime
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from evo.errors import EvoError
from evo.graph.served import Served
from evo.ontology.codec import decode, encode
from evo.ontology.names import Table
from evo.ontology.nodes import Calendar, Shards
from evo.ontology.shards import Pattern, in_words, starts_of
from evo.reply import Reply
from evo.search.index import index_of

if TYPE_CHECKING:
    from evo.graph.graph import Graph

MAX_FAMILIES = 4  # Those of less likely tables get only their pattern.
MAX_PERIODS = 4
MAX_NAMED = 8  # Of a longer run of shards, only the ends are named.


def shard_cards(graph: "Graph") -> list[dict[str, Any]]:
    """What the index keeps, so that a browse need not read the ontology."""
    return [
        {"table": list(main), "shards": encode(shards), "calendar": encode(_calendar(graph, main.source))}
        for main, shards in graph.sharded.families.items()
    ]


def with_shards(served: Served, question: str, reply: Reply) -> Reply:
    cards = {Table(*card["table"]): card for card in index_of(served).shards}
    mains = [table for table in reply.listed.tables if table in cards]
    if not mains:
        return reply
    lines, data = ["Shards, as of the last probe. Read those of the dates in question, with UNION ALL:"], []
    for rank, main in enumerate(mains):
        shards, calendar = decode(Shards, cards[main]["shards"]), decode(Calendar, cards[main]["calendar"])
        said, needed = _needed(question, shards, calendar) if rank < MAX_FAMILIES else ([], [])
        lines.append(" ".join([f"- {main} stands for {in_words(shards)}.", *said]))
        data.append(main.as_json() | encode(shards) | {"needed": needed})
    return replace(reply, text="\n".join([reply.text, *lines]), data=reply.data | {"shards": data})


def _calendar(graph: "Graph", source: str) -> Calendar:
    from evo.metrics.team_calendar import TeamCalendar

    try:
        return TeamCalendar.of(graph, source).stated
    except EvoError:  # Calendars that disagree are for `evo check` to report.
        return Calendar()


def _needed(question: str, shards: Shards, calendar: Calendar) -> tuple[list[str], list[str]]:
    """A sentence for each period in the question, and the names of all their shards."""
    from evo.metrics.mentioned import periods_in  # These import sqlglot, which other briefs never need.
    from evo.metrics.team_calendar import TeamCalendar

    pattern, starts = Pattern.parse(shards.pattern), list(starts_of(shards))
    said: list[str] = []
    needed: list[str] = []
    periods = periods_in(question, TeamCalendar(calendar))
    if periods is None or len(set(periods)) > MAX_PERIODS:
        return ["The question's dates could not be read for sure: choose the shards yourself."], []
    for period in dict.fromkeys(periods):
        inside = [start for start in starts if start <= period.last and pattern.following(start) > period.first]
        said.append(f"{str(period).capitalize()}: {_listed(pattern, inside)}.")
        needed += map(pattern.name, inside)
    if said:
        said.insert(0, "If the question means these dates:")
    return said, list(dict.fromkeys(needed))


def _listed(pattern: Pattern, starts: list[datetime.date]) -> str:
    names = list(map(pattern.name, starts))
    if len(names) > MAX_NAMED:
        return f"the {len(names):,} from {names[0]} to {names[-1]}"
    return ", ".join(names) or "no shard"
