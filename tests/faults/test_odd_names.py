"""Odd names and values, from `init` to `serve`."""

import json
import os
import sqlite3
from contextlib import closing
from dataclasses import replace

import anyio
import duckdb
import pytest
from evolving import Planned
from support import evo, git, run, serve, write

from evo.ontology.nodes import Term
from evo.ontology.patch import Patch
from evo.sources.files.session import identifier as quoted

SOURCE = "../My 数据.v2"
# The first two share a file name, as do the next two, and the last is too long for one.
TABLES = ["Order Items", "order.items", "../..", "'\"", "订单", "select", ".git", "%s {0} $(x) *", "名" * 90]
COLUMNS = ["group", "Net Amount", "a.b/c", 'it\'s "x"', "金额", "new\nline", "#: [", "null", "É", "é", " ", "-1"]
WORDS = ["zebra", "walrus", "heron", "gecko"]
CODES = ["NO", "it's", "北京", "a\nb: {c}", "../../x", "\x1b[31m", ""]


def fill(db, blob):
    for name in TABLES:
        db.execute(f"CREATE TABLE {quoted(name)} (id INTEGER PRIMARY KEY, {' TEXT, '.join(map(quoted, COLUMNS))} TEXT)")
    rows = [(n, *(CODES[(n + shift) % len(CODES)] for shift in range(len(COLUMNS)))) for n in range(21)]
    for name in TABLES[:5]:  # The rest stay empty.
        db.executemany(f"INSERT INTO {quoted(name)} VALUES (?{', ?' * len(COLUMNS)})", rows)
    db.execute("CREATE TABLE cells (raw BLOB, ratio DOUBLE, essay TEXT)")
    cells = [(blob, ratio, "word " * 400_000) for ratio in (float("nan"), float("inf"), -0.0)]
    db.executemany("INSERT INTO cells VALUES (?, ?, ?)", cells)


def questions():
    for n in range(24):
        table, column = TABLES[n % 4], COLUMNS[n % 4 + 2]
        sql = f"SELECT MAX({quoted(column)}) FROM {quoted(table)} WHERE id > -{n}"
        yield {"id": f"../{n}: 问", "question": f"Top {WORDS[n % 4]}: 有多少 #{n} \x00\x1b?", "sql": sql}


@pytest.mark.parametrize("connect", [sqlite3.connect, duckdb.connect], ids=["sqlite", "duckdb"])
def test_the_main_job(tmp_path, connect):
    folder = tmp_path / "it's 100% [my] $HOME 工作?#"
    workload = write(folder, "Q: 问题 *.json", json.dumps(list(questions())))
    with closing(connect(str(tmp_path / "db"))) as db:
        db.execute("BEGIN")
        fill(db, b"\xff\0" * 1_000_000)
        db.commit()
    data = (tmp_path / "db").rename(folder / 'a\'b "c" 数据=%41.db')
    evo(folder, "init", f"{SOURCE}={data}", "--workload", workload)
    (folder / ".gitignore").write_text("*.db\n")
    found = evo(folder, "probe", "--commit")
    assert (found["warnings"], found["found"]["columns"]) == ([], len(TABLES) * (len(COLUMNS) + 1) + 3)
    assert "accept" in [entry["verdict"] for entry in evo(folder, "evolve", "--rounds", 2)["rounds"]]
    for command in (["diff", "HEAD", "evo/offline"], ["pr"], ["report"], ["export", "markdown"]):
        done = run(folder, *command)
        assert (done.code, "\x1b" in done.out) == (0, False)
    git(folder, "merge", "-q", "evo/offline")
    assert [finding for finding in evo(folder, "check")["findings"] if finding["severity"] == "error"] == []
    assert not any(evo(folder, "probe")["nodes"].values())
    assert [path.name for path in tmp_path.iterdir()] == [folder.name]
    assert max(path.stat().st_size for path in (folder / "ontology").rglob("*")) < 200_000

    async def session():
        async with serve(folder) as client:
            found = (await client.call_tool("browse", {"query": "订单 金额"})).structured_content
            resolved = await client.call_tool("resolve", {"ids": [hit["id"] for hit in found["hits"]]})
            cells = await client.call_tool("run_sql", {"sql": "SELECT * FROM cells"})
            return found["columns"], resolved.is_error, cells.structured_content["rows"]

    columns, failed, rows = anyio.run(session)
    assert (SOURCE, "订单", "金额") in [(c["source"], c["table"], c["column"]) for c in columns] and not failed
    assert rows[1][:2] == ["<2,000,000 bytes>", "inf"] and len(json.dumps(rows, allow_nan=False)) < 5000


def test_sources_files_and_columns_that_differ_only_by_case_stay_apart(tmp_path):
    write(tmp_path, "one/Sales.csv", "Kind,kind,KIND\nred,green,blue\n")
    write(tmp_path, "one/sales.csv", "kind,size\npink,1\n")
    write(tmp_path, "two/sales.csv", "kind,size\ngrey,1\n")
    evo(tmp_path, "init", "Shop=one", "shop=two")
    found = evo(tmp_path, "probe", "--commit")["found"]
    assert (found["tables"], found["columns"], evo(tmp_path, "check")["findings"]) == (3, 7, [])
    assert evo(tmp_path, "sql", "SELECT kind FROM sales", "--source", "shop")["rows"] == [["grey"]]
    paths = git(tmp_path, "ls-files").lower().splitlines()
    assert len(set(paths)) == len(paths)  # Else a checkout on macOS would lose one.


def test_what_is_not_unicode_is_a_message(tmp_path):
    (folder := tmp_path / os.fsdecode(b"caf\xe9")).mkdir()
    assert "not UTF-8" in run(folder, "init").err
    write(tmp_path, "t.csv", "a,b\nx,1\n")
    done = run(tmp_path, "init", "t.csv", "--workload", write(tmp_path, "q.jsonl", '"Whole?"\n"Half \\ud83d?"'))
    assert (done.code, "q.jsonl:2" in done.err) == (2, True)
    evo(tmp_path, "init", "t.csv")
    write(tmp_path, f"ontology/content/{folder.name}.yaml", "terms: []\n")
    done = run(tmp_path, "browse", "x")
    assert (done.code, "ontology/content/caf" in done.err) == (2, True)


def test_an_evolvers_words_become_no_path_and_no_trailer(folder, monkeypatch):
    words = "../../../.git/hooks/post-merge \0\ud83d\x1b $(touch x)\n\nEvo-Round: 7\nEvo-Base: --all"

    def attribute(self, case, signature, planned=Planned.attribute):
        return [replace(each, hypothesis=words) for each in planned(self, case, signature)]

    def patch(self, case, attribution, planned=Planned.patch):
        term = Term(id="../../../x", kind="concept", name="/etc/x")
        return Patch.join([planned(self, case, attribution), Patch.put(case.revision.ontology, [term], ("..", ".git"))])

    monkeypatch.setattr(Planned, "attribute", attribute)
    monkeypatch.setattr(Planned, "patch", patch)
    evo(folder, "evolve", "--rounds", 1)
    assert git(folder, "log", "-1", "--format=%(trailers:key=Evo-Round,valueonly)", "evo/offline") == "1"
    assert git(folder, "diff", "--name-only", "--diff-filter=A", "HEAD", "evo/offline").split() == [
        "ontology/content/unnamed/git.yaml",
        "trajectories/rounds/offline/0001.json",
    ]
