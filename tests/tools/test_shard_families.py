"""Checks, mining and what people wrote hold for every shard of a family."""

import pytest
from probing import after, ontology, table
from support import evo, probed, run, write

from evo.checks.query import CheckedQuery
from evo.checks.warnings import warnings
from evo.graph.served import Served
from evo.workspace.workspace import Workspace

MINE = """
terms: [{id: pulse, kind: metric, name: Pulse}]
mappings: [{id: pulse.sql, term: pulse, source: db, table: vitals_2025_03, expression: SUM(rate)}]
constraints:
  - {id: faults, kind: required_filter, applies_to: [db.vitals_2025_03], filter: rate > 70, statement: Faults.}
  - {id: named, kind: required_filter, source: db, table: vitals_2025_03, filter: bed > 0, statement: In bed.}
  - {id: awake, kind: required_filter, applies_to: [pulse], filter: state = 'awake', statement: Awake.}
relations:
  - {id: lies_in, type: association, from: db.vitals_2025_03, to: db.wards,
     join: {from_columns: [bed], to_columns: [slot], cardinality: many_to_one}}
"""
JOINED = "SELECT SUM(charge) FROM stays s JOIN {} v ON s.stay_id = v.stay_id"


def vitals(month, per_stay=2):
    rows = [(n // per_stay + 1, 60 + n, n % 2 + 1, ["awake", f"state{month}"][n % 2], month) for n in range(20)]
    return table(f"vitals_2025_0{month}", "stay_id INTEGER, rate INTEGER, bed INTEGER, state TEXT, lot INTEGER", rows)


def hospital(path):
    stays = table("stays", "stay_id INTEGER PRIMARY KEY, charge REAL", [(n, 100.5) for n in range(1, 21)])
    wards = table("wards", "slot INTEGER PRIMARY KEY, fee REAL", [(1, 2.5), (2, 3.5)])
    return probed(path, stays + wards + vitals(1, per_stay=1) + vitals(2) + vitals(3))


def warned(folder, sql, field="rule"):
    return {warning[field] for warning in evo(folder, "sql", sql)["warnings"]}


def test_checks_ask_about_the_shard_that_is_read(tmp_path):
    folder = hospital(tmp_path)
    assert warned(folder, JOINED.format("vitals_2025_02")) == {"fan_out"}
    assert warned(folder, JOINED.format("vitals_2025_01")) == set()
    stacked = "(SELECT * FROM vitals_2025_01 UNION {} SELECT * FROM vitals_2025_02)"
    assert warned(folder, JOINED.format(stacked.format("ALL"))) == {"fan_out"}
    assert warned(folder, JOINED.format(stacked.format("ALL").replace("*", "stay_id").replace(" ALL", ""))) == set()
    for rows in ("vitals_2025_02", stacked.format("ALL")):
        assert warned(folder, f"SELECT COUNT(*) FROM {rows} WHERE state = 'state2'") == set()
    assert warned(folder, "SELECT COUNT(*) FROM vitals_2025_01 WHERE state = 'state2'") == {"unknown_value"}

    served = Served.at(Workspace(folder))
    for name in ('"vitals_*"', '"vitals_2025*"', "vitals_2025_09"):
        query = CheckedQuery(served, "db", JOINED.format(name))
        assert [warning["rule"] for warning in warnings(query)] == ["fan_out"]
        assert (query.ask("SELECT 1") is None) == ("*" in name)


def test_a_log_of_shards_teaches_about_their_family(tmp_path):
    folder = hospital(tmp_path)
    calls = {"01": "AVG(rate)", "02": "MAX(rate)", "03": "MIN(rate)"}
    write(
        folder, "log.sql", "".join(f"SELECT {c} FROM vitals_2025_{m} WHERE state = 'awake';" for m, c in calls.items())
    )
    assert evo(folder, "import", "sql", "log.sql")["refused"] == []
    assert ontology(folder).get("db.vitals_2025_03:popularity").statement.startswith("Read by 3 of 3")
    assert warned(folder, "SELECT SUM(rate) FROM vitals_2025_01") == {"missing_filter"}


@pytest.mark.parametrize("change", ["ALTER TABLE vitals_2025_04 ADD oxygen INTEGER", "DROP TABLE vitals_2025_03"])
def test_what_was_written_on_a_shard_holds_once_the_term_has_moved(tmp_path, change):
    folder = hospital(tmp_path)
    write(folder, "ontology/content/mine.yaml", MINE)
    path = folder / "ontology/content/db/vitals_2025_03.yaml"
    path.write_text(path.read_text().replace("  rate: {", "  rate: {aliases: [bpm], "))
    after(folder, f"{vitals(4)}{change};")
    for shard in ("vitals_2025_01", "vitals_2025_04"):
        assert warned(folder, f"SELECT SUM(rate) FROM {shard}", "node") == {"faults", "named", "awake"}
        right = "WHERE rate > 70 AND bed > 0 AND state = 'awake'"
        assert warned(folder, f"SELECT SUM(rate) FROM {shard} {right}") == set()
        assert warned(folder, f"SELECT SUM(fee) FROM wards JOIN {shard} ON bed = slot {right}", "node") == {"lies_in"}
    brief = run(folder, "browse", "bpm by ward").out
    assert "Always filter each shard of vitals_{YYYY_MM}: rate > 70" in brief
    assert "vitals_2025_04.bed = wards.slot" in brief
    assert evo(folder, "resolve", "db.vitals_2025_04.rate")["nodes"][0]["aliases"] == ["bpm"]
    shards = 4 if "ADD" in change else 3
    assert evo(folder, "metric", "rate")["rows"] == [[shards * sum(range(71, 80))]]
    if "ADD" in change:
        assert evo(folder, "metric", "pulse")["rows"] == [[72 + 74 + 76 + 78]]
