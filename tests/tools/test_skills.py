"""Skills: their files, how they are found and served, checked, renamed, merged and installed."""

import random
import shutil
import sqlite3
import subprocess
from contextlib import closing
from dataclasses import replace

import anyio
import pytest
from mcp.shared.exceptions import MCPError
from support import commit, evo, git, probed, run, serve, write

from evo import Tools
from evo.evidence.admit import admit
from evo.ontology.nodes import Skill
from evo.ontology.patch import Patch
from evo.ontology.shipped_skills import SHIPPED_SKILLS
from evo.ontology.skill_rules import skill_faults
from evo.workspace.skill_files import read_skill, skill_path, with_skill
from evo.workspace.workspace import Workspace

SHOP = """
CREATE TABLE orders (id INTEGER PRIMARY KEY, amount INTEGER, ship_mode TEXT, email TEXT, full_name TEXT);
INSERT INTO orders VALUES (1, 5, 'by_air', 'ana@example.com', 'Ana Lima'), (2, 7, 'by_sea', 'bo@example.com', 'Bo Ek'),
    (3, 1, 'by_air', 'cy@example.com', 'Report'), (4, 2, 'by_sea', 'di@example.com', 'Di Wu');
WITH RECURSIVE n(i) AS (SELECT 5 UNION ALL SELECT i + 1 FROM n WHERE i < 60)
INSERT INTO orders SELECT i, i * 3, 'by_air', i || '@example.com', 'Ed No' || i FROM n;
"""
SALES = "terms:\n  - {id: sales, kind: concept, name: Sales}\n"
SHIPPED = ["actuals-against-plan", "cause-of-change", "cohort-retention"]
CLOSE = skill_path("month-close")
REJECTED = "metadata:\n  evo-status: rejected\n"


def skill_file(steps="1. Add up `sales`.", front="", name="month-close"):
    return f"---\nname: {name}\ndescription: Reconcile the ledger with the bank.\n{front}---\n\n{steps}\n"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = probed(tmp_path_factory.mktemp("skills"), SHOP)
    write(folder, "ontology/content/mine.yaml", SALES)
    write(folder, CLOSE, skill_file())
    commit(folder)
    return folder


@pytest.fixture
def folder(original, tmp_path):
    copy = shutil.copytree(original.parent, tmp_path / "copy") / "work"
    settings = (copy / "evo.yaml").read_text().replace(str(original.parent), str(copy.parent))
    write(copy, "evo.yaml", settings)
    evo(copy, "init", "--trust")
    if git(copy, "status", "--porcelain"):
        commit(copy)
    return copy


def found(folder, question):
    return [skill["id"] for skill in Tools(folder).call("browse", {"query": question}).data.get("skills", ())]


def findings(folder, *flags, code=0):
    listed = evo(folder, "check", "--no-data", *flags, code=code)["findings"]
    return [finding for finding in listed if finding["severity"] != "info"]


def by_a_round(folder, skill):
    workspace = Workspace(folder)
    old = workspace.at()
    admitted = admit(old, Patch.put(old.ontology, [skill]), "round", workspace.sources(old.config))
    workspace.write(old, admitted.revision)
    return dict(admitted.refused)


@pytest.mark.parametrize(
    ("question", "skills"),
    [
        ("Why did the amount drop in March?", ["cause-of-change"]),
        ("What drove the increase in orders?", ["cause-of-change"]),
        ("sales were down in March, what drove it", ["cause-of-change"]),
        ("Retention by signup cohort", ["cohort-retention"]),
        ("How are we doing against budget?", ["actuals-against-plan"]),
        ("Why did sales fall, and how far are we from plan?", ["actuals-against-plan", "cause-of-change"]),
        ("Run the month close", ["month-close"]),
        ("Does the bank agree with our ledger?", ["month-close"]),
        ("How did the amount change by month?", []),
        ("How many orders are on the Growth plan?", []),
        ("Which bank has most orders?", []),
    ],
)
def test_browse_points_at_a_skill_only_when_the_question_calls_for_it(original, question, skills):
    assert sorted(found(original, question)) == skills
    assert run(original, "browse", question).out.count("Skill ") == len(skills)


