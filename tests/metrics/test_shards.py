"""A metric on a sharded table reads the shards that its period needs, or refuses."""

import pytest
from probing import on_engine, table
from support import database, evo, probed, run, write

from evo.metrics import shard_unions


def sales(month, columns="sale_id INTEGER, sold_on DATE, amount REAL", more=(), late=()):
    rows = [(100 * month + day, f"2024-{month:02}-{day:02}", month + 0.5, *more) for day in range(1, 5)]
    return table(f"sales_2024{month:02}", columns, [*rows, *late])


def rest():
    """Shards with no date in their rows, and shards that are each a whole copy."""
    script = ""
    for n, stamp in enumerate((202401, 202402, 202403)):
        script += table(
            f"hits_{stamp}", "hit_id INTEGER, seconds REAL", [(10 * n + row, n + 0.5) for row in range(1, 5)]
        )
        script += table(f"stock_{stamp}", "id INTEGER, worth REAL", [(row, n + 0.5) for row in range(1, 5)])
    return script


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    wide = "sale_id INTEGER, sold_on DATE, amount REAL, tip REAL"
    late = [(399, "2024-02-29", 10, 1)]
    script = sales(1) + sales(2, wide, [1]) + sales(3, wide, [1], late) + sales(4, wide, [1])
    return probed(tmp_path_factory.mktemp("shards"), script + rest())


def test_with_no_period_all_shards_are_read(folder):
    result = evo(folder, "metric", "amount")
    assert (result["rows"], result["warnings"]) == ([[58]], [])
    assert "read 4 shards of 4" in result["summary"]


def test_a_period_reads_the_shards_that_have_its_rows(folder, monkeypatch):
    monkeypatch.setattr(shard_unions, "BATCH", 3)
    result = evo(folder, "metric", "amount", "--where", "metric_time = 2024-02")
    assert result["rows"] == [[20]]
    assert "read 2 shards of 4, sales_202402 to sales_202403" in result["summary"]
    assert "sales_202401" not in result["sql"]
    assert evo(folder, "metric", "amount", "--where", "metric_time = 2023")["rows"] == [[None]]


def test_an_offset_and_a_window_reach_earlier_shards(folder):
    formulas = ("PRIOR({db.sales_202404.amount}, '3 months')", "RUNNING({db.sales_202404.amount})")
    assert evo(folder, "metric", *formulas, "--where", "metric_time = 2024-04")["rows"] == [[6, 58]]


def test_a_column_must_be_in_every_shard_that_is_read(folder):
    assert "some of the shards sales_{YYYYMM} lack: sales_202401" in run(folder, "metric", "tip").err
    assert evo(folder, "metric", "tip", "--where", "metric_time >= 2024-02", "--where", "tip > 0")["rows"] == [[13]]


def test_too_many_shards_are_refused(folder, monkeypatch):
    monkeypatch.setattr(shard_unions, "MAX_SHARDS", 2)
    monkeypatch.setattr(shard_unions, "BATCH", 2)
    assert "at most 2 together" in run(folder, "metric", "amount").err
    assert evo(folder, "metric", "amount", "--where", "metric_time = 2024-01")["rows"] == [[6]]


def test_rows_with_no_date_have_that_of_their_shard(folder):
    by_month = evo(folder, "metric", "seconds", "--by", "metric_time", "--where", "metric_time >= 2024-02")
    assert by_month["rows"] == [["2024-02-01", 6], ["2024-03-01", 10]]
    assert "may split one" in run(folder, "metric", "seconds", "--where", "metric_time >= 2024-02-15").err


def test_copies_are_not_added_up(folder):
    assert "may be copies" in run(folder, "metric", "worth").err
    assert evo(folder, "metric", "worth", "--where", "metric_time = 2024-02")["rows"] == [[6]]
    assert [row[1] for row in evo(folder, "metric", "worth", "--by", "metric_time")["rows"]] == [2, 6, 10]
    assert evo(folder, "metric", "worth", "--lift", "db.stock_202403:grain")["rows"] == [[18]]


def test_a_shard_that_came_after_the_probe_is_read_if_its_types_agree(tmp_path):
    folder = probed(tmp_path, sales(1) + sales(2) + sales(3))
    database(tmp_path / "db.sqlite", sales(4))
    assert evo(folder, "metric", "amount")["rows"] == [[48]]
    database(tmp_path / "db.sqlite", sales(5, "sale_id INTEGER, sold_on DATE, amount TEXT"))
    assert "TEXT in sales_202405" in run(folder, "metric", "amount").err


def test_a_filter_may_not_read_one_shard_by_its_name(tmp_path):
    folder = probed(tmp_path, sales(1) + sales(2) + sales(3))
    test = "amount >= (SELECT AVG(amount) FROM sales_202403)"
    rule = f"{{id: large, kind: required_filter, applies_to: [db.sales_202403], filter: {test}, statement: Large.}}"
    write(folder, "ontology/content/mine.yaml", f"constraints: [{rule}]\n")
    assert "by its name" in run(folder, "metric", "amount").err


def test_shards_on_every_engine(shop, tmp_path, monkeypatch):
    tables = {
        f"taps_2024010{day}": ("tap_id INTEGER, litres INTEGER", [(10 * day + n, day + n) for n in range(1, 4)])
        for day in (1, 2, 3)
    }
    folder = on_engine(shop, tmp_path, monkeypatch, "sharded", tables)
    evo(folder, "probe")
    ((litres,),) = evo(folder, "metric", "litres", "--where", "metric_time >= 2024-01-02")["rows"]
    assert int(litres) == 27
