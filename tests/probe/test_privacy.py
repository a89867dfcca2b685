"""Which columns look personal, and that their values stay out of git."""

import json

import pytest
from probing import NAMES, SHOP, after, configure, edit, history, ontology
from support import database, evo, initialized, probed, write

from evo.ontology.names import Table
from evo.privacy.personal import looks_personal


@pytest.mark.parametrize(
    ("table", "column", "values", "personal"),
    [
        ("t", "LastName", ["Vexley"], True),
        ("dim_cust", "cust_nm", ["Vexley"], True),
        ("employees", "name", ["Vexley"], True),
        ("tickets", "assigned_to", ["qvexley"], True),
        ("t", "phone", [5551234], True),
        ("t", "date_of_birth", ["1990-01-01"], True),
        ("t", "姓名", ["王伟"], True),
        ("t", "c1", ["none", "q@example.invalid"], True),
        ("t", "c1", ["+49 30 5550 1234"], True),
        ("t", "c1", ["12 Long Acre Road"], True),
        ("t", "c1", ["Maria Oyelaran", "Quillon Vexley"], True),
        ("t", "c1", ["She rang twice to say that the parcel had not come"], True),
        ("products", "name", ["Kettle"], False),
        ("customers", "segment_name", ["Retail"], False),
        ("customers", "email_status", ["bounced"], False),
        ("orders", "customer", [1, 2], False),
        ("orders", "address_id", [1, 2], False),
        ("orders", "placed", ["2020-01-02 10:00:00"], False),
    ],
)
def test_the_detector(table, column, values, personal):
    assert looks_personal(Table("db", table).column(column), values) is personal


def test_names_that_repeat_like_codes_never_reach_git(tmp_path):
    folder = probed(tmp_path, SHOP)
    assert ontology(folder).get("db.customers.name:column").personal
    assert "gold" in history(folder)
    assert not any(secret in history(folder) for secret in (*NAMES, "user1@"))


def test_values_copied_from_a_personal_column_are_personal_too(tmp_path):
    folder = probed(tmp_path, SHOP + f"ALTER TABLE orders ADD c7 TEXT; UPDATE orders SET c7 = '{NAMES[0]}'")
    assert ontology(folder).get("db.orders.c7:column").personal
    assert NAMES[0] not in history(folder)


def test_evo_yaml_beats_the_detector_and_a_probe_follows_it(tmp_path):
    folder = probed(tmp_path, SHOP)
    configure(folder, private="[customers.tier]", public="[customers.name]")
    evo(folder, "probe")
    text = (folder / "ontology/content/db/customers.yaml").read_text()
    assert (NAMES[0] in text, "gold" in text) == (True, False)


def test_a_flag_set_by_hand_is_obeyed_and_a_found_one_outlasts_the_sample(tmp_path):
    folder = probed(tmp_path, SHOP + "ALTER TABLE orders ADD c TEXT; UPDATE orders SET c = 'q@example.invalid'")
    edit(folder, "db/customers.yaml", "  tier: {", "  tier: {personal: true, ")
    after(folder, "UPDATE orders SET c = 'qvexley'")
    assert ontology(folder).get("db.orders.c:column").personal
    assert not any(word in path.read_text() for path in folder.rglob("db/*.yaml") for word in ("gold", "qvexley"))


def test_a_list_that_a_person_cites_is_reported_once_its_column_is_private(tmp_path):
    folder = probed(tmp_path, SHOP)
    term = "terms:\n  - {id: best, kind: concept, name: Best, evidence: ['db.customers.tier:codes']}\n"
    write(folder, "ontology/content/mine.yaml", term)
    configure(folder, private="[customers.tier]")
    (warning,) = evo(folder, "probe")["warnings"]
    assert "`db.customers.tier:codes` lists personal values" in warning


def test_a_comment_that_quotes_a_personal_value_is_left_out(tmp_path):
    rows = f"original_column_name,column_description\nname,Such as {NAMES[1]}.\nemail,Where bills go\n"
    write(tmp_path, "database_description/customers.csv", rows)
    published = history(probed(tmp_path, SHOP))
    assert (NAMES[1] in published, "Where bills go" in published) == (False, True)


def test_a_hidden_column_gets_no_node(tmp_path):
    folder = initialized(tmp_path, SHOP)
    configure(folder, hidden="[customers.tier]")
    evo(folder, "probe", "--commit")
    assert "tier" not in (folder / "ontology/content/db/customers.yaml").read_text()


def test_init_lists_the_questions_that_hold_a_personal_value(tmp_path):
    questions = [
        {"id": "named", "question": "What were marta oyelaran's orders?"},
        {
            "id": "mailed",
            "question": "Who is this?",
            "sql": "SELECT id FROM customers WHERE email = 'user3@example.invalid'",
        },
        {"id": "plain", "question": "How many Gold customers are there?"},
    ]
    (tmp_path / "work").mkdir()
    workload = write(tmp_path, "questions.json", json.dumps(questions))
    created = evo(tmp_path / "work", "init", database(tmp_path / "db.sqlite", SHOP), "--workload", workload)
    assert created["personal_questions"] == ["named", "mailed"]
