import json
import random
import re

import pytest
from markdown_it import MarkdownIt
from reviewing import MONEY, REVENUE, edit, shop
from support import commit, evo, git, run, write

from evo.review import github_markdown as markdown

MARKDOWN = ("diff", "HEAD", "--format", "markdown")


@pytest.fixture
def folder(tmp_path):
    return shop(tmp_path)


def changes(folder):
    return evo(folder, "diff", "HEAD")["changes"]


def test_moving_and_reformatting_is_no_change(folder):
    (folder / MONEY).unlink()
    moved = REVENUE.replace("[sales, turnover]", "\n      - turnover\n      - sales")
    write(
        folder,
        "ontology/content/other/place.yaml",
        "# Moved.\n" + moved.replace("SUM(amount) /", ">\n      SUM( amount )\n      /"),
    )
    assert changes(folder) == []
    assert run(folder, "diff", "HEAD").out == "No change in meaning.\n"


def test_spacing_inside_a_literal_is_a_change(folder):
    edit(folder, MONEY, "'void'", "'void '")
    assert [(c["id"], c["risk"]) for c in changes(folder)] == [("no_void", "A required filter changed.")]


def test_a_metrics_sql_comes_first_with_what_it_affects(folder):
    edit(folder, MONEY, "/ 100.0", "/ 10.0")
    edit(folder, MONEY, "name: Doubled", "name: A double")
    first, second = changes(folder)
    assert first["fields"] == {"expression": {"before": "SUM(amount) / 100.0", "after": "SUM(amount) / 10.0"}}
    assert first["affects"] == {"metrics": ["doubled", "revenue"], "joins": [], "questions": ["seen-1"], "held_out": 2}
    assert (first["concept"], bool(first["risk"]), second["id"], second["risk"]) == ("Revenue", True, "doubled", None)


def test_a_columns_change_reaches_its_joins(folder):
    edit(folder, "ontology/content/db/orders.yaml", "  customer_id: {", "  customer_id: {mapping: {column: id}, ")
    assert len(changes(folder)[0]["affects"]["joins"]) == 1


def test_a_rename_is_one_change_though_references_follow(folder):
    write(folder, MONEY, re.sub(r"(?<=[ {\[])revenue(?=[\n}\]])", "takings", REVENUE))
    assert [(c["action"], c["was"], c["id"], c["fields"]) for c in changes(folder)] == [
        ("renamed", "revenue", "takings", {})
    ]


def test_removing_or_rejecting_is_risky(folder):
    write(
        folder,
        MONEY,
        REVENUE.partition("constraints")[0].replace("name: Doubled", "name: Doubled\n    status: rejected"),
    )
    assert {(c["action"], c["id"]) for c in changes(folder) if c["risk"]} == {
        ("removed", "no_void"),
        ("changed", "doubled"),
    }


@pytest.mark.parametrize("hidden", ["[]", "[orders]"])
def test_a_removed_table_is_one_entry_and_a_metric_on_it_another(folder, hidden):
    edit(folder, "evo.yaml", "db.sqlite\n", f"db.sqlite\n    hidden: {hidden}\n")
    for path in ("ontology/content/db/orders.yaml", MONEY):
        (folder / path).unlink()
    entries = re.findall(r"^Removed ([\w ]+ `.+?`)(?:, and with it (\d+))?", run(folder, *MARKDOWN).out, re.MULTILINE)
    assert {name for name, _ in entries} == {
        *("entity `db.orders`", "metric `revenue`", "metric `doubled`"),
        *("mapping `revenue.sql`", "required filter `no_void`"),
    }
    assert sum(1 + int(more or 0) for _, more in entries) == len(changes(folder)) > 15


def test_a_suggested_filter_is_called_a_draft_and_affects_nothing(folder):
    rule = {"id": "r", "kind": "required_filter", "applies_to": ["revenue"], "statement": "So.", "filter": "id > 1"}
    write(folder, "ontology/content/new.yaml", json.dumps({"constraints": [rule | {"status": "draft"}]}))
    assert "Added draft required filter `r`.\n" in run(folder, *MARKDOWN).out


def test_values_are_shown_only_when_asked(folder):
    edit(folder, MONEY, "/ 100.0", "/ 10.0")
    assert evo(folder, "diff", "HEAD")["values"] == {}
    assert evo(folder, "diff", "HEAD", "--values")["values"] == {
        "revenue": {"before": 400, "after": 4000},
        "doubled": {"before": 800, "after": 8000},
    }


