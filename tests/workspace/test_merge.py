import subprocess

import pytest
from support import commit, database, evo, git, probed, run

from evo.workspace.workspace import Workspace

ORDERS = "ontology/content/db/orders.yaml"
SHOP = "CREATE TABLE orders (id INTEGER PRIMARY KEY, status TEXT, amount INTEGER);" + "".join(
    f"INSERT INTO orders VALUES ({n}, '{('paid', 'void', 'open')[n % 3]}', {n * 7 % 50});" for n in range(60)
)
HELD = "UPDATE orders SET status = 'held' WHERE id < 10"
LOST = "UPDATE orders SET status = 'lost' WHERE id < 10; ALTER TABLE orders ADD weight INTEGER DEFAULT 1"


@pytest.fixture
def folder(tmp_path):
    return probed(tmp_path, SHOP)


def change(folder, script="", *edits):
    for old, new in edits:
        assert old in (folder / ORDERS).read_text()
        (folder / ORDERS).write_text((folder / ORDERS).read_text().replace(old, new))
    database(folder.parent / "db.sqlite", script)
    evo(folder, "probe")
    commit(folder)


def conflict(folder, ours, theirs, *how):
    git(folder, "branch", "theirs")
    change(folder, *ours)
    git(folder, "checkout", "-q", "theirs")
    change(folder, *theirs)
    git(folder, "checkout", "-q", "-")
    with pytest.raises(subprocess.CalledProcessError):
        git(folder, *(how or ["merge"]), "theirs")


def node(folder, id):
    return Workspace(folder).at().ontology.get(f"db.orders{id}")


@pytest.mark.parametrize("how", [["merge"], ["-c", "merge.conflictStyle=diff3", "merge"], ["rebase"]])
@pytest.mark.parametrize("has_attributes", [True, False])
def test_two_probes_merge_with_one_command_and_nothing_is_frozen(folder, how, has_attributes):
    if not has_attributes:
        (folder / "ontology/.gitattributes").unlink()
        commit(folder)
    conflict(folder, [HELD], [LOST], *how)
    said = run(folder, "probe").err
    assert "merge conflict" in said and "evo probe --merge" in said
    assert ORDERS in evo(folder, "probe", "--merge")["merged"]
    git(folder, "commit", "--allow-empty", "-qm", "Merge")
    assert not git(folder, "status", "--porcelain")
    assert node(folder, ".status:codes").expect.codes == ("lost", "open", "paid", "void") and node(folder, ".weight")
    revision = Workspace(folder).at()
    assert all(revision.lock.is_only_by(node, "probe") for node in revision.ontology)
    assert "evidence:" not in (folder / ORDERS).read_text()


def test_what_people_wrote_on_both_sides_is_kept(folder):
    ours = ("  status: {", "  # From sales.\n  status: {aliases: [state], name: Order state, ")
    theirs = ("  status: {", "  # From finance.\n  status: {aliases: [stage], definition: How far it got., ")
    deleted = ("  amount: {type: INTEGER, kind: measure}\n", "")
    conflict(folder, [HELD, ours], [LOST, theirs, deleted])
    evo(folder, "probe", "--merge")
    status = node(folder, ".status")
    assert (status.name, status.aliases, status.definition) == ("Order state", ("state", "stage"), "How far it got.")
    assert "  # From sales.\n  # From finance.\n  status: {" in (folder / ORDERS).read_text()
    assert not node(folder, ".amount")


def test_two_people_who_disagree_are_asked(folder):
    conflict(folder, ["", ("  status: {", "  status: {name: A, ")], ["", ("  status: {", "  status: {name: B, ")])
    before = (folder / ORDERS).read_text()
    done = run(folder, "probe", "--merge")
    assert done.code == 2 and "the `name` of `db.orders.status`" in done.err
    assert (folder / ORDERS).read_text() == before
    git(folder, "checkout", "--theirs", ORDERS)
    evo(folder, "probe", "--merge")
    assert node(folder, ".status").name == "B"


@pytest.mark.parametrize("edits", [[], [("  status: {", "  status: {name: Order state, ")]])
def test_a_table_that_one_probe_found_gone_is_removed_but_for_what_a_person_wrote(tmp_path, edits):
    folder = probed(tmp_path, SHOP + "CREATE TABLE other AS SELECT 1 a, 2 b, 3 c")
    conflict(folder, [HELD, *edits], ["DROP TABLE orders"])
    evo(folder, "probe", "--merge")
    git(folder, "commit", "--allow-empty", "-qm", "Merge")
    assert [getattr(node(folder, id), "name", None) for id in (".status", ".amount")] == [
        "Order state" if edits else None,
        None,
    ]
    assert not Workspace(folder).at().was_deleted("db.orders.amount")


def test_an_edit_to_what_the_other_side_renamed_is_told_of_and_can_be_carried(folder):
    git(folder, "checkout", "-qb", "theirs")
    change(folder, "", ("  amount: {", "  amount: {aliases: [takings], "))
    git(folder, "checkout", "-q", "-")
    database(folder.parent / "db.sqlite", "ALTER TABLE orders RENAME amount TO total")
    evo(folder, "probe", "--renamed", "orders.amount=total", "--commit")
    with pytest.raises(subprocess.CalledProcessError):
        git(folder, "merge", "theirs")
    assert "One side removed `db.orders.amount`" in run(folder, "probe", "--merge").err
    evo(folder, "probe", "--renamed", "orders.amount=total")
    assert (folder / ORDERS).read_text().endswith("  total: {type: INTEGER, kind: measure, aliases: [takings]}\n")


def test_reset_writes_afresh_what_was_edited_rejected_or_deleted(folder):
    original = (folder / ORDERS).read_text()
    edited = ("  status: {", "  status: {name: Mine, definition: Mine., status: rejected, ")
    change(folder, "", edited, ("  amount: {type: INTEGER, kind: measure}\n", ""))
    evo(folder, "probe", "--reset", "db.orders.amount")
    assert node(folder, ".amount") and node(folder, ".status").name == "Mine"
    evo(folder, "probe", "--reset", "db.orders")
    assert (folder / ORDERS).read_text() == original
    assert "db.orders" in run(folder, "probe", "--reset", "db.order").err


def test_reset_says_what_no_probe_wrote(folder):
    change(folder, "", ("  amount: {", "  amount: {unit: euros, "))
    assert "`db.orders.amount:unit`" in evo(folder, "probe", "--reset", "db.orders.amount")["warnings"][0]
    assert "No probe wrote" in run(folder, "probe", "--reset", "db.orders.amount:unit").err


def test_generated_files_are_marked_for_github(folder):
    paths = ("ontology/content/generated.lock", "trajectories/rounds/offline/0001.json", ORDERS)
    marks = git(folder, "check-attr", "--cached", "linguist-generated", *paths).splitlines()
    assert [mark.split()[-1] for mark in marks] == ["set", "set", "unspecified"]
