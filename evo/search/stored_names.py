"""What the names of tables and columns say. Revisions that have the same names share the work of reading them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

from evo.graph.remembered import remembered
from evo.ontology.names import Column, Table
from evo.search.links import Link, named_links
from evo.text.compounds import Compounds
from evo.text.identifiers import may_mark_a_key
from evo.text.words import Word, split, stems, stems_of, words

_TIME = frozenset(stems("date time timestamp datetime year month day dt ts"))
_TITLE = frozenset(stems("name title label nm"))
Label = tuple[str, ...]


class StoredNames(NamedTuple):
    """Each list is in the order of the sources, tables or columns that were given."""

    source_words: list[Label]
    table_labels: list[tuple[Label, ...]]  # A name as it is stored, with its words apart, and without a prefix.
    column_labels: list[tuple[Label, ...]]
    says_time: list[bool]  # By column.
    is_title: list[bool]
    links: set[Link]


def stored_names(
    sources: list[str], tables: list[Table], columns: list[Column], joined: set[Table], prose: Iterable[str]
) -> StoredNames:
    """`joined` are the tables that are in a join. The words of `prose` help to cut names that run words together."""
    said, distinct = _words([*sources, *(table.name for table in tables), *(column.name for column in columns)])
    compounds = Compounds((word.written for word in distinct), prose)
    cuts = {word.folded: " ".join(compounds.pieces(word.folded)) for word in distinct}
    return _read(sources, tables, columns, joined, said, cuts)


@remembered
def _words(names: list[str]) -> tuple[list[list[Word]], set[Word]]:
    """The words of each name, and of all."""
    said = list(map(words, names))
    return said, set(chain.from_iterable(said))


@remembered
def _read(
    sources: list[str],
    tables: list[Table],
    columns: list[Column],
    joined: set[Table],
    said: list[list[Word]],
    cuts: dict[str, str],
) -> StoredNames:
    """`said` has the words of the sources, then of the tables, then of the columns. `cuts` has each word's pieces."""
    pieces = {folded: words(cut) for folded, cut in cuts.items()}
    whole = list(map(stems_of, said))
    apart = list(whole)
    for at in _holding(said, {folded for folded, own in pieces.items() if [word.folded for word in own] != [folded]}):
        apart[at] = stems_of([piece for word in said[at] for piece in pieces[word.folded]])
    of_tables, of_columns = slice(len(sources), len(said) - len(columns)), slice(len(said) - len(columns), None)

    def spaced(name: list[Word]) -> str:
        return " ".join(cuts[word.folded] for word in name)

    marks = {folded for folded, cut in cuts.items() if any(map(may_mark_a_key, split(cut)))}
    of_each_column = said[of_columns]
    marked = {columns[at]: spaced(of_each_column[at]) for at in _holding(of_each_column, marks)}
    table_words = dict(zip(tables, apart[of_tables]))
    bare_tables = _bare_names([table.source for table in tables], apart[of_tables], table_words)
    bare_columns = _bare_names([column.table for column in columns], apart[of_columns], table_words)
    return StoredNames(
        source_words=[tuple(sorted({*whole[at], *apart[at]})) for at in range(len(sources))],
        table_labels=list(map(_distinct, whole[of_tables], apart[of_tables], bare_tables)),
        column_labels=list(map(_distinct, whole[of_columns], apart[of_columns], bare_columns)),
        says_time=[not _TIME.isdisjoint(name) for name in apart[of_columns]],
        is_title=[_is_title(name, table_words[column.table]) for column, name in zip(columns, apart[of_columns])],
        links=named_links(dict(zip(tables, map(spaced, said[of_tables]))), marked, joined),
    )


def _holding(names: list[list[Word]], folded: set[str]) -> list[int]:
    """The position of a name, for each time that it holds one of these words."""
    return [at for at, name in enumerate(names) for word in name if word.folded in folded] if folded else []


def _distinct(whole: Label, apart: Label, bare: Label) -> tuple[Label, ...]:
    return (whole,) if whole == apart == bare else tuple(dict.fromkeys((whole, apart, bare)))


def _bare_names(parents: Sequence[str | Table], names: list[Label], table_words: dict[Table, Label]) -> list[Label]:
    """Each name without a prefix that its siblings share, such as `dim_` of tables, or `pet_` of columns of `pets`."""
    siblings: dict[str | Table, list[int]] = defaultdict(list)
    for at, parent in enumerate(parents):
        siblings[parent].append(at)
    bare = list(names)
    for parent, positions in siblings.items():
        # A few columns that start alike, such as `billing_`, need that word to tell them apart.
        usual = max(3, 0.7 * len(positions)) if isinstance(parent, Table) else 3
        prefixes = _prefixes([names[at] for at in positions], usual)
        implied = set(table_words[parent] if isinstance(parent, Table) else ())
        for at in positions:
            name = names[at]
            if prefixes or not implied.isdisjoint(name):
                cut = sum(name[:size] in prefixes for size in range(1, len(name)))
                bare[at] = tuple(word for word in name[cut:] if word not in implied) or name[cut:]
    return bare


def _prefixes(names: list[Label], usual: float) -> set[Label]:
    """The starts that so many of the names have, and that are no name themselves."""
    if len(names) - len({name[:1] for name in names}) + 1 < usual:  # Not even a first word can be that common.
        return set()
    starts = Counter(name[:size] for name in names for size in range(1, len(name)))
    return {start for start, count in starts.items() if count >= usual}.difference(names)


def _is_title(column: Label, table: Label) -> bool:
    return not _TITLE.isdisjoint(column) or set(column) == set(table)
