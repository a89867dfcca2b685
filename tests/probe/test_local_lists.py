"""Only values that look like codes are committed. Any other short list is served from .evo/."""

import json
import shutil

import pytest
from probing import after, configure, edit, history, ontology, table
from scripted_model import Call, ScriptedModel, in_turn
from support import commit, database, evo, git, initialized, probed, run, write

from evo.ontology.names import Table
from evo.privacy.codes import look_like_codes
from evo.privacy.personal import looks_personal

APPROVERS = ["Adeyemi", "Kowalczyk", "Nakagawa"]
STAGES = ["CLOSED_WON", "paid"]
TICKETS = table(
    "tickets",
    "id INTEGER PRIMARY KEY, approver TEXT, stage TEXT, attrs TEXT",
    [(n, APPROVERS[n % 3], STAGES[n % 2], json.dumps({"sold_by": ["o.quist", "t.vu"][n % 2]})) for n in range(30)],
)
SECRETS = (*APPROVERS, "o.quist")
FILE = "ontology/content/db/tickets.yaml"


def holds_any(text, secrets=SECRETS):
    return [secret for secret in secrets if secret.lower() in text.lower()]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("c1", "paid|open|void"),
        ("c1", "EMEA|APAC|AMER"),
        ("c1", "Gold|Silver|Titanium"),
        ("c1", "CLOSED_WON|CLOSED_LOST"),
        ("c1", "EUR|JPY|SKU-104|+|n/a"),
        ("c1", "In progress|On hold"),
        ("country", "France|Kenya"),
        ("tier", "Tier 1|Tier 2"),
        ("event_type", "invoice.paid|Spree::Order"),
        ("状态", "已支付|已取消"),
        ("owner_type", "Household|Trust"),
        ("approver", "U102|U340|system"),
        ("bank_account", "OPS-EUR|TREASURY|escrow"),
        ("period", "2024-01-01|2024-02-01"),
    ],
)
def test_codes(name, values):
    assert look_like_codes(Table("db", "t").column(name), values.split("|"))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("status", "Oluwaseun Adeyemi|paid"),
        ("c1", "SIOBHAN GALLAGHER|LI WEI"),
        ("c1", "Adeyemi|Kowalczyk|Brown"),
        ("c1", "ADEYEMI|KOWALCZYK"),
        ("c1", "j.smith|a_okafor"),
        ("c1", "Иванов|Петрова"),
        ("c1", "王伟|李娜"),
        ("c1", "محمد|فاطمة"),
        ("c1", "प्रिया|राहुल"),
        ("approver", "Brown|Green|Gold"),
        ("approver_code", "jsmith|aokafor2"),
        ("sold_by", "LI|WU"),
        ("bearbeiter", "mueller|schmidt"),
        ("审批人", "王伟|李娜"),
        ("type", "DE89 3704 0044 0532 0130 00"),
        ("code", "4111111111111111"),
        ("c1", "0171/2345678"),
        ("status", "HIV positive|none"),
        ("flag", "HIV|asthma"),
        ("c1", "asthma, on inhaler"),
        ("condition", "gout|lupus"),
    ],
)
def test_values_that_are_not_taken_for_codes(name, values):
    assert not look_like_codes(Table("db", "t").column(name), values.split("|"))


def served(folder):
    calls = (
        ("browse", "tickets by approver"),
        ("resolve", "db.tickets.approver", "db.tickets.attrs:key.sold_by"),
        ("sql", "SELECT COUNT(*) FROM tickets WHERE approver = 'Adeyemy'"),
    )
    return [run(folder, *call).out for call in calls]


def test_a_list_is_served_as_if_it_were_committed_even_in_a_clone(tmp_path):
    folder = tmp_path / "work"
    folder.mkdir()
    evo(folder, "init", database(folder / "db.sqlite", TICKETS).name)
    done = run(folder, "probe", "--commit")
    assert "db.tickets.approver" in done.out and "`public`" in done.out
    assert "approver: {type: TEXT, codes: local}" in (folder / FILE).read_text()
    assert not holds_any(history(folder)) and "CLOSED_WON" in history(folder)
    replies = served(folder)
    assert all("'Kowalczyk'" in reply for reply in replies) and "'o.quist'" in replies[1]

    git(tmp_path, "clone", "-q", folder, "clone")
    shutil.copy(folder / "db.sqlite", tmp_path / "clone")
    assert served(tmp_path / "clone") == replies
    shutil.rmtree(folder / ".evo")
    assert served(folder) == replies

    configure(folder, public="[tickets.approver, tickets.attrs]")
    assert evo(folder, "probe")["local_lists"]["columns"] == []
    assert holds_any((folder / FILE).read_text()) == list(SECRETS)
    assert served(folder) == replies


def test_a_list_comes_back_with_its_source_and_follows_a_probe_that_changes_no_file(tmp_path):
    folder, source = probed(tmp_path, TICKETS), tmp_path / "db.sqlite"
    shutil.rmtree(folder / ".evo")
    source.rename(tmp_path / "away")
    assert "approver" in served(folder)[0] and not holds_any(served(folder)[0])
    (tmp_path / "away").rename(source)
    assert "'Nakagawa'" in served(folder)[0]
    after(folder, "UPDATE tickets SET approver = 'Oyelaran' WHERE id < 9")
    assert not git(folder, "status", "--porcelain") and "'Oyelaran'" in served(folder)[0]


