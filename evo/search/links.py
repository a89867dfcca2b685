"""Which tables go together, beyond the joins of the ontology. These links only rank: no brief gives one as a join."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import combinations

from evo.ontology.names import Column, Table
from evo.sql.usage import Usage
from evo.text.identifiers import may_name_a_key, stem, subject

MAX_SHARING = 12  # More tables than this that share a key are linked only to the table that the key is named for.
Link = tuple[Column, Column]


def used_links(usages: Iterable[Usage], columns: Mapping[Column, int]) -> set[Link]:
    """The pairs of columns that verified queries join."""
    pairs = {pair for usage in usages for pair in usage.joins}
    return {(a, b) for a, b in pairs if a in columns and b in columns and a.table != b.table}


def named_links(tables: Mapping[Table, str], columns: Mapping[Column, str], joined: set[Table]) -> set[Link]:
    """The pairs of keys that are named for the same thing, where one of their tables is in no known join.

    Each table and column comes with its name, with the words apart.
    """
    keys: dict[tuple[str, tuple[str, ...]], dict[Table, Column]] = defaultdict(dict)
    for column, spaced in columns.items():
        if may_name_a_key(spaced):
            thing = stem(spaced) or subject(tables[column.table])
            keys[column.table.source, thing].setdefault(column.table, column)
    links: set[Link] = set()
    for (_, thing), sharing in keys.items():
        own = [key for table, key in sharing.items() if subject(tables[table])[-len(thing) :] == thing]
        if own:
            links |= {(key, target) for target in own[:MAX_SHARING] for key in sharing.values() if key != target}
        elif len(sharing) <= MAX_SHARING:
            links |= set(combinations(sharing.values(), 2))
    return {(min(pair), max(pair)) for pair in links if not joined.issuperset(column.table for column in pair)}
