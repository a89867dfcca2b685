import json
from dataclasses import replace
from random import Random

import pytest
import yaml

from evo.ontology.codec import encode
from evo.ontology.names import make_id
from evo.ontology.nodes import Constraint, Evidence, Expect, Mapping, Setting, Term
from evo.ontology.ontology import Ontology
from evo.ontology.patch import ConflictError, Patch
from evo.workspace.revision import Revision

EMPTY = Revision({"evo.yaml": b"sources:\n  shop: {path: shop.sqlite}\n"})
PIECES = ["NO", "null", "~", "089", "1e3", "0o7", "1_0", "12:30", "1.0", "a: b", " #", "- ", "'", '"', "\n", "\t", "\r"]
PIECES += [
    " ",
    "\\",
    "*",
    "&",
    "{",
    "]",
    ",",
    "<<",
    "=",
    "收入",
    "é",
    "😀",
    "\x85",
    "\u2028",
    "\ufeff",
    "\x1b",
    "---",
    "x",
]


def text(rng):
    return "".join(rng.choices(PIECES, k=rng.choice((1, 1, 2, 5))))


def ontology(rng):
    nodes = [Setting(id="resolve.examples", value=rng.choice((0, 2, 1e-5)))][: rng.randrange(2)]
    for n in rng.sample(range(8), rng.randrange(8)):
        aliases = tuple(text(rng) for _ in range(rng.randrange(3)))
        observed = rng.choice([None, {text(rng): rng.random()}, [text(rng), 3]])
        expect = Expect(codes=(text(rng), rng.randrange(9), True))
        nodes += [
            Term(id=f"t{n}", kind="concept", name=text(rng), aliases=aliases, definition=rng.choice(("", text(rng)))),
            Mapping(id=f"m{n}", term=f"t{n}", source="shop", table=text(rng)),
            Evidence(id=f"e{n}{text(rng)}", source="shop", query=text(rng), expect=expect, observed=observed),
        ]
    return Ontology.of(nodes)


@pytest.mark.parametrize("seed", range(150))
def test_patches_and_files_round_trip(seed):
    rng = Random(seed)
    start, target = ontology(rng), ontology(rng)
    patch = Patch.between(start, target)
    assert patch.apply(start) == target
    assert patch.inverse().apply(target) == start
    assert Patch.from_json(json.loads(json.dumps(patch.as_json()))) == patch

    written = EMPTY.patched(Patch.between(Ontology(), start), "probe").patched(patch, "probe")
    assert Revision(written.files).ontology == target
    by_another_reader = [
        yaml.safe_load(raw)
        for path, raw in written.files.items()
        if path.startswith("ontology/") and path.endswith(".yaml")
    ]
    lists = (items for data in by_another_reader for name, items in data.items() if name != "version")
    items = {item["id"]: item for items in lists for item in items}
    assert items == {node.id: encode(node) for node in target}
    assert all(set(written.lock.writers(node).values()) == {"probe"} for node in target)


def test_different_names_never_share_an_id():
    names = [("a.b", "c"), ("a", "b.c"), ("a b",), ("a-b",), ("a%2Db",), ("A",), ("a",), ("a:b",)]
    assert len({make_id(*parts) for parts in names}) == len(names)


A = Term(id="a", kind="concept", name="A")
PATH = "ontology/content/concepts/a.yaml"


def put(revision, writer, *nodes):
    patch = revision.lock.permit(revision.ontology, Patch.put(revision.ontology, nodes), writer)
    return revision.patched(patch, writer)


def by_hand(revision, old, new):
    assert old.encode() in revision.files[PATH]
    return revision.with_files({PATH: revision.files[PATH].replace(old.encode(), new.encode())})


def test_a_patch_conflicts_only_on_the_fields_that_it_touches():
    patch = Patch.put(Ontology.of([A]), [replace(A, aliases=("x",))])
    assert patch.apply(Ontology.of([replace(A, name="B")])).get("a") == replace(A, name="B", aliases=("x",))
    with pytest.raises(ConflictError):
        patch.apply(Ontology.of([replace(A, aliases=("y",))]))


def test_a_person_outranks_an_import_that_a_round_and_that_a_probe():
    revision = put(EMPTY, "probe", A)
    for writer, expected in [("round", "round"), ("probe", "round"), ("import", "import"), ("round", "import")]:
        revision = put(revision, writer, replace(A, name=writer))
        assert revision.ontology.get("a").name == expected
    revision = put(by_hand(revision, "name: import", "name: Mine"), "import", replace(A, definition="D"))
    assert revision.ontology.get("a") == replace(A, name="Mine", definition="D")


def test_what_a_person_deleted_or_rejected_stays_so():
    full = replace(A, aliases=("x",))
    made, rule = put(EMPTY, "probe", full), Constraint(id="c", kind="caveat", applies_to=("a",), statement="S")
    assert put(by_hand(made, "    aliases: [x]\n", ""), "import", full).ontology.get("a") == A
    assert not put(made.with_files({PATH: None}), "import", full, rule).ontology.nodes
    rejected = by_hand(made, "name: A", "name: A\n    status: rejected")
    assert put(rejected, "import", replace(full, name="B")).files == rejected.files


def test_a_node_that_a_person_changed_or_refers_to_is_not_removed():
    made = put(EMPTY, "probe", A)
    used = made.with_files({"ontology/content/mine.yaml": b"mappings: [{id: m, term: a, source: shop, table: t}]"})
    for revision, removed in [(made, 1), (used, 0), (by_hand(made, "name: A", "name: B"), 0)]:
        assert len(revision.lock.permit(revision.ontology, Patch.remove([A]), "probe")) == removed


def test_a_summary_counts_evidence_by_the_name_that_the_yaml_gives_it():
    evidence = [Evidence(id=id, source="shop", query="SELECT 1") for id in ("a", "b")]
    example = Evidence(id="c", kind="example", source="shop", query="SELECT 1")
    added = Patch.put(Ontology(), [*evidence, example, Term(id="t", kind="concept", name="T")])
    assert added.summary == "add 2 pieces of evidence, add 1 example, add 1 term"
    assert Patch.remove(evidence[:1]).summary == "remove 1 piece of evidence"
