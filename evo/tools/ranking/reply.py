"""A choice as the reply that an agent reads."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from evo.tools.ranking.choose import Choice
from evo.tools.ranking.index import NONE, Index
from evo.tools.ranking.matches import Found, Matches
from evo.tools.ranking.narrow import Chances
from evo.tools.ranking.terms import in_passages
from evo.tools.tool import Reply

MAX_TEXT = 4000
NOTHING = "Nothing matches. Try other words for it, or ask what is meant."


def reply(index: Index, matches: Matches, chances: Chances, choice: Choice) -> Reply:
    passages = in_passages(index, matches)[0]
    reasons = {term: _why(index, matches, passages, chances, choice, term) for term in choice.hits}
    for shorter, summaries in _shorter(choice):
        data = _data(index, shorter, reasons)
        text = "\n".join(_lines(index, shorter, data, summaries))
        if len(text) <= MAX_TEXT:
            break
    return Reply(text or NOTHING, data)


def _shorter(choice: Choice) -> Iterator[tuple[Choice, bool]]:
    """Ever shorter replies. What the text leaves out, the structured result leaves out too."""
    yield choice, True
    yield choice, False
    for part, kept in (("hits", 3), ("values", 3), ("joins", 3), ("tables", 0), ("columns", 1)):
        while len(listed := getattr(choice, part)) > kept:
            yield (choice := replace(choice, **{part: listed[:-1]})), False
    yield Choice([], [], [], [], [], []), False


def _why(index: Index, matches: Matches, passages: Found, chances: Chances, choice: Choice, term: int) -> str:
    def said(found: Found) -> list[int]:
        return sorted(set(found.word[found.thing == term].tolist())) if len(found.word) else []

    named = said(matches.labels)
    places = {
        "name": named,
        "definition": [w for w in said(matches.definitions) if w not in named],
        "text": said(passages),
    }
    reasons = [
        f"{place}: {' '.join(matches.asked[w].written for w in words[:6])}" for place, words in places.items() if words
    ]
    column, table = index.term_column.item(term), index.term_table.item(term)
    valued = (mention.column for mention in matches.mentions)
    if column != NONE and column in valued:
        reasons.append("stored value")
    if column != NONE and not reasons:
        reasons.append("used by similar verified queries")
    if table != NONE and not reasons:
        direct = np.concatenate((matches.values.thing, index.term_column[matches.labels.thing]))
        own = (c for c in choice.columns if index.column_table.item(c) == table and (chances.taught[c] or c in direct))
        reasons.append(next((f"holds {index.column_names[c]}" for c in own), "related to the tables that match"))
    return "; ".join(reasons)


def _data(index: Index, choice: Choice, reasons: dict[int, str]) -> dict[str, Any]:
    return {
        "hits": [
            {"id": index.term_ids[t], "kind": index.term_kinds[t], "name": index.term_names[t], "why": reasons[t]}
            for t in choice.hits
        ],
        "columns": [index.column(column).as_json() for column in choice.columns],
        "tables": [index.table(table).as_json() for table in choice.tables],
        "joins": [index.joins[join] for join in choice.joins],
        "values": [index.column(mention.column).as_json() | {"value": mention.value} for mention in choice.values],
        "ambiguous": [
            {"phrase": each.phrase, "ids": [index.term_ids[term] for term in each.terms]} for each in choice.ambiguous
        ],
    }


def _lines(index: Index, choice: Choice, data: dict[str, Any], summaries: bool) -> Iterator[str]:
    for each in data["ambiguous"]:
        yield f'Ambiguous: "{each["phrase"]}" fits {" and ".join(each["ids"])} about equally. Ask which is meant.'
    yield from ["Hits:"] if choice.hits else ()
    for term, hit in zip(choice.hits, data["hits"]):
        summary = index.term_summaries[term] if summaries else ""
        name = "" if not index.is_defined[term] else f" {' '.join(hit['name'].split())}"
        yield f"- {hit['id']} ({hit['kind']}){name} [{hit['why']}] {summary}".rstrip()
    by_table: dict[int, list[str]] = {table: [] for table in choice.tables}
    for column in choice.columns:
        by_table.setdefault(index.column_table.item(column), []).append(index.column_names[column])
    yield from ["Tables and columns, best first:"] if by_table else ()
    for position, names in by_table.items():
        table = index.table(position)
        yield f"- {table} in {table.source}{': ' if names else ''}{', '.join(names)}"
    yield from ["Joins:"] if choice.joins else ()
    for join in choice.joins:
        keys = list(map(index.column, index.join_columns.at(join)))
        condition = " AND ".join(f"{many} = {one}" for many, one in zip(keys[::2], keys[1::2]))
        yield f"- {condition} ({index.joins[join]['cardinality']})"
    yield from ["Stored values:"] if choice.values else ()
    for mention in choice.values:
        yield "- {} = '{}'".format(index.column(mention.column), mention.value.replace("'", "''"))
