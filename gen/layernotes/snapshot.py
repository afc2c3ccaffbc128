"""Questions about an author's files, whose answers tell whether a result still holds.

A question is a path from the models folder. Alone, it asks for a file's bytes or a
folder's names. With an aspect after it, it asks for less, or for something else.
"""

import contextlib
import functools
import hashlib
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Literal

from layernotes.cache import digest

Inputs = dict[str, str]  # each question, and its answer at the time
Aspect = Literal[
    "kind",  # absent, a file or a folder
    "size",
    "modules",  # which of some names a folder offers to `import`
    "touched",  # when anything under a folder last changed
]
Lister = Callable[[Path], list[str]]
SEPARATOR = "\0"  # no path holds one
IMPORTABLE = (".py", ".pyc", ".so", ".pyd")


def question(name: str, aspect: Aspect, details: Iterable[str] = ()) -> str:
    return SEPARATOR.join([name, aspect, *details])


def subject_of(asked: str) -> str:
    return asked.partition(SEPARATOR)[0]


def answer(root: Path, asked: str, lister: Lister | None = None) -> str:
    name, *about = asked.split(SEPARATOR)
    # Pages ask after thousands of absent files, and making a Path is most of the work.
    if not (about or os.path.exists(os.path.join(root, name))):  # noqa: PTH110, PTH118
        return "absent"
    path = root / name
    try:
        match about:
            case ["kind"]:
                return "folder" if stat.S_ISDIR(path.stat().st_mode) else "file"
            case ["size"]:
                return "folder" if path.is_dir() else str(path.stat().st_size)
            case ["modules", *names]:
                return offered((lister or modules_in)(path), names)
            case ["touched"]:
                return str(_touched(path))
        return _content(path)
    except OSError:
        return "absent"


def modules_in(folder: Path) -> list[str]:
    """What Python might import from a folder: `a.py`, `b/__init__.py` or `c/`."""
    found = []
    with contextlib.suppress(OSError):
        for entry in os.scandir(folder):
            if entry.is_dir():
                is_package = Path(entry, "__init__.py").exists()
                found.append(entry.name + ("/__init__.py" if is_package else "/"))
            elif entry.name.endswith(IMPORTABLE):
                found.append(entry.name)
    return sorted(found)


def offered(modules: list[str], names: Iterable[str]) -> str:
    wanted = set(names)
    return " ".join(file for file in modules if module_name(file) in wanted)


def module_name(file: str) -> str:
    return file.replace("/", ".").partition(".")[0]


def files_under(folder: Path) -> Iterator[Path]:
    """Through links too, but not into hidden folders, bytecode or an environment."""
    visited = set()
    for parent, folders, names in os.walk(folder, followlinks=True):
        real = os.path.realpath(parent)
        if real in visited or "pyvenv.cfg" in names:
            folders.clear()
            continue
        visited.add(real)
        folders[:] = sorted(f for f in folders if f[0] != "." and f != "__pycache__")
        yield from (Path(parent, name) for name in sorted(names))


class Snapshot:
    """The files under a folder as one build sees them: each question is asked once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._answers: Inputs = {}
        # Each job asks the same few folders about other names.
        self._modules_in = functools.cache(modules_in)

    def digest(self, asked: str) -> str:
        if asked not in self._answers:
            self._answers[asked] = answer(self.root, asked, self._modules_in)
        return self._answers[asked]

    def changed(self, inputs: Inputs) -> list[str]:
        return [asked for asked, seen in inputs.items() if self.digest(asked) != seen]

    def matches(self, inputs: Inputs) -> bool:
        return not self.changed(inputs)

    def changed_at(self, asked: str) -> float:
        """When an answer last changed, as far as the file system remembers."""
        path = self.root / subject_of(asked)
        if asked == question(subject_of(asked), "touched"):
            return _touched(path)
        return next(filter(None, map(_changed_at, (path, *path.parents))))

    def forget(self, questions: Iterable[str]) -> None:
        """For files that a lesson has written since."""
        for asked in questions:
            self._answers.pop(asked, None)
            self._modules_in.cache_clear()


def _content(path: Path) -> str:
    if path.is_dir():
        names = (entry.name for entry in path.iterdir())
        return digest(sorted(name for name in names if name != "__pycache__"))
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _touched(folder: Path) -> float:
    files = list(files_under(folder))
    return max(map(_changed_at, {folder, *files, *(file.parent for file in files)}))


def _changed_at(path: Path) -> float:
    try:
        status = path.stat()
    except OSError:
        return 0
    return max(status.st_mtime, status.st_ctime)  # a moved file keeps its mtime
