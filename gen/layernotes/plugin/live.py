"""Under `serve`: never wait long, and rebuild when a slow lesson's results arrive."""

import functools
import gc
import os
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from mkdocs.livereload import LiveReloadServer
from mkdocs.structure.files import Files

from layernotes.course.course import Course
from layernotes.course.folders import entries
from layernotes.faults import Fault
from layernotes.pages.addresses import Addresses
from layernotes.pages.host import Host
from layernotes.plugin import internals, preview, reuse
from layernotes.plugin.dead_links import Anchors
from layernotes.plugin.kept_folders import KeptFolders
from layernotes.runner.launcher import launcher
from layernotes.site.builder import Builder, warm_up
from layernotes.site.site import Site

PATIENCE = 1.5  # seconds that a rebuild waits for a lesson, before it says "running"
POLL_SECONDS = 0.1  # MkDocs looks for edits only twice a second
LULL_SECONDS = 0.2  # after a rebuild, by when a browser has its page
SETTLE_SECONDS = 0.005  # one search reports all that it found at once


class Session:
    def __init__(self) -> None:
        self._server: LiveReloadServer | None = None
        self._course: Course | None = None  # the last that could be read
        self._missed_result = False
        self._watched: list[Path] = []  # beside the models folder
        self._written: set[Path] = set()  # each page that a browser may have open
        self._building = threading.Lock()
        self.pages = reuse.RenderedPages()
        self.themed = reuse.ThemedPages()
        self.search = reuse.SearchEntries()
        self.finished = reuse.PerPage[str]()
        self.folders = KeptFolders()
        self.anchors: Anchors = {}
        launcher.warm_up()  # so that the first edit does not wait for torch

    def build(
        self,
        builder: Builder,
        read: Callable[[], Course],
        addresses: Addresses,
        host: Host,
    ) -> Site:
        builder.runner.on_late_result = self._ask_for_rebuild
        try:
            self._course = read()
        except Fault as fault:
            if not self._course:
                raise
            return builder.failed(self._course, addresses, fault)
        patience = PATIENCE if self._server else 0
        site = builder.build(self._course, addresses, host, patience)
        pages = (stored.page for stored in site.pages)
        modules = (site.course.root / name for page in pages for name in page.modules)
        self._watch_too([*builder.runner.options.import_folders, *modules])
        return site

    def note_pages(self, files: Files) -> None:
        pages = files.documentation_pages()
        self._written.update(Path(page.abs_dest_path) for page in pages)

    def watch(self, server: LiveReloadServer, site: Site) -> None:
        server.watch(str(site.course.root))
        internals.set_poll_interval(server, POLL_SECONDS)
        internals.set_folder_lister(server, self._entries)
        server.build_delay = SETTLE_SECONDS
        server.builder = functools.partial(self._rebuild, server.builder)
        self._server = server
        for path in self._watched:
            server.watch(str(path))
        # For the first edit. Where lessons are running, their results will do this.
        if all(card.status != "running" for card in site.cards.values()):
            warm_up(new_diagrams=True)
        if self._missed_result:
            self._ask_for_rebuild()

    def _rebuild(self, build: Callable[[], None]) -> None:
        """Looking for garbage takes a fifth of a rebuild, so it waits for a lull."""
        gc.disable()
        try:
            with self._building:
                preview.rebuild_or_explain(build, self._written)
        finally:
            threading.Timer(LULL_SECONDS, gc.enable).start()

    def _entries(self, folder: str) -> Iterator[os.DirEntry[str]]:
        """The search for edits waits for a rebuild, which it would only slow."""
        with self._building:
            return entries(folder)

    def _watch_too(self, paths: list[Path]) -> None:
        for path in (Path(os.path.normpath(each)) for each in paths):
            if not any(map(path.is_relative_to, self._watched)):
                self._watched.append(path)
                if self._server:
                    self._server.watch(str(path))

    def _ask_for_rebuild(self) -> None:
        self._missed_result = True
        if self._server:
            internals.ask_for_rebuild(self._server)
