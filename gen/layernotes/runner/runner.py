"""Decides what must run, and keeps what ran."""

import contextlib
import functools
import importlib.metadata
import time
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import replace
from typing import Any

from layernotes.cache import Cache, Snapshot
from layernotes.course.lesson import Lesson
from layernotes.faults import Fault
from layernotes.job import Failure
from layernotes.runner.attempt import POLL_SECONDS, Attempt, Outcome
from layernotes.runner.options import RunOptions
from layernotes.runner.plan import Plan, bug_problem, plan
from layernotes.runner.pool import Pool, Task, cores, free_memory
from layernotes.runner.progress import Progress
from layernotes.runner.result import Result

UNKNOWN_MEMORY = 1 << 30  # assumed of a lesson that has never run
OFFLINE_ADVICE = (
    "Connect and build again, or pass --allow-offline to build the other lessons "
    "(under mkdocs, set LAYERNOTES_ALLOW_OFFLINE=1)."
)


@functools.cache
def installed(package: str) -> str | None:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(package)
    return None


class Runner:
    """Lives as long as `serve` does, so that work under way outlasts a rebuild."""

    def __init__(self, cache: Cache, options: RunOptions) -> None:
        self.cache, self.options = cache, options
        self.pool = Pool(options.jobs or cores(), free_memory())
        self.on_late_result: Callable[[], None] = lambda: None
        self._tasks: dict[str, tuple[str, Task]] = {}  # by file: under way, or failed
        self._ran: set[str] = set()
        self._round = 0

    def results(
        self,
        lessons: list[Lesson],
        files: Snapshot,
        patience: float | None = None,
        while_waiting: Callable[[bool], None] = lambda _: None,
    ) -> Iterator[Result]:
        """Each result as it arrives. Past `patience`, the rest are "running".

        `while_waiting` is told whether any of the lessons has never run.
        """
        self._round += 1
        for file in self._tasks.keys() - {lesson.file for lesson in lessons}:
            self.pool.cancel(self._tasks.pop(file)[1])

        known = []
        awaited: dict[Task, Lesson] = {}
        for lesson in lessons:
            found = self._look_up(lesson, files)
            if isinstance(found, Result):
                known.append(found)
            else:
                awaited[found] = lesson
        self.pool.submit(new := list(filter(self._is_new, awaited)))
        if new and patience != 0:
            while_waiting(any(task.seconds == 0 for task in new))
        while known:
            yield known.pop(0)
        yield from self._wait(awaited, patience)

    def close(self) -> None:
        tasks = [task for _, task in self._tasks.values()]
        for task in reversed(tasks):
            self.pool.cancel(task)
        self._tasks.clear()

    def _is_new(self, task: Task) -> bool:
        return task.round == self._round

    def _look_up(self, lesson: Lesson, files: Snapshot) -> Result | Task:
        try:
            wanted = plan(lesson, self.options.seed, files)
        except Fault as fault:
            return Result(lesson, "failed", problems=fault.problems)

        key, task = self._tasks.pop(lesson.file, ("", None))
        if task and key == wanted.key and _still_stands(task, files):
            self._tasks[lesson.file] = key, task
            return task
        if task:
            self.pool.cancel(task)
        if not self.options.fresh or lesson.file in self._ran:
            entry = self.cache.get("runs", lesson.file, wanted.key)
            if entry and _still_holds(entry, files):
                return Result(lesson, "done", entry["record"])
        task = self._task(wanted)
        self._tasks[lesson.file] = wanted.key, task
        return task

    def _task(self, wanted: Plan) -> Task:
        file = wanted.job.file

        def keep(outcome: Outcome) -> None:
            self._ran.add(file)
            if outcome.record and outcome.usage:
                entry = outcome.usage.model_dump() | {"seconds": outcome.seconds}
                entry |= {"inputs": outcome.inputs, "record": outcome.record}
                self.cache.put("runs", file, wanted.key, entry)

        last = self.cache.latest("runs", file) or {}
        seconds, memory = last.get("seconds", 0), last.get("memory", UNKNOWN_MEMORY)
        attempt = Attempt(wanted.job, self.options.timeout)
        return Task(attempt, self._round, seconds, memory, keep)

    def _wait(
        self, awaited: dict[Task, Lesson], patience: float | None
    ) -> Iterator[Result]:
        deadline = None if patience is None else time.monotonic() + patience
        with Progress(len(awaited), quiet=patience is not None) as progress:
            while awaited:
                for task in [task for task in awaited if task.done.done()]:
                    result = self._result(awaited.pop(task), task.done.result())
                    progress.finished(result, task.done.result().seconds)
                    yield result
                any_new = any(map(self._is_new, awaited))
                if deadline and (time.monotonic() > deadline or not any_new):
                    break
                progress.running([task.attempt for task in list(self.pool.running)])
                wait([task.done for task in awaited], POLL_SECONDS, FIRST_COMPLETED)
        for task, lesson in awaited.items():
            if not task.awaited_late:
                task.awaited_late = True
                task.done.add_done_callback(lambda _: self.on_late_result())
            yield Result(lesson, "running")

    def _result(self, lesson: Lesson, outcome: Outcome) -> Result:
        if outcome.failure:
            return self._failed(lesson, outcome.failure)
        del self._tasks[lesson.file]  # the cache has it now
        return Result(lesson, "done", outcome.record)

    def _failed(self, lesson: Lesson, failure: Failure) -> Result:
        problem = failure.problem.under(lesson.root)
        if failure.bug is not None:
            problem = bug_problem(lesson, failure.bug, problem.message)
        if failure.cause == "network":
            if self.options.allow_offline:
                return Result(lesson, "offline", problems=(problem,))
            problem = replace(problem, detail=f"{problem.detail}\n{OFFLINE_ADVICE}")
        return Result(lesson, "failed", problems=(problem,))


def _still_holds(entry: dict[str, Any], files: Snapshot) -> bool:
    versions = (installed(name) == used for name, used in entry["packages"].items())
    return files.matches(entry["inputs"]) and all(versions)


def _still_stands(task: Task, files: Snapshot) -> bool:
    """A run is of use while the files that it has read so far are unchanged."""
    if task.done.done():
        return files.matches(task.done.result().inputs)
    return files.matches(task.attempt.inputs_so_far())