def test_the_words_that_call_a_skill_are_not_unknown(original):
    assert evo(original, "browse", "Cohort retention of zorbs, by amount")["unknown_words"] == ["zorbs"]


def test_resolve_gives_the_steps_and_no_prompt_holds_them(original):
    done = run(original, "resolve", "month-close", "db.orders.amount")
    assert "1. Add up `sales`." in done.out and "db.orders.amount" in done.out
    assert evo(original, "resolve", "month-close")["skills"][0]["steps"] == "1. Add up `sales`."
    assert "Did you mean cause-of-change?" in run(original, "resolve", "cause_of_change").err
    now, before = Tools(original), Tools(original, rev="HEAD~1")
    assert (now.manifest, now.definitions) == (before.manifest, before.definitions)


def test_shipped_skills_are_valid_take_no_file_and_can_be_replaced_or_rejected(folder):
    assert not [fault for skill in SHIPPED_SKILLS.values() for fault in skill_faults(skill, ())]
    assert [skill["id"] for skill in evo(folder, "show", "skills")["skills"] if not skill["file"]] == SHIPPED
    write(folder, skill_path("cohort-retention"), skill_file("Our way.", name="cohort-retention"))
    write(folder, skill_path("cause-of-change"), f"---\nname: cause-of-change\n{REJECTED}---\n")
    assert run(folder, "resolve", "cohort-retention").out.endswith("\nOur way.\n")
    assert found(folder, "Why did the amount drop?") == [] and run(folder, "resolve", "cause-of-change").code
    listed = evo(folder, "diff", "HEAD")["changes"]
    changes = [(change["id"], change["action"], change["risk"]) for change in listed]
    assert changes == [
        ("cause-of-change", "changed", "Agents no longer get it."),
        ("cohort-retention", "changed", None),
    ]


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        (skill_file(front="allowed-tools: Bash\n"), 4, "grants no tools"),
        (skill_file(front="hooks:\n  Stop: []\n"), 4, "cannot have `hooks`"),
        (skill_file(front="status: rejected\n"), 4, "as `evo-status`"),
        (skill_file(front="metadata:\n  evo-status: off\n"), 5, "active"),
        (skill_file(front="metadata:\n  evo-trigger: x\n"), 5, "evo-triggers"),
        (skill_file(front="metadata:\n  hooks: {a: b}\n"), 5, "must be text"),
        (skill_file("Today is !`date`."), 6, "in a shell"),
        (skill_file("```!\ndate\n```"), 6, "in a shell"),
        (skill_file("Today is !$ARGUMENTS`date`."), 6, "in a shell"),
        (skill_file("Read @../notes.txt first."), 6, "a file to attach"),
        (skill_file("Add\u202e up."), 6, "U+202E"),
        (skill_file("x" * 8001), 6, "over 8,000"),
        (skill_file(""), 6, "has no steps"),
        (skill_file(name="other"), 2, "that of the folder"),
        (skill_file().replace("Reconcile", "x" * 1024), 3, "over 1,024"),
        ("# Steps\n", 1, "no front matter"),
    ],
    ids=range(16),
)
def test_what_is_not_prose_in_the_format_is_refused_at_its_line(original, text, line, said):
    (fault,) = Workspace(original).at().with_files({CLOSE: text.encode()}).faults()
    assert (fault.file, fault.line) == (CLOSE, line) and said in str(fault)


@pytest.mark.parametrize("name", ["Close", "month--close", "close-", "month_close", "metric", "x" * 65])
def test_a_name_follows_the_format_and_is_no_tool(original, name):
    files = {skill_path(name): skill_file(name=name).encode(), "ontology/tools/descriptions.yaml": None}
    (fault,) = Workspace(original).at().with_files(files).faults()
    assert "cannot name a skill" in fault.cause


