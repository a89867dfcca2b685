import json
import os
import re
import shutil
import subprocess
from urllib.parse import urlencode

import pytest
from reviewing import MONEY, edit, shop
from support import evo, write

from evo.review.report import page, report_data
from evo.workspace.workspace import Workspace

FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --enable-logging=stderr --window-size=1400,900 --dump-dom"
HOSTILE = '</script><img src=x onerror="document.title=1"><!-- $script'


def shown(file, **address):
    """The page's body once a real browser has run it, without its scripts."""
    browser = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not browser:
        pytest.skip("chromium is not on the PATH")
    as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags = [*FLAGS.split(), *as_root, f"--user-data-dir={file.parent / 'profile'}"]
    url = f"{file.as_uri()}#{urlencode(address)}"
    done = subprocess.run([browser, *flags, url], capture_output=True, text=True, timeout=120, check=True)
    assert "CONSOLE" not in done.stderr, done.stderr
    return done.stdout.partition("<body>")[2].partition('<script id="data"')[0]


def test_a_term_comes_with_its_sql_and_hostile_text_stays_text(tmp_path):
    folder = shop(tmp_path)
    edit(folder, MONEY, "name: Revenue", f"name: {json.dumps(HOSTILE)}")
    evo(folder, "report", tmp_path / "page.html")
    assert not re.search(r"https?://|example\.invalid|basket|gated-1", (tmp_path / "page.html").read_text())
    body = shown(tmp_path / "page.html", term="revenue", q="turnover")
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


def test_ten_thousand_columns_draw_a_small_page(tmp_path):
    workspace = Workspace(shop(tmp_path))
    data = report_data(workspace, workspace.at(), read_data=False)
    table, column = (next(t for t in data["terms"] if t["id"] == id) for id in ("db.orders", "db.orders.status"))
    data["terms"] = [table | {"id": f"t{n}", "name": f"Table {n}"} for n in range(500)]
    data["terms"] += [column | {"id": f"c{n}", "name": f"Column {n}", "table": f"t{n % 500}"} for n in range(10_000)]
    data["links"] = [{"type": "join", "ends": [f"t{n}", f"t{n // 7}"]} for n in range(500)]
    step = {"layer": "content", "verdict": "accept", "score": "grounding", "proven": False, "merged": True}
    rounds = [step | {"round": n, "before": (n - 1) / 500, "after": n / 500} for n in range(1, 501)]
    data["backbones"] = [{"name": "offline", "rounds": rounds, "gain": {"content": 1}}]
    body = shown(write(tmp_path, "page.html", page(data)), term="c9999", q="column")
    assert "10,000 terms" in body and "<h3>Column 9999</h3>" in body and "not proven" in body
    assert body.count('class="node ') == 45 and body.count("<circle") == 500 and "NaN" not in body
    assert body.count("<") < 5000
