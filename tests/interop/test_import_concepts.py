"""Glossaries, OWL and the paper's workspaces."""

import json

from interop_shop import imported, nodes, refusals, shop, value
from support import evo, write

TURTLE = """
@prefix : <http://example.org/shop#> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
<http://example.org/shop> a owl:Ontology ; owl:imports <http://127.0.0.1:9/other.ttl> .
:Party a owl:Class .
:Customer a owl:Class ; rdfs:label "Kunde"@de, "Buyer"@en ; rdfs:comment "Somebody who buys." ; rdfs:subClassOf :Party .
:Order a owl:Class ; rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :placedBy ; owl:minCardinality 1 ] .
:orderStatus a owl:DatatypeProperty ; rdfs:domain :Order ; rdfs:comment "How far it is." .
:giftWrap a owl:DatatypeProperty ; rdfs:domain :Order .
:placedBy a owl:ObjectProperty ; rdfs:domain :Order ; rdfs:range :Customer .
"""


def test_a_glossary_as_a_spreadsheet_saves_it(tmp_path):
    rows = [
        "Our terms;;;",
        "Term;Description;Also known as;Formula",
        "Order;Une vente réglée.;sale;",
        "Basket size;The mean order.;;AVG(orders.amount)",
        "Large order;Thirty or more.;;amount >= 30",
        "Spend per head;;;SUM(orders.amount) / COUNT(customers.customer_id)",
        "Margin;;;SUM(profit)",
        "Wipe;;;DROP TABLE orders",
        "Best customer;Write to ada@example.org first.;;",
    ]
    (sheet := tmp_path / "terms.csv").write_bytes("\r\n".join(rows).encode("utf-16"))
    folder = shop(tmp_path)
    refused, found = refusals(imported(folder, "glossary", sheet)), nodes(folder)
    assert (found["shop.orders"].definition, found["shop.orders"].aliases) == ("Une vente réglée.", ("sale",))
    assert found["large_order"].kind == "filter"
    assert (value(folder, "basket_size"), value(folder, "spend_per_head")) == (47.25, 63)
    assert refused.keys() == {"term Margin", "term Wipe", "term Best customer"}
    assert "personal" in refused["term Best customer"]


def test_a_note_is_a_metric_only_if_all_of_it_is_sql(tmp_path):
    notes = """# Terms
- Net sales (NS) = SUM(amount) from the `orders` table WHERE status = 'paid'
- Recent sales\u00a0= SUM(amount) from orders table for the last week
- Never count customers twice
  - even across regions
"""
    folder = shop(tmp_path)
    imported(folder, "glossary", write(tmp_path, "notes.md", notes))
    found = nodes(folder)
    assert value(folder, "net_sales") == 90 and found["net_sales"].aliases == ("NS",)
    assert found["recent_sales"].kind == "concept" and "recent_sales:sql" not in found
    [rule] = [node for node in found.values() if getattr(node, "kind", "") == "convention"]
    assert rule.applies_to == ("shop.customers",) and "across regions" in rule.statement


def test_owl_lands_on_tables_where_names_meet(tmp_path):
    folder = shop(tmp_path)
    result, found = imported(folder, "owl", write(tmp_path, "shop.ttl", TURTLE)), nodes(folder)
    assert found["shop.customers"].aliases == ("Buyer", "Kunde")
    assert found["shop.orders.status"].definition == "How far it is."
    assert found["party"].kind == found["gift_wrap"].kind == "concept"
    assert {"shop.customers:hierarchy.party", "gift_wrap:composition.shop.orders"} <= found.keys()
    assert found["shop.orders:association.shop.customers"].evidence
    assert result["confirmed"] == 4
    assert refusals(result).keys() == {"hierarchy of Order to a restriction", "import of http://127.0.0.1:9/other.ttl"}