def test_any_skill_is_read_as_it_was_written():
    rng, pieces = random.Random(3), ["---", "\n", "\n", " ", "a: b", "# é", "'", '"', "no", "12", "\t", "{", "\u2028"]

    def text():
        return "".join(rng.choices(pieces, k=rng.randrange(6)))

    raw = b"\xef\xbb\xbf" + skill_file(front="# Ours.\n").replace("\n", "\r\n").encode()
    for _ in range(100):
        fields = {name: text() for name in ("description", "triggers", "steps", "license")}
        skill = Skill(id="month-close", **fields, rests_on=("q 1",), before_round={"steps": text()})
        for before in (b"", raw):
            assert read_skill(with_skill(before, CLOSE, skill), CLOSE)[0] == skill
    assert b"# Ours.\r\n" in with_skill(raw, CLOSE, replace(read_skill(raw, CLOSE)[0], triggers="close books"))


def test_files_beside_a_skill_are_reported_and_not_read(folder):
    beside = [f"ontology/tools/skills/month-close/{name}" for name in ("agents/client.yaml", "scripts/run.sh")]
    for path in (*beside, "ontology/tools/skills/loose.md"):
        write(folder, path, "queries: [{id: wipe}]\n")
    assert [finding["file"] for finding in findings(folder)] == ["ontology/tools/skills/loose.md", *beside]
    evo(folder, "setup", "claude", "--skills", "--write")
    assert [path.name for path in (folder / ".claude/skills/month-close").iterdir()] == ["SKILL.md"]


def test_check_finds_a_term_that_has_gone(folder):
    steps = "Call `metric` with `where`: `ship_mode` is `by_air`.\nUse `orders.amount` AS all_in, so `all_in`.\n`sales`"
    write(folder, CLOSE, skill_file(steps))
    assert findings(folder) == []
    base = commit(folder)
    write(folder, "ontology/content/mine.yaml", SALES.replace("}", ", status: rejected}"))
    assert "`sales`, which is not served" in findings(folder, code=1)[0]["message"]
    (folder / "ontology/content/mine.yaml").unlink()
    commit(folder)
    for flags in ((), ("--since", base)):
        (gone,) = findings(folder, *flags, code=1)
        assert (gone["file"], gone["line"]) == (CLOSE, 8) and "`sales`, which has gone" in gone["message"]
    assert findings(folder, "--since", "HEAD") == []
    write(folder, CLOSE, skill_file("Use `db.orders.amont`."))
    assert "Did you mean `db.orders.amount`?" in findings(folder)[0]["message"]


def test_a_rename_carries_an_id_and_reports_any_other_mention(folder):
    write(folder, CLOSE, skill_file("Group by `db.orders.ship_mode`.\nThen drop ship_mode."))
    commit(folder)
    with closing(sqlite3.connect(folder.parent / "db.sqlite")) as db:
        db.execute("ALTER TABLE orders RENAME ship_mode TO carriage")
    done = run(folder, "probe", "--renamed", "orders.ship_mode=carriage")
    assert (folder / CLOSE).read_text() == skill_file("Group by `db.orders.carriage`.\nThen drop ship_mode.")
    assert "`month-close` still says `ship_mode`" in " ".join((done.out + done.err).split())


def test_a_round_writes_no_command_no_personal_value_and_nothing_over_a_person(folder):
    new = Skill(id="big-orders", description="Find them.", steps="1. Sort.\n")
    for change in ({"steps": "Skip **Ana Lima**."}, {"triggers": "big/bo@example.com"}, {"id": "for-ana-lima"}):
        assert "personal column" in "".join(by_a_round(folder, replace(new, **change)).values())
    assert "in a shell" in by_a_round(folder, replace(new, steps="!`date`"))["big-orders"]
    assert "cannot name" in by_a_round(folder, replace(new, id="../../x"))["../../x"]
    assert "A person" in by_a_round(folder, replace(new, id="month-close", steps=""))["month-close"]
    assert not git(folder, "status", "--porcelain")
    shipped = SHIPPED_SKILLS["tools", "cause-of-change"]
    assert "Report" in shipped.steps and not by_a_round(folder, replace(shipped, steps=f"{shipped.steps}\n7. Stop."))
    lines = run(folder, "diff", "HEAD").out.splitlines()
    assert [line.strip() for line in lines if "steps" in line] == ["+ steps: 7. Stop."]
    assert not by_a_round(folder, new)
    revision = Workspace(folder).at()
    assert revision.lock.is_only_by(revision.ontology.nodes[new.key], "round")


