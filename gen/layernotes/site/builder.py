"""From a course to a site: runs what must run, and writes what has changed."""

from collections.abc import Iterator
from dataclasses import replace

from layernotes.cache import Cache
from layernotes.course.course import Course, Macros, name_key
from layernotes.faults import Fault
from layernotes.pages import html
from layernotes.pages.addresses import Addresses
from layernotes.pages.context import SiteContext
from layernotes.pages.glossary import glossary_page
from layernotes.pages.host import Host
from layernotes.pages.maths import BadFormula, Typesetter
from layernotes.pages.overviews import bug_index, stand_in
from layernotes.pages.page import Page
from layernotes.pages.practice import practice_page
from layernotes.runner.options import RunOptions
from layernotes.runner.result import Result
from layernotes.runner.runner import Runner
from layernotes.site.libraries import Libraries
from layernotes.site.projects import project_page
from layernotes.site.site import Site
from layernotes.site.store import PageStore, StoredPage
from layernotes.snapshot import Snapshot

RUNNING_AGAIN = "running again"  # the status of a page from before an edit


class Builder:
    """Lives as long as `serve` does. A site's files last until it is closed."""

    def __init__(self, options: RunOptions) -> None:
        self.cache = Cache()
        self.runner = Runner(self.cache, options)
        self.store = PageStore(self.cache)
        self.libraries = Libraries(self.cache)

    def build(
        self,
        course: Course,
        addresses: Addresses,
        host: Host,
        patience: float | None = None,
    ) -> Site:
        site = Site(course, addresses, self.cache, self.libraries)
        files = Snapshot(course.root)
        names = {
            name_key(each.name): [each.name, each.title] for each in course.lessons
        }
        context = SiteContext(
            addresses,
            names,
            course.terms,
            site.glossary_page,
            host,
            self.libraries.lack,
            course.overview,
            _checked(course.macros),
        )
        for result in self.runner.results(course.lessons, files, patience, warm_up):
            site.lessons[result.lesson.name] = self._page(result, context, files)
        return self._finish(site)

    def failed(self, course: Course, addresses: Addresses, fault: Fault) -> Site:
        """A site in which each lesson's page shows a fault of the whole course."""
        site = Site(course, addresses, self.cache, self.libraries)
        for lesson in course.lessons:
            result = Result(lesson, "failed", problems=fault.problems)
            site.lessons[lesson.name] = self._stand_in(result, addresses)
        return self._finish(site)

    def close(self) -> None:
        self.runner.close()
        self.store.close()
        self.cache.prune()

    def _page(
        self, result: Result, context: SiteContext, files: Snapshot
    ) -> StoredPage:
        if result.state == "done":
            try:
                return self.store.lesson(result, context, files)
            except Fault as fault:
                result = Result(result.lesson, "failed", problems=fault.problems)
        elif result.state == "running":
            last = self.store.last(result.lesson.name)
            if last and last.page.path == context.addresses.page(result.lesson.name):
                return _outdated(last, files)
        return self._stand_in(result, context.addresses)

    def _stand_in(self, result: Result, addresses: Addresses) -> StoredPage:
        page = stand_in(result.lesson, result.state, result.problems, addresses)
        problems = result.problems if result.state == "failed" else ()
        return self.store.put(page, problems)

    def _finish(self, site: Site) -> Site:
        site.lessons = {x.name: site.lessons[x.name] for x in site.course.lessons}
        site.indexes = [self.store.put(page) for page in _indexes(site)]
        self.store.keep_only(site.pages)
        return site


def warm_up(new_diagrams: bool) -> None:
    """Load what draws and writes, while the workers are still importing torch."""
    from layernotes.charts import drawing
    from layernotes.diagram import layout
    from layernotes.pages import lesson  # noqa: F401

    drawing.warm_up()
    html.warm_up()
    if new_diagrams:  # most edits leave a diagram alone, and this slows that import
        layout.warm_up()


def _checked(macros: Macros | None) -> str:
    if not macros:
        return ""
    try:
        Typesetter(macros.latex)
    except BadFormula as error:
        raise Fault.at(macros.file, macros.line, f"macros: {error}") from None
    return macros.latex


def _outdated(last: StoredPage, files: Snapshot) -> StoredPage:
    """A lesson's last page stays up while it runs, so its author can read on."""
    card = last.page.card.model_copy(update={"status": RUNNING_AGAIN})
    pictures = {
        target: name
        for target, name in last.page.pictures.items()
        if (files.root / name).is_file()
    }
    changes = {"card": card, "pictures": pictures, "warnings": [], "links": []}
    return replace(last, page=last.page.model_copy(update=changes))


def _indexes(site: Site) -> Iterator[Page]:
    for project in site.course.projects:
        yield project_page(site, project)
    if site.has_bugs:
        yield practice_page(site.practice_page, site.course, site.cards, site.addresses)
        yield bug_index(site.bug_index_page, site.course, site.cards, site.addresses)
    if site.glossary:
        yield glossary_page(site.glossary_page, site.glossary, site.addresses)
