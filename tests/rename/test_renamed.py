import shutil

import pytest
from reviewing import MONEY, edit, shop
from support import commit, database, evo, git, probed, run, write

from evo.learn.fit import Learner, fit
from evo.ontology.patch import Edit, Patch, with_fields
from evo.workspace.workspace import Workspace

ORDERS = "ontology/content/db/orders.yaml"
SAVED = """\
queries:
  - id: big  # Ours.
    description: Large orders.
    source: db
    sql: SELECT id FROM orders WHERE amount > :least
    parameters: [{name: least, type: integer}]
"""
ALL = "orders=sales", "orders.amount=total", "sales.status=state", "customers.id=number", "orders.customer_id=buyer"
ALTER = """
ALTER TABLE orders RENAME amount TO total; ALTER TABLE orders RENAME status TO state;
ALTER TABLE orders RENAME customer_id TO buyer; ALTER TABLE orders RENAME TO sales;
ALTER TABLE customers RENAME id TO number;
"""


@pytest.fixture
def folder(tmp_path):
    return shop(tmp_path)


def at(folder):
    return Workspace(folder).at()


def alter(folder, script):
    database(folder.parent / "db.sqlite", script)


def flags(*renames):
    return [part for rename in renames for part in ("--renamed", rename)]


def change(folder, id, writer="person", **fields):
    """Edit a node as this writer would. With no fields, delete it."""
    workspace = Workspace(folder)
    old = workspace.at()
    node = old.ontology.get(id)
    new = old.patched(Patch((Edit(node, with_fields(node, fields) if fields else None),)), "round")
    if writer == "person":
        new = new.with_files({path: raw for path, raw in old.files.items() if path.endswith(".lock")})
    workspace.write(old, new)


def comment(folder, id):
    place = at(folder).locations["content", id]
    lines = (folder / place.file).read_text().split("\n")
    lines[place.line - 1] += f"  # On {id}."
    write(folder, place.file, "\n".join(lines))


def line_of(folder, id):
    place = at(folder).locations["content", id]
    return (folder / place.file).read_text().split("\n")[place.line - 1]


@pytest.mark.parametrize("is_probed_first", [False, True])
def test_a_table_and_its_columns_take_all_that_is_known_with_them(folder, is_probed_first):
    write(folder, "ontology/tools/saved.yaml", SAVED)
    change(folder, "db.orders.amount", aliases=["takings"], definition="In cents: `amount` / 100.")
    change(folder, "db.orders", aliases=["baskets"])
    change(folder, "db.orders.customer_id:join.customers.id", status="rejected")
    change(folder, "db.orders.status:codes", observed="Ours.")
    change(folder, "db.customers.id", "round", aliases=["client number"])
    comment(folder, "db.orders.amount")
    before = at(folder).questions
    alter(folder, ALTER)
    if is_probed_first:
        evo(folder, "probe", "--allow-removal")
    told = evo(folder, "probe", *flags(*ALL), "--commit")
    revision = at(folder)
    get, writers = revision.ontology.get, lambda id: revision.lock.writers(revision.ontology.get(id))
    assert not [node.id for node in revision.ontology if "orders" in node.id]
    assert ORDERS not in revision.files and revision.homes["content", "db.sales"] == ORDERS.replace("orders", "sales")
    assert (get("db.sales.total").aliases, get("db.sales").aliases) == (("takings",), ("baskets",))
    assert writers("db.sales.total") | {"aliases": "person", "name": "probe"} == writers("db.sales.total")
    join = get("db.sales.buyer:join.customers.number")
    assert (join.status, join.join.from_columns, join.join.to_columns) == ("rejected", ("buyer",), ("number",))
    assert (get("revenue.sql").expression, get("no_void").filter) == ("SUM(total) / 100.0", "state <> 'void'")
    assert revision.ontology.nodes["tools", "big"].sql == "SELECT id FROM sales WHERE total > :least"
    assert revision.questions[0].sql == "SELECT SUM(total) FROM sales"
    assert [(q.id, q.split) for q in revision.questions] == [(q.id, q.split) for q in before]
    assert b"# Ours." in revision.files["ontology/tools/saved.yaml"]
    assert b"# On db.orders.amount." in revision.files[ORDERS.replace("orders", "sales")]
    assert "`db.sales.total` still says `amount`" in told["warnings"][is_probed_first]
    if not is_probed_first:
        assert writers("db.customers.number")["aliases"] == "round"
        assert "# On db.orders.amount." in line_of(folder, "db.sales.total")
    assert evo(folder, "metric", "revenue")["rows"] == [[400.0]]
    assert {finding["severity"] for finding in evo(folder, "check")["findings"]} == {"info"}
    evo(folder, "probe", "--full")
    assert git(folder, "status", "--porcelain") == ""


def test_what_a_probe_wrote_is_as_if_it_had_only_seen_the_new_names(folder, tmp_path):
    (folder / MONEY).unlink()
    alter(folder, ALTER)
    other = shutil.copytree(folder, tmp_path / "other")
    evo(folder, "probe", *flags(*ALL))
    evo(other, "probe", "--allow-removal")
    assert at(folder).ontology.nodes == at(other).ontology.nodes
    assert dict(at(folder).lock.stamps) == dict(at(other).lock.stamps)


@pytest.mark.parametrize("is_probed_first", [False, True])
def test_what_was_deleted_stays_deleted(folder, is_probed_first):
    lines = (folder / "ontology/content/db/customers.yaml").read_text().split("\n")
    del lines[at(folder).locations["content", "db.customers.email"].line - 1]
    write(folder, "ontology/content/db/customers.yaml", "\n".join(lines))
    alter(folder, "ALTER TABLE customers RENAME email TO mail")
    if is_probed_first:
        evo(folder, "probe")
    evo(folder, "probe", *flags("customers.email=mail"))
    evo(folder, "probe", "--full")
    assert not [node.id for node in at(folder).ontology if "mail" in node.id]


