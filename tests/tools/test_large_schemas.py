"""Browse where tables are wide, alike, and without keys."""

import numpy as np
import pytest
from support import probed

from evo.graph.served import Served
from evo.ontology.weights import WEIGHTS
from evo.search import indexer
from evo.search.index import index_of
from evo.search.matches import match
from evo.search.narrow import narrow
from evo.search.precedent import Precedent
from evo.search.search import browse, stored_values
from evo.text.compounds import Compounds
from evo.text.english import vocabulary
from evo.workspace.workspace import Workspace

READINGS = sorted(vocabulary("wind rain snow hail frost fog smog pollen ozone thunder tide swell glare dew sleet"))
SITE = "site_key TEXT, site_name TEXT, altitude REAL"
SCRIPT = f"""
CREATE TABLE weather ({", ".join(f"{name}_level REAL" for name in READINGS)}, observed DATE);
CREATE TABLE site ({SITE});
{" ".join(f"CREATE TABLE site_{copy} ({SITE}, {copy}_mark TEXT);" for copy in ["north", "south", "east", "west"])}
CREATE TABLE visit (site_key TEXT, keeper_key TEXT);
CREATE TABLE keeper (keeper_key TEXT, wage REAL);
CREATE TABLE tools (TOOLWEIGHTLIMIT REAL, weight REAL, tool_limit REAL);
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return probed(tmp_path_factory.mktemp("large"), SCRIPT)


@pytest.fixture(scope="module")
def served(folder):
    return Served.at(Workspace(folder))


def test_a_probe_leaves_the_index_ready(folder, monkeypatch):
    monkeypatch.delattr(indexer, "build")
    assert browse(Served.at(Workspace(folder)), "wage").data["columns"]


def test_a_question_gets_as_many_columns_as_it_names(served):
    listed = {column.name for column in browse(served, f"The level of {', '.join(READINGS)}").listed.columns}
    assert listed >= {f"{name}_level" for name in READINGS}


def test_a_table_lists_its_columns_as_they_are_stored(served):
    reply = browse(served, "The altitude of each site")
    (line,) = (line for line in reply.text.splitlines() if line.startswith("- site:"))
    assert [column.split()[0] for column in line.removeprefix("- site:").split(",")] == [
        "site_key",
        "site_name",
        "altitude",
    ]
    assert reply.listed.columns[0].name == "altitude"


def test_near_copies_leave_room_for_another_table_and_the_bridge_to_it(served):
    reply = browse(served, "The altitude of each site, and the wage of its keeper")
    assert {table.name for table in reply.listed.tables[:3]} == {"site", "keeper", "visit"}
    assert not reply.data["joins"]  # A shared name ranks a table, and proves no join.


def test_a_name_is_found_by_a_word_in_its_middle(served):
    hits = {hit["id"]: hit["why"] for hit in browse(served, "weight").data["hits"]}
    assert hits["db.tools.TOOLWEIGHTLIMIT"] == "name: weight"


def test_a_heavy_weight_gives_probabilities_all_the_same(served):
    index, weights = index_of(served), {name.removeprefix("browse."): 16 for name in WEIGHTS}
    matches = match(index, stored_values(served), "site altitude", weights)
    found = narrow(index, matches, Precedent(index, matches.exact), weights, np.ones(len(index.tables), bool))
    assert np.isfinite(found.tables).all()


@pytest.mark.parametrize(
    ("name", "spaced"),
    [
        ("ORDERLINEID", "order line id"),
        ("hasTickersymbol", "has ticker symbol"),
        ("warehouse", "warehouse"),
        ("enrollment", "enrollment"),
        ("carpet", "carpet"),
        ("库存数量", "库存 存数 数量"),
    ],
)
def test_names_are_cut_into_known_words(name, spaced):
    assert Compounds([name, "line_no", "ticker", "symbol", "pet"], ["Rolls of carpet."]).spaced(name) == spaced
