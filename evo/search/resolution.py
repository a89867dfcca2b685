"""A reply of `resolve`: the skills and nodes asked for, their joins, and the conventions and examples that fit."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, get_args

from evo.errors import EvoError
from evo.graph.conventions import conventions, guess_kinds
from evo.graph.counting import filters_from_afar, term_facts
from evo.graph.describe import Describer, Line, clip
from evo.graph.graph import Graph
from evo.graph.hints import nearest_terms
from evo.graph.paths import connect, from_clause, walk
from evo.graph.served import Served
from evo.ontology.codec import encode
from evo.ontology.names import Column, Table
from evo.ontology.nodes import Mapping, Node, Skill, SqlKind
from evo.reply import REPLY_LIMIT, Reply
from evo.search.search import similar_examples
from evo.search.skills import in_full
from evo.sql.usage import Usage, merged
from evo.text.words import stems

Block = list[Line]  # A heading, then its details.
MAX_ADVISED = 10
_CUT = "Some of this was left out for length: resolve fewer ids at a time."
# The most that each part may take, in the order in which they are given room.
_ROOM = {
    "unknown": 2000,
    "skills": 10_000,
    "conventions": 4000,
    "joins": 2500,
    "rules": 2000,
    "examples": 4000,
    "nodes": REPLY_LIMIT,
}
_JOIN_PATH = "Join path in"
_SHOWN = ("unknown", "skills", "nodes", "joins", "rules", "conventions", "examples")


def resolution(served: Served, ids: Sequence[str], question: str) -> Reply:
    graph, known_skills = served.graph, served.tool_layer.active(Skill)
    skills = {in_full(known_skills[id]): known_skills[id] for id in ids if id in known_skills}
    found = {id: graph.node(id) or _stored(graph, graph.sharded.current(id)) for id in ids}
    lacking = {id: fault for id, node in found.items() if node and (fault := _lack_in_shard(served, id, node))}
    found |= dict.fromkeys(lacking)
    missing = [id for id, node in found.items() if not node and id not in known_skills]
    unknown = {id: _nearest_ids(served, id) if id in missing[:MAX_ADVISED] else [] for id in missing}
    misses = [f"There is no `{clip(id, 100)}`. {lacking.get(id) or _advice(near)}" for id, near in unknown.items()]
    if not skills and not any(found.values()):
        raise EvoError(clip(" ".join(misses), _ROOM["unknown"]))
    nodes = _with_inputs(graph, [node for node in found.values() if node])
    question = question if nodes else ""  # A skill alone brings no examples.
    describe = Describer(
        graph, question, int(served.setting("resolve.values")), bool(served.setting("resolve.evidence"))
    )
    blocks = list(_each_join_once(map(describe.node, nodes)))
    asked = merged(line.used for block in blocks for line in block if not line.aside)
    joins = list(_join_paths(describe, asked))
    examples = similar_examples(served, question, int(served.setting("resolve.examples"))) if question else []
    joined = [line.used for block in joins for line in block if not line.aside]
    in_play = merged([asked, *joined, Usage(kinds=_likely_kinds(question, map(graph.usage, examples), asked))])
    described = {node.id for block in blocks for line in block for node in line.nodes}
    fitting = conventions(graph, in_play, [node.id for node in nodes if node.id in graph.terms])
    parts = {
        "unknown": [[Line(miss)] for miss in misses],
        "skills": [[Line(text)] for text in skills],
        "nodes": blocks,
        "joins": joins,
        "rules": list(surrounding_rules(describe, in_play, described)),
        "conventions": [describe.rule(rule) for rule in fitting if rule.id not in described],
        "examples": [describe.node(example) for example in examples if example.id not in described],
    }
    kept = _fit(parts)
    shown = [block for name in _SHOWN for block in kept[name]]
    text = [_text(block) for block in shown]
    if kept != parts:
        text.append(_CUT)
    lines = [line for block in shown for line in block]
    listed = merged(line.used for line in sorted(lines, key=lambda line: line.aside))
    is_cut = kept != parts or any(line.tells_of_a_cut for line in lines)
    data = _data(graph, lines, listed)
    data["unknown"] = [{"id": id, "nearest": near} for id, near in unknown.items()]
    if skills:
        data["skills"] = [_skill_json(skills[block[0].text]) for block in kept["skills"]]
    return Reply("\n".join(text), data | {"truncated": is_cut}, listed=_with_joins(listed, lines))


def _likely_kinds(question: str, examples: Iterable[Usage], asked: Usage) -> tuple[SqlKind, ...]:
    """The kinds of SQL that the question may need, by its words and by similar queries of the same tables."""
    if not question:  # Nothing can be ruled out, and each convention says when it holds.
        return get_args(SqlKind)
    alike = (example for example in examples if not set(example.tables).isdisjoint(asked.tables))
    return *guess_kinds(question), *(kind for example in alike for kind in example.kinds)


def _with_joins(listed: Usage, lines: list[Line]) -> Usage:
    pairs = (pair for line in lines for edge in line.edges for pair in edge.pairs)
    return merged([listed, Usage(joins=tuple((min(pair), max(pair)) for pair in pairs))])


def _stored(graph: Graph, name: str) -> Node | None:
    """The term of a `table` or `table.column`. A brief names them as SQL does, and not by their ids."""
    ids = graph.terms_stored_as(name) or ([] if graph.node(name) else graph.terms_of_families(name))
    return graph.terms[ids[0]] if len(ids) == 1 else graph.node(name)


def _lack_in_shard(served: Served, name: str, node: Node) -> str:
    """What to say if the name is of a column that its shard lacks. Only the source knows a folded shard's columns."""
    graph = served.graph
    shard = graph.sharded.folded_in(name)
    columns = [mapping.column for mapping in graph.mappings_of(node.id) if mapping.column]
    if not shard or not columns or not graph.sharded.families[graph.sharded.folded[shard]].uneven:
        return ""
    with suppress(EvoError):  # The reply says in any case that the shards' columns differ.
        stored = served.sources[shard.source].catalog.columns.get(shard)
        if stored and columns[0] not in stored:
            return f"The shard {shard} lacks that column. Others have it: resolve {node.id}."
    return ""


