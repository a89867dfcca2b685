from reviewing import edit, shop
from support import commit, database, evo, run

QUESTIONS = "workloads/questions.yaml"


def about_the_workload(folder, *args, code=1):
    return [finding for finding in evo(folder, "check", *args, code=code)["findings"] if finding["file"] == QUESTIONS]


def test_accepted_sql_that_a_rename_broke_is_one_finding_before_and_after_a_probe(tmp_path):
    folder = shop(tmp_path)
    database(tmp_path / "db.sqlite", "ALTER TABLE orders RENAME COLUMN amount TO total")
    for fix in ("evo probe --renamed orders.amount=total", "evo probe --renamed TABLE.COLUMN=NEW"):
        (finding,) = about_the_workload(folder)
        assert finding["affects"] == ["seen-1", "gated-1", "tested-1"] and fix in finding["message"]
        assert "SUM(amount)" in (folder / QUESTIONS).read_text().split("\n")[finding["line"] - 1]
        evo(folder, "probe")
    said = run(folder, "eval", "--split", "all").out
    assert "No score for all: only 1 of its 4 questions could be scored." in said


def test_since_checks_only_the_sql_that_is_new(tmp_path):
    folder = shop(tmp_path)
    edit(folder, QUESTIONS, "SELECT tier FROM customers", "SELECT tier FROM customers; -- All of them.")
    edit(folder, QUESTIONS, "MAX(amount)", "MAX(price)")
    commit(folder)
    edit(folder, QUESTIONS, "AVG(amount)", "MEAN(amount)")
    assert [finding["affects"] for finding in about_the_workload(folder, "--since", "HEAD")] == [["gated-1"]]
    assert [finding["affects"] for finding in about_the_workload(folder)] == [["gated-1"], ["tested-1"]]
    assert about_the_workload(folder, "--no-data", code=0) == []


def test_a_lost_name_that_sqlite_reads_as_text_is_found(tmp_path):
    folder = shop(tmp_path)
    edit(folder, QUESTIONS, "MAX(amount)", 'MAX("price")')
    edit(folder, QUESTIONS, "SELECT tier FROM customers", 'SELECT tier FROM customers WHERE tier = "Copper"')
    assert [finding["affects"] for finding in about_the_workload(folder, code=0)] == [["tested-1"]]