def test_nothing_that_is_published_holds_the_values(tmp_path):
    folder = probed(tmp_path, TICKETS)
    served(folder)
    outputs = [run(folder, "export", kind).out for kind in ("markdown", "ossie", "owl")]
    for flags in ((), ("--no-data",)):
        evo(folder, "report", tmp_path / "page.html", *flags)
        outputs.append((tmp_path / "page.html").read_text())
    assert all("approver" in text and not holds_any(text) for text in outputs)


def test_check_counts_a_new_value_that_is_no_code_and_does_not_quote_it(tmp_path):
    folder = probed(tmp_path, TICKETS)
    database(tmp_path / "db.sqlite", "UPDATE tickets SET stage = 'ask Oyelaran', approver = 'Brandvold' WHERE id = 1")
    (finding,) = [each for each in evo(folder, "check")["findings"] if each["severity"] != "info"]
    assert finding["rule"] == "new_code" and "Oyelaran" not in finding["message"]


def committed_earlier(tmp_path):
    folder = initialized(tmp_path, TICKETS)
    settings = (folder / "evo.yaml").read_text()
    configure(folder, public="[tickets.approver]")
    evo(folder, "probe", "--commit")
    write(folder, "evo.yaml", settings)
    return folder


def test_an_earlier_list_is_taken_out_and_its_diff_does_not_repeat_it(tmp_path):
    folder = committed_earlier(tmp_path)
    assert evo(folder, "probe")["local_lists"]["taken_out"] == ["db.tickets.approver"]
    assert not holds_any((folder / FILE).read_text())
    diff = run(folder, "diff", "HEAD", "--format", "markdown").out
    assert "leave git" in diff and not holds_any(diff)


@pytest.mark.parametrize("by_hand", ["cited", "written"])
def test_a_list_that_a_person_relies_on_stays_and_does_not_grow(tmp_path, by_hand):
    folder = committed_earlier(tmp_path)
    if by_hand == "cited":
        term = "terms:\n  - {id: boss, kind: concept, name: Boss, evidence: ['db.tickets.approver:codes']}\n"
        write(folder, "ontology/content/mine.yaml", term)
    else:
        edit(folder, "db/tickets.yaml", ", Nakagawa: 10", "")
    warnings = after(folder, "UPDATE tickets SET approver = 'Oyelaran' WHERE id < 3")["warnings"]
    assert len(warnings) == 1 and "a person wrote or cites it" in warnings[0]
    text = (folder / FILE).read_text()
    assert "Adeyemi" in text and "Oyelaran" not in text


def test_a_model_sees_the_list_and_may_not_write_it_down(tmp_path):
    folder = probed(tmp_path, TICKETS)
    terms = [
        {"id": "db.tickets.approver", "definition": "Who signed, such as Kowalczyk."},
        {"id": "db.tickets.stage", "definition": "How far it is, such as CLOSED_WON."},
    ]
    with ScriptedModel(in_turn(Call("propose", {"terms": terms}), Call("propose", {}))) as model:
        evo(folder, "probe", "--commit", "--model", model.name, "--api-base", model.api_base)
    assert "'Kowalczyk'" in model.requests[0].prompt
    assert "How far it is" in history(folder) and not holds_any(history(folder))


def test_a_habit_in_a_log_does_not_publish_a_name(tmp_path):
    folder = probed(tmp_path, TICKETS)
    selects = ("COUNT(*)", "MAX(id)", "MIN(id)", "id", "attrs", "SUM(id)", "AVG(id)", "id, attrs")
    log = "".join(f"SELECT {each} FROM tickets WHERE approver <> 'Nakagawa' AND stage = 'paid';\n" for each in selects)
    evo(folder, "import", "sql", write(tmp_path, "log.sql", log))
    commit(folder)
    assert "stage = 'paid'" in history(folder) and not holds_any(history(folder))


def test_names_as_the_keys_of_json_get_no_terms(tmp_path):
    cell = json.dumps({"hours": dict.fromkeys(APPROVERS, 2), "box": {"Width": 1, "Depth": 2}})
    folder = probed(tmp_path, table("jobs", "id INTEGER, attrs TEXT", [(n, cell) for n in range(9)]))
    assert ontology(folder).get("db.jobs.attrs:key.box.Depth") and not holds_any(history(folder))


@pytest.mark.parametrize(
    ("name", "values", "personal"),
    [
        ("bank_account", ["operating", "payroll", "reserve"], False),
        ("gl_account", ["Receivables", "Inventory"], False),
        ("review", ["approved", "rejected"], False),
        ("sender", ["system", "partner"], False),
        ("account", ["qvexley", "moyelaran"], True),
        ("bank_account", ["DE89 3704 0044 0532 0130 00"], True),
    ],
)
def test_a_word_for_a_person_may_name_a_column_of_codes(name, values, personal):
    assert looks_personal(Table("db", "t").column(name), values) is personal


def test_a_handbook_is_no_secret_from_itself(tmp_path):
    rule, contact = "Never add `tickets` across currencies.", "Always send `tickets` to q@example.invalid."
    handbook = write(tmp_path, "docs/handbook.md", f"# Rules\n\n## Currencies\n{rule}\n\n## Contact\n{contact}\n")
    folder = initialized(tmp_path, TICKETS)
    evo(folder, "init", handbook.parent)
    evo(folder, "probe")
    run(folder, "import", "glossary", handbook)
    written = [getattr(node, "statement", "") for node in ontology(folder)]
    assert rule in written and contact not in written
