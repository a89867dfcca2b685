import pytest
from engines import SERVERS
from support import evo, probed, run

from evo.sources.cells import plain


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return probed(tmp_path_factory.mktemp("odd"), "CREATE TABLE t (a INTEGER); INSERT INTO t VALUES (1)")


def test_intervals_keep_their_months_and_their_sign(folder):
    sql = "SELECT age(DATE '2024-06-15', DATE '2004-02-10') a, [INTERVAL 1 MONTH], -INTERVAL 90 MINUTE, NULL::INTERVAL"
    reply = evo(folder, "sql", sql, "--source", "results")
    assert reply["rows"] == [["20 years 4 months 5 days", "[1 month]", "-1:30:00", None]]
    later = evo(folder, "sql", f"SELECT (DATE '2004-02-10' + a)::DATE FROM {reply['result']}")
    assert later["rows"] == [["2024-06-15"]]


@pytest.mark.parametrize("engine", [each for each in SERVERS if each.values[0] in ("postgres", "mariadb")])
def test_a_servers_intervals_times_and_bits(shops, engine):
    shop = shops(engine)
    if engine == "postgres":
        sql = "SELECT INTERVAL '1 year 2 months', INTERVAL '-26 hours', B'1'::bit(1)"
        wanted = ["1 year 2 mons", "-(1 day, 2:00:00)", "1"]
    else:
        shop.server.run(
            "", "CREATE DATABASE bits", "CREATE TABLE bits.t (a BIT(1), b BIT(8))", "INSERT INTO bits.t VALUES (1, 49)"
        )
        sql = "SELECT a, b, MAX(a), MAX(b), COALESCE(a, a), CAST('-01:30:00' AS TIME) FROM bits.t GROUP BY a, b"
        wanted = [1, 49, 1, 49, 1, "-1:30:00"]
    assert list(map(plain, shop.open().query(sql).rows[0])) == wanted


def test_a_huge_value_is_refused_or_not_kept(folder):
    assert "over 50 MB" in run(folder, "sql", "SELECT hex(zeroblob(200000000))").err
    reply = evo(folder, "sql", "SELECT repeat('x', 101000000)", "--source", "results")
    assert reply["result"] is None and reply["rows"][0][0].endswith("(101,000,000 characters)")
