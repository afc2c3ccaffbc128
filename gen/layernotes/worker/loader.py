"""Imports the author's files: from source, with probes, and with a bug if asked."""

import ast
import functools
import importlib
import importlib.util
import linecache
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from layernotes.cache import digest_bytes, relative
from layernotes.job import Patch
from layernotes.record import Place
from layernotes.worker.inputs import InputLog, is_local
from layernotes.worker.instrument import Instrument


@dataclass
class Source:
    name: str  # relative to the models folder
    lines: list[str]
    statements: list[tuple[int, int]]  # first and last line of each simple statement
    imports: set[str]
    has_subclass: bool

    def place(self, line: int) -> Place:
        """The whole statement that a line is part of."""
        around = (span for span in self.statements if span[0] <= line <= span[1])
        first, last = next(around, (line, line))
        return Place(file=self.name, line=first, last_line=last)


class Importer:
    """A finder on `sys.meta_path` that takes over for local files."""

    def __init__(self, root: Path, inputs: InputLog) -> None:
        self.root, self.inputs = root, inputs
        self.sources: dict[str, Source] = {}  # by the file name that frames carry
        self.patch: Patch | None = None
        self._modules: set[str] = set()
        self._search_path = list(sys.path)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and not is_local(spec.origin):
            return spec
        # A file that appears in any of these places would change the answer.
        leaf = name.rpartition(".")[2]
        for folder in filter(is_local, sys.path if path is None else path):
            for file in (f"{leaf}.py", f"{leaf}/__init__.py"):
                if (spec or _asked_by_author()) and not Path(folder, file).exists():
                    self.inputs.note(Path(folder, file).absolute())
        if spec and spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.origin, self)
            self._modules.add(name)
        return spec

    def compile(self, path: Path) -> CodeType:
        content = path.read_bytes()
        self.inputs.note(path, digest_bytes(content))
        name = relative(path, self.root)
        text = importlib.util.decode_source(content)
        if self.patch and self.patch.file == name:
            text = text.replace(self.patch.find, self.patch.replace)
        if self.patch:  # a traceback should quote the code that ran
            lines = [f"{line}\n" for line in text.split("\n")]
            linecache.cache[str(path)] = (0, None, lines, str(path))
        self.sources[str(path)], code = _compile(path, name, text)
        return code

    def prepare(self, path: Path) -> tuple[ModuleType, CodeType]:
        """A lesson's module, registered but not run, with no local module loaded."""
        for name in self._modules:
            sys.modules.pop(name, None)
        top, package = self._package(path)
        folders = dict.fromkeys(map(str, (path.parent, self.root, top)))
        if package and (path.parent / f"{package[0]}.py").exists():
            del folders[str(path.parent)]  # net/net.py must not hide the package net
        sys.path[:] = [*folders, *self._search_path]

        name = ".".join([*package, path.stem.replace(".", "_")])
        if name in sys.modules or name in sys.stdlib_module_names:
            name += "_lesson"
        spec = importlib.util.spec_from_file_location(
            name, path, loader=_Loader(name, str(path), self)
        )
        assert spec
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        self._modules.add(name)
        return module, self.compile(path)

    def _package(self, path: Path) -> tuple[Path, list[str]]:
        """The folder above the file's package, and the package's dotted name."""
        depth = _deepest_relative_import(path)
        top, package = path.parent, list[str]()
        while top.name and "." not in top.name:
            self.inputs.note(top / "__init__.py")
            if len(package) >= depth and not (top / "__init__.py").exists():
                break
            package.insert(0, top.name)
            top = top.parent
        return top, package


class _Loader(SourceFileLoader):
    def __init__(self, name: str, path: str, importer: Importer) -> None:
        super().__init__(name, path)
        self.importer = importer

    def get_code(self, fullname: str | None) -> CodeType:
        return self.importer.compile(Path(self.path))


def _asked_by_author() -> bool:
    frame = sys._getframe(2)
    while frame.f_back and "importlib" in frame.f_code.co_filename:
        frame = frame.f_back
    return is_local(frame.f_code.co_filename)


@functools.cache  # each known bug loads every local file again
def _compile(path: Path, name: str, text: str) -> tuple[Source, CodeType]:
    tree = ast.parse(text, path)
    source = _describe(name, text.split("\n"), tree)
    tree = ast.fix_missing_locations(Instrument(name).visit(tree))
    return source, compile(tree, path, "exec", dont_inherit=True, optimize=0)


@functools.cache
def _deepest_relative_import(path: Path) -> int:
    nodes = ast.walk(ast.parse(path.read_bytes(), path))
    return max((n.level for n in nodes if isinstance(n, ast.ImportFrom)), default=0)


def _describe(name: str, lines: list[str], tree: ast.Module) -> Source:
    source = Source(name, lines, [], set(), has_subclass=False)
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt) and not hasattr(node, "body"):
            source.statements.append((node.lineno, node.end_lineno or node.lineno))
        if isinstance(node, ast.Import):
            source.imports |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            source.imports.add(node.module)
        elif isinstance(node, ast.ClassDef) and node.bases:
            source.has_subclass = True
    return source
