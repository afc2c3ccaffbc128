"""Calls one part of a lesson: its import, `experiment()` or `verify()`."""

import contextlib
import importlib
import inspect
import os
import random
import sys
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType

import numpy.random
import torch

from layernotes.job import Job
from layernotes.record import Claim, FigureData
from layernotes.text import printable
from layernotes.worker.errors import Malformed, author_frames
from layernotes.worker.figures import plain_figures
from layernotes.worker.inputs import InputLog
from layernotes.worker.loader import Importer
from layernotes.worker.probes import Probes

Watcher = Callable[[], contextlib.AbstractContextManager[None]]


class Parts:
    def __init__(self, job: Job, inputs: InputLog) -> None:
        self.job, self.path = job, job.root / job.file
        self.importer = Importer(job.root, inputs)
        self.sources = self.importer.sources
        self.probes = Probes(self.sources)

    def reseed(self) -> None:
        """Each part starts alike, so an edit to one never moves another's numbers."""
        random.seed(self.job.seed)
        numpy.random.seed(self.job.seed)
        torch.manual_seed(self.job.seed)

    def load(self, watching: Watcher = contextlib.nullcontext) -> ModuleType:
        os.chdir(self.path.parent)
        sys.argv = [self.path.name]
        torch.set_default_dtype(torch.float32)
        torch.set_grad_enabled(True)
        self.reseed()
        module, code = self.importer.prepare(self.path)
        is_script = self.job.run_main and "__name__" in code.co_names
        if module.__package__:
            name = module.__name__
            del sys.modules[name]
            importlib.import_module(module.__package__)
            if name in sys.modules and not is_script:
                return sys.modules[name]  # the package has imported it
            sys.modules[name] = module
        if is_script:
            module.__name__ = "__main__"
            sys.modules["__main__"] = module
        with watching():
            try:
                exec(code, vars(module))
            except SystemExit as leaving:
                if leaving.code or not is_script:  # `sys.exit(main())` is a normal end
                    raise
        return module

    def experiment(self, module: ModuleType) -> tuple[list[FigureData], list[str]]:
        """The figures, and warnings about them."""
        if not hasattr(module, "experiment"):
            return [], []
        self.reseed()
        returned = module.experiment()
        return plain_figures(
            list(returned) if inspect.isgenerator(returned) else returned
        )

    def verify(self, module: ModuleType) -> Iterator[Claim]:
        self.reseed()
        self.probes.take_evidence()
        self.probes.listening = True
        try:
            returned = module.verify() if hasattr(module, "verify") else None
            claims = [] if returned is None else returned
            if isinstance(claims, str | dict) or not isinstance(claims, Iterable):
                claims = [claims]
            for claim in claims:
                if not isinstance(claim, str) or not claim.strip():
                    raise Malformed(
                        f"verify() gave {claim!r:.60}. Give claims as text."
                    )
                alone = inspect.isgenerator(returned) or len(list(claims)) == 1
                evidence = self.probes.take_evidence() if alone else []
                yield Claim(text=printable(claim), evidence=evidence)
        finally:
            self.probes.listening = False

    def values_in(self, error: BaseException) -> str:
        """What a failed `assert` compared."""
        frames = author_frames(error)
        compared = self.probes.compared(frames[-1][0]) if frames else None
        failed = compared and isinstance(error, AssertionError)
        return f" (it is not so that {compared})" if failed else ""
