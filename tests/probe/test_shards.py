"""Tables that are cut up by date are one term."""

import pytest
from probing import after, configure, edit, ontology, table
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
    edit(folder, "db/events_2020.yaml", "  amount: {", "  amount: {name: Takings, ")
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
        ("heart rate Q1-Q3 2024", ["from 2024-01-01 up to 2024-09-30"]),
        ("Nov 2023 - Feb 2024", ["from 2023-11-01 up to 2024-02-29"]),
        ("the top 5000 in FY24", []),
    ],
)
def test_the_dates_in_a_question(question, periods):
    assert list(map(str, periods_in(question, TeamCalendar(Calendar(today="2024-06-30"))))) == periods


@pytest.mark.parametrize(
    "question",
    [
        "pay for all years except 2023",
        "pay over 2022 dollars",
        "pay in 2023 and the previous year",
        "pay in January, March and June 2024",
        "pay from 2022 onwards",
    ],
)
def test_dates_that_cannot_be_read_for_sure(question):
    assert periods_in(question, TeamCalendar(Calendar(today="2024-06-30"))) is None


def test_names_that_rows_or_a_person_contradict_are_no_dates(tmp_path):
    def with_a_date(name, years, column, day):
        return "".join(table(f"{name}_{year}", f"amount REAL, {column} DATE", [(1.5, day)]) for year in years)

    script = with_a_date("centre", (2010, 2020, 2030), "posted_on", "2024-05-01")
    script += with_a_date("pay", (2019, 2020, 2021), "loaded_at", "2024-05-01")
    script += with_a_date("staff", (2019, 2020, 2021), "hired_on", "1999-05-01")
    folder = probed(tmp_path, script)
    centres = {"db.centre_2010", "db.centre_2020", "db.centre_2030"}
    assert set(entities(folder)) == {*centres, "db.pay_2021", "db.staff_2021"}
    configure(folder, unsharded="['pay_*']")
    evo(folder, "probe")
    assert set(entities(folder)) == {*centres, "db.pay_2019", "db.pay_2020", "db.pay_2021", "db.staff_2021"}
    assert evo(folder, "metric", "pay_2021.amount")["rows"] == [[1.5]]


def test_resolve_takes_a_bare_name_and_no_column_that_the_shard_lacks(tmp_path):
    folder = probed(tmp_path, shards(2021, 2022, 2023, name="web_events_", more="page TEXT"))
    for name, id in (("web_events", ""), ("db.web_events", ""), ("web_events.page", ".page")):
        assert evo(folder, "resolve", name)["nodes"][0]["id"] == f"db.web_events_2023{id}"
    assert "web_events_2021 lacks that column" in run(folder, "resolve", "web_events_2021.page").err
    assert evo(folder, "browse", "web events except in 2022")["shards"][0]["needed"] == []


@pytest.mark.parametrize("change", ["ALTER TABLE events_2024 ADD page TEXT;", "DROP TABLE events_2023;"])
def test_a_personal_mark_and_a_filter_follow_the_term(tmp_path, change):
    folder = probed(tmp_path, shards(2021, 2022, 2023))
    mark = "{id: mine, term: db.events_2023.kind, source: db, table: events_2023, column: kind, personal: true}"
    rule = "{id: big, kind: required_filter, applies_to: [db.events_2023], filter: amount > 1, statement: Big.}"
    write(folder, "ontology/content/mine.yaml", f"mappings: [{mark}]\nconstraints: [{rule}]\n")
    after(folder, shards(2024) + change)
    assert ontology(folder).get("db.events_2024.kind:column").personal
    assert not ontology(folder).get("db.events_2024.kind:codes")
    assert "no_table" not in run(folder, "check", "--json").out
