"""A mirror of the file system, in which a known bug's run can write and leave no trace.

It starts as links to the real files. A link gives way to a copy before it is written
through, and the models folder is copied ahead, for the writes that Python can't see.
"""

import builtins
import contextlib
import functools
import io
import itertools
import os
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

from layernotes import limits
from layernotes.snapshot import files_under
from layernotes.worker.places import INSTALLED, Places, is_unwatched, unwatched
from layernotes.worker.probes.events import EVENTS, Access, accesses

# An absolute path leads out of the mirror, so these functions are handed its twin.
# With each go the positions of the arguments that are paths.
DIVERTED = [
    (builtins, "open", [0]),
    (io, "open", [0]),
    (shutil, "rmtree", [0]),
    (sqlite3, "connect", [0]),
    (torch, "save", [1]),
    *((os, name, [0, 1]) for name in ("rename", "replace")),
    *((os, name, [0]) for name in ("open", "stat", "truncate", "chmod", "utime")),
    *((os, name, [0]) for name in ("mkdir", "remove", "unlink", "rmdir")),
]
KEYWORDS = ("file", "path", "database", "f", "src", "dst")


class Mirror:
    def __init__(self, places: Places) -> None:
        self.places = places
        self._opened: set[Path] = set()
        self._copied: set[Path] = set()
        self._due: set[Path] = set()  # to be copied ahead, so they need no link first
        self._files_left, self._bytes_left = limits.COPIED_FILES, limits.COPIED_BYTES

    def divert_writes(self) -> None:
        places = self.places
        for folder in (places.original(places.lesson).parent, places.root):
            self._copy_ahead(folder)
        for owner, name, positions in DIVERTED:
            setattr(owner, name, self._diverting(getattr(owner, name), positions))
        sys.addaudithook(self._audit)

    def _diverting(self, function: Callable[..., Any], positions: list[int]) -> Any:
        @functools.wraps(function)
        def diverted(*args: Any, **options: Any) -> Any:
            twins = (self._twin(a) if i in positions else a for i, a in enumerate(args))
            named = {k: self._twin(v) for k, v in options.items() if k in KEYWORDS}
            return function(*twins, **options | named)

        return diverted

    def _twin(self, given: Any) -> Any:
        if is_unwatched() or not isinstance(given, str | Path):
            return given
        if str(given).startswith(INSTALLED) or not (path := Path(given)).is_absolute():
            return given
        if self.places.mirror in path.parents or not self.places.is_authors(path):
            return given
        with unwatched():
            self._open(Path(path.anchor))
        return str(self.places.mirrored(path))

    def _audit(self, event: str, args: tuple[Any, ...]) -> None:
        if event not in EVENTS or is_unwatched():
            return
        with unwatched():
            for access in accesses(event, args):
                if access.may_write and self.places.is_authors(access.path):
                    self._make_safe(access)

    def _make_safe(self, access: Access) -> None:
        real = self.places.original(access.path.resolve())
        if not self.places.is_authors(real):
            return
        if not real.is_dir():
            self._copy(real)
        elif access.use == "make folder":  # code in C or Rust may be about to fill it
            self._copy_ahead(real)
        elif access.use == "remove":
            for inside in (real, *real.rglob("*")):
                (self._open if inside.is_dir() else self._copy)(inside.resolve())
        if self.places.mirror not in access.path.resolve().parents:
            raise PermissionError(f"a known bug's run may not change {real.name}")

    def _copy_ahead(self, folder: Path) -> None:
        files = list(self._choose_copies(folder))
        self._open(folder.resolve())
        for real in files:
            with contextlib.suppress(OSError):
                self._open(real.parent)
                if real in self._due:
                    self._copy(real)

    def _choose_copies(self, folder: Path) -> Iterator[Path]:
        """Gives each file's real path. Those for which there is room become due."""
        for file in itertools.islice(files_under(folder), self._files_left):
            self._files_left -= 1
            with contextlib.suppress(OSError):
                real = file.resolve()
                if self.places.scratch in real.parents:  # the folder is /tmp itself
                    continue
                size = real.stat().st_size
                is_new = real not in self._due and real not in self._copied
                if is_new and real.is_file() and size <= self._bytes_left:
                    self._bytes_left -= size
                    self._due.add(real)
                yield real

    def _copy(self, real: Path) -> None:
        """Puts a copy in the place of the link to a file."""
        self._open(next(folder for folder in real.parents if folder.is_dir()))
        if real in self._copied or not real.is_file():
            return
        self._copied.add(real)
        (twin := self.places.mirrored(real)).unlink(missing_ok=True)
        shutil.copy2(real, twin)

    def _open(self, real: Path) -> None:
        """Puts a folder of links in the place of the link to a folder."""
        if real in self._opened:
            return
        self._opened.add(real)
        self._open(real.parent)
        twin = self.places.mirrored(real)
        if twin.is_symlink():
            twin.unlink()
        twin.mkdir(parents=True, exist_ok=True)
        with contextlib.suppress(OSError):  # unreadable, or Windows allows no links
            for entry in set(real.iterdir()) - self._due:
                target = entry
                if entry.is_symlink():  # an author's link stays inside the mirror
                    target = self.places.mirrored(Path(os.path.realpath(entry)))
                (twin / entry.name).symlink_to(target)