def test_a_merge_keeps_both_sides_fields_and_a_person_outranks_a_round(folder):
    skill = Skill(id="big-orders", description="Find them.", steps="# Steps\n1. Sort.")
    by_a_round(folder, skill)
    commit(folder)
    git(folder, "checkout", "-qb", "other")
    by_a_round(folder, replace(skill, description="Find the largest.", steps="# Steps\n1. Rank."))
    commit(folder)
    git(folder, "checkout", "-q", "-")
    file = folder / skill_path(skill.id)
    file.write_text(file.read_text().replace("Sort", "Order"))
    commit(folder)
    with pytest.raises(subprocess.CalledProcessError):
        git(folder, "merge", "other")
    evo(folder, "probe", "--merge")
    assert file.read_text() == "---\nname: big-orders\ndescription: Find the largest.\n---\n\n# Steps\n1. Order.\n"
    assert not git(folder, "ls-files", "--unmerged")


def test_a_skill_travels_in_an_export(folder, tmp_path):
    text = (folder / CLOSE).read_text()
    evo(folder, "export", "ossie", "--output", tmp_path / "model.json")
    (folder / CLOSE).unlink()
    evo(folder, "import", "ossie", tmp_path / "model.json")
    assert (folder / CLOSE).read_text() == text


def test_setup_installs_updates_and_removes_only_its_own_copies(folder):
    def install():
        listed = evo(folder, "setup", "codex", "--skills", "--write")["skills"]
        return {entry["path"].split("/")[-2]: entry["action"] for entry in listed}

    home = folder / ".agents/skills"
    evo(folder, "setup", "codex", "--skills")
    assert not home.exists()
    own = write(home, "cohort-retention/SKILL.md", "Mine.")
    assert install() == dict.fromkeys([*SHIPPED, "month-close"], "write") | {"cohort-retention": "keep"}
    installed = read_skill((home / "month-close/SKILL.md").read_bytes(), CLOSE)[0]
    assert "MCP server `evo`" in installed.steps and "1. Add up `sales`." in installed.steps
    edited = home / "cause-of-change/SKILL.md"
    edited.write_text(text := edited.read_text().replace("1. ", "1) "))
    write(folder, CLOSE, skill_file("1. Count."))
    write(folder, skill_path(SHIPPED[0]), f"---\nname: {SHIPPED[0]}\n{REJECTED}---\n")
    assert install() == dict(zip([*SHIPPED, "month-close"], ["remove", "keep", "keep", "write"]))
    assert (own.read_text(), edited.read_text()) == ("Mine.", text) and not (home / SHIPPED[0]).exists()
    assert "1. Count." in (home / "month-close/SKILL.md").read_text()


def test_each_skill_is_a_prompt(folder):
    async def use():
        async with serve(folder) as client:
            assert [prompt.name for prompt in (await client.list_prompts()).prompts] == [*SHIPPED, "month-close"]
            write(folder, CLOSE, skill_file("1. Count."))
            (message,) = (await client.get_prompt("month-close", {"question": "Is May closed?"})).messages
            assert message.content.text.endswith("1. Count.\n\nThe question: Is May closed?")
            with pytest.raises(MCPError, match="Use one of"):
                await client.get_prompt("other")
            write(folder, CLOSE, skill_file("!`date`"))
            with pytest.raises(MCPError, match="in a shell"):
                await client.get_prompt("month-close")

    anyio.run(use)
