"""Under `serve`: never wait long, and rebuild when a slow lesson's results arrive."""

from collections.abc import Callable

from mkdocs.livereload import LiveReloadServer

from layernotes.course.course import Course
from layernotes.faults import Fault
from layernotes.pages.addresses import Addresses
from layernotes.plugin import reuse
from layernotes.runner.launcher import launcher
from layernotes.site.builder import Builder, warm_up
from layernotes.site.site import Site

PATIENCE = 1.5  # seconds that a rebuild waits for a lesson, before it says "running"
POLL_SECONDS = 0.1
SETTLE_SECONDS = 0.02


class Session:
    def __init__(self) -> None:
        self._server: LiveReloadServer | None = None
        self._course: Course | None = None  # the last that could be read
        self._missed_result = False
        self.pages = reuse.RenderedPages()
        self.themed = reuse.ThemedPages()
        self.search = reuse.SearchEntries()
        launcher.warm_up()  # so that the first edit does not wait for torch

    def build(
        self, builder: Builder, read: Callable[[], Course], addresses: Addresses
    ) -> Site:
        builder.runner.on_late_result = self._ask_for_rebuild
        try:
            self._course = read()
        except Fault as fault:
            if not self._course:
                raise
            # A rebuild that raises leaves MkDocs' server hanging, with nothing to show.
            return builder.failed(self._course, addresses, fault)
        return builder.build(self._course, addresses, PATIENCE if self._server else 0)

    def watch(self, server: LiveReloadServer, site: Site) -> None:
        server.watch(str(site.course.root))
        # MkDocs looks for edits only twice a second.
        for emitter in server.observer.emitters:
            emitter._timeout = POLL_SECONDS
        server.build_delay = SETTLE_SECONDS
        self._server = server
        # For the first edit. Where lessons are running, their results will do this.
        if all(card.status != "running" for card in site.cards.values()):
            warm_up(new_diagrams=True)
        if self._missed_result:
            self._ask_for_rebuild()

    def _ask_for_rebuild(self) -> None:
        self._missed_result = True
        if self._server:  # MkDocs 1.x has no public way to ask
            with self._server._rebuild_cond:
                self._server._want_rebuild = True
                self._server._rebuild_cond.notify_all()
