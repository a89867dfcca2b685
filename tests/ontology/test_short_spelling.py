import json
from dataclasses import replace
from pathlib import Path
from random import Random

import jsonschema
import pytest
import yaml
from promised import stored_workspace
from support import commit, database, evo, git, probed

from evo.errors import EvoError
from evo.ontology.nodes import Constraint, Evidence, Expect, Mapping, Relation, Term
from evo.ontology.ontology import Ontology
from evo.ontology.patch import Patch
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace
from evo.workspace.yaml_text import comments_in

ROOT = Path(__file__).parents[2]
PATH = "ontology/content/shop/orders.yaml"
ORDERS = """\
# About orders.
version: 2
table: shop.orders
definition: One row for each order placed.  # From the handbook.
key: [id]
columns:
  id: INTEGER
  # Who paid.
  buyer_id: {type: INTEGER, joins: buyers.id}
  status: {type: TEXT, codes: [paid, refunded, void]}  # Three so far.
  amount:
    type: INTEGER  # Never a fraction.
    kind: measure
    unit: cents
  placed: {type: DATE, dates_seen: ['2024-01-01', '2024-02-01']}
metrics:
  # Agreed with finance.
  sales:
    sql: SUM(amount) / 100.0
    time: placed
rules:
  - {id: not_void, always: status <> 'void', statement: Void orders are no sales., shown_by: [q1, q2]}
# The end.
"""
TEXTS = [
    "NO",
    "089",
    "a: b",
    "x # y",
    "'",
    '"',
    "two\nlines",
    " lead",
    "{a}",
    "收入",
    "SELECT a FROM b " * 12,
    "-",
    "1e3",
]


def revision(text=ORDERS):
    buyers = b"version: 2\ntable: shop.buyers\ncolumns: {id: INTEGER}\n"
    config = b"sources:\n  shop: {path: shop.sqlite}\n"
    return Revision({"evo.yaml": config, PATH: text.encode(), "ontology/content/shop/buyers.yaml": buyers})


def test_a_table_file_stands_for_the_long_nodes():
    get = revision().ontology.get
    assert get("shop.orders.buyer_id") == Term(id="shop.orders.buyer_id", kind="dimension", name="Buyer ID")
    assert get("shop.orders.buyer_id:join.buyers.id").join.to_columns == ("id",)
    assert get("shop.orders:unique").query == "SELECT t.id FROM orders t"
    assert get("shop.orders.status:codes").expect.codes == ("paid", "refunded", "void")
    assert get("shop.orders.amount:unit").statement == "In cents."
    assert (get("sales:sql").table, get("sales:sql").expression) == ("orders", "SUM(amount) / 100.0")
    assert (get("not_void").kind, get("not_void").applies_to) == ("required_filter", ("shop.orders",))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("always:", "filter:"),
        ("joins: buyers.id", "joins: shop.buyers.id"),
        ("    time: placed\n", "    time: placed\n    table: orders\n"),
    ],
)
def test_another_spelling_means_the_same(old, new):
    assert revision(ORDERS.replace(old, new)).ontology == revision().ontology


def test_a_filter_is_the_tables_whatever_its_id_and_braces_make_a_formula():
    text = ORDERS.replace("id: not_void", "id: 'shop.orders.status:live'").replace(
        "rules:", "  half: '{sales} / 2'\nrules:"
    )
    get = revision(text).ontology.get
    assert (get("shop.orders.status:live").applies_to, get("half").formula) == (("shop.orders",), "{sales} / 2")


def test_a_comment_stays_with_what_it_closes_or_says_that_it_is_gone():
    codes = "  status:\n    codes:\n      paid: 2  # Cash.\n      void: 1\n    # Checked.\n"
    start = revision(ORDERS.replace("  status: {type: TEXT, codes: [paid, refunded, void]}  # Three so far.\n", codes))
    evidence = replace(
        start.ontology.get("shop.orders.status:codes"), expect=Expect(codes=("void",)), observed={"void": 1}
    )
    gone = [node for node in start.ontology if node.id.startswith("shop.orders.amount")]
    text = start.patched(Patch.join([Patch.put(start.ontology, [evidence]), Patch.remove(gone)]), "probe").files[PATH]
    assert b"      # Cash. (of 'paid', which is gone)\n      void: 1\n    # Checked.\n" in text


def changed(node, rng):
    name = {Term: "definition", Mapping: "type", Constraint: "statement", Relation: "statement", Evidence: "query"}
    return replace(node, **rng.choice([{name[type(node)]: rng.choice(TEXTS)}, {"status": "draft"}]))


