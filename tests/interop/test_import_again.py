"""A second import follows its origin, and leaves alone what others wrote."""

import pytest
from interop_shop import SHOP, edit, files, imported, nodes, refusals, shop
from support import evo, initialized, run, write

HEAD = "term,definition,synonyms,table,column,sql\n"
ENTRIES = (
    ",A sale.,purchase;basket,orders,,\nChurn,No order in a year.,,,,\nGMV,All order value.,,orders,,SUM(amount)\n"
)


def test_dropping_everything_gives_back_the_ontology_from_before(tmp_path):
    folder = shop(tmp_path)
    before, sheet = nodes(folder), write(tmp_path, "terms.csv", HEAD + ENTRIES)
    imported(folder, "glossary", sheet)
    assert nodes(folder)["shop.orders"].aliases == ("purchase", "basket")
    write(tmp_path, "terms.csv", HEAD + "Other,Something else.,,,,\n")
    imported(folder, "glossary", sheet)
    assert {id: node for id, node in nodes(folder).items() if id != "other"} == before


def test_two_origins_share_a_term_and_keep_to_their_own(tmp_path):
    folder = shop(tmp_path)
    first = write(tmp_path, "first.csv", HEAD + ENTRIES)
    second = write(tmp_path, "second.csv", HEAD + ",A checkout.,receipt,orders,,\nChurn,,attrition,,,\n")
    imported(folder, "glossary", first)
    assert "glossary first.csv" in refusals(imported(folder, "glossary", second))["description of orders"]
    assert nodes(folder)["shop.orders"].definition == "A sale."

    write(tmp_path, "first.csv", HEAD + ",,purchase,orders,,\n")
    imported(folder, "glossary", first)
    found = nodes(folder)
    assert found["shop.orders"].aliases == ("purchase", "receipt") and "gmv" not in found
    assert found["churn"].aliases == ("attrition",)
    assert not imported(folder, "glossary", second)["refused"]
    assert nodes(folder)["shop.orders"].definition == "A checkout."


def test_a_persons_edits_and_deletions_stay(tmp_path):
    folder, sheet = shop(tmp_path), write(tmp_path, "terms.csv", HEAD + ENTRIES)
    evo(folder, "import", "glossary", sheet)
    edit(folder / "ontology/content/shop/orders.yaml", "A sale.", "Mine.")
    edit(folder / "ontology/content/concepts/churn.yaml", "in a year", "in a month")
    (folder / "ontology/content/concepts/gmv.yaml").unlink()
    write(
        tmp_path,
        "terms.csv",
        HEAD + ENTRIES.replace("A sale.", "Theirs.").replace("Churn,No order in a year.,,,,\n", ""),
    )
    refused, found = refusals(imported(folder, "glossary", sheet)), nodes(folder)
    assert refused.keys() == {"description of orders", "term GMV", "removal of churn"}
    assert found["shop.orders"].definition == "Mine." and "month" in found["churn"].definition and "gmv" not in found


def test_a_probe_keeps_what_an_import_wrote(tmp_path):
    folder = shop(tmp_path)
    evo(folder, "import", "glossary", write(tmp_path, "terms.csv", HEAD + ENTRIES))
    before = files(folder)
    evo(folder, "probe")
    assert files(folder) == before


def test_a_dry_run_shows_the_diff_and_writes_nothing(tmp_path):
    folder = shop(tmp_path)
    before = files(folder)
    done = run(
        folder, "import", "glossary", write(tmp_path, "t.csv", HEAD + ENTRIES + ",Lost.,,nowhere,,\n"), "--dry-run"
    )
    assert "SUM(amount)" in done.out and "no table `nowhere`" in done.out and "3 of 4" in done.out
    assert files(folder) == before


def test_an_import_needs_a_probe(tmp_path):
    error = evo(initialized(tmp_path, SHOP), "import", "glossary", write(tmp_path, "t.csv", HEAD + ENTRIES), code=2)
    assert "evo probe" in error["error"]


@pytest.mark.parametrize("kind", ["sql", "dbt", "ossie", "owl", "glossary", "evoontology"])
def test_bad_input_is_one_message_that_names_the_file(tmp_path, kind):
    folder = shop(tmp_path)
    before = files(folder)
    (tmp_path / "empty").mkdir()
    texts = {"cut.json": '{"a": [', "number.json": "3", "deep.json": "[" * 100_000, "blank.ttl": "", "blank.csv": ""}
    for path in (tmp_path / "absent", tmp_path / "empty", *(write(tmp_path, *pair) for pair in texts.items())):
        assert path.name in evo(folder, "import", kind, path, code=2)["error"]
    assert files(folder) == before


def test_a_damaged_record_names_its_line(tmp_path):
    folder, sheet = shop(tmp_path), write(tmp_path, "terms.csv", HEAD + ENTRIES)
    write(folder, "ontology/content/imported.lock", "# version 1\n<<<<<<< HEAD\n")
    assert evo(folder, "import", "glossary", sheet, code=2)["line"] == 2