def test_values_withhold_a_personal_one(folder):
    edit(folder, MONEY, "orders\n    expression: SUM(amount) / 100.0", "customers\n    expression: MAX(email)")
    edit(folder, MONEY, "status <> 'void'", "id > 0")
    shown = run(folder, "diff", "HEAD", "--values").out
    assert "withheld" in shown and "example.invalid" not in shown


def test_settings_and_a_source_that_has_gone(folder):
    for path in folder.glob("ontology/content/**/*.yaml"):
        path.unlink()
    (folder / "workloads").rename(folder / "old")
    write(folder, "evo.yaml", "sources:\n  other:\n    path: ../db.sqlite\n    hidden: [orders]\n")
    diff = evo(folder, "diff", "HEAD")
    assert diff["config"]["sources.other.hidden"] == {"before": None, "after": ["orders"]}
    assert diff["workload"] == {"removed": 4} and {c["action"] for c in diff["changes"]} == {"removed"}


def test_a_base_from_before_the_workspace(folder):
    empty = git(folder, "commit-tree", "-m", "Empty", git(folder, "hash-object", "-t", "tree", "/dev/null"))
    assert {c["action"] for c in evo(folder, "diff", empty, "HEAD")["changes"]} == {"added"}


def test_a_shallow_clone_says_so(folder, tmp_path):
    git(tmp_path, "clone", "-q", "--depth=1", folder.as_uri(), "shallow")
    done = run(tmp_path / "shallow", "diff", "HEAD~1")
    assert done.code == 2 and "fetch-depth: 0" in done.err


def test_markdown_shows_a_served_query_of_any_split(folder):
    example = {"id": "tested-1", "kind": "example", "source": "db", "question": "biggest  takings ever?"}
    write(folder, "ontology/content/x.yaml", json.dumps({"evidence": [example | {"query": "SELECT 1"}]}))
    edit(folder, MONEY, "/ 100.0", "/ 10.0")
    shown = run(folder, "diff", "HEAD", "--format", "markdown").out
    assert "takings ever?" in shown and "3 questions" in shown


def test_no_escape_reaches_the_terminal(folder):
    edit(folder, MONEY, "name: Revenue", 'name: "\\e]0;x\\a [red]y\\u202e"')
    for form in ("text", "markdown"):
        shown = run(folder, "diff", "HEAD", "--format", form).out
        assert "[red]y" in shown and not re.search("[\x1b\x07\u202e]", shown)


def test_markdown_fits_github_and_cuts_between_changes(folder):
    terms = [{"id": f"t{n}", "kind": "concept", "name": f"概念{n}", "definition": "长" * 3000} for n in range(200)]
    write(folder, "ontology/content/many.yaml", json.dumps({"terms": terms}))
    commit(folder)
    shown = run(folder, "diff", "HEAD~1", "HEAD", "--format", "markdown").out
    assert len(shown.encode()) < 65_536 and shown.count("```") == 2 * shown.count("Added concept")
    assert f"and {200 - shown.count('Added concept')} more" in shown


def test_any_text_stays_text():
    pieces = [*"`*_[]()<>!#@|~&\\$:-+=. \n", "```", "<img src=x>", "@all", "#12", "http://a.b", "www.a.b", "1", "&lt;"]
    parser, chance = MarkdownIt("commonmark").enable(["table", "strikethrough"]), random.Random(5)
    for _ in range(1500):
        hostile = "".join(chance.choices(pieces, k=chance.randint(1, 9))) + "z"
        page = f"{markdown.text(hostile)}\n\nx {markdown.code(hostile)}\n{markdown.block([hostile], 'diff')}\n\nend"
        tokens = parser.parse(page)
        assert [t.type for t in tokens if t.nesting == 0] == ["inline", "inline", "fence", "inline"], hostile
        assert {t.type for t in tokens if t.nesting == 1} == {"paragraph_open"}, hostile
        inner = [child for token in tokens for child in token.children or ()]
        assert {child.type for child in inner} <= {"text", "code_inline"}, hostile
        prose = " ".join(child.content for child in inner if child.type == "text")
        assert not re.search(r"@\w|#\d|://|www\.", prose), hostile
