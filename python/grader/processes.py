"""Starts a jail's processes, and keeps them within its limits."""

import math
import os
import resource
import select
import signal
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

MIB = 2**20
TOTAL_MEMORY = 2048 * MIB
LIMITS = {
    resource.RLIMIT_NPROC: 128,
    resource.RLIMIT_DATA: 1024 * MIB,
    resource.RLIMIT_FSIZE: 128 * MIB,
    resource.RLIMIT_NOFILE: 1024,
    resource.RLIMIT_CORE: 0,
}
KEPT_OUTPUT = 64 * 1024
TICK_SECONDS = 0.05


class Output:
    """The start and the end of what a command prints."""

    def __init__(self) -> None:
        self.start = self.end = b""

    def add(self, chunk: bytes) -> None:
        room = KEPT_OUTPUT - len(self.start)
        self.start += chunk[:room]
        self.end = (self.end + chunk[room:])[-KEPT_OUTPUT:]


# A pipe is read for as long as anything holds it, or a background job would block.
outputs: dict[int, Output] = {}


def read_output(pipe: int) -> None:
    with suppress(BlockingIOError):
        if chunk := os.read(pipe, MIB):
            outputs[pipe].add(chunk)
        else:
            del outputs[pipe]
            os.close(pipe)


def others() -> list[Path]:
    return [path for path in Path("/proc").glob("[0-9]*") if path.name != "1"]


def kill_all() -> None:
    with suppress(ProcessLookupError):
        os.kill(-1, signal.SIGKILL)


def bound_memory() -> None:
    pages = 0
    for process in others():
        with suppress(OSError, IndexError):
            pages += int((process / "statm").read_bytes().split()[1])
    if pages * resource.getpagesize() > TOTAL_MEMORY:
        kill_all()


def reap() -> dict[int, int]:
    """The exit codes of the children that have ended, as a shell gives them."""
    codes: dict[int, int] = {}
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(ended[1])
            codes[ended[0]] = code if code >= 0 else 128 - code
    return codes


def wait_for(descriptor: int, seconds: float = math.inf) -> dict[int, int]:
    """Minds the jail until `descriptor` can be read. Gives the exit codes it met."""
    codes: dict[int, int] = {}
    deadline = time.monotonic() + seconds
    while True:
        ready = select.select([descriptor, *outputs], [], [], TICK_SECONDS)[0]
        for pipe in outputs.keys() & ready:
            read_output(pipe)
        bound_memory()
        codes |= reap()
        if descriptor in ready or time.monotonic() > deadline:
            return codes


def become_child(pipe: int) -> None:
    os.setsid()
    os.nice(10)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(pipe, 1)
    os.dup2(pipe, 2)
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    for limit, most in LIMITS.items():
        resource.setrlimit(limit, (most, most))


def in_child(work: Callable[[], None], seconds: float) -> tuple[int | None, str]:
    """Gives the exit code, or None if time ran out, and the output."""
    pipe, far_end = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            become_child(far_end)
            work()
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(126)
    os.close(far_end)
    os.set_blocking(pipe, False)
    output = outputs[pipe] = Output()
    ending = os.pidfd_open(pid)
    code = wait_for(ending, seconds).get(pid)
    os.close(ending)
    if code is None:
        with suppress(ProcessLookupError):
            os.killpg(pid, signal.SIGKILL)
    if pipe in outputs:
        read_output(pipe)
    return code, (output.start + output.end).decode(errors="replace")


def running() -> list[dict[str, object]]:
    found: list[dict[str, object]] = []
    for process in sorted(others(), key=lambda path: int(path.name)):
        with suppress(OSError):
            words = (process / "cmdline").read_bytes()[:500].replace(b"\0", b" ")
            command = words.decode(errors="replace").strip()
            # A process can hide its directory, but must not hide itself that way.
            cwd = None
            with suppress(OSError):
                cwd = os.readlink(process / "cwd")
            found.append({"pid": int(process.name), "command": command, "cwd": cwd})
    return found
