"""The three exports, and reading Ossie back."""

import json

import jsonschema
import pytest
import rdflib
import yaml
from interop_shop import FIXTURES, SHOP, edit, imported, nodes, refusals, shop, value
from support import evo, public_data, run, write

ODD = (
    SHOP
    + """CREATE TABLE "a.b / 订单" ("select" INTEGER PRIMARY KEY, "unit ""price"" | <b>" REAL);
INSERT INTO "a.b / 订单" VALUES (1, 2.5), (2, 4);"""
)
OWN = """
terms:
  - {id: net, kind: metric, name: Net, definition: "<script>x</script> [a](b)"}
  - {id: odd total, kind: metric, name: 合计}
  - {id: idea, kind: concept, name: Idea, status: draft}
mappings:
  - {id: net.sql, term: net, source: shop, table: orders, expression: SUM(amount)}
  - {id: odd.sql, term: odd total, source: shop, table: a.b / 订单, expression: 'SUM("unit ""price"" | <b>")'}
constraints:
  - {id: paid, kind: required_filter, applies_to: [net], statement: Only paid orders., filter: status = 'paid'}
  - {id: ties, kind: convention, source: shop, statement: Keep ties.}
evidence:
  - {id: best, kind: example, source: shop, question: "Which is the largest?", query: SELECT MAX(amount) FROM orders}
"""


@pytest.fixture
def rich(tmp_path):
    folder = shop(tmp_path, ODD)
    write(folder, "ontology/content/own.yaml", OWN)
    evo(folder, "import", "dbt", FIXTURES / "shop-manifest.json")
    return folder


def exported(folder):
    return json.loads(run(folder, "export", "ossie").out)


def test_ossie_is_valid_against_the_published_schema(rich):
    jsonschema.validate(exported(rich), json.loads(public_data("ossie/schema-0.1.1.json").read_text()))


def test_ossie_comes_back_whole(tmp_path, rich):
    evo(rich, "export", "ossie", "--output", tmp_path / "shop.json")
    other = shop(tmp_path, ODD)
    assert not imported(other, "ossie", tmp_path / "shop.json")["refused"]
    assert nodes(other) == nodes(rich)
    assert evo(rich, "import", "ossie", tmp_path / "shop.json")["changes"] == 0


def test_the_standard_fields_alone_give_the_same_numbers(tmp_path, rich):
    data = exported(rich)
    [model] = data["semantic_model"]
    del model["custom_extensions"]
    other = shop(tmp_path, ODD)
    assert not imported(other, "ossie", write(tmp_path, "bare.json", json.dumps(data)))["refused"]
    assert [value(other, id) for id in ("net", "revenue_per_order", "odd_total")] == [90, 30, 6.5]
    assert "northern_revenue" not in {metric["name"] for metric in model["metrics"]}
    assert "northern_revenue" in run(rich, "export", "ossie").err


def test_an_edit_in_another_tool_beats_the_extension(tmp_path, rich):
    data = exported(rich)
    [model] = data["semantic_model"]
    model["metrics"] = [metric for metric in model["metrics"] if metric["name"] != "odd_total"]
    [count] = [metric for metric in model["metrics"] if metric["name"] == "order_count"]
    count |= {"expression": "COUNT(DISTINCT orders.customer_id)", "description": "Edited."}
    other = shop(tmp_path, ODD)
    imported(other, "ossie", write(tmp_path, "edited.json", json.dumps(data)))
    found = nodes(other)
    assert (
        value(other, "order_count") == 2 and found["order_count"].definition == "Edited." and "odd total" not in found
    )


@pytest.mark.parametrize("layout", ["0.1.1", "0.2.0.dev0-wrapped", "root"])
def test_each_layout_of_the_published_example(tmp_path, layout):
    path = public_data(f"ossie/tpcds-{'0.1.1' if layout == 'root' else layout}.yaml")
    if layout == "root":
        path = write(tmp_path, "root.json", json.dumps(yaml.safe_load(path.read_text())["semantic_model"][0]))
    script = """CREATE TABLE store (s_store_sk INTEGER, s_number_employees INTEGER);
    CREATE TABLE store_sales (ss_store_sk INTEGER, ss_ext_sales_price REAL);
    INSERT INTO store VALUES (1, 2), (2, 3); INSERT INTO store_sales VALUES (1, 10), (1, 10), (2, 30);"""
    folder = shop(tmp_path, script)
    refused = refusals(imported(folder, "ossie", path))
    assert value(folder, "store_productivity") == 10  # A join would count the first store's staff twice.
    assert "POS data" in nodes(folder)["shop.store_sales"].aliases
    assert "no table `customer`" in refused["metric customer_lifetime_value"]


def test_owl_is_turtle_that_comes_back_onto_the_same_terms(tmp_path, rich):
    turtle = run(rich, "export", "owl").out
    graph, orders = rdflib.Graph().parse(data=turtle), rdflib.URIRef("urn:evo:shop.orders")
    assert (orders, rdflib.RDF.type, rdflib.OWL.Class) in graph
    assert (rdflib.URIRef("urn:evo:shop.orders.status"), rdflib.RDFS.domain, orders) in graph
    assert (None, rdflib.RDFS.range, rdflib.URIRef("urn:evo:shop.customers")) in graph
    assert evo(rich, "import", "owl", write(tmp_path, "shop.ttl", turtle))["changes"] == 0


def test_owl_has_named_relations_and_attributes_without_a_column(rich):
    write(rich, "ontology/schema/own.yaml", "fields: [{id: name, of: [relations]}]")
    content = """
terms: [{id: courier, kind: concept, name: Courier}, {id: speed, kind: measure, name: Speed}]
relations:
  - {id: brings, type: association, from: courier, to: shop.orders, name: brings}
  - {id: has_speed, type: composition, from: speed, to: courier}
"""
    write(rich, "ontology/content/couriers.yaml", content)
    turtle = run(rich, "export", "owl").out
    graph, ids = rdflib.Graph().parse(data=turtle), rdflib.Namespace("urn:evo:")
    assert str(graph.value(ids.brings, rdflib.RDFS.label)) == "brings"
    assert graph.value(ids.speed, rdflib.RDF.type) == rdflib.OWL.DatatypeProperty
    assert graph.value(ids.speed, rdflib.RDFS.domain) == ids.courier
    assert evo(rich, "import", "owl", write(rich, "shop.ttl", turtle))["changes"] == 0


def test_markdown_keeps_text_as_text(rich):
    page = evo(rich, "export", "markdown")["text"]
    assert r"\<script\>x\</script\> \[a\](b)" in page and '| `unit "price" \\| <b>` |' in page
    assert "Only paid orders. Filter: `status = 'paid'`" in page and "Keep ties." in page and "Idea" not in page


@pytest.mark.parametrize("kind", ["ossie", "owl", "markdown"])
def test_an_export_leaves_out_what_is_hidden(tmp_path, kind):
    folder = shop(tmp_path)
    assert "email" in run(folder, "export", kind).out
    edit(folder / "evo.yaml", "  shop:\n", "  shop:\n    hidden: [customers.email]\n")
    assert "email" not in run(folder, "export", kind).out.lower()
