"""`browse`: from a question's words to terms, columns and joins."""

import re

from evo.ontology.nodes import Evidence
from evo.tools.served import Served
from evo.tools.tool import Reply, Tool, parameters

MAX_COLUMNS = 12


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def prepare(served: Served) -> None:
    """Load what browsing needs. Raises if the ontology is broken."""
    served.once("words", lambda: {t.id: _words(" ".join((t.name, *t.aliases))) for t in served.graph.terms.values()})


def similar_examples(served: Served, question: str, count: int) -> list[Evidence]:
    shared = {id: len(_words(question) & _words(e.question)) for id, e in served.graph.examples.items()}
    ranked = sorted((id for id in shared if shared[id] and id not in served.hidden), key=lambda id: -shared[id])
    return [served.graph.examples[id] for id in ranked[:count]]


def browse(served: Served, query: str, kind: str | None = None, n: int = 8) -> Reply:
    prepare(served)
    graph, asked = served.graph, _words(query)
    shared = {id: asked & words for id, words in served.once("words", dict).items()}
    ranked = sorted((id for id in shared if shared[id]), key=lambda id: -len(shared[id]))
    terms = [graph.terms[id] for id in ranked if kind in (None, graph.terms[id].kind)][:n]
    columns = [column for term in terms for column in graph.columns_of(term.id)]
    joins = graph.join_path(column.table for column in columns)
    columns = list(dict.fromkeys([*columns, *(c for edge in joins for pair in edge.pairs for c in pair)]))[:MAX_COLUMNS]
    hits = [{"id": t.id, "kind": t.kind, "name": t.name, "why": ", ".join(sorted(shared[t.id]))} for t in terms]
    text = "\n".join([*(f"{hit['id']} ({hit['kind']}): {hit['why']}" for hit in hits), *map(str, columns)])
    data = {
        "hits": hits,
        "columns": [c.as_json() for c in columns],
        "joins": [e.as_json() for e in joins],
        "values": [],
    }
    return Reply(text or "Nothing matches.", data)


TOOL = Tool(
    "browse",
    parameters(["query"], query={"type": "string"}, kind={"type": "string"}, n={"type": "integer", "minimum": 1}),
    browse,
)
