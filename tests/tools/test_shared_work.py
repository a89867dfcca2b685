"""An index that takes over work from the last one equals an index made from nothing."""

import shutil
import subprocess
import sys
from dataclasses import fields, replace

import numpy as np
import pytest
from support import database, evo, probed, write

from evo.graph.served import Served
from evo.ontology.nodes import FAMILIES, Mapping
from evo.ontology.ontology import Ontology
from evo.search.index import index_of
from evo.search.indexer import build
from evo.workspace.workspace import Workspace

SCRIPT = """
CREATE TABLE shop (shop_id INTEGER PRIMARY KEY, shop_name TEXT, FLOORAREA REAL);
CREATE TABLE sale (sale_id INTEGER PRIMARY KEY, shop_id INTEGER REFERENCES shop, state TEXT, price REAL);
INSERT INTO shop VALUES (1, 'North', 40), (2, 'South', 75);
INSERT INTO sale WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 60)
    SELECT i, 1 + i % 2, IIF(i % 3, 'paid', 'open'), i FROM n;
"""
IN_A_NEW_PROCESS = """
from evo.graph.served import Served
from evo.search.index import index_of
from evo.workspace.workspace import Workspace
index_of(Served.at(Workspace.find()))
"""
EDITS = {
    "a definition that cuts a name": "terms: [{id: size, kind: concept, name: Size, definition: The floor area.}]",
    "a second term for a column": """
terms: [{id: cost, kind: measure, name: Cost, aliases: [outlay]}]
mappings: [{id: 'cost:column', term: cost, source: db, table: SALE, column: Price}]""",
    "a metric": """
terms: [{id: takings, kind: metric, name: Takings}]
mappings: [{id: 'takings:sql', term: takings, source: db, table: sale, expression: SUM(price)}]""",
}


def plain(value):
    if isinstance(value, np.ndarray):
        return value.tolist()
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, tuple | list) else value


def contents(index):
    return {field.name: plain(getattr(index, field.name)) for field in fields(index)}


@pytest.fixture
def folder(tmp_path):
    """A workspace whose index this process has just built."""
    folder = probed(tmp_path, SCRIPT)
    build(Served.at(Workspace(folder)))
    return folder


def assert_as_from_nothing(folder):
    shutil.rmtree(folder / ".evo/index")
    subprocess.run([sys.executable, "-c", IN_A_NEW_PROCESS], cwd=folder, check=True)
    served = Served.at(Workspace(folder))
    assert contents(build(served)[0]) == contents(index_of(served))


@pytest.mark.parametrize("name", EDITS)
def test_after_an_edit(folder, name):
    write(folder, "ontology/content/ours.yaml", EDITS[name])
    assert_as_from_nothing(folder)


@pytest.mark.parametrize(
    "script", ["ALTER TABLE sale ADD floor TEXT", "DROP TABLE shop", "UPDATE sale SET state = 'void' WHERE price < 20"]
)
def test_after_a_probe(folder, script):
    database(folder.parent / "db.sqlite", script)
    evo(folder, "probe")
    assert_as_from_nothing(folder)


def test_an_ontology_lists_the_same_nodes_with_its_origin_as_without(folder):
    origin = Workspace(folder).at().ontology
    price = origin.get("db.sale.price")
    nodes = origin.nodes | {price.key: replace(price, name="Cost")}
    del nodes["content", "db.sale.state:codes"]
    derived = Ontology(nodes, origin)
    for family in FAMILIES.values():
        assert derived.all(family) == Ontology(nodes).all(family)
    assert derived.all(Mapping) is origin.all(Mapping)
