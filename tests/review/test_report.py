import json
import re
from urllib.parse import urlencode

import pytest
from browser import ENTER, chromium
from reviewing import MONEY, edit, shop
from support import evo, write

from evo.review.report import page, report_data
from evo.workspace.workspace import Workspace

HOSTILE = '</script><img src=x onerror="document.title=1"><!-- $script'


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("browser")) as started:
        yield started


def shown(browser, file, **address):
    browser.open(f"{file.as_uri()}#{urlencode(address)}")
    assert browser.complaints() == []
    return browser.html("main")


@pytest.mark.services
def test_search_and_clicks_lead_from_a_metric_to_its_tables_evidence(browser, tmp_path):
    evo(shop(tmp_path), "report", tmp_path / "page.html")
    assert "Pick a term" in shown(browser, tmp_path / "page.html")
    browser.type("#search", f"turnover{ENTER}")
    assert "Void orders are no revenue." in browser.html("#detail", once="<h3>Revenue")
    browser.click(".node.entity")
    assert "expect: {unique: true}" in browser.html("#detail", once="tag entity")
    browser.click("#overview")
    assert browser.html("#detail", once="Pick a term") and browser.complaints() == []


@pytest.mark.services
def test_a_term_comes_with_its_sql_and_hostile_text_stays_text(browser, tmp_path):
    folder = shop(tmp_path)
    edit(folder, MONEY, "name: Revenue", f"name: {json.dumps(HOSTILE)}")
    evo(folder, "report", tmp_path / "page.html")
    assert not re.search(r"https?://|example\.invalid|basket|gated-1", (tmp_path / "page.html").read_text())
    body = shown(browser, tmp_path / "page.html", term="revenue", q="turnover")
    assert "<img" not in body and "<h3>&lt;/script&gt;&lt;img src=x" in body
    assert "SELECT SUM(amount) / 100.0 FROM orders" in body and "Void orders are no revenue." in body
    assert ">1 term<" in body and body.count('class="node ') == 4 and body.count('<line class="join') == 1
    assert "is served without evidence" in body and "NaN" not in body
    assert f"<b>{evo(folder, 'show', 'coverage')['mean']:.1%}</b>" in body


def test_what_is_hidden_is_not_on_the_page(tmp_path):
    folder = shop(tmp_path)
    edit(folder, "evo.yaml", "db.sqlite\n", "db.sqlite\n    hidden: [customers]\n")
    evo(folder, "report", "--no-data")
    text = (folder / ".evo/report.html").read_text()
    assert "void" in text and "Platinum" not in text


@pytest.mark.services
def test_ten_thousand_columns_draw_a_small_page(browser, tmp_path):
    workspace = Workspace(shop(tmp_path))
    data = report_data(workspace, workspace.at(), read_data=False)
    table, column = (next(t for t in data["terms"] if t["id"] == id) for id in ("db.orders", "db.orders.status"))
    data["terms"] = [table | {"id": f"t{n}", "name": f"Table {n}"} for n in range(500)]
    data["terms"] += [column | {"id": f"c{n}", "name": f"Column {n}", "table": f"t{n % 500}"} for n in range(10_000)]
    data["links"] = [{"type": "join", "ends": [f"t{n}", f"t{n // 7}"]} for n in range(500)]
    step = {"layer": "content", "verdict": "accept", "kind": "grounding", "proven": False, "merged": True}
    rounds = [step | {"round": n, "before": (n - 1) / 500, "after": n / 500} for n in range(1, 501)]
    data["backbones"] = [{"name": "offline", "rounds": rounds, "gain": {"content": 1}}]
    body = shown(browser, write(tmp_path, "page.html", page(data)), term="c9999", q="column")
    assert "10,000 terms" in body and "<h3>Column 9999</h3>" in body and "not proven" in body
    assert body.count('class="node ') == 45 and body.count("<circle") == 500 and "NaN" not in body
    assert body.count("<") < 5000
