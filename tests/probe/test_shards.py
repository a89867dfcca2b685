"""Tables that are cut up by date are one term."""

import pytest
from probing import after, edit, ontology, table
from support import commit, evo, git, probed, run, write

from evo.metrics.mentioned import periods_in
from evo.metrics.team_calendar import TeamCalendar
from evo.ontology.nodes import Calendar, Term
from evo.ontology.shards import dated


def shards(*stamps, name="events_", more=""):
    def rows(stamp):
        return [(f"{stamp}-{n}", ["buy", "view"][n % 2], n + 0.5) for n in range(10)]

    script = "".join(table(f"{name}{stamp}", "event_id TEXT, kind TEXT, amount REAL", rows(stamp)) for stamp in stamps)
    return script + (f"ALTER TABLE {name}{stamps[-1]} ADD {more};" if more else "")


def entities(folder):
    return [term.id for term in ontology(folder).all(Term).values() if term.kind == "entity"]


def test_one_term_stands_for_all_and_browse_gives_the_shards_of_a_date(tmp_path):
    folder = probed(tmp_path, shards(20240228, 20240229, 20240301, 20240305))
    assert entities(folder) == ["db.events_20240305"]
    (found,) = evo(folder, "browse", "buy events in February 2024")["shards"]
    assert (found["pattern"], found["spans"]) == ("events_{YYYYMMDD}", ["20240228..20240301", "20240305"])
    assert found["needed"] == ["events_20240228", "events_20240229"]
    assert "On 2024-03-03: no shard." in run(folder, "browse", "events on 3 March 2024").out
    for old in ("db.events_20240229.kind", "events_20240229.kind"):
        assert evo(folder, "resolve", old)["nodes"][0]["id"] == "db.events_20240305.kind"
    assert evo(folder, "metric", "amount")["rows"] == [[200]]
    assert evo(folder, "check")["findings"] == []
    assert after(folder, shards(20240306))["nodes"] == {"added": 0, "changed": 1, "removed": 0}

    rule = (
        "{id: bought, kind: required_filter, applies_to: [db.events_20240305], filter: kind = 'buy', statement: Buys.}"
    )
    mapping = "{id: taken.sql, term: taken, source: db, table: events_20240305, expression: SUM(amount)}"
    mine = f"terms: [{{id: taken, kind: metric, name: Taken}}]\nmappings: [{mapping}]\nconstraints: [{rule}]\n"
    write(folder, "ontology/content/mine.yaml", mine)
    result = evo(folder, "metric", "taken")
    assert (result["rows"], [warning["rule"] for warning in result["warnings"]]) == ([[22.5]], ["one_shard"])
    warnings = evo(folder, "sql", "SELECT SUM(amount) FROM events_20240228")["warnings"]
    assert [warning["rule"] for warning in warnings] == ["missing_filter"]


def test_what_a_person_wrote_about_a_shard_outlives_its_folding(tmp_path):
    folder = probed(tmp_path, shards(2020, 2021))
    assert "Only events_2020 was read" in evo(folder, "metric", "events_2020.amount")["warnings"][0]["message"]
    edit(folder, "db/events_2020.yaml", "name: Amount", "name: Takings")
    after(folder, shards(2022, 2023, more="page TEXT"))
    assert entities(folder) == ["db.events_2020", "db.events_2023"]
    assert not (folder / "ontology/content/db/events_2021.yaml").exists()
    assert evo(folder, "resolve", "db.events_2020.amount")["nodes"][0]["name"] == "Takings"
    assert evo(folder, "resolve", "db.events_2021")["nodes"][0]["name"] == "Events"
    assert "for 2020..2023, whose columns differ" in run(folder, "browse", "events").out
    commit(folder)
    evo(folder, "probe", "--only", "events_2022")
    assert git(folder, "status", "--porcelain") == ""


def test_numbers_and_backups_are_no_shards(tmp_path):
    script = shards(1850, 2001, 2002, 2003, name="store_") + shards("", "_202401", "_202402", "_202403", name="sales")
    assert len(entities(probed(tmp_path, script))) == 8


@pytest.mark.parametrize(
    ("name", "pattern", "start"),
    [
        ("gsod2019", "gsod{YYYY}", "2019-01-01"),
        ("log_2024_03_02_eu", "log_{YYYY_MM_DD}_eu", "2024-03-02"),
        ("sales_2023Q4", "sales_{YYYYQN}", "2023-10-01"),
        ("m202411", "m{YYYYMM}", "2024-11-01"),
    ],
)
def test_the_date_in_a_name(name, pattern, start):
    found, day = dated(name)
    assert (str(found), str(day), found.name(day)) == (pattern, start, name)


@pytest.mark.parametrize(
    ("question", "periods"),
    [
        ("Sales on March 2nd, 2024?", ["on 2024-03-02"]),
        ("rows of events_20240302", ["on 2024-03-02"]),
        ("between 2 and 5 March 2024", ["from 2024-03-02 up to 2024-03-05"]),
        ("from April 1 to July 31, 2017", ["from 2017-04-01 up to 2017-07-31"]),
        ("in 2019 and 2021", ["from 2019-01-01 up to 2019-12-31", "from 2021-01-01 up to 2021-12-31"]),
        ("since the second quarter of 2023", ["from 2023-04-01"]),
        ("in the past 2 days", ["from 2024-06-28 up to 2024-06-29"]),
        ("the top 5000 in FY24", []),
    ],
)
def test_the_dates_in_a_question(question, periods):
    assert list(map(str, periods_in(question, TeamCalendar(Calendar(today="2024-06-30"))))) == periods
