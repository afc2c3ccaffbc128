"""The host: imports torch once, runs no op, and forks a process for each job.

Its standard input is a connection to the runner, which sends `(folder, environment)`
to start a job and `(folder, signal)` to stop it. The host answers `(folder, None)` at
the start and `(folder, status)` at the end. When the connection closes, however the
build ended, it kills every process beneath it and leaves.
"""

import contextlib
import functools
import gc
import importlib
import multiprocessing
import os
import sys
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import NoReturn

import torch
from pydantic import BaseModel

from layernotes import job as files
from layernotes.worker.process import job, orphans, packages

# torch imports this on first use, for a second, and most courses need it.
SYMBOLIC_SHAPES = "torch.fx.experimental.symbolic_shapes"
# A forked child of a job keeps the job's sentinel open, so its end must be polled for.
POLL_SECONDS = 0.1


def serve() -> NoReturn:
    host = Host(Connection(os.dup(0)))
    try:
        with contextlib.suppress(EOFError, ConnectionError):
            host.work()
    finally:
        orphans.kill_children()
    os._exit(0)  # an orderly shutdown of torch takes half a second


def _build_schemas(base: type[BaseModel]) -> None:
    for model in base.__subclasses__():
        model.model_rebuild()
        _build_schemas(model)


@functools.cache
def _load(module: str) -> None:
    """With the tables that every job would otherwise fill for itself."""
    importlib.import_module(module)
    packages.versions(sys.modules)
    torch.overrides.resolve_name(torch.add)


class Host:
    def __init__(self, runner: Connection) -> None:
        self.runner = runner
        self.running: dict[Path, BaseProcess] = {}
        self.wanted: set[str] = set()  # modules to import before the next job
        orphans.adopt()
        _build_schemas(BaseModel)
        packages.versions(sys.modules)
        if not runner.poll():  # no job waits yet, as under `serve`
            _load(SYMBOLIC_SHAPES)

    def work(self) -> NoReturn:
        while True:
            sentinels = [process.sentinel for process in self.running.values()]
            wait([self.runner, *sentinels], POLL_SECONDS if sentinels else None)
            self._report_ended()
            if self.runner.poll():
                folder, request = self.runner.recv()
                if isinstance(request, dict):
                    self._start(folder, request)
                elif folder in self.running:
                    os.kill(self.running[folder].pid or 0, request)

    def _start(self, folder: Path, environment: dict[str, str]) -> None:
        if self.runner.poll():  # others follow, and this job would import it as well
            self.wanted.add(SYMBOLIC_SHAPES)
        for name in sorted(self.wanted):
            _load(name)
        gc.freeze()  # or each child's collector would touch, and so copy, every page
        process = multiprocessing.get_context("fork").Process(
            target=self._be_job, args=[folder, environment]
        )
        process.start()
        self.running[folder] = process
        self.runner.send((folder, None))
        self.wanted.add(SYMBOLIC_SHAPES)

    def _be_job(self, folder: Path, environment: dict[str, str]) -> None:
        self.runner.close()
        os.setsid()
        os.environ.clear()
        os.environ.update(environment)
        multiprocessing.set_start_method(None, force=True)  # the lesson may choose one
        job.run(folder)

    def _report_ended(self) -> None:
        for folder, process in list(self.running.items()):
            if (status := process.exitcode) is None:
                continue
            self.running.pop(folder).close()
            orphans.kill_children(spare={each.pid for each in self.running.values()})
            with contextlib.suppress(OSError):  # a crash leaves none
                self.wanted.update((folder / files.SLOW_IMPORTS).read_text().split())
            self.runner.send((folder, status))
