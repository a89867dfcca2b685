"""`agent:NAME`, with a real MCP client as the agent."""

import itertools
import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import scripted_agent
from support import evo, initialized, run, write

from evo.agents.meter import Meter
from evo.agents.models import Models
from evo.errors import EvoError, PausedError
from evo.graph.served import Served
from evo.reply import Reply
from evo.tools.tool import Tool, parameters
from evo.tools.toolbox import Toolbox
from evo.workspace.workload import Question
from evo.workspace.workspace import Workspace

pytestmark = pytest.mark.slow

COUNT = "SELECT COUNT(*) FROM pets"
ANSWER = ["answer", {"text": "Two.", "sql": COUNT}]
QUESTION = Question(question="How many pets?", source="db")


class Setup:
    def __init__(self, tmp_path):
        self.folder = initialized(tmp_path, "CREATE TABLE pets (kind); INSERT INTO pets VALUES ('cat'), ('dog')")
        self.home, self.root, self.meter = Workspace(self.folder), tmp_path, Meter()
        self.config = (self.folder / "evo.yaml").read_text()

    def command(self, *command, **settings):
        write(
            self.folder, "evo.yaml", f"{self.config}agents: {json.dumps({'mine': {'command': command, **settings}})}\n"
        )

    def plan(self, *calls, seconds=60, **more):
        plan = write(self.root, "plan.json", json.dumps({"calls": calls, **more}))
        self.command(sys.executable, scripted_agent.__file__, "{mcp_config}", str(plan), "{prompt}", seconds=seconds)

    @property
    def seen(self):
        return [json.loads(line) for line in (self.root / "seen.jsonl").read_text().splitlines()]

    @property
    def models(self):
        return Models(self.home, self.home.at().config, meter=self.meter)

    def answer(self, reply=None, name="agent:mine", instructions="Look it up."):
        tools = [Tool("lookup", parameters([]), lambda served: reply, "Looks up.")]
        return self.models.backbone(name).answer(QUESTION, Toolbox(Served.at(self.home), tools, instructions), 0)


@pytest.fixture
def setup(tmp_path, monkeypatch):
    monkeypatch.setenv("EVO_TRUST", "1")
    return Setup(tmp_path)


def test_it_runs_only_once_trusted_in_an_empty_folder_with_no_shell(setup, monkeypatch):
    monkeypatch.delenv("EVO_TRUST")
    setup.plan(["run_sql", {"sql": COUNT}], ANSWER, ["answer", {"text": "Three."}])
    asked = "ask", "How many; $(pets) {mcp_config}?", "--backbone", "agent:mine"
    assert "evo init --trust" in run(setup.folder, *asked).err and not (setup.root / "seen.jsonl").exists()
    evo(setup.folder, "init", "--trust")
    said = evo(setup.folder, *asked)
    assert (said["answer"], said["rows"], said["turns"], said["cost"]) == ("Two.", [[2]], 2, None)
    (seen,) = setup.seen
    toolbox = Toolbox(Served.at(setup.home))
    assert asked[1] in seen["prompt"] and seen["arguments"] == [seen["prompt"]] and seen["folder"] == []
    assert seen["instructions"] == toolbox.instructions and seen["tools"] == [*toolbox.tools, "answer"]


def test_it_is_run_again_only_where_what_it_sees_differs(setup):
    setup.plan(["lookup", {}], ANSWER)
    first, other = setup.answer(Reply("a")), setup.answer(Reply("a", {"more": 1}))
    assert first.sql == COUNT and first.seen != other.seen and setup.seen[0]["replies"][0] == "a"
    assert (setup.answer(Reply("a")), setup.answer(Reply("a", {"more": 1}))) == (first, other)
    assert len(setup.seen) == setup.meter.calls == 2
    setup.meter.max_calls = 2
    for changed in ({"reply": Reply("b")}, {"reply": Reply("a"), "instructions": "Other words."}):
        with pytest.raises(PausedError, match="--max-calls"):
            setup.answer(**changed)


def test_it_advises_with_a_repair(setup):
    def even(arguments):
        if arguments["n"] % 2:
            raise EvoError("That is odd.")
        return arguments["n"]

    setup.plan(["pick", {"n": 3}], ["pick", {"n": 4}], exit=3)
    adviser, schema = setup.models.adviser("agent:mine"), parameters(["n"], n={"type": "integer"})
    assert [adviser.request("Pick.", "pick", schema, even) for _ in range(2)] == [4, 4]
    (seen,) = setup.seen
    assert seen["tools"] == ["pick"] and seen["replies"][0] == "That is odd."


def test_the_time_limit_ends_all_that_it_started(setup):
    connect = "import json, subprocess, sys; s = json.load(open(sys.argv[1]))['mcpServers']['evo']\n"
    connect += "bridge = subprocess.Popen([s['command'], *s['args']], stdin=subprocess.PIPE)\n"
    connect += "child = subprocess.Popen(['sleep', '600']); print(child.pid, file=open(sys.argv[2], 'w'), flush=True)\n"
    setup.command(sys.executable, "-c", connect + "child.wait()", "{mcp_config}", str(setup.root / "pid"), seconds=2)
    assert "within 2 s" in setup.answer().failure
    state = subprocess.run(["ps", "-o", "stat=", "-p", (setup.root / "pid").read_text().strip()], capture_output=True)
    assert state.stdout.strip()[:1] in (b"", b"Z")


def test_giving_up_is_a_failed_answer(setup):
    setup.plan()
    assert "no usable call of `answer`" in setup.answer().failure


@pytest.mark.parametrize(
    ("command", "said", "code"),
    [
        (["sh", "-c", "echo Limit reached for $SOME_KEY; exit 1"], r"Limit reached for \$SOME_KEY", 1),
        (["true"], "never started evo's MCP server", 2),
        (["no-such-program"], "is not found", 2),
        ([], "empty `command`", 2),
    ],
)
def test_an_agent_that_cannot_work_is_no_score(setup, monkeypatch, command, said, code):
    monkeypatch.setenv("SOME_KEY", "sk-0123456789")
    setup.command(*command)
    with pytest.raises(EvoError, match=said) as error:
        setup.answer()
    assert error.value.exit_code == code


def test_an_unknown_agent_lists_the_known(setup):
    with pytest.raises(EvoError, match="claude, codex"):
        setup.answer(name="agent:other")


def test_the_ready_entries_are_given_the_server_and_denied_their_own_tools(setup, monkeypatch):
    """Stand-ins that write down their arguments."""
    monkeypatch.setenv("PATH", str(setup.root / "bin"))
    given = {}
    for name in ("claude", "codex"):
        program = write(setup.root, f"bin/{name}", '#!/bin/sh\nprintf "%s\\n" "$@" > "$0.arguments"\n')
        program.chmod(0o755)
        with pytest.raises(EvoError, match="never started"):
            setup.answer(name=f"agent:{name}")
        arguments = program.with_suffix(".arguments").read_text().splitlines()
        given[name] = list(itertools.pairwise(arguments))
    assert dict(given["claude"])["--tools"] == "" and dict(given["claude"])["--mcp-config"].endswith("mcp.json")
    settings = [tomllib.loads(value) for flag, value in given["codex"] if flag == "-c"]
    assert Path(settings[0]["mcp_servers"]["evo"]["args"][2]).is_file()
    assert {"features": {"shell_tool": False}} in settings