def test_two_columns_swap(folder):
    change(folder, "db.orders.amount", aliases=["takings"])
    comment(folder, "db.orders.amount")
    renames = ("amount", "x"), ("status", "amount"), ("x", "status")
    alter(folder, ";".join(f"ALTER TABLE orders RENAME {old} TO {new}" for old, new in renames))
    evo(folder, "probe", *flags("orders.amount=status", "orders.status=amount"))
    get = at(folder).ontology.get
    assert (get("db.orders.status").aliases, get("db.orders.amount").aliases) == (("takings",), ())
    assert "# On db.orders.amount." in line_of(folder, "db.orders.status")
    assert evo(folder, "metric", "revenue")["rows"] == [[400.0]]


@pytest.mark.parametrize(
    ("script", "renames", "said"),
    [
        ("", ["orders.amount"], "is not a rename"),
        ("", ["orders.amount=total"], "has no column `total`"),
        ("", ["orders=sales"], "no table `sales`"),
        ("", ["ordrs.amount=total"], "no table or column"),
        ("ALTER TABLE orders ADD total", ["orders.amount=total"], "is still in `db`"),
        ("ALTER TABLE orders DROP amount", ["orders.amount=status"], "was there already"),
        ("DROP TABLE orders; CREATE TABLE sales (a, b)", ["orders=sales"], "only 0 of the 4 columns"),
        ("ALTER TABLE orders RENAME amount TO total", ["orders.amonut=total"], "Nothing in the workspace names"),
        (ALTER, ["orders=sales", "orders.amount=total", "orders.status=total"], "two renames"),
        ("ALTER TABLE customers RENAME tier TO band", ["customers.tier=band"], "private or hidden"),
    ],
)
def test_a_rename_that_is_not_borne_out_is_refused(folder, script, renames, said):
    edit(folder, "evo.yaml", "db.sqlite\n", "db.sqlite\n    private: [customers.tier]\n")
    commit(folder)
    alter(folder, script)
    done = run(folder, "probe", *flags(*renames))
    assert (done.code, said in done.err) == (2, True), done.err
    assert git(folder, "status", "--porcelain") == ""


def test_sql_that_cannot_be_rewritten_is_named_by_its_line(folder):
    natural = "SELECT tier FROM customers NATURAL JOIN orders"
    edit(folder, "workloads/questions.yaml", "SELECT tier FROM customers", natural)
    alter(folder, "ALTER TABLE customers RENAME id TO number")
    (warning,) = evo(folder, "probe", *flags("customers.id=number"))["warnings"]
    file, line, _ = warning.split(":", 2)
    assert natural in (folder / file).read_text().split("\n")[int(line) - 1] and "NATURAL JOIN" in warning


def test_a_mined_rule_keeps_its_verdict(tmp_path):
    rows = ", ".join(f"({n}, {n % 7}, {n * 3}, {n % 5}, {9 if n % 10 == 0 else 1})" for n in range(100))
    script = f"CREATE TABLE trip (id INT, boat INT, fare INT, port INT, src INT); INSERT INTO trip VALUES {rows}"
    asked = [f"{how}({name})" for how in ("SUM", "MAX", "AVG", "MIN") for name in ("boat", "fare", "port")]
    questions = [{"question": f"Give {what}", "sql": f"SELECT {what} FROM trip WHERE src <> 9"} for what in asked]
    folder = probed(tmp_path, script, [question | {"split": "build"} for question in questions])

    def fitted():
        workspace = Workspace(folder)
        old = workspace.at()
        workspace.write(old, fit(old, Learner(workspace.sources(old.config))).revision)
        return [node for node in at(folder).ontology if getattr(node, "filter", "")]

    (habit,) = fitted()
    change(folder, habit.id, status="rejected")
    alter(folder, "ALTER TABLE trip RENAME src TO origin; ALTER TABLE trip RENAME TO crossing")
    evo(folder, "probe", *flags("trip=crossing", "trip.src=origin"))
    carried = at(folder).ontology.nodes
    (habit,) = fitted()
    assert (habit.status, habit.filter) == ("rejected", "origin <> 9") and "src" not in habit.statement
    assert at(folder).ontology.nodes == carried


def test_among_several_sources_the_one_that_bears_it_out_is_meant(folder):
    other = shutil.copy(folder.parent / "db.sqlite", folder.parent / "copy.sqlite")
    evo(folder, "init", other)
    evo(folder, "probe")
    alter(folder, "ALTER TABLE orders RENAME amount TO total")
    assert "--renamed db.orders.amount=total" in run(folder, "check").out
    evo(folder, "probe", "--dry-run", *flags("orders.amount=total"))
    database(other, "ALTER TABLE orders RENAME amount TO total")
    assert "copy.orders.amount=total or db.orders" in run(folder, "probe", *flags("orders.amount=total")).err
    evo(folder, "probe", *flags("copy.orders.amount=total"))
    assert at(folder).ontology.get("revenue.sql").expression == "SUM(amount) / 100.0"


def test_a_commit_says_which_source_files_git_does_not_track(tmp_path):
    for name in ("new", "kept", "ignored"):
        write(tmp_path, f"data/{name}.csv", "a,b\n1,2\n")
    write(tmp_path, ".gitignore", "ignored.csv\n")
    evo(tmp_path, "init", "data")
    git(tmp_path, "add", "data/kept.csv")
    (warning,) = evo(tmp_path, "probe", "--commit")["warnings"]
    assert warning.startswith("git does not track data/new.csv, of the source `data`.")
