"""Replies where a table has versions, copies and early layers."""

import pytest
from probing import ontology, table
from support import evo, probed, run


def visits(name, year):
    rows = [(n, n % 8 + 1, f"{year}-01-{n:02}") for n in range(1, 25)]
    return table(name, "visit_id INTEGER, ward_id INTEGER, seen_on DATE", rows)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    rows = [(n, f"Ward {'ABCDEFGH'[n - 1]}", ["St Anne", "Mercy"][n % 2]) for n in range(1, 9)]
    script = "".join(
        table(name, "ward_id INTEGER, ward_name TEXT, site TEXT", rows) for name in ("dim_ward", "raw_wards")
    )
    script += visits("visits", 2024) + visits("visits_v2", 2025) + visits("visits_bak", 2023)
    for name in ["xray", "xenon", "yarn", "yeast", "yoga", "yolk", "zeal", "zebra", "zinc", "zone", "zoom"]:
        script += table(name, f"ward_id INTEGER, {name}_cost REAL", [(n % 8 + 1, 1.5) for n in range(24)])
    return probed(tmp_path_factory.mktemp("kindred"), script)


def test_browse_names_a_version_that_may_be_live(folder):
    brief = run(folder, "browse", "visits by ward in 2025").out
    assert "visits_v2 (seen_on 2025-01-01 to 2025-01-24)" in brief
    assert "visits_bak" not in brief


def test_resolve_says_which_joins_it_left_out_and_drops_those_of_copies(folder):
    reply = evo(folder, "resolve", "dim_ward")
    assert reply["truncated"]
    assert "Joins left out: 2, with visits_bak, visits_v2." in reply["cautions"][0]


def test_a_hint_starts_with_the_curated_table(folder):
    assert "Did you mean db.dim_ward or" in run(folder, "metric", "wards").err


def test_a_columns_name_is_no_stored_value_and_a_saint_no_person(folder):
    assert evo(folder, "browse", "visits by ward for March 2024")["values"] == []
    assert not ontology(folder).get("db.dim_ward.site:column").personal