def _nearest_ids(served: Served, id: str) -> list[str]:
    graph = served.graph
    skills = [name for name in served.tool_layer.active(Skill) if stems(name) == stems(id[:200])]
    return graph.terms_called(id)[:3] or skills or nearest_terms(graph, id[:200])


def _advice(near: list[str]) -> str:
    return f"Did you mean {' or '.join(near)}?" if near else "Take ids from browse."


def _with_inputs(graph: Graph, asked: list[Node]) -> list[Node]:
    """The nodes to describe: a mapping's term in its place, and after each term those that it is computed from."""
    ids = list(dict.fromkeys(node.term if isinstance(node, Mapping) else node.id for node in asked))
    for id in ids:
        inputs = [*graph.formulas.get(id, ()), *graph.derived_from(id)]
        ids += [part for part in dict.fromkeys(inputs) if part not in ids]
    return [node for id in ids if (node := graph.node(id))]


def _each_join_once(blocks: Iterable[Block]) -> Iterator[Block]:
    described: set[str] = set()
    for block in blocks:
        yield [line for line in block if not (line.edges and line.aside and line.text in described)]
        described |= {line.text for line in block}


def _join_paths(describe: Describer, asked: Usage) -> Iterator[Block]:
    graph = describe.graph
    choices = connect(graph.edges_at, asked.tables, keys=asked.columns)
    path = [edge for paths in choices for edge in paths[0]]
    starts: dict[str, list[Table]] = {}
    done: set[Table] = set()
    for start in asked.tables:
        if start in done:
            continue
        edges = [edge for _, edge in walk(start, path)]
        tables = list(dict.fromkeys([start, *(end for edge in edges for end in (edge.from_table, edge.to_table))]))
        done |= set(tables)
        starts.setdefault(start.source, []).append(start)
        if not edges:
            continue
        dialect, relations = graph.dialect(start.source), tuple(edge.relation for edge in edges)
        used = merged([*map(graph.usage, relations), Usage(kinds=("join",))])
        block = [Line(f"{_JOIN_PATH} {start.source}: {from_clause(start, edges, dialect)}", relations, used, (*edges,))]
        if repeated := [str(t) for t in tables if any(graph.join_repeats(e, left) for left, e in walk(t, edges))]:
            block.append(
                Line(f"It repeats rows of {', '.join(repeated)}: sum their columns before joining.", is_caution=True)
            )
        for other_path in (other_path for paths in choices if paths[0][0] in edges for other_path in paths[1:3]):
            others = tuple(edge.relation for edge in other_path)
            text = f"Another path fits too: {', then '.join(edge.condition(dialect) for edge in other_path)}"
            block.append(
                Line(text, others, merged(map(graph.usage, others)), (*other_path,), aside=True, is_caution=True)
            )
        yield block
    for apart in (tables for tables in starts.values() if len(tables) > 1):
        yield [Line(f"No join is known between {' and '.join(map(str, apart))}.", is_caution=True)]


