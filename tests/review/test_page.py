"""The page of `evo report`, in a browser."""

import json
import random
from urllib.parse import urlencode

import pytest
from browser import DOWN, ENTER, chromium
from reviewing import MONEY, edit, shop, shop_with_a_round
from support import evo, probed, write

from evo.review.report.data import report_data
from evo.review.report.html import page
from evo.workspace.workspace import Workspace

pytestmark = pytest.mark.services
HOSTILE = '</script><img src=x onerror="document.title=1"><!-- $script'
INSURER = """
CREATE TABLE dim_cust (id INTEGER PRIMARY KEY, surfacearea REAL, 月度收入 REAL);
CREATE TABLE policy (id INTEGER PRIMARY KEY, shipping REAL, price REAL, qty INTEGER, Straße TEXT, constructor TEXT);
CREATE TABLE fact_rev (id INTEGER PRIMARY KEY, vendor TEXT, amount REAL);
"""
LINES_UNDER_TABLES = """
const boxes = [...document.querySelectorAll(".node rect")].map((rect) => rect.getBBox());
const covers = (box, { x, y }) => x > box.x + 1 && x < box.x + box.width - 1 && y > box.y && y < box.y + box.height;
const points = (line) => Array.from({ length: 40 }, (_, at) => line.getPointAtLength(line.getTotalLength() * at / 40));
const lines = [...document.querySelectorAll(".line")];
return [lines.length, lines.flatMap(points).filter((point) => boxes.some((box) => covers(box, point))).length];
"""


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as started:
        yield started


def shown(browser, file, width=1280, **address):
    browser.resize(width, 800)
    browser.open("about:blank")
    browser.open(f"{file.as_uri()}#{urlencode(address)}")
    assert browser.complaints() == []
    return browser.html("main")


def with_tables(tmp_path, count, joins):
    """The shop's data with other tables, of ten columns each."""
    workspace = Workspace(shop(tmp_path))
    data = report_data(workspace, workspace.at(), read_data=False)
    table, column = (next(t for t in data["terms"] if t["id"] == id) for id in ("db.orders", "db.orders.status"))
    data["terms"] = [
        table | {"id": f"t{n}", "table": "t" * (n % 9) + str(n), "tables": [f"t{n}"]} for n in range(count)
    ]
    data["terms"] += [column | {"id": f"c{n}", "tables": [f"t{n % count}"]} for n in range(count * 10)]
    (join,) = data["joins"]
    data["joins"] = [
        join | {"ends": [end | {"table": f"t{n}", "columns": []} for end, n in zip(join["ends"], pair)]}
        for pair in joins
    ]
    return write(tmp_path, "page.html", page(data | {"book": [], "findings": []}))


def test_on_a_phone_the_keyboard_leads_from_the_rule_book_to_a_metric(browser, tmp_path):
    folder, file = shop_with_a_round(tmp_path), tmp_path / "page.html"
    evo(folder, "report", file)
    assert "The rule book" in shown(browser, file, width=390)
    browser.press("/")
    browser.press(f"turnover{ENTER}")
    assert "Void orders are no revenue." in browser.html("#view", once=">Revenue</h2>")
    assert (
        browser.run("return document.querySelector('pre').textContent")
        == evo(folder, "metric", "revenue")["sql"].strip()
    )
    assert browser.run("return document.activeElement.tagName") == "H2"
    assert browser.run("return document.activeElement.getBoundingClientRect().bottom") < 400
    assert browser.run("return document.documentElement.scrollWidth") <= 390
    browser.press("/")
    browser.press(f"buyers{DOWN}")
    browser.press(ENTER)
    assert "one to many" in browser.html("#view", once=">customers</h2>")
    assert "not merged" in shown(browser, file, tab="rounds")
    browser.click(".row")
    browser.html("#view", once="Round 1 of offline")
    browser.click(".change summary")
    assert browser.html(".change", once="+ ")
    assert "Not covered in full" in shown(browser, file, tab="coverage")
    assert "is served without evidence" in shown(browser, file, tab="findings")
    assert "Not found" in shown(browser, file, term="gone")


def test_hostile_text_stays_text(browser, tmp_path):
    folder = shop(tmp_path)
    edit(folder, MONEY, "name: Revenue", f"name: {json.dumps(HOSTILE)}")
    evo(folder, "report", tmp_path / "page.html")
    for address in ({}, {"term": "revenue"}, {"q": HOSTILE}, {"tab": "terms"}):
        body = shown(browser, tmp_path / "page.html", **address)
        assert "<img" not in body and "&lt;/script&gt;&lt;img src=x" in body


def test_search_finds_what_browse_finds(browser, tmp_path):
    folder = probed(tmp_path, INSURER)
    evo(folder, "report", "--no-data", tmp_path / "page.html")
    shown(browser, tmp_path / "page.html")
    asked = (
        "revenue,customers,policies,shipped,pricing,quantity,suppliers,ammount,surface area,收入,strasse,constructor"
    )
    for words in asked.split(","):
        found = browser.run(f"return search({json.dumps(words)}).map((hit) => hit.thing.id)")
        assert found[0] in [hit["id"] for hit in evo(folder, "browse", words)["hits"][:2]], words
    assert "Nothing was found" in shown(browser, tmp_path / "page.html", q="zebra")


def test_no_line_passes_under_a_table_and_a_click_keeps_the_zoom(browser, tmp_path):
    pick = random.Random(0).randrange
    shown(browser, with_tables(tmp_path, 30, [(pick(28), pick(28)) for _ in range(45)]))
    browser.click("#all")
    lines, hidden_points = browser.run(LINES_UNDER_TABLES)
    assert lines > 40 and hidden_points == 0
    browser.click("#larger")
    size = browser.run("return graph.style.width")
    browser.click(".node")
    browser.html("#graph", once="node marked")
    assert browser.run("return graph.style.width") == size and browser.complaints() == []


def test_a_thousand_tables_draw_a_neighbourhood(browser, tmp_path):
    file = with_tables(tmp_path, 1000, [(n, n // 7) for n in range(1000)])
    body = shown(browser, file, term="t7")
    assert "9 of 1,000 tables" in body and body.count('class="node') == 9 and "NaN" not in body
    body = shown(browser, file, q="status")
    assert "Terms (10,000)" in body and body.count("<") < 1000


def test_the_rule_book_quotes_documents_and_a_unit_names_its_column(browser, tmp_path):
    folder = shop(tmp_path)
    unit = "constraints: [{id: cents, kind: unit, applies_to: [db.orders.amount], statement: In cents.}]"
    write(folder, "ontology/content/unit.yaml", unit)
    workspace = Workspace(folder)
    data = report_data(workspace, workspace.at(), read_data=False)
    data["book"][0]["rules"][0]["passage"] = "handbook.md: Void orders never count."
    file = write(tmp_path, "page.html", page(data))
    assert "<blockquote>handbook.md: Void orders never count." in shown(browser, file)
    assert "orders.amount</a>: In cents." in shown(browser, file, term="revenue")
