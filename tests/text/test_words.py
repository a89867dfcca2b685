import pytest

from evo.ontology.names import Table
from evo.sql.catalog import Catalog, closest_tables
from evo.text import identifiers
from evo.text.english import SYNONYMS
from evo.text.identifiers import may_mark_a_key, may_name_a_key
from evo.text.words import split, words


@pytest.mark.parametrize(
    ("name", "folded"),
    [
        ("HTTPServer_address2", ["http", "server", "address", "2"]),
        ("caféId", ["cafe", "id"]),
        ("cafe\u0301Id", ["cafe", "id"]),
        ("CódigoÚnico", ["codigo", "unico"]),
        ("Straße", ["strasse"]),
        ("Købt_beløb", ["kobt", "belob"]),
        ("客户ID", ["客户", "id"]),
        ("ｕｎｉｔＰｒｉｃｅ", ["unit", "price"]),
        ("ग्राहक_नाम", ["ग्राहक", "नाम"]),
        ("고객_번호", ["고객", "번호"]),
    ],
)
def test_names_and_questions_are_split_and_folded_alike(name, folded):
    assert [word.folded for word in words(name)] == folded
    assert list(identifiers.words(name)) == folded


def test_splitting_keeps_the_words_as_written():
    assert split("CódigoÚnico m²") == ["Código", "Único", "m²"]
    assert identifiers.humanize("CódigoÚnico") == "Código único"


@pytest.mark.parametrize("name", ["客户ID", "客户编号", "客户_id"])
def test_a_key_word_is_cut_from_a_name_in_another_script(name):
    assert identifiers.stem(name) == ("客户",)


def test_each_group_of_synonyms_has_several_words():
    assert min(map(len, SYNONYMS)) > 1


def test_a_catalog_is_strict_for_sql_and_loose_for_people():
    live, staged = Table("db", "fire_claims", "marts"), Table("db", "FireClaims", "staging")
    catalog = Catalog("postgres", {live: ["numéro_police"], staged: []})

    assert catalog.table("Fire claims") is None
    assert catalog.similar_tables("Fire claims") == [live, staged]
    assert catalog.similar_tables("Fire claim") == []
    assert catalog.similar_tables("Fire claim", identifiers.joined_singular) == [live, staged]
    assert closest_tables([live, staged], "fireclaims", "dev") == [staged]
    assert closest_tables([live, staged], "fireclaims", "MARTS") == [live]
    assert catalog.column(live, "Numero police") is None
    assert catalog.similar_columns(live, "Numero police") == [live.column("numéro_police")]


@pytest.mark.parametrize("name", ["customer id", "custkey", "link to customer", "cid", "ref 2", "order numbers"])
def test_a_name_that_may_be_a_key_has_a_word_that_marks_it(name):
    assert may_name_a_key(name) and any(map(may_mark_a_key, name.split()))