def test_owl_reads_nothing_but_its_file(tmp_path):
    folder, other = shop(tmp_path), write(tmp_path, "other.txt", "from another file")
    context = write(tmp_path, "context.json", '{"@context": {}}').as_uri()
    for stated in (context, [{"@import": context}], {"a": {"@id": "urn:a", "@context": context}}):
        path = write(tmp_path, "shop.jsonld", json.dumps({"@context": stated}))
        assert "fetches nothing" in evo(folder, "import", "owl", path, code=2)["error"]
    xml = f"""<?xml version="1.0"?><!DOCTYPE r [<!ENTITY other SYSTEM "{other.as_uri()}"><!ENTITY own "urn:shop:">]>
    <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#">
    <rdfs:Class rdf:about="&own;Party"><rdfs:comment>Text &other;</rdfs:comment></rdfs:Class></rdf:RDF>"""
    evo(folder, "import", "owl", write(tmp_path, "shop.owl", xml))
    assert nodes(folder)["party"].definition == "Text"


def test_a_workspace_of_the_papers_code(tmp_path):
    lists = {
        "terms": [
            {"id": "term:buyer", "name": "Buyer", "type": "entity", "definition": "Who pays.", "evidence": ["ev:1"]},
            {"id": "term:sales.net", "name": "Net sales", "type": "metric", "evidence": ["ev:2"]},
            {"id": "term:bare"},
        ],
        "mappings": [
            {"id": "map:1", "term_id": "term:buyer", "database_source": "shop.sqlite", "table": "customers"},
            {
                "id": "map:2",
                "term_id": "term:sales.net",
                "table": "orders",
                "column": "amount",
                "semantic_filter": "paid",
            },
            {"id": "map:3", "term_id": "term:bare", "table": "orders", "column": "tax"},
        ],
        "relations": [
            {
                "id": "rel:1",
                "source": "term:sales.net",
                "target": "term:buyer",
                "connection_condition": "orders.customer_id = customers.customer_id",
            }
        ],
        "constraints": [{"id": "con:1", "target": "term:sales.net", "description": "In euros."}, {"id": "con:2"}],
        "evidence": [
            {"id": "ev:1", "query": "SELECT COUNT(*) FROM customers", "result": "a made-up result"},
            {"id": "ev:2", "query": "DELETE FROM orders"},
        ],
    }
    write(tmp_path, "paper/.evoontology/active.json", '{"active_version": "v1"}')
    for name, entries in lists.items():
        write(tmp_path, f"paper/.evoontology/versions/v1/{name}.json", json.dumps(entries))
    folder = shop(tmp_path)
    result, found = imported(folder, "evoontology", tmp_path / "paper"), nodes(folder)
    assert refusals(result).keys() == {"evidence ev:2", "mapping map:3", "constraint con:2"}
    assert found["shop.customers"].definition == "Who pays." and found["shop.customers"].evidence == ("ev_1:runs",)
    assert found["net_sales:mapping"].column == "amount" and found["net_sales:association.shop.customers"].evidence
    assert "made-up" not in repr(found) and "Filter: paid" in repr(found) and "bare" in found
    evo(folder, "check")


def test_the_papers_older_fields_are_read_and_what_it_retired_is_not(tmp_path):
    retired = {"lifecycle": {"state": "deprecated"}}
    lists = {
        "terms": [{"id": "t1", "label": "Sale", "evidence": {"source_refs": ["e1"]}}, {"id": "t2"} | retired],
        "mappings": [
            {"id": "m1", "target_term": "t1", "table": "orders", "column": "amount, status", "filter": "paid"}
            | {"validation": {"evidence": ["e1"]}},
            {"id": "m2", "target_term": "t1", "table": "raw_orders"} | retired,
        ],
        "constraints": [{"id": "c1", "term_id": "t1", "type": "unit", "description": "In euros."}],
        "evidence": [{"id": "e1", "query": "SELECT COUNT(*) FROM orders"}],
    }
    for name, entries in lists.items():
        write(tmp_path, f"paper/{name}.json", json.dumps(entries))
    folder = shop(tmp_path)
    result, found = imported(folder, "evoontology", tmp_path / "paper"), nodes(folder)
    assert refusals(result).keys() == {"term t2", "mapping m2"}
    mappings = [node for node in found.values() if getattr(node, "term", "") == "sale"]
    assert {mapping.column for mapping in mappings} == {"amount", "status"}
    assert all("e1:runs" in node.evidence for node in (found["sale"], *mappings))
    rules = {node.kind: node.statement for node in found.values() if getattr(node, "applies_to", ()) == ("sale",)}
    assert rules == {"caveat": "Filter: paid", "unit": "In euros."}
