import base64
import socket
from dataclasses import replace

import anyio
import pytest
from support import evo, probed, serve, write

from evo.errors import EvoError
from evo.graph.served import Served
from evo.tools.python import python, python_tool
from evo.workspace.config import Limits
from evo.workspace.workspace import Workspace

SHOP = """CREATE TABLE orders (id INTEGER PRIMARY KEY, area TEXT, placed TEXT, amount INTEGER);
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 300)
INSERT INTO orders SELECT i, CASE i % 2 WHEN 0 THEN 'EU' ELSE 'US' END, '2026-0' || (1 + i % 2) || '-05', i FROM n;"""
ANALYSIS = """
import matplotlib.pyplot as plt
orders = results["r1"]
totals = orders.groupby(["area", pd.to_datetime(orders.placed).dt.to_period("M")]).amount.sum()
keep(totals)
totals.plot.bar()
plt.show()
orders.amount.sum() * 100.25
"""
sandboxed = pytest.mark.services


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = probed(tmp_path_factory.mktemp("python"), SHOP)
    assert evo(folder, "sql", "SELECT * FROM orders")["result"] == "r1"
    return folder


def call(folder, code, **limits):
    served = Served.at(Workspace(folder))
    return python(replace(served, config=replace(served.config, limits=Limits(**limits))), code)


def test_with_no_sandbox_it_says_what_to_install(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(EvoError, match="apt install bubblewrap"):
        python_tool()


@sandboxed
def test_a_client_gets_the_output_a_chart_and_a_new_result(folder):
    async def session():
        async with serve(folder, "--python") as client:
            return await client.call_tool("python", {"code": ANALYSIS})

    text, chart = anyio.run(session).content
    assert text.text == "4526287.5\n2 rows of area, placed, amount, kept as r2.\n1 chart drawn."
    assert chart.mime_type == "image/png" and base64.b64decode(chart.data).startswith(b"\x89PNG")
    assert evo(folder, "sql", "FROM r2")["rows"] == [["EU", "2026-01", 22650], ["US", "2026-02", 22500]]


@sandboxed
def test_long_numbers_nulls_and_dates_go_in_and_out_whole(folder):
    values = "9007199254740993, 123456789012345678901::HUGEINT, TIMESTAMP '2026-03-01 01:02:03', 'a'"
    sql = f"FROM (VALUES ({values}), (NULL, NULL, NULL, NULL))"
    before = evo(folder, "sql", sql, "--source", "results")
    kept = call(folder, f"keep(results['{before['result']}'])").data["results"][0]["result"]
    assert evo(folder, "sql", f"FROM {kept}")["rows"] == before["rows"]


@sandboxed
def test_it_reaches_no_file_secret_socket_or_process(folder, monkeypatch):
    monkeypatch.setenv("SHOP_LOGIN", "canary")
    secret = write(folder.parent, "secret.txt", "canary")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        tries = [
            f"open({str(secret)!r})",
            f"open({str(folder / 'evo.yaml')!r}, 'a')",
            "open('/dev/shm/x', 'w')",
            "open(np.__file__, 'a')",
            f"socket.create_connection({listener.getsockname()!r}, 2)",
            "os.fork()",
            "os.memfd_create('x')",
            "open('/tmp/large', 'wb').write(bytes(250_000_000))",
            "bytearray(3_000_000_000)",
        ]
        code = f"""import os, socket, threading
for each in {tries!r}:
    try: eval(each); print('done', each)
    except (OSError, MemoryError): pass
threading.Thread(target=print, args=['canary' in str(os.environ)]).start()"""
        assert call(folder, code).text == "False"


@sandboxed
@pytest.mark.parametrize(
    ("code", "limits", "said"),
    [
        ("while True: pass", {"seconds": 1}, "stopped at the limit of 1 s"),
        ("print('x' * 10**6); 1 / 0", {}, "cut at 12,000 bytes"),
        ("x = 1\nresults['r99']", {}, "line 2, in <module>\n    results['r99']"),
        ("keep(results['r1'])", {"result_rows": 299}, "at most 299 rows"),
        ("import os; os._exit(3)", {}, "ended early"),
    ],
)
def test_a_failure_says_why(folder, code, limits, said):
    reply = call(folder, code, **limits)
    assert reply.is_error and said in reply.text and len(reply.text) < 16_000
