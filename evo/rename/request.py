"""From the arguments of `--renamed` to renames that the sources bear out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from evo.errors import EvoError, UnreachableError, suggest
from evo.graph.graph import Graph
from evo.ontology.names import Column, Role, Table, part_id
from evo.privacy.personal import configured_as_personal
from evo.rename.renaming import Renaming
from evo.sources.registry import Sources
from evo.wording import either
from evo.workspace.config import CONFIG
from evo.workspace.revision import Revision


def renamings(arguments: Sequence[str], revision: Revision, sources: Sources) -> list[Renaming]:
    """The renames of each source that has any. Raises for one that is unclear, or that cannot have taken place."""
    request = _Request(revision, sources)
    # A table has fewer parts than its columns, and must be known by its old name before they are.
    for old, new in sorted(dict.fromkeys(map(_sides, arguments)), key=lambda sides: sides[0].count(".")):
        request.add(old, new)
    return request.checked()


def _sides(argument: str) -> tuple[str, str]:
    old, _, new = (side.strip() for side in argument.rpartition("="))
    if not old or not new:
        raise EvoError(f"`--renamed {argument}` is not a rename.", "Write TABLE.COLUMN=NEW, or TABLE=NEW.")
    return old, new


class _Request:
    def __init__(self, revision: Revision, sources: Sources) -> None:
        self._revision, self._graph = revision, Graph(revision.ontology, sources)
        self._by_source: dict[str, Renaming] = {}
        self._unreachable: list[UnreachableError] = []
        for name in sources:
            try:
                self._by_source[name] = Renaming(name, sources[name].catalog)
            except UnreachableError as error:
                self._unreachable.append(error)
        self._live = [table for renaming in self._by_source.values() for table in renaming.after.columns]
        self._known = [table for name in self._by_source for table in self._graph.catalog(name).columns]
        self._tables: list[tuple[Table, Table]] = []
        self._columns: list[tuple[str, str]] = []

    def add(self, old: str, new: str) -> None:
        named = _called(old, self._known) or _called(old, self._live)
        if not named and any(self._owners(old)):
            self._columns.append((old, new))
            return
        pairs = [(table, other) for other in _called(new, self._live) for table in named or _guessed(old, other)]
        # A person's mapping may leave out the schema. A new name without one stays in its own.
        pairs = [(_placed(table, other), other) for table, other in pairs if table.source == other.source]
        pairs = [pair for pair in pairs if pair[0].schema == pair[1].schema] or pairs
        pairs = [pair for pair in pairs if pair[0] not in self._live] or pairs
        if not pairs and self._unreachable:
            raise self._unreachable[0]
        if not pairs and not named:
            raise EvoError(f"`{old}` is no table or column.", suggest(old, set(map(str, self._known))))
        if not pairs:
            fix = f"Rename it in the source first, and see that `include` in {CONFIG} takes it."
            raise EvoError(f"There is no table `{new}` in `{named[0].source}`.", fix)
        if len(set(pairs)) > 1:
            raise _ambiguous(old, [f"{table.source}.{table}={other}" for table, other in pairs])
        self._tables.append(pairs[0])

    def checked(self) -> list[Renaming]:
        _require_one_to_one(self._tables)
        for old, new in self._tables:
            renaming = self._by_source[old.source]
            self._by_source[old.source] = replace(renaming, tables=renaming.tables | {old: new})
        columns = list(dict.fromkeys(self._column(old, new) for old, new in self._columns))
        _require_one_to_one(columns)
        for column, other in columns:
            renaming = self._by_source[column.table.source]
            self._by_source[renaming.source] = replace(renaming, columns=renaming.columns | {column: other.name})
        found = [renaming for renaming in self._by_source.values() if renaming.tables or renaming.columns]
        for renaming in found:
            for table in renaming.tables:
                self._check_table(table, renaming)
            for column in renaming.columns:
                self._check_column(column, renaming)
            self._check_privacy(renaming)
        return found

    def _owners(self, text: str) -> Iterator[tuple[Table, str]]:
        """Each way to read the text as a table, by its old name or its new, and the name of a column."""
        renamed = {new: old for old, new in self._tables}
        for dot in re.finditer(r"\.", text):
            start, rest = text[: dot.start()], text[dot.end() :]
            olds = _called(start, [*renamed.values(), *(table for table in self._live if table not in renamed)])
            yield from ((table, rest) for table in olds or [renamed[new] for new in _called(start, list(renamed))])

    def _column(self, old: str, new: str) -> tuple[Column, Column]:
        options, present = [], set[str]()
        for table, name in self._owners(old):
            renaming = self._by_source[table.source]
            now, names = renaming.table(table), [new, *(rest for other, rest in self._owners(new) if other == table)]
            column = self._graph.catalog(table.source).column(table, name) or table.column(name)
            options += [(column, other) for each in names if (other := renaming.after.column(now, each))]
            present.update(renaming.after.columns[now])
        options = [pair for pair in options if not self._is_there(pair[0])] or options
        if not options:
            fix = f"Rename it in the source first. {suggest(new, present)}"
            raise EvoError(f"The table of `{old}` has no column `{new}`.", fix)
        if len(options) > 1:
            raise _ambiguous(old, [f"{column.table.source}.{column}={new}" for column, _ in options])
        return options[0]

    def _is_there(self, old: Column) -> bool:
        renaming = self._by_source[old.table.source]
        return renaming.after.column(renaming.table(old.table), old.name) is not None

    def _check_table(self, old: Table, renaming: Renaming) -> None:
        new = renaming.tables[old]
        if old == new or (old in renaming.after.columns and old not in renaming.tables.values()):
            raise EvoError(f"`{old}` is still in `{old.source}`.", "Rename it in the source first.")
        if new not in renaming.tables:
            self._require_not_beside(old, new, Role.TABLE)
        known = self._graph.catalog(old.source).columns.get(old, ())
        kept = [name for name in known if renaming.before.column(old, name)]
        if len(kept) < len(known) / 2:
            cause = f"`{new}` has only {len(kept)} of the {len(known)} columns of `{old}`."
            raise EvoError(cause, "If they were renamed too, give a --renamed for each.")
        self._require_known(old)

    def _check_column(self, old: Column, renaming: Renaming) -> None:
        new = renaming.column(old)
        present = renaming.after.column(new.table, old.name)
        if old.name == new.name or (present and present not in map(renaming.column, renaming.columns)):
            raise EvoError(f"`{old}` is still in `{old.table.source}`.", "Rename it in the source first.")
        if (namesake := old.table.column(new.name)) not in renaming.columns:
            self._require_not_beside(old, namesake, Role.COLUMN)
        self._require_known(old)

    def _require_not_beside(self, old: Table | Column, new: Table | Column, role: Role) -> None:
        """Raise if the last probe saw both. It leaves the mapping of a lost name only if others rely on that."""
        ontology = self._revision.ontology
        mapping = ontology.get(part_id(old.id, role))
        if not mapping or not self._revision.lock.is_only_by(mapping, "probe") or ontology.referrers.get(mapping.id):
            return
        if ontology.get(part_id(new.id, role)):
            fix = "If it has taken its place all the same, run `evo probe`, and then this command again."
            raise EvoError(f"`{new}` was there already, beside `{old}`.", fix)

    def _require_known(self, old: Table | Column) -> None:
        is_written = re.search(rf"(?<!\w){re.escape(old.name.lower())}(?!\w)", self._text)
        if not is_written and not self._revision.was_deleted(old.id):
            fix = "Check its spelling. If this rename has been carried already, a plain `evo probe` will do."
            raise EvoError(f"Nothing in the workspace names `{old}`.", fix)

    @cached_property
    def _text(self) -> str:
        files = (raw for path, raw in self._revision.files.items() if path.startswith(("ontology/", "workloads/")))
        catalogs = map(self._graph.catalog, self._by_source)
        known = (name for catalog in catalogs for names in catalog.columns.values() for name in names)
        return "\n".join([*(raw.decode(errors="replace") for raw in files), *known]).lower()

    def _check_privacy(self, renaming: Renaming) -> None:
        config = self._revision.config.sources[renaming.source]
        for table in {*renaming.tables, *(column.table for column in renaming.columns)}:
            for old in map(table.column, renaming.before.columns[table]):
                new = renaming.column(old)
                if configured_as_personal(config, old) and not configured_as_personal(config, new):
                    fix = f"Put `{new}` under `private` or `hidden` too, so that its values stay out of git."
                    raise EvoError(f"It marks `{old}` as private or hidden, and not its new name.", fix, file=CONFIG)


def _called(text: str, tables: list[Table]) -> list[Table]:
    """The tables that a person may mean. The source and the schema may be left out, and so may differ in case."""

    def spellings(table: Table) -> list[str]:
        own = [".".join(table.parts[start:]) for start in range(len(table.parts))]
        return [*own, *(f"{table.source}.{spelling}" for spelling in own)]

    alike = [table for table in tables if text.lower() in map(str.lower, spellings(table))]
    return [table for table in alike if text in spellings(table)] or alike


def _guessed(text: str, new: Table) -> list[Table]:
    """The table that a name would stand for in the source of `new`, after a probe has dropped it from the ontology."""
    parts = text.removeprefix(f"{new.source}.").split(".")
    return [Table(new.source, *reversed(parts))] if len(parts) <= len(new.parts) else []


def _placed(old: Table, new: Table) -> Table:
    return old._replace(schema=old.schema or new.schema, catalog=old.catalog or new.catalog)


def _ambiguous(old: str, options: list[str]) -> EvoError:
    return EvoError(f"`{old}` could be one of several.", f"Write {either(sorted(set(options)))}.")


def _require_one_to_one(pairs: Sequence[tuple[Table | Column, Table | Column]]) -> None:
    for side in zip(*set(pairs)):
        name, times = Counter(side).most_common(1)[0]
        if times > 1:
            raise EvoError(f"`{name}` is in two renames.", "Give each old name once, with the name that it has now.")
