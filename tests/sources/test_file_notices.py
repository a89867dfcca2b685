"""What is left out of files, in doubt or unreadable reaches each person who would miss it."""

import openpyxl
import pytest
from flat_files import names, opened, saved
from support import evo, git, run

from evo.errors import QueryError
from evo.sources.files import cache
from evo.sources.protocol import FileSettings

CUSTOMERS = "customer_id,town\n" + "".join(f"{n},t{n % 3}\n" for n in range(1, 30))
ORDERS = "order_id,customer_id,amount\n" + "".join(f"{n},{n % 29 + 1},{n * 7 % 50}\n" for n in range(101, 160))


def test_init_probe_check_and_a_sum_tell_of_rows_in_doubt(tmp_path):
    saved(tmp_path, "d/firms.csv", "Statement for Quillfeather\n\nfirm,sales\nShell,10\nBP,20\nTotal,95\n")
    for said in (evo(tmp_path, "init", "d")["notes"], evo(tmp_path, "probe", "--commit")["warnings"]):
        assert said[0].startswith("d/firms.csv:1: Left out line 1") and said[1].startswith("d/firms.csv:6: Kept line 6")
    assert "Quillfeather" not in git(tmp_path, "log", "-p")
    [finding] = evo(tmp_path, "check")["findings"]
    assert finding["rule"] == "doubtful_file" and "`Total`" not in finding["message"]
    [warning] = evo(tmp_path, "sql", "SELECT SUM(sales) FROM firms")["warnings"]
    assert warning["rule"] == "total_rows" and "`Total`" in warning["message"]
    assert not evo(tmp_path, "sql", "SELECT SUM(sales) FROM firms WHERE firm <> 'Total'")["warnings"]
    with (tmp_path / "evo.yaml").open("a") as config:
        config.write(f"    {warning['message'].split('set `')[1].split('`')[0]}\n")
    reply = evo(tmp_path, "sql", "SELECT SUM(sales) FROM firms")
    assert (reply["rows"], reply["warnings"]) == ([[30]], [])


def test_a_broken_file_blocks_nothing_and_keeps_its_nodes(tmp_path):
    for name, content in {"customers.csv": CUSTOMERS, "orders.csv": ORDERS, "towns.csv": "a\n1\n"}.items():
        saved(tmp_path, f"d/{name}", content)
    saved(tmp_path, "d/policy.md", "# Refunds\nThey take a week.\n")
    saved(tmp_path, "d/terms.md", "# Terms\nThey are short.\n")
    evo(tmp_path, "init", "d")
    assert evo(tmp_path, "probe", "--commit")["found"]["joins"] == 1
    saved(tmp_path, "d/customers.csv", CUSTOMERS + '30,"open\n')
    saved(tmp_path, "d/policy.md", bytes(range(256)))
    probed = evo(tmp_path, "probe", "--full")
    assert probed["nodes"]["removed"] == 0 and probed["found"]["joins"] == 1
    cause = "d/customers.csv:31: `customers` is not served. Cannot read this row"
    assert [text.split(":")[0] for text in probed["warnings"]] == ["d/customers.csv", "d/policy.md"]
    assert evo(tmp_path, "sql", "SELECT COUNT(*) FROM orders")["rows"] == [[59]]
    assert evo(tmp_path, "sql", "SELECT * FROM Customers", code=1)["error"].startswith(cause)
    findings = evo(tmp_path, "check", code=1)["findings"]
    assert [f["rule"] for f in findings if "customers" in f["message"]] == ["unreadable_file"]
    saved(tmp_path, "d/customers.csv", CUSTOMERS)
    saved(tmp_path, "d/policy.md", "# Refunds\nThey take a week.\n")
    evo(tmp_path, "probe")
    assert not git(tmp_path, "status", "--short", "ontology")


def test_init_with_no_argument_goes_on_past_a_broken_file(tmp_path):
    saved(tmp_path, "orders.csv", ORDERS)
    saved(tmp_path, "broken.json", "[{")
    saved(tmp_path, "days.csv", "day,n\n01/02/2024,1\n")
    assert len(evo(tmp_path, "init")["notes"]) == 2
    probed = run(tmp_path, "probe")
    assert probed.code == 1 and "Probed 1 table" in probed.out and "ambiguous" in probed.err


def test_one_sheet_blocks_no_other_and_has_its_own_settings(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "good"
    for sheet, value in ((book.active, 1), (book.create_sheet("Q1 days"), "01/02/2024"), (book.create_sheet("old"), 2)):
        sheet.append(["a", "b"])
        sheet.append(["x", value])
    book["old"].sheet_state = "hidden"
    book.save(file := tmp_path / "book.xlsx")
    source = opened(file)
    assert names(source) == ["good"]
    assert [(notice.sheet, notice.kind) for notice in source.notices()] == [
        ("Q1 days", "unreadable"),
        ("old", "left_out"),
    ]
    with pytest.raises(QueryError, match=r'xlsx#Q1 days": \{date_order: dmy'):
        source.query('FROM "Q1 days"')
    settled = opened(file, files={"book.xlsx#Q1 days": FileSettings(date_order="dmy"), "boook.xlsx": FileSettings()})
    assert names(settled) == ["Q1 days", "good"]
    assert "`boook.xlsx` under `files` names no file" in settled.notices()[-1].text


def test_a_copy_does_not_outlive_the_rules_that_made_it(tmp_path, monkeypatch):
    def copies():
        opened(tmp_path / "t.csv").tables()
        return list(tmp_path.rglob("*.parquet"))

    saved(tmp_path, "t.csv", "n\n1\n")
    before = copies()
    assert copies() == before
    monkeypatch.setattr(cache, "_rules", lambda: "others")
    assert len(copies()) == 1 and copies() != before


def test_init_tells_what_it_leaves_out_of_a_workload(tmp_path):
    saved(tmp_path, "d/orders.csv", ORDERS)
    saved(tmp_path, "q.csv", "question,sql\nHow many?,\n\n# Sales,\nHow much?,SELECT 1\n\nExported from the wiki\n")
    notes = evo(tmp_path, "init", "d", "--workload", "q.csv")["notes"]
    assert notes == ["q.csv:7: Left out line 7, as notes: `Exported from the wiki`."]
