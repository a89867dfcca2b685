"""The lock file after a merge, and the cache of nodes."""

import shutil

import pytest
from probing import SHOP, after, ontology
from support import evo, git, initialized, run

from evo.errors import EvoError
from evo.workspace import node_files, revision

LOCK = "ontology/content/generated.lock"


@pytest.fixture
def folder(tmp_path):
    folder = initialized(tmp_path, SHOP)
    evo(folder, "probe", "--commit")
    return folder


def test_with_the_lines_of_both_sides_nothing_is_frozen(folder):
    base = git(folder, "rev-parse", "HEAD")
    after(folder, "UPDATE orders SET status = 'lost' WHERE id < 30; ALTER TABLE orders ADD COLUMN weight INT")
    theirs = (folder / LOCK).read_text()
    git(folder, "reset", "-q", "--hard", base)
    (folder / LOCK).write_text((folder / LOCK).read_text() + theirs)
    assert evo(folder, "probe")["nodes"]["added"] >= 2
    assert "lost" in ontology(folder).get("db.orders.status:codes").expect.codes
    assert (folder / LOCK).read_text() == theirs


@pytest.mark.parametrize("path", [LOCK, "ontology/content/db/orders.yaml"])
def test_a_conflict_marker_is_called_one(folder, path):
    lines = (folder / path).read_text().splitlines(keepends=True)
    (folder / path).write_text(
        "".join([*lines[:3], "<<<<<<< HEAD\n", lines[3], "=======\n>>>>>>> theirs\n", *lines[4:]])
    )
    done = run(folder, "probe")
    assert done.code == 2 and f"{path}:4" in done.err and "merge conflict" in done.err


def test_cached_nodes_are_the_same_and_are_not_taken_from_a_clone(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(revision, "CACHED_BYTES", 0)
    parsed, read = [], node_files.read_nodes
    monkeypatch.setattr(revision, "read_nodes", lambda raw, path, own: parsed.append(path) or read(raw, path, own))
    orders = "ontology/content/db/orders.yaml"
    first = ontology(folder)
    assert ontology(folder) == first and parsed.count(orders) == 1
    (cache,) = folder.glob(".evo/*nodes*")
    clone = shutil.copytree(folder, tmp_path / "clone", copy_function=shutil.copy)
    assert ontology(clone) == first and parsed.count(orders) == 2
    cache.write_bytes(b"damaged" * 1000)
    assert ontology(folder) == first == ontology(folder) and parsed.count(orders) == 3


def test_an_ontology_that_was_valid_is_judged_again_when_its_sources_change(folder, monkeypatch):
    monkeypatch.setattr(revision, "CACHED_BYTES", 0)
    assert ontology(folder) == ontology(folder)
    (folder / "evo.yaml").write_text((folder / "evo.yaml").read_text().replace("  db:", "  other:"))
    with pytest.raises(EvoError, match="names the source `db`"):
        ontology(folder)
