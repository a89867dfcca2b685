"""The small shop that the import and export tests share."""

import shutil
from pathlib import Path

from support import evo, probed

from evo.workspace.workspace import Workspace

FIXTURES = Path(__file__).parent / "interop"
SHOP = """
CREATE TABLE raw_orders (id INTEGER, cust INTEGER, st TEXT, amt INTEGER, day TEXT);
CREATE TABLE customers (customer_id INTEGER PRIMARY KEY, region TEXT, email TEXT);
CREATE TABLE orders (order_id INTEGER PRIMARY KEY, customer_id INTEGER, status TEXT, amount REAL, ordered_on TEXT);
INSERT INTO customers VALUES (1, 'north', 'ada@example.org'), (2, 'south', 'bo@example.org'), (3, 'south', NULL);
INSERT INTO orders VALUES (1, 1, 'paid', 10, '2024-01-05'), (2, 1, 'paid', 20, '2024-01-06'),
  (3, 2, 'paid', 60, '2024-02-01'), (4, 2, 'cancelled', 99, '2024-02-02');
"""
_built = {}


def shop(tmp_path, script=SHOP):
    """A probed workspace of its own. The source is shared between tests, so a test that changes it passes a script."""
    if script not in _built:
        (home := tmp_path / "first").mkdir()
        _built[script] = probed(home, script, name="shop")
    return Path(shutil.copytree(_built[script], tmp_path / f"work{len(list(tmp_path.iterdir()))}"))


def nodes(folder):
    return {node.id: node for node in Workspace(folder).at().ontology if node.layer == "content"}


def files(folder):
    return Workspace(folder).at().files


def refusals(result):
    return {entry["what"]: entry["reason"] for entry in result["refused"]}


def imported(folder, *args):
    """The result of an import, which a second run must leave as it is."""
    result, before = evo(folder, "import", *args), files(folder)
    again = evo(folder, "import", *args)
    assert again["changes"] == 0 and files(folder) == before
    assert (again["carried"], again["refused"]) == (result["carried"], result["refused"])
    return result


def value(folder, metric):
    return evo(folder, "metric", metric)["rows"][0][0]


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
