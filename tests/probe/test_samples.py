"""Long tables are profiled from the same rows each time, drawn from all over them."""

from probing import SHOP, configure, joins, on_engine, ontology
from support import evo, initialized


def test_a_sample_reaches_the_last_rows_and_does_not_move(shop, tmp_path, monkeypatch):
    visits = [(n, n % 40 + 1, "old" if n < 3000 else "new", n % 900) for n in range(1, 6001)]
    tables = {
        "visits": ("id INTEGER, site_id INTEGER, status VARCHAR(9), depth INTEGER", visits),
        "sites": ("id INTEGER", [(n,) for n in range(1, 41)]),
    }
    folder = on_engine(shop, tmp_path, monkeypatch, "sampled", tables)
    configure(folder, sample_rows=1500)
    evo(folder, "probe")
    (codes,) = (node for node in ontology(folder) if node.id.endswith("status:codes"))
    assert codes.sampled
    assert "old" in codes.expect.contains
    assert ("new" in codes.expect.contains) == (shop.engine in ("sqlite", "duckdb", "csv", "postgres", "mariadb"))
    assert [join.rpartition(".")[2] for join in joins(folder)] == ["id"]
    assert evo(folder, "probe")["nodes"] == {"added": 0, "changed": 0, "removed": 0}
    assert evo(folder, "check")["findings"] == []


def test_a_join_is_measured_on_the_first_rows_once_its_table_cannot_be_sampled(tmp_path):
    folder = initialized(tmp_path, SHOP)
    configure(folder, sample_rows=100)
    evo(folder, "probe")
    configure(folder, hidden="[orders.placed]")
    assert evo(folder, "probe")["warnings"] == []
    assert evo(folder, "check")["findings"] == []
