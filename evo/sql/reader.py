"""From SQL text to its `Analysis`.

sqlglot's `qualify` settles what aliases, positions and USING stand for. Each column is then traced to the input that
it comes from, and a subquery that only hands on rows is replaced by its own tables, conditions and expressions.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from typing import Any, Literal

from sqlglot import exp
from sqlglot.errors import SqlglotError

from evo.errors import QueryError
from evo.ontology.names import Column, Table
from evo.sql import canonical
from evo.sql.analysis import Analysis, Condition, Expression, Select, Unknown
from evo.sql.capabilities import capabilities_of
from evo.sql.catalog import Catalog
from evo.sql.conditions import conjuncts
from evo.sql.parse import parse_query, parse_uncached
from evo.sql.qualify import MAX_NODES, as_written, own_alias, qualified, table_of
from evo.sql.references import Input, Ref, column_node, ref_of
from evo.sql.scopes import Derived, FromItem, NameScope, renamed
from evo.sql.usage import Usage
from evo.sql.write import quote_table

MAX_KEY = 100_000
Role = Literal["result", "table", "value"]


@lru_cache(maxsize=20_000)
def analyze(sql: str, catalog: Catalog) -> Analysis:
    """A query's analysis, cached. For SQL that is met again and again, as that of a workload or an ontology is."""
    return analyze_uncached(sql, catalog)


def analyze_uncached(sql: str, catalog: Catalog) -> Analysis:
    """A query's analysis, not cached. SQL that cannot be read gives an empty one, with the text as its key."""
    with suppress(QueryError):
        if (analysis := analyze_tree(parse_uncached(sql, catalog.dialect), catalog)).selects:
            return analysis
    return Analysis(key=" ".join(sql.lower().split()).rstrip("; "))


def analyze_tree(tree: exp.Query, catalog: Catalog) -> Analysis:
    """The analysis of a parsed query. It changes the tree, so pass one that is not shared."""
    try:
        return _Reader(catalog).read(qualified(tree, catalog))
    except (SqlglotError, RecursionError):
        return Analysis()


def usage(sql: str, catalog: Catalog) -> Usage:
    return analyze(sql, catalog).usage


def expression_from(expression: str, table: Table, catalog: Catalog) -> str:
    """What follows FROM in a query of an expression: its own table, and any other that it names."""
    tables = [table]
    with suppress(QueryError):
        for node in parse_query(f"SELECT {expression}\n", catalog.dialect).find_all(exp.Column):
            if node.table and not node.parent_select.parent:  # type: ignore[union-attr]
                other = catalog.table(node.table, node.db, node.catalog)
                if other:
                    tables.append(other)
    return ", ".join(quote_table(named, catalog.dialect) for named in dict.fromkeys(tables))


def analyze_expression(expression: str, table: Table | None, catalog: Catalog) -> Analysis:
    """The analysis of a mapping's expression, read as the output of a query of its table."""
    if table is None:
        return analyze(f"SELECT {expression}", catalog)
    return analyze(f"SELECT {expression}\nFROM {expression_from(expression, table, catalog)}", catalog)


def analyze_filter(condition: str, table: Table, catalog: Catalog) -> tuple[Condition, ...]:
    """The tests that a constraint's filter is made of."""
    analysis = analyze(f"SELECT 1 FROM {expression_from(condition, table, catalog)} WHERE {condition}\n", catalog)
    return analysis.selects[0].conditions if analysis.selects else ()


def expression_usage(expression: str, table: Table, catalog: Catalog) -> Usage:
    return analyze_expression(expression, table, catalog).usage


