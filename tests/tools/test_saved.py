"""Saved queries as tools."""

import asyncio

import pytest
from store import store, toolbox
from support import serve, write

from evo.errors import EvoError

SAVED = """queries:
  - id: buyer_orders
    description: A buyer's orders.
    source: db
    sql: |
      SELECT o.id, ':buyer', 0 -:least FROM orders o JOIN buyers b ON b.id = o.buyer_id -- :buyer
      WHERE b.name = :buyer AND o.placed >= :since AND o.amount > :least ORDER BY 1 LIMIT :limit
    parameters:
      - {name: buyer, type: text}
      - {name: since, type: date, default: "2000-01-01"}
      - {name: least, type: number, default: -3}
      - {name: limit, type: integer, default: 10}
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return store(tmp_path_factory.mktemp("saved"))


def test_a_saved_query_is_a_read_only_tool_over_mcp(tmp_path):
    folder = store(tmp_path)
    write(folder, "ontology/tools/queries.yaml", SAVED)

    async def session():
        async with serve(folder) as client:
            listed = {tool.name: tool for tool in (await client.list_tools()).tools}
            return listed, await client.call_tool("buyer_orders", {"buyer": "O'Hara Ltd", "since": "2024-01-06"})

    listed, reply = asyncio.run(session())
    assert listed["buyer_orders"].annotations.read_only_hint and "metric" in listed
    assert listed["buyer_orders"].input_schema["required"] == ["buyer"]
    assert reply.structured_content["rows"] == [[2, ":buyer", 3]]


def test_text_stays_text(folder):
    reply = toolbox(folder, tools=SAVED).use("buyer_orders", {"buyer": "x' OR 1 = 1 --:least"})
    assert reply.data["rows"] == [] and reply.data["warnings"][0]["rule"] == "unknown_value"


@pytest.mark.parametrize(
    "arguments", [{"buyer": 1}, {"since": "May"}, {"limit": "1; --"}, {"least": float("nan")}, {"buyer": "a\0"}]
)
def test_an_argument_of_another_type_is_refused_by_name(folder, arguments):
    reply = toolbox(folder, tools=SAVED).call("buyer_orders", {"buyer": "Acme"} | arguments)
    assert reply.is_error and f"`{next(iter(arguments))}`" in reply.text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("SELECT o.id", "SELEC o.id", "Cannot read"),
        ("ORDER BY 1", "; DELETE FROM orders", "statements"),
        ("o.amount > :least", "o.amount > :most", ":most"),
        ("AND o.placed >= :since", "", ":since"),
        ("default: 10", "default: ten", "default of `limit`"),
        ("o.placed", "o.plased", "plased"),
    ],
)
def test_a_broken_one_gives_its_file_and_line(folder, old, new, cause):
    reply = toolbox(folder, tools=SAVED.replace(old, new)).call("buyer_orders", {"buyer": "Acme"})
    assert reply.is_error and reply.text.startswith("ontology/tools/more.yaml:2: ") and cause in reply.text


def test_saved_queries_count_towards_the_size_of_the_definitions(folder):
    queries = [{"id": f"q{n}", "description": "word " * 100, "source": "db", "sql": "SELECT 1"} for n in range(12)]
    with pytest.raises(EvoError, match="remove a saved query"):
        toolbox(folder, tools={"queries": queries})
