"""How a process ends, and how a server bears files that it cannot read. Its other faults are in tests/server/."""

import errno
import json
import signal
import subprocess
import sys

import pytest
from support import EVO

from evo.server import ReloadingToolbox

pytestmark = pytest.mark.slow

SLOW_CLOSE = """
import sys, threading, time
from pathlib import Path
from evo.sources import source
from evo.sources.protocol import Location, SourceConfig

class Engine:
    dialect, closing = "duckdb", threading.Event()
    default_max_gb, idle_seconds = None, float(sys.argv[1])
    def connect(self): return self
    def tables(self): return []
    def close(self): self.closing.set(); time.sleep(0.2); print("closed")

source.Source(Location("db", SourceConfig(), Path(), Path()), Engine(), 1).tables()
Engine.closing.wait(0.1)
"""


@pytest.mark.parametrize("idle_seconds", ["0", "600"])
def test_a_program_ends_once_its_connections_are_closed_and_no_later(idle_seconds):
    """A thread that is still inside DuckDB when Python ends aborts the process."""
    assert subprocess.check_output([sys.executable, "-c", SLOW_CLOSE, idle_seconds], timeout=60) == b"closed\n"


def test_a_server_bears_garbage_and_ends_on_ctrl_c(folder):
    about = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": about})
    with subprocess.Popen([EVO, "-C", folder, "serve"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        server.stdin.write(b"\xff\xfe not JSON\n" + request.encode() + b"\n")
        server.stdin.flush()
        assert "result" in json.loads(server.stdout.readline())
        server.send_signal(signal.SIGINT)
        assert server.wait(60) == -signal.SIGINT


def test_an_edit_that_could_not_be_read_is_tried_again():
    outcomes, stamps = ["old", OSError(errno.EMFILE, "Too many open files"), "new"], iter([[1], [2], [2]])

    def load():
        if isinstance(outcome := outcomes.pop(0), OSError):
            raise outcome
        return outcome

    current = ReloadingToolbox(load, lambda: next(stamps))
    with pytest.raises(OSError, match="Too many"):
        current.toolbox()
    assert current.toolbox() == "new"