def surrounding_rules(describe: Describer, in_play: Usage, described: set[str]) -> Iterator[Block]:
    """What governs the columns, tables and sources behind the nodes asked for."""
    graph = describe.graph
    owners = [*map(graph.column_terms.get, in_play.columns), *map(graph.table_terms.get, in_play.tables)]
    groups = {term.id: graph.constraints_of(term.id) for term in owners if term}
    wide = [(table.source, graph.wide_rules(table)) for table in in_play.tables]
    afar = filters_from_afar(graph)
    wide += [(str(table), afar.get(table, [])) for table in in_play.tables]
    for owner, rules in (*groups.items(), *wide):
        if fresh := [rule for rule in rules if rule.id not in described and rule.kind not in ("convention", "grain")]:
            described = described | {rule.id for rule in fresh}
            yield [Line(f"For {owner}:"), *(line for rule in fresh for line in describe.rule(rule))]
    for term in filter(None, owners):
        if term.id not in described and (facts := term_facts(graph, term)):
            yield [Line(f"For {term.id}: {'; '.join(facts)}")]


def _fit(parts: dict[str, list[Block]]) -> dict[str, list[Block]]:
    """What fits into a reply. A block that is too long loses its asides, or else is left out whole.

    So no node is ever shown without its required filters.
    """
    left = REPLY_LIMIT - len(_CUT)
    kept: dict[str, list[Block]] = {}
    for name, share in _ROOM.items():
        kept[name], room = [], min(share, left)
        for block in parts[name]:
            options = (block, block[:1] + [line for line in block[1:] if not line.aside])
            if fitting := next((option for option in options if len(_text(option)) < room), None):
                kept[name].append(fitting)
                size = len(_text(fitting)) + 1
                room, left = room - size, left - size
    return kept


def _text(block: Block) -> str:
    return "\n  ".join(line.text for line in block)


def _data(graph: Graph, lines: list[Line], used: Usage) -> dict[str, Any]:
    edges = {edge.relation.id: edge for line in lines for edge in line.edges}.values()
    known = {frozenset(pair) for edge in edges for pair in edge.pairs}
    nodes = {node.id: node for line in lines for node in line.nodes}.values()
    return {
        "join_paths": [line.text.partition(": ")[2] for line in lines if line.text.startswith(_JOIN_PATH)],
        "cautions": [line.text for line in lines if line.is_caution],
        "nodes": [_node_json(graph, node) for node in nodes],
        "tables": [table.as_json() for table in used.tables],
        "columns": [column.as_json() for column in used.columns],
        "joins": [
            *(edge.as_json() for edge in edges),
            *(_join_json(*pair) for pair in used.joins if frozenset(pair) not in known),
        ],
        "values": [column.as_json() | {"value": value} for column, value in used.values],
    }


def _node_json(graph: Graph, node: Node) -> dict[str, Any]:
    """A node as a reply holds it. `observed` is left out, since its counts move with the data."""
    fields = {name: value for name, value in (encode(node) or {}).items() if name != "observed"}
    prose = {name: clip(fields[name]) for name in ("name", "definition", "statement", "question") if name in fields}
    return {"family": node.family} | fields | prose | graph.extra_fields(node)


def _skill_json(skill: Skill) -> dict[str, str]:
    return {"id": skill.id, "description": skill.description, "steps": skill.steps.strip()}


def _join_json(one: Column, other: Column) -> dict[str, Any]:
    columns = {"from_columns": [one.name], "to_columns": [other.name]}
    return one.table.as_json("from_") | other.table.as_json("to_") | columns
