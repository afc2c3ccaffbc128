"""Imports the author's files: from source, with probes, and with a bug if asked."""

import ast
import importlib.util
import linecache
import os
import sys
from collections.abc import Sequence
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from layernotes.cache import digest_bytes
from layernotes.job import Patch
from layernotes.snapshot import module_name, modules_in, question
from layernotes.worker.places import Places, is_local, unwatched
from layernotes.worker.probes.inputs import InputLog
from layernotes.worker.probes.source import Source, with_probes

# Every job starts with these. Whatever a host imports later, a local file may shadow.
ALWAYS_LOADED = frozenset(sys.modules)


class Importer:
    """Takes over for a local file, whichever finder found it or whoever named it."""

    def __init__(self, places: Places, inputs: InputLog, patch: Patch | None) -> None:
        self.places, self.inputs, self.patch = places, inputs, patch
        self.sources: dict[str, Source] = {}  # by the file name that frames carry
        self._search_path = list(sys.path)
        sys.meta_path.insert(0, self)
        get_code = SourceFileLoader.get_code

        def get_local_code(loader: SourceFileLoader, name: str) -> CodeType | None:
            path = Path(loader.path).absolute()
            is_ours = places.is_authors(path)
            return self.compile(path) if is_ours else get_code(loader, name)

        SourceFileLoader.get_code = get_local_code  # type: ignore[method-assign,assignment]

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> None:
        """Finds nothing, and notes where the other finders will look."""
        self.inputs.looked_for(name.rpartition(".")[2], path or sys.path)

    def compile(self, path: Path) -> CodeType:
        """Never from bytecode, which misses an edit within the same second."""
        with unwatched():
            content = path.read_bytes()
        name = self.places.name(path)
        self.inputs.note(name, digest_bytes(content))
        text = importlib.util.decode_source(content)
        is_broken = self.patch and self.patch.file == name
        if self.patch and is_broken:
            text = text.replace(self.patch.find, self.patch.replace)
            _read_as(path, text)
        if not (is_broken or self._is_on_path(path)):
            # Another project's editable install, say: followed, but not published.
            return compile(text, path, "exec", dont_inherit=True)
        self.sources[str(path)], tree = with_probes(str(path), name, text)
        return compile(tree, path, "exec", dont_inherit=True, optimize=0)

    def probed_cells(self, text: str) -> ast.Module:
        """A notebook's code, which stands in for its file."""
        path = self.places.lesson
        _read_as(path, text)
        name = self.places.name(path)
        self.sources[str(path)], tree = with_probes(str(path), name, text)
        return tree

    def prepare(self, alone: bool = False) -> ModuleType:
        """The lesson's module, not yet run. `alone` leaves its package out."""
        path = self.places.lesson
        top, package = (path.parent, []) if alone else self._package(path)
        folders = dict.fromkeys(map(str, (path.parent, self.places.seen_root, top)))
        folders[str(path.resolve().parent)] = None  # as Python does for a linked file
        if package and (path.parent / f"{package[0]}.py").exists():
            del folders[str(path.parent)]  # net/net.py must not hide the package net
        folders |= dict.fromkeys(map(str, self.places.python_path))
        sys.path[:] = [*folders, *self._search_path]
        self._unload(list(folders))

        name = ".".join([*package, path.stem.replace(".", "_")])
        if name in sys.modules or name in sys.stdlib_module_names:
            name += "_lesson"
        loader = SourceFileLoader(name, str(path))
        spec = importlib.util.spec_from_file_location(name, path, loader=loader)
        assert spec
        return importlib.util.module_from_spec(spec)

    def roots(self) -> dict[str, str]:
        """For each local package or module, the folder from which it was imported."""
        found = {}
        # To touch a module of the host's is to copy the memory that it lies in.
        for name in [name for name in list(sys.modules) if name not in ALWAYS_LOADED]:
            module = sys.modules.get(name)
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if file in self.sources and file != str(self.places.lesson):
                path = Path(file)
                depth = name.count(".") + (1 if path.stem == "__init__" else 0)
                folder = path.parents[min(depth, len(path.parents) - 1)]
                found[name.partition(".")[0]] = self.places.name(folder)
        return found

    def needs_package(self) -> bool:
        return _deepest_relative_import(self.places.lesson) > 0

    def _unload(self, folders: list[str]) -> None:
        """Forget earlier local modules, and those that a local file should shadow."""
        with unwatched():
            local = [file for folder in folders for file in modules_in(Path(folder))]
        files = [file for file in local if not file.endswith("/")]
        names = {module_name(file) for file in files} - ALWAYS_LOADED
        for name in [n for n in sys.modules if n.partition(".")[0] in names]:
            del sys.modules[name]
        self.sources.clear()
        # No finder will hear of these, since they are loaded already.
        for name in {n.partition(".")[0] for n in sys.modules} - ALWAYS_LOADED:
            self.find_spec(name, folders)

    def _is_on_path(self, path: Path) -> bool:
        own = (*filter(is_local, sys.path), str(self.places.project))
        folders = map(_spelt_out, own)
        return any(map(_spelt_out(path).is_relative_to, folders))

    def _package(self, path: Path) -> tuple[Path, list[str]]:
        """The folder above the file's package, and the package's dotted name."""
        depth = _deepest_relative_import(path)
        top, package = path.parent, list[str]()
        while top.name and "." not in top.name:
            self.inputs.note(question(self.places.name(top / "__init__.py"), "kind"))
            if len(package) >= depth and not (top / "__init__.py").exists():
                break
            package.insert(0, top.name)
            top = top.parent
        return top, package


def _read_as(path: Path, text: str) -> None:
    """A traceback, and TorchScript, must read the code that ran."""
    lines = [f"{line}\n" for line in text.split("\n")]
    linecache.cache[str(path)] = (0, None, lines, str(path))


def _spelt_out(path: str | Path) -> Path:
    """Absolute and with no `..`, but with its links left as they are."""
    return Path(os.path.normpath(Path(path).absolute()))


def _deepest_relative_import(path: Path) -> int:
    with unwatched():
        nodes = ast.walk(ast.parse(path.read_bytes(), path))
    return max((n.level for n in nodes if isinstance(n, ast.ImportFrom)), default=0)
