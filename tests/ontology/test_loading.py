import pytest

from evo.errors import EvoError
from evo.ontology.nodes import Term
from evo.ontology.patch import with_fields
from evo.workspace.revision import Revision

CONFIG = b"sources:\n  shop: {path: shop.sqlite}\n"
TERM = "terms:\n  - {id: a, kind: concept, name: A}\n"
TWO = TERM + "  - {id: b, kind: metric, name: B}\n"
LINK = "  - {{id: {0}{1}, type: hierarchy, from: {0}, to: {1}}}\n"
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 10)}]\n" for n in range(1, 9)
)


def revision(content, **layers):
    files = {f"ontology/{layer}/x.yaml": text.encode() for layer, text in {"content": content, **layers}.items()}
    return Revision({"evo.yaml": CONFIG, **files})


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ("terms:\n  - id: a\n    kind: concept\n    name: A\n    alias: [b]\n", 5, "aliases"),
        ("terms:\n  - id: a\n    kind: concept\n    nmae: A\n", 4, "unknown field `nmae`"),
        ("terms:\n  - id: a\n    kind: metrik\n    name: A\n", 3, "metric"),
        ("terms:\n  - id: a\n    name: A\n", 2, "`kind` is missing"),
        ("terms:\n  - id: a\n    kind: concept\n    name: A\n    aliases: b\n", 5, "expected a list"),
        ("terms:\n  - id: a\n    kind: concept\n    name: 1.10\n", 4, "quotes"),
        ("terms:\n  - id: a\n    kind: concept\n    name: A\n    name: B\n", 5, "comes twice"),
        (TERM + "evidence:\n  - {id: a, source: shop, query: SELECT 1}\n", 4, "also used at"),
        (TERM + "mappings:\n  - id: m\n    source: shop\n    table: t\n    term: z\n", 7, "refers to `z`"),
        (TERM + "mappings:\n  - {id: m, term: a, source: shp, table: t}\n", 4, "shop"),
        (TERM + "constraints:\n  - {id: c, kind: required_filter, applies_to: [a], statement: x}\n", 4, "`filter`"),
        (TWO + "relations:\n  - {id: r, type: cousin, from: a, to: b}\n", 5, "hierarchy"),
        ("terms:\n  - {id: a, kind: metric, name: A, formula: '{a} + 1'}\n", 2, "cycle"),
        ("terms:\n  - id: a\n   kind: concept\n", 3, "Broken YAML"),
        ("term:\n  - id: a\n", 1, "terms"),
        ("terms:\n  - just text\n", 2, "Expected fields"),
        ("terms: " + "[" * 60 + "]" * 60, 1, "levels deep"),
        (BOMB, 6, "aliases stand for"),
        (TERM + "---\n" + TERM, 4, "second YAML document"),
        ("version: 3\n" + TERM, None, "Upgrade evo"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_gives_the_file_the_line_and_the_fix(text, line, said):
    with pytest.raises(EvoError) as caught:
        _ = revision(text).ontology
    assert (caught.value.file, caught.value.line) == ("ontology/content/x.yaml", line)
    assert said in str(caught.value)
    assert caught.value.fix


def test_a_hierarchy_cycle_is_spelled_out():
    with pytest.raises(EvoError, match=r"hierarchy cycle: (a -> b -> a|b -> a -> b)"):
        _ = revision(TWO + "relations:\n" + LINK.format("a", "b") + LINK.format("b", "a")).ontology


def test_the_schema_layer_declares_fields_and_restricts_relations():
    owned = "terms:\n  - {id: a, kind: concept, name: A, owner: finance}\n"
    assert revision(owned, schema="fields: [{id: owner, of: [terms]}]").ontology.get("a").extra == {"owner": "finance"}
    with pytest.raises(EvoError, match="must be of type number"):
        _ = revision(owned, schema="fields: [{id: owner, of: [terms], type: number}]").ontology
    narrowed = "relation_types: [{id: hierarchy, to_kinds: [concept]}]"
    with pytest.raises(EvoError, match="links the metric `b`"):
        _ = revision(TWO + "relations:\n" + LINK.format("a", "b"), schema=narrowed).ontology


@pytest.mark.parametrize("setting", ["{id: resolve.exampels, value: 1}", "{id: checks.fan_out, value: 3}"])
def test_a_wrong_setting_is_refused(setting):
    with pytest.raises(EvoError, match=r"resolve\.examples|true or false"):
        _ = revision(TERM, tools=f"settings: [{setting}]").ontology


def test_words_that_yaml_would_turn_into_other_things_stay_text():
    text = "\ufeffterms:\r\n  - {id: 7, kind: concept, name: NO, aliases: [12:30, 089, on, 2024-01-02]}\r\n"
    expected = Term(id="7", kind="concept", name="NO", aliases=("12:30", "089", "on", "2024-01-02"))
    assert revision(text).ontology.get("7") == expected


def test_a_declared_field_keeps_a_name_that_is_now_built_in():
    content = "terms:\n  - {id: a, kind: metric, name: A, grain: one row an order, time: placed}\n"
    term = revision(content, schema="fields: [{id: grain, of: [terms]}]").ontology.all(Term)["a"]
    assert (term.grain, term.extra, term.time) == (None, {"grain": "one row an order"}, "placed")
    assert with_fields(term, {"name": "B"}).extra == term.extra


@pytest.mark.parametrize(
    ("fields", "said"),
    [
        ("kind: convention, calendar: {time_zone: America/NewYork}", "America/New_York"),
        ("kind: convention, calendar: {fiscal_year_starts: 31-01}", "Give the month"),
        ("kind: convention, calendar: {today: soon}", "is no day"),
        ("kind: convention, applies_to: [a], calendar: {week_starts: sunday}", "a calendar of their own"),
        ("kind: caveat, applies_to: [a], take: last", "kind: not_additive"),
        ("kind: not_additive, applies_to: [a], columns: [day], take: average, per: [id]", "picks no date"),
        ("kind: history, applies_to: [a], columns: [id], valid: [since]", "FROM, UNTIL"),
    ],
)
def test_a_rule_of_time_that_cannot_hold_is_an_error(fields, said):
    with pytest.raises(EvoError, match=said):
        revision(f"{TERM}constraints:\n  - {{id: r, statement: So., {fields}}}\n").require_valid()