class _Reader:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._selects: list[Select] = []
        self._columns: list[dict[Column, None]] = []
        self._unknown_tables: list[str] = []
        self._unknown_columns: list[Unknown] = []
        self._unfolded_ctes: dict[int, Derived | None] = {}  # By a node's id. None while it is being read.
        self._cte_nodes: list[exp.CTE] = []  # Kept alive, so that no other node gets one of their ids.
        self._work = 0

    def read(self, tree: exp.Query) -> Analysis:
        key = self._query(tree, NameScope(None, {}), "result").key
        columns = tuple(dict.fromkeys(column for used in self._columns for column in used))
        selects = tuple(sorted(self._selects, key=lambda select: select.role != "result"))
        return Analysis(selects, columns, key, tuple(self._unknown_tables), tuple(self._unknown_columns))

    def _spend(self, nodes: int) -> None:
        """Counts work done, and gives up on a query that takes too much."""
        self._work += nodes
        if self._work > MAX_NODES:
            raise RecursionError

    def _query(self, node: exp.Expr, outer: NameScope, role: Role) -> Derived:
        self._spend(10)
        scope = NameScope(outer, outer.ctes)
        if with_ := node.args.get("with_"):
            for cte in with_.expressions:
                seen_by_it = NameScope(outer, scope.ctes)
                scope.ctes = scope.ctes | {cte.alias.lower(): (cte, seen_by_it)}
                if with_.args.get("recursive"):
                    seen_by_it.ctes = scope.ctes
        if isinstance(node, exp.Subquery | exp.Paren):
            return self._query(node.this, scope, role)
        if isinstance(node, exp.SetOperation):
            branches = [self._unfolded(self._query(side, scope, role), role) for side in (node.left, node.right)]
            kind = node.key if node.args.get("distinct") else f"{node.key} all"
            selects = (each for side in branches for each in (side.select, *side.stacked) if each)
            stacked = tuple(selects) if kind == "union all" and not node.args.get("limit") else ()
            return Derived(f"{kind}({branches[0].key}; {branches[1].key})", branches=branches, stacked=stacked)
        return self._select(node, scope, role) if isinstance(node, exp.Select) else Derived(canonical.key(node))

    def _unfolded(self, relation: Derived, role: Role) -> Derived:
        """Records a relation as a SELECT of its own, where it cannot be folded into its reader."""
        if not relation.rows:
            return relation
        select = replace(relation.rows, role=role)
        self._selects.append(select)
        return replace(relation, key=select.key, rows=None, select=select)

    def _select(self, node: exp.Select, scope: NameScope, role: Role) -> Derived:
        used: dict[Column, None] = {}
        self._columns.append(used)
        tests: list[tuple[exp.Expr, bool, frozenset[Input] | None]] = []
        if from_ := node.args.get("from_"):
            self._add(from_.this, scope, used, tests)
        self._add_joins(node, scope, used, tests)
        for lateral in node.args.get("laterals") or ():
            self._add(lateral, scope, used, tests)

        def bound(tree: exp.Expr) -> exp.Expr:
            return self._bind(tree, scope, used)

        selected = [item for item in node.expressions if not _is_star(item)]
        outputs = [(item.alias_or_name.lower(), bound(item.unalias())) for item in selected]
        starred = {item.text("table").lower() for item in node.expressions if _is_star(item)}
        stars = [source for source in scope.sources if "" in starred or source.alias in starred]
        if where := node.args.get("where"):
            tests.append((where.this, False, None))
        for test, in_on, restricts in tests:
            scope.conditions += [Condition(part, "", in_on, restricts) for part in conjuncts(bound(test))]

        def bound_with_outputs(tree: exp.Expr) -> exp.Expr:
            """Binds a clause that may name an output: GROUP BY, HAVING or ORDER BY."""
            return self._bind(tree, scope, used, dict(outputs))

        filters = (node.args[clause].this for clause in ("having", "qualify") if node.args.get(clause))
        sort_keys = list(node.args["order"].expressions) if node.args.get("order") else []
        select = Select(
            inputs=tuple(scope.inputs),
            conditions=tuple(scope.conditions),
            outputs=tuple(Expression(tree, own_alias(item)) for item, (_, tree) in zip(selected, outputs)),
            has_star=bool(starred),
            groups=tuple(Expression(bound_with_outputs(tree)) for tree in _group_keys(node, outputs)),
            having=tuple(Condition(part) for test in filters for part in conjuncts(bound_with_outputs(test))),
            order=tuple(Expression(bound_with_outputs(key)) for key in sort_keys),
            limit=node.args.get("limit"),
            distinct=bool(node.args.get("distinct")),
            role=role,
            is_partly_read=scope.is_partly_read or _has_unread_clause(node),
        )
        merges = select.groups or select.having or select.distinct or select.limit
        if role == "table" and not (merges or any(tree.find(exp.AggFunc, exp.Window) for _, tree in outputs)):
            return Derived("", outputs, stars, rows=select)
        self._selects.insert(0, select)
        if len(select.key) > MAX_KEY:
            raise RecursionError
        return Derived(select.key, outputs, stars, select=select)

    def _add_joins(self, node: exp.Expr, scope: NameScope, used: dict[Column, None], tests: list[Any]) -> None:
        for join in node.args.get("joins") or ():
            before = len(scope.inputs)
            self._add(join.this, scope, used, tests, only_filters=join.kind in ("SEMI", "ANTI"))
            sides = {"LEFT": scope.inputs[before:], "RIGHT": scope.inputs[:before]}
            if on := join.args.get("on"):
                tests.append((on, True, frozenset(sides[join.side]) if join.side in sides else None))

    def _add(
        self, node: exp.Expr, scope: NameScope, used: dict[Column, None], tests: list[Any], only_filters: bool = False
    ) -> None:
        """Bring one item of a FROM clause into the scope."""
        alias, inner = node.alias_or_name.lower(), node.this
        relation = None
        if isinstance(node, exp.Table) and not node.db and node.name.lower() in scope.ctes:
            relation = self._cte(*scope.ctes[node.name.lower()])
        elif isinstance(node, exp.Subquery) and isinstance(node.unnest(), exp.Table):  # Joins in brackets.
            self._add(inner, scope, used, tests)
            self._add_joins(node, scope, used, tests)
            return
        elif isinstance(node, exp.Subquery | exp.Lateral) and isinstance(inner, exp.Query):
            relation = renamed(self._query(inner, scope, "table"), node.alias_column_names)
        if relation and relation.rows and not only_filters:
            scope.inputs += relation.rows.inputs
            scope.conditions += relation.rows.conditions
            scope.is_partly_read |= relation.rows.is_partly_read
            scope.sources.append(FromItem(alias, relation=relation))
        elif relation:
            relation = self._unfolded(relation, "table")
            input = Input(f"({relation.key})", None, only_filters, relation.select, relation.stacked)
            scope.inputs.append(input)
            scope.sources.append(FromItem(alias, input, relation))
        else:
            input = self._stored(node, scope, used, only_filters)
            scope.inputs.append(input)
            scope.sources.append(FromItem(alias, input, is_open=input.table is None))
        self._add_joins(node, scope, used, tests)

    def _stored(self, node: exp.Expr, scope: NameScope, used: dict[Column, None], only_filters: bool) -> Input:
        """The input for a table by name. Of anything else, such as UNNEST or VALUES, nothing is known."""
        if not isinstance(node, exp.Table) or not isinstance(node.this, exp.Identifier):
            return Input(canonical.key(self._bind(node.copy(), scope, used)), None, only_filters)
        table = table_of(node, self._catalog)
        if not table and node.name.lower() not in scope.ctes:
            self._unknown_tables.append(as_written(node.this))
        stored = self._catalog.stored(table, as_written(node.this)) if table else None
        key = canonical.table_key(str(table or node.name.lower()))
        return Input(key, table, only_filters, shard=stored if stored != table else None)

    def _cte(self, cte: exp.CTE, scope: NameScope) -> Derived | None:
        """What a CTE gives, or None where it refers to itself.

        One that is folded into its reader is read anew for each use, with inputs of its own.
        """
        if id(cte) in self._unfolded_ctes:
            return self._unfolded_ctes[id(cte)]
        self._unfolded_ctes[id(cte)] = None
        self._cte_nodes.append(cte)
        relation = renamed(self._query(cte.this.copy(), scope, "table"), cte.alias_column_names)
        if relation.rows:
            del self._unfolded_ctes[id(cte)]
        else:
            self._unfolded_ctes[id(cte)] = relation
        return relation

    def _bind(
        self, tree: exp.Expr, scope: NameScope, used: dict[Column, None], outputs: dict[str, exp.Expr] | None = None
    ) -> exp.Expr:
        """The tree, with each column and each subquery replaced by what it stands for."""
        root = exp.Paren(this=tree)
        nodes = list(root.dfs(prune=lambda node: isinstance(node, exp.Column | exp.Query)))
        self._spend(len(nodes))
        for node in nodes:
            if isinstance(node, exp.Query):
                replacement = self._value(node, scope)
            elif isinstance(node, exp.Column) and not node.is_star:
                if outputs and not node.table and node.name.lower() in outputs:
                    replacement = self._copy(outputs[node.name.lower()])
                else:
                    replacement = self._column(node, scope)
                    if ref := ref_of(replacement):
                        used.update(dict.fromkeys(ref.origins))
            else:
                continue
            is_operand = isinstance(node.parent, exp.Binary | exp.Unary) and node.parent is not root
            if is_operand and isinstance(replacement, exp.Binary | exp.Not):
                replacement = exp.Paren(this=replacement)
            node.replace(replacement)
        return root.this.pop()

    def _copy(self, tree: exp.Expr) -> exp.Expr:
        self._spend(sum(1 for _ in tree.dfs()))
        return tree.copy()

    def _value(self, node: exp.Query, scope: NameScope) -> exp.Expr:
        """A subquery in an expression, as the one column of an input of its own."""
        relation = self._query(node, scope, "value")
        origins = self._origins(relation, "", 0)
        input = Input(relation.key, only_filters=True, select=relation.select)
        return column_node(Ref(input, "", f"({relation.key})", origins))

    def _column(self, node: exp.Column, scope: NameScope) -> exp.Expr:
        name, alias = as_written(node.this), node.table.lower()
        searched: NameScope | None = scope
        while searched:
            sources = [source for source in searched.sources if alias in ("", source.alias)]
            matches = [(source, tree) for source in sources if (tree := self._column_in(source, name))]
            if len(matches) > 1 and not alias:
                self._note_unknown(node, scope, tuple(source.alias for source, _ in matches))
            if matches:
                return matches[0][1]
            searched = None if alias and sources else searched.outer
        # `qualify` takes a name that it cannot place for a column of the only source that could have it.
        bare = not alias or "start" not in node.args["table"].meta
        may_be_text = capabilities_of(self._catalog.dialect).unknown_quoted_name_is_text
        if may_be_text and bare and node.this.args.get("quoted") and self._catalog.columns:
            self._note_unknown(node, scope)
            return exp.Literal.string(name)
        open_inputs = [source.input for source in scope.sources if source.is_open and alias in ("", source.alias)]
        if len(open_inputs) == 1 and open_inputs[0]:
            return column_node(Ref(open_inputs[0], name.lower(), f"{open_inputs[0].key}{name.lower()}"))
        self._note_unknown(node, scope)
        return column_node(Ref(None, name.lower(), name.lower()))

    def _column_in(self, source: FromItem, name: str) -> exp.Expr | None:
        """What a source's column of this name stands for, or None if it has none."""
        self._spend(1)
        input, relation = source.input, source.relation
        if relation and not input:
            own = next((tree for output, tree in relation.outputs if output == name.lower()), None)
            if own is not None:
                return self._copy(own)
            return next((tree for star in relation.stars if (tree := self._column_in(star, name))), None)
        if relation and input:
            first = relation
            while first.branches:
                first = first.branches[0]
            names = [output for output, _ in first.outputs]
            position = names.index(name.lower()) if name.lower() in names else None
            inner = (
                first.outputs[position][1] if position is not None else self._column_in(FromItem("", None, first), name)
            )
            if inner is None:
                return None
            origins = self._origins(relation, name, None if first.stars else position)
            return column_node(Ref(input, name.lower(), f"[{canonical.key(inner)}]", origins, stands_for=inner))
        if input and input.table and (column := self._catalog.column(input.table, name)):
            whole = self._catalog.holds_whole_numbers(column)
            return column_node(Ref(input, column.name, f"{input.key}{column.name.lower()}", (column,), whole))
        return None

    def _origins(self, relation: Derived, name: str, position: int | None) -> tuple[Column, ...]:
        """The stored columns that a relation hands on unchanged, at this place or else under this name."""
        if relation.branches:
            sides = [self._origins(branch, name, position) for branch in relation.branches]
            return tuple(dict.fromkeys(column for side in sides for column in side)) if all(sides) else ()
        if position is not None and not relation.stars and position < len(relation.outputs):
            ref = ref_of(relation.outputs[position][1])
        else:
            ref = ref_of(self._column_in(FromItem("", None, relation), name))
        return ref.origins if ref else ()

    def _note_unknown(self, node: exp.Column, scope: NameScope, owners: tuple[str, ...] = ()) -> None:
        known = not any(source.is_open for source in scope.sources)
        tables = tuple(input.table for input in scope.inputs if input.table) if known else None
        computed = tuple(name for source in scope.sources if source.relation for name, _ in source.relation.outputs)
        others = node.parent.find_all(exp.Column) if isinstance(node.parent, exp.Predicate) else ()
        beside = any(other is not node and (ref_of(other) or other.table) for other in others)
        quoted = bool(node.this.args.get("quoted"))
        self._unknown_columns.append(Unknown(as_written(node.this), quoted, tables, computed, owners, beside))


def _is_star(item: exp.Expr) -> bool:
    return isinstance(item, exp.Star) or (isinstance(item, exp.Column) and item.is_star)


def _has_unread_clause(node: exp.Select) -> bool:
    """Whether a SELECT chooses its rows in a way that a `Select` does not record, such as ASOF or DISTINCT ON."""
    distinct, joins = node.args.get("distinct"), node.args.get("joins") or ()
    has_odd_join = any(join.method or join.args.get("match_condition") for join in joins)
    return has_odd_join or bool(distinct and distinct.args.get("on")) or bool(node.args.get("offset"))


def _group_keys(node: exp.Select, outputs: list[tuple[str, exp.Expr]]) -> Iterator[exp.Expr]:
    group = node.args.get("group")
    if group and group.args.get("all"):
        yield from (exp.column(name) for name, tree in outputs if not tree.find(exp.AggFunc))
    elif group:
        yield from list(group.iter_expressions())
