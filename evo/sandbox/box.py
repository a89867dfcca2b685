"""One Python process under bubblewrap: no network, no environment, no files but its own, and no second process."""

import errno
import os
import platform
import selectors
import shutil
import site
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from evo.errors import EvoError
from evo.sources.cancel import cancelled

SCRATCH_BYTES = 200_000_000
_LIBRARIES = ("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/usr/share/zoneinfo", "/etc/ld.so.cache")
# With `--unshare-all` alone, root would keep its capabilities.
_ISOLATION = (
    *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--uid", "65534", "--gid", "65534"),
    *("--die-with-parent", "--new-session", "--clearenv", "--hostname", "sandbox", "--proc", "/proc", "--dev", "/dev"),
)
_ENVIRONMENT = {
    "HOME": "/tmp",
    "TZ": "UTC",
    "MPLBACKEND": "agg",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OPENBLAS_NUM_THREADS": "1",  # Each thread reserves memory, which counts against the limit.
    "MALLOC_ARENA_MAX": "1",
}
# By machine: its seccomp architecture, the number of `clone`, and those of the calls that start a process or hold
# memory outside one: fork, vfork, memfd_create, shmget, msgget and semget.
_SYSTEM_CALLS = {
    "x86_64": (0xC000003E, 56, (57, 58, 319, 29, 68, 64)),
    "aarch64": (0xC00000B7, 220, (279, 194, 186, 190)),
}
_CLONE3, _CLONE_THREAD, _FOREIGN_CALLS = 435, 0x10000, 0x40000000


@dataclass(frozen=True)
class Ended:
    printed: bytes  # Its stdout and stderr.
    returned: bytes  # What it wrote to the descriptor that is its first argument.
    code: int | None  # None if it was stopped.
    is_cut: bool  # It wrote more than was allowed to either.


def run_python(script: str, files: dict[str, Path], seconds: float, max_printed: int, max_returned: int) -> Ended:
    """Run a script, which may read `files` at the paths that are their keys."""
    reading, writing = os.pipe()
    with open(reading, "rb", buffering=0) as returned, tempfile.TemporaryFile() as program:
        with open(writing, "wb"):  # Closed at once, so that the pipe ends with the process.
            program.write(_seccomp_program())
            program.seek(0)
            command = [*_bubblewrap(files), "--seccomp", str(program.fileno())]
            command += [os.path.realpath(sys.executable), "-S", "-B", "-u", "-c", script, str(writing)]
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            # bubblewrap's own process is in the sandbox too, so it gets no environment either.
            process = subprocess.Popen(command, env={}, pass_fds=(writing, program.fileno()), **streams)  # type: ignore[call-overload]
        with process:
            try:
                limits = {process.stdout.fileno(): max_printed, returned.fileno(): max_returned}
                return _watch(process, limits, time.monotonic() + seconds)
            finally:
                process.kill()


def _watch(process: "subprocess.Popen[bytes]", limits: dict[int, int], deadline: float) -> Ended:
    """Read its two pipes until it ends, its time is up or its call is cancelled."""
    kept, is_cut, cancel = {pipe: bytearray() for pipe in limits}, False, cancelled.get()
    with selectors.DefaultSelector() as selector:
        for pipe in limits:
            selector.register(pipe, selectors.EVENT_READ)
        while (selector.get_map() or process.poll() is None) and time.monotonic() < deadline:
            if cancel and cancel.is_set():
                break
            for key, _ in selector.select(0.02):
                chunk, room = os.read(key.fd, 1 << 16), limits[key.fd] - len(kept[key.fd])
                kept[key.fd] += chunk[:room]
                is_cut |= len(chunk) > room
                if not chunk:
                    selector.unregister(key.fd)
    printed, returned = map(bytes, kept.values())
    return Ended(printed, returned, process.poll(), is_cut)


def _bubblewrap(files: dict[str, Path]) -> list[str]:
    program = shutil.which("bwrap")
    if not program or platform.machine() not in _SYSTEM_CALLS:
        fix = "Install bubblewrap 0.8 or later, as with `apt install bubblewrap`. It needs Linux, or WSL 2."
        raise EvoError("There is no sandbox.", fix)
    packages = [*site.getsitepackages(), *([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])]
    # Not the whole of an environment's folder, which may hold pip's tokens and an `activate` that sets secrets.
    python = (os.path.realpath(sys.executable), f"{os.path.realpath(sys.base_prefix)}/{sys.platlibdir}", *packages)
    command = [program, *_ISOLATION, "--size", str(SCRATCH_BYTES), "--tmpfs", "/tmp", "--chdir", "/tmp"]
    for path in (*_LIBRARIES, *python):
        command += ["--ro-bind-try", path, path]
    for inside, file in files.items():
        command += ["--ro-bind", str(file), inside]
    for name, value in (_ENVIRONMENT | {"PYTHONPATH": os.pathsep.join(packages)}).items():
        command += ["--setenv", name, value]
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/"]


def _seccomp_program() -> bytes:
    """A seccomp program that allows threads and no other process, without which a limit on memory would mean little."""
    architecture, clone, refused = _SYSTEM_CALLS.get(platform.machine(), (0, 0, ()))
    load, if_equal, if_at_least, if_any_bit, answer = 0x20, 0x15, 0x35, 0x45, 0x06
    allow, fail = 0x7FFF0000, 0x50000
    refuse = (answer, 0, 0, fail | errno.EPERM)
    # Each is an operation, how many steps to skip if its test holds and if not, and its operand.
    steps = [(load, 0, 0, 4), (if_equal, 1, 0, architecture), refuse]
    steps += [(load, 0, 0, 0), (if_at_least, 0, 1, _FOREIGN_CALLS), refuse]
    steps += [(if_equal, 0, 1, _CLONE3), (answer, 0, 0, fail | errno.ENOSYS)]  # The C library then uses `clone`.
    for call in refused:
        steps += [(if_equal, 0, 1, call), refuse]
    steps += [
        (if_equal, 0, 3, clone),
        (load, 0, 0, 16),
        (if_any_bit, 1, 0, _CLONE_THREAD),
        refuse,
        (answer, 0, 0, allow),
    ]
    return b"".join(struct.pack("HBBI", *step) for step in steps)
