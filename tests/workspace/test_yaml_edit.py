import pytest

from evo.errors import EvoError
from evo.workspace.yaml_edit import edit_lists

WRITTEN = """\
# Agreed with finance.
terms:
-   name: "Net revenue"   # keep the quotes
    id: a
    aliases:
    - 'sales'  # the old word
    definition: >
      Folded
      text.

# About b.
-   {id: b, name: B}   # short
-   id: c
    # ask about this
    name: C

# The SQL.
mappings: []
"""
A = {"name": "Net revenue", "id": "a", "aliases": ["sales"], "definition": "Folded text.\n"}


def edit(text, **changes):
    return edit_lists(text.encode(), changes, "x.yaml").decode()


def test_an_added_item_changes_no_other_line():
    added = edit(WRITTEN, terms={"d": {"id": "d", "name": "NO"}})
    assert added == WRITTEN.replace("name: C\n", "name: C\n- id: d\n  name: 'NO'\n")


def test_a_changed_item_keeps_its_comments_order_and_quoting():
    changed = edit(WRITTEN, terms={"a": A | {"aliases": ["sales", "turnover"]}, "b": {"id": "b", "name": "Bee"}})
    for kept in ('name: "Net revenue"   # keep the quotes\n    id: a\n', "'sales'", "# the old word", "  Folded\n"):
        assert kept in changed
    assert "turnover" in changed
    assert "{id: b, name: Bee}" in changed
    assert changed.count("#") == WRITTEN.count("#")
    assert changed.endswith(WRITTEN[WRITTEN.index("-   id: c") :])


def test_a_removed_item_leaves_the_comments_around_it():
    removed = edit(WRITTEN, terms={"c": None})
    assert removed == WRITTEN.replace("-   id: c\n", "").replace("    name: C\n", "")


def test_lists_in_flow_style_and_windows_files_can_grow():
    grown = edit(
        "\ufeff# Mine.\r\nterms: [{id: a}]\r\nmappings: []", terms={"b": {"id": "b"}}, mappings={"m": {"id": "m"}}
    )
    assert grown == "\ufeff# Mine.\r\nterms:\r\n  - {id: a}\r\n  - id: b\r\nmappings:\r\n  - id: m\r\n"


def test_an_edit_that_would_change_another_item_through_an_alias_is_refused():
    text = "terms:\n  - id: a\n    aliases: &words [x]\n  - id: b\n    aliases: *words\n"
    with pytest.raises(EvoError, match="anchors"):
        edit(text, terms={"a": {"id": "a", "aliases": ["x", "y"]}})
