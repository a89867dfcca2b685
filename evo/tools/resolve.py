"""`resolve`: from ids to all that using them takes."""

from evo.errors import EvoError, suggest
from evo.ontology.codec import encode
from evo.tools.browse import similar_examples
from evo.tools.served import Served
from evo.tools.tool import Reply, Tool, parameters


def resolve(served: Served, ids: list[str], context: str = "") -> Reply:
    graph = served.graph
    for id in ids:
        if not graph.node(id):
            raise EvoError(f"There is no `{id}`.", suggest(id, graph.terms))
    terms = [id for id in ids if id in graph.terms]
    examples = similar_examples(served, context, int(served.setting("resolve.examples")))
    mappings = [mapping for id in terms for mapping in graph.mappings_of(id)]
    constraints = [constraint for id in terms for constraint in graph.constraints_of(id)]
    columns = [column for id in terms for column in graph.columns_of(id)]
    joins = graph.join_path(graph.table_of(mapping) for mapping in mappings)
    values = [pair for node in (*mappings, *constraints, *examples) for pair in graph.usage(node).values]
    nodes = [encode(node) for node in (*map(graph.node, ids), *mappings, *constraints, *examples)]
    data = {
        "nodes": nodes,
        "columns": [column.as_json() for column in columns],
        "joins": [edge.as_json() for edge in joins],
        "values": [column.as_json() | {"value": value} for column, value in values],
    }
    return Reply("\n".join(map(str, nodes)), data)


TOOL = Tool(
    "resolve",
    parameters(["ids"], ids={"type": "array", "items": {"type": "string"}}, context={"type": "string"}),
    resolve,
)
