"""Which edits are admitted."""

from dataclasses import replace

import pytest
from probing import SHOP, edit
from support import probed

from evo.evidence.admit import OUTRANKED, admit
from evo.ontology.nodes import Constraint, Evidence, Expect, Mapping, Relation, Term
from evo.ontology.patch import Patch
from evo.privacy import leaks as privacy
from evo.workspace.workspace import Workspace

QUESTION = {
    "question": "What did Ines Brandvold order?",
    "sql": "SELECT id FROM customers WHERE name = 'Ines Brandvold'",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = probed(tmp_path_factory.mktemp("admit"), SHOP, [QUESTION])
    edit(folder, "db/orders.yaml", "  status: {", "  status: {name: Order state, ")
    return folder


def offer(folder, *nodes):
    workspace = Workspace(folder)
    revision = workspace.at()
    admitted = admit(revision, Patch.put(revision.ontology, nodes), "round", workspace.sources(revision.config))
    assert admitted.revision.ontology == admitted.patch.apply(revision.ontology)
    return {edit.node.id: edit.after for edit in admitted.patch}, dict(admitted.refused)


def metric(expression="SUM(total_cents)", query="SELECT SUM(total_cents) FROM orders"):
    return (
        Term(id="sales", kind="metric", name="Sales"),
        Mapping(id="sales.sql", term="sales", source="db", table="orders", expression=expression, evidence=("proof",)),
        Evidence(id="proof", source="db", query=query),
    )


def caveat(statement, **fields):
    return Constraint(id="rule", kind="caveat", applies_to=("db.customers",), statement=statement, **fields)


def test_what_runs_is_let_in(folder):
    assert offer(folder, *metric()) == ({node.id: node for node in metric()}, {})


@pytest.mark.parametrize("nodes", [metric(expression="SUM(gone)"), metric(query="SELECT gone FROM orders")])
def test_what_fails_is_refused_with_what_rests_on_it(folder, nodes):
    kept, refused = offer(folder, *nodes, caveat("Tiers change monthly."))
    assert (list(kept), set(refused)) == (["rule"], {"sales", "sales.sql", "proof"})
    assert sum("no such column: gone" in reason for reason in refused.values()) == 1


def test_a_filter_must_run_on_the_table_that_it_applies_to_unless_it_is_a_draft(folder):
    assert offer(folder, caveat("Only these.", filter="tier = 'gold'"))[1] == {}
    assert "does not run on customers" in offer(folder, caveat("Only these.", filter="status = 'paid'"))[1]["rule"]
    assert offer(folder, caveat("Only these.", filter="status = 'paid'", status="draft"))[1] == {}


def test_observed_comes_from_the_run_and_changes_only_with_what_is_expected(folder):
    evidence = Evidence(id="half", source="db", query="SELECT 0.5", expect=Expect(min_match=0.4), observed=0.99)
    assert offer(folder, evidence)[0]["half"].observed == 0.5
    assert "half" in offer(folder, replace(evidence, expect=Expect(min_match=0.6)))[1]
    codes = Workspace(folder).at().ontology.get("db.orders.status:codes")
    assert offer(folder, replace(codes, observed={"paid": 1})) == ({}, {})


def test_the_schema_and_a_persons_edits_are_enforced(folder):
    status = Workspace(folder).at().ontology.get("db.orders.status")
    kept, refused = offer(
        folder,
        replace(status, name="Stage"),
        Relation(id="typed", type="likes", from_="db.orders", to="db.customers"),
        Relation(id="loose", type="association", from_="db.orders", to="nowhere"),
        Evidence(id="far", source="elsewhere", query="SELECT 1"),
    )
    assert (kept, refused[status.id]) == ({}, OUTRANKED)
    assert ("likes" in refused["typed"], "nowhere" in refused["loose"], "elsewhere" in refused["far"]) == (True,) * 3


@pytest.mark.parametrize(
    "node",
    [
        caveat("Leave out Marta Oyelaran's orders."),
        caveat("Mail (user7@example.invalid) first.", status="draft"),
        caveat("Staff.", filter="name <> 'quillon vexley'"),
        Term(id="vip", kind="concept", name="Best buyer", aliases=("Tobiah Wrenfield",)),
        Term(id="marta_oyelaran", kind="concept", name="Best buyer"),
        Evidence(
            id="e", source="db", query="SELECT SUBSTR(name, 1, 5) FROM customers", expect=Expect(contains=("Marta",))
        ),
    ],
)
@pytest.mark.parametrize("small", [20_000, 2])
def test_a_personal_value_is_refused_wherever_it_stands(folder, node, small, monkeypatch):
    monkeypatch.setattr(privacy, "_SMALL_COLUMN", small)
    kept, refused = offer(folder, node)
    assert kept == {}
    assert refused[node.id].startswith("It holds a value of the personal column customers.")


def test_what_the_workload_holds_is_the_users_own(folder):
    example = Evidence(id="e", kind="example", source="db", question=QUESTION["question"], query=QUESTION["sql"])
    assert offer(folder, example, caveat("Ines Brandvold is a reseller."))[1] == {}
