"""The fork server: imports torch once, runs no op, and forks a process for each job.

It reads job folders from standard input, one JSON string a line, and answers
`[folder, "started", pid]` and then `[folder, "ended", status]`. When its input closes,
however the build ended, it stops every job and leaves.
"""

import contextlib
import functools
import gc
import importlib
import json
import os
import select
import signal
from pathlib import Path
from typing import NoReturn

from layernotes.worker import packages, process


def serve() -> NoReturn:
    _warm_up()
    if not select.select([0], [], [], 0)[0]:  # no job yet, as under `serve`
        _import_ahead()
    # A child's death writes to this pipe, so one `select` waits for everything.
    wake_read, wake_write = os.pipe()
    os.set_blocking(wake_write, False)
    signal.set_wakeup_fd(wake_write, warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)

    running: dict[int, str] = {}
    unread, has_forked = b"", False
    try:
        while True:
            ready, _, _ = select.select([0, wake_read], [], [])
            if wake_read in ready:
                os.read(wake_read, 4096)
                _reap(running)
            if 0 in ready:
                if not (received := os.read(0, 65536)):
                    break
                *lines, unread = (unread + received).split(b"\n")
                for folder in map(json.loads, lines):
                    if has_forked:
                        _import_ahead()
                    running[pid := _fork(folder)] = folder
                    has_forked = True
                    _say(folder, "started", pid)
    finally:
        for pid in running:
            _kill_group(pid)
    os._exit(0)  # an orderly shutdown of torch takes half a second


def _warm_up() -> None:
    """Do once what each lesson would otherwise do for itself."""
    packages.distributions()
    process.build_schemas()
    gc.freeze()  # or each child's collector would touch, and so copy, every page


@functools.cache
def _import_ahead() -> None:
    """Most lessons make torch import sympy. A lone job does not wait for this."""
    importlib.import_module("torch.fx.experimental.symbolic_shapes")
    gc.freeze()


def _fork(folder: str) -> int:
    if pid := os.fork():
        with contextlib.suppress(OSError):  # whichever of the two comes first
            os.setpgid(pid, pid)
        return pid
    try:
        os.setpgid(0, 0)
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        process.run_job(Path(folder))
    finally:
        os._exit(1)


def _reap(running: dict[int, str]) -> None:
    for pid in list(running):
        ended, status = os.waitpid(pid, os.WNOHANG)
        if ended:
            _kill_group(pid)  # whatever the lesson started and left
            _say(running.pop(pid), "ended", os.waitstatus_to_exitcode(status))


def _kill_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


def _say(folder: str, event: str, value: int) -> None:
    os.write(1, json.dumps([folder, event, value]).encode() + b"\n")
