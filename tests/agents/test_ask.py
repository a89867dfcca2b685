import signal
import subprocess
import threading
import time

import pytest
from scripted_model import Call, ScriptedModel, in_turn
from support import EVO, evo, probed, run

SQL = "SELECT kind FROM pets ORDER BY 1"
ANSWER = Call("answer", {"text": "A cat and a \x1b[31mdog.", "sql": SQL})


@pytest.fixture
def folder(tmp_path):
    return probed(tmp_path, "CREATE TABLE pets (kind); INSERT INTO pets VALUES ('cat'), ('dog')")


def test_it_shows_the_answer_its_rows_its_sql_and_its_terms(folder):
    with ScriptedModel(in_turn(Call("resolve", {"ids": ["db.pets"]}), ANSWER)) as model:
        said = evo(folder, "ask", "Which pets?", *model.flags)
        shown = run(folder, "ask", "Which pets?", *model.flags).out
    assert (said["rows"], said["sql"], said["terms"], said["tokens"]) == ([["cat"], ["dog"]], SQL, ["db.pets"], 220)
    assert all(part in shown for part in ("A cat and a", "kind\ncat\ndog", SQL, "Terms: db.pets"))
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("reply", "failure"),
    [("Hello.", "no tool call"), (Call("answer", {"text": "Gone.", "sql": "DROP TABLE pets"}), "only ever read")],
)
def test_no_answer_is_exit_1(folder, reply, failure):
    with ScriptedModel(in_turn(reply)) as model:
        assert failure in evo(folder, "ask", "Which pets?", *model.flags, code=1)["failure"]


def test_bad_input_is_refused_before_any_call(folder):
    with ScriptedModel(in_turn(ANSWER)) as model:
        for arguments, said in (
            (["Pets?", "--backbone", "offline"], "evo browse"),
            ([" ", *model.flags], "empty"),
            (["Pets?", *model.flags, "--source", "bd"], "Use one of: db"),
            (["Pets?", *model.flags, "--max-cost", "1"], "--max-calls"),
            (["Pets?", "--backbone", model.name, "--api-base", model.api_base.removeprefix("http://")], "not a URL"),
        ):
            assert said in evo(folder, "ask", *arguments, code=2)["error"]
    assert not model.requests


def test_ctrl_c_loses_no_paid_call(folder):
    interrupted = threading.Event()

    def script(request):
        process.send_signal(signal.SIGINT)
        interrupted.set()
        time.sleep(0.3)
        return ANSWER

    with ScriptedModel(script) as model:
        process = subprocess.Popen([EVO, "ask", "Pets?", *model.flags], cwd=folder, stderr=subprocess.PIPE, text=True)
        assert "Traceback" not in process.communicate()[1] and process.returncode and interrupted.is_set()
        assert evo(folder, "ask", "Pets?", *model.flags, "--max-calls", 0)["sql"] == SQL
