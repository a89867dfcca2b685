"""What `evo report` puts on its page. `test_page.py` has what a browser makes of it."""

import json
import re

from reviewing import MONEY, edit, shop, shop_with_a_round
from support import commit, database, evo, git, write

ON_THE_TABLE = """\
constraints:
  - {id: not_first, kind: required_filter, applies_to: [db.orders], statement: Not the first., filter: id > 1}
"""


def reported(folder, *flags):
    evo(folder, "report", *flags)
    text = (folder / ".evo/report.html").read_text(encoding="utf-8")
    data = json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])
    return data | {"terms": {term["id"]: term for term in data["terms"]}, "text": text}


def test_terms_and_rules_are_those_of_metric_resolve_and_show(tmp_path):
    folder = shop(tmp_path)
    write(folder, "ontology/content/table.yaml", ON_THE_TABLE)
    data = reported(folder)
    for id in ("revenue", "doubled"):
        assert data["terms"][id]["metric"]["sql"] == evo(folder, "metric", id)["sql"].strip()
        assert {"no_void", "not_first"} <= set(data["terms"][id]["rules"])
    assert "not_first" in data["terms"]["db.orders.status"]["rules"]
    (join,) = data["joins"]
    assert [(end["table"], end["cardinality"], "repeats" in end) for end in join["ends"]] == [
        ("db.orders", "many to one", False),
        ("db.customers", "one to many", True),
    ]
    book = [rule["id"] for section in data["book"] for rule in section["rules"]]
    assert book == [rule["id"] for rule in evo(folder, "show", "rules")["rules"]]
    assert any("revenue" in finding["terms"] for finding in data["findings"])
    assert not re.search(r"https?://|example\.invalid|basket|gated-1", data["text"])
    lacking = {each["question"]: each["tables"] for each in data["coverage"]["lacking"]}
    assert not data["coverage"]["lacking"][0]["lacks"]  # "take" is an everyday word.
    assert lacking == {"What did we take?": ["db.orders"]} and data["coverage"]["unlisted"] == 2


def test_no_data_opens_no_source_and_a_metric_that_fails_has_no_query(tmp_path):
    folder = shop(tmp_path)
    edit(folder, MONEY, "{revenue} * 2", "{revenue} *")
    (tmp_path / "db.sqlite").unlink()
    for flags in (["--no-data"], []):
        data = reported(folder, *flags)
        assert list(data["terms"]["doubled"]["metric"]) == ["refusal"]
        assert "void" in data["terms"]["revenue"]["metric"]["sql"]


def test_a_round_says_where_it_stands_and_what_is_hidden_is_nowhere(tmp_path):
    folder = shop_with_a_round(tmp_path)

    def standing():
        rounds = reported(folder, "--no-data")["backbones"][0]["rounds"]
        assert [each["standing"] for each in rounds] == [each["standing"] for each in evo(folder, "log")["rounds"]]
        return rounds[0]["standing"]

    assert standing() == "not merged"
    git(folder, "merge", "--no-ff", "-m", "Merge", "evo/offline")
    merged = git(folder, "rev-parse", "HEAD")
    assert standing() == "merged"
    git(folder, "revert", "--no-edit", "-m1", "HEAD")
    assert standing() == "taken back"
    git(folder, "reset", "--hard", merged)
    evo(folder, "revert", "1")
    assert standing() == "reverted by round 2, which is not merged"
    git(folder, "merge", "evo/offline")
    assert standing() == "reverted by round 2"

    data = reported(folder, "--no-data")
    assert "SELECT tier FROM customers" in data["text"] and not any(data["backbones"][0]["gain"].values())
    edit(folder, "evo.yaml", "db.sqlite\n", "db.sqlite\n    hidden: [customers]\n")
    commit(folder)
    data = reported(folder, "--no-data")
    assert "void" in data["text"] and not re.search("Platinum|SELECT tier", data["text"])
    assert data["backbones"][0]["rounds"][0]["withheld"]


def test_a_metric_has_each_filter_once_a_unit_names_its_column_and_a_copy_is_not_the_same(tmp_path):
    folder = shop(tmp_path)
    database(tmp_path / "db.sqlite", "CREATE TABLE orders_bak AS SELECT * FROM orders")
    evo(folder, "probe")
    more = """
    constraints:
      - {id: stands, kind: required_filter, applies_to: [db.orders], statement: Not void., filter: status <> 'void'}
      - {id: cents, kind: unit, applies_to: [db.orders.amount], statement: In cents.}
    """
    write(folder, "ontology/content/more.yaml", more)
    data = reported(folder, "--no-data")
    assert len({"no_void", "stands"}.intersection(data["terms"]["revenue"]["rules"])) == 1
    assert data["constraints"]["cents"]["about"] == ["db.orders.amount"]
    assert "Resembles: db.orders_bak" in data["text"] and "Same as" not in data["text"]