@pytest.mark.parametrize("seed", range(60))
def test_any_change_is_written_exactly_and_keeps_every_comment(seed):
    rng, current = Random(seed), revision()
    for _ in range(2):
        nodes = [changed(node, rng) if rng.random() < 0.15 else node for node in current.ontology]
        wanted = Ontology.of(nodes)
        current = current.patched(Patch.between(current.ontology, wanted), "round")
        assert Revision(current.files).ontology == wanted
    assert sorted(comments_in(current.files[PATH].decode()).values()) == sorted(comments_in(ORDERS).values())


@pytest.mark.parametrize("seed", range(20))
def test_any_text_gives_nodes_or_an_error_with_its_place(seed):
    rng = Random(seed)
    pieces = [
        "[",
        "]",
        "{",
        "}",
        ": ",
        "- ",
        "\n",
        "  ",
        "1",
        "null",
        "true",
        "[[1]]",
        "{a: {b: 1}}",
        "id",
        "table",
        ",",
    ]
    for _ in range(40):
        text = ORDERS
        for _ in range(rng.randint(1, 3)):
            start = rng.choice([place for place, character in enumerate(text) if character in " \n"]) + 1
            end = min(text.find(stop, start) % len(text) for stop in rng.choice([":,}\n", "\n"]))
            text = text[:start] + rng.choice(pieces) + text[max(start, end) :]
        for fault in revision(text).faults():
            assert isinstance(fault, EvoError) and fault.file and fault.fix


@pytest.mark.parametrize(
    ("old", "new", "line", "said"),
    [
        ("joins: buyers.id", "join: buyers.id", 9, "mean joins"),
        ("joins: buyers.id", "joins: buyers", 9, "TABLE.COLUMN"),
        ("joins: buyers.id", "joins: buyer.id", 9, "shop.buyers"),
        ("    sql: SUM(amount) / 100.0\n", "", 18, "no `sql`"),
        ("table: shop.orders", "table: orders", 3, "SOURCE.TABLE"),
        ("kind: measure", "kind: mesure", 13, "measure"),
        ("metrics:", "metric:", 16, "metrics"),
        ("Void orders are no sales.", "Void, so no sales.", 22, "in quotes"),
        ("    time: placed", "    filter: amount > 0", 20, "applies_to: [sales]"),
        ("[paid, refunded, void]", "{P: paid}", 10, "`definition`"),
    ],
)
def test_a_slip_is_named_at_its_line(old, new, line, said):
    fault = next(revision(ORDERS.replace(old, new)).faults())
    assert (fault.file, fault.line) == (PATH, line) and said in str(fault)


def test_a_new_column_is_one_line(tmp_path):
    folder = probed(tmp_path, "CREATE TABLE t (id INTEGER, a TEXT); INSERT INTO t VALUES (1, 'x'), (2, 'y')")
    database(tmp_path / "db.sqlite", "ALTER TABLE t ADD b REAL; UPDATE t SET b = id * 1.5")
    evo(folder, "probe")
    assert git(folder, "diff", "--numstat", "--", "*.yaml") == "1\t0\tontology/content/db/t.yaml"


def test_a_probe_rewrites_format_1_with_no_change_of_meaning(tmp_path):
    folder = stored_workspace(tmp_path / "work", 1)
    old = Workspace(folder).at()
    new = Revision(old.upgraded().files)
    assert new.ontology == old.ontology and len(new.files[PATH]) < len(old.files[PATH]) / 4
    assert [new.lock.writers(node) for node in old.ontology] == [old.lock.writers(node) for node in old.ontology]
    evo(folder, "probe")
    commit(folder)
    assert (folder / "ontology/.gitattributes").exists() and not any(evo(folder, "probe")["nodes"].values())


def test_the_json_schema_takes_our_files_and_refuses_slips(tmp_path):
    folder = stored_workspace(tmp_path / "work", 2)
    jsonschema.Draft7Validator.check_schema(own := json.loads(evo(folder, "export", "json-schema")["text"]))
    validator = jsonschema.Draft7Validator(own)
    for path in (*folder.glob("ontology/**/*.yaml"), *ROOT.glob("ontology/**/*.yaml")):
        validator.validate(yaml.safe_load(path.read_bytes()))
    validator.validate(yaml.safe_load(ORDERS))
    for old, new in [("joins:", "join:"), ("kind: measure", "kind: mesure"), ("always:", "alway:"), ("key:", "keys:")]:
        assert not validator.is_valid(yaml.safe_load(ORDERS.replace(old, new)))


def test_a_calendar_in_a_tables_file_is_the_teams():
    rule = "  - {id: year, statement: It starts in February., calendar: {fiscal_year_starts: '02-01'}}\n"
    assert revision(ORDERS + rule).ontology.get("year").applies_to == ()
