"""Runs attempts side by side, as far as cores and memory allow."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from layernotes.runner.attempt import Attempt, Outcome

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


@dataclass(eq=False)
class Task:
    attempt: Attempt
    round: int  # counts the rebuilds under `serve`
    seconds: float  # that its last run took, or 0
    memory: int  # expected peak, in bytes
    keep: Callable[[Outcome], None]
    done: Future[Outcome] = field(default_factory=Future)
    awaited_late: bool = False  # a page says that it is running


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def free_memory() -> int:
    available = psutil.virtual_memory().available
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.exists() else ""
    return min(available, int(limit)) if limit.isdigit() else available


class Pool:
    def __init__(self, jobs: int, memory: int) -> None:
        self.jobs, self.memory = jobs, memory
        self.running: list[Task] = []
        self._waiting: list[Task] = []
        self._lock = threading.Lock()

    def submit(self, tasks: list[Task]) -> None:
        with self._lock:
            self._waiting += tasks
            # The latest edit first, and then the longest lesson, so none ends alone.
            self._waiting.sort(key=lambda task: (-task.round, -task.seconds))
            self._start_what_fits()

    def cancel(self, task: Task) -> None:
        task.attempt.cancelled.set()
        with self._lock:
            if task in self._waiting:
                self._waiting.remove(task)
                task.done.cancel()

    def _start_what_fits(self) -> None:
        while self._waiting and len(self.running) < self.jobs:
            spare = self.memory - sum(task.memory for task in self.running)
            fitting = (
                t for t in self._waiting if t.memory <= spare or not self.running
            )
            if not (task := next(fitting, None)):
                return
            self._waiting.remove(task)
            self.running.append(task)
            threading.Thread(target=self._run, args=[task], daemon=True).start()

    def _run(self, task: Task) -> None:
        try:
            outcome = task.attempt.run()
            task.keep(outcome)
            task.done.set_result(outcome)
        except Exception as error:
            task.done.set_exception(error)
        finally:
            with self._lock:
                self.running.remove(task)
                self._start_what_fits()
