"""All that we use of MkDocs, Material and watchdog which they do not promise to keep.

Each of these has a test in tests/plugin/test_internals.py, so an upgrade that takes
one away fails there by name.
"""

import functools
import logging
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import jinja2
import mkdocs
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page
from mkdocs.theme import Theme
from mkdocs.utils import CountHandler

if TYPE_CHECKING:
    from mkdocs.livereload import LiveReloadServer

# ProperDocs answers to `import mkdocs`, but logs under its own name.
MKDOCS_LOG = logging.getLogger(mkdocs.__name__)
PAGES_LOG = MKDOCS_LOG.getChild("structure.pages")
ABOUT_A_LINK = re.compile(r"Doc file '(.*?)' contains [a-z ]*link '(.*?)(?:[?#]|', )")
SET_BY_RENDER = ("content", "toc", "_title_from_render", "present_anchor_ids")
Render = Callable[[MkDocsConfig, Files], None]
SearchEntries = list[dict[str, Any]]


def ask_for_rebuild(server: "LiveReloadServer") -> None:
    with server._rebuild_cond:
        server._want_rebuild = True
        server._rebuild_cond.notify_all()


def set_poll_interval(server: "LiveReloadServer", seconds: float) -> None:
    """How often the folders that are watched so far are searched for edits."""
    for emitter in server.observer.emitters:
        emitter._timeout = seconds


def set_folder_lister(
    server: "LiveReloadServer", lister: Callable[[Any], Iterator[os.DirEntry[str]]]
) -> None:
    """What lists a folder, for those watched so far. The stock one follows any link."""
    from watchdog.utils.dirsnapshot import DirectorySnapshot

    for emitter in server.observer.emitters:
        emitter._take_snapshot = functools.partial(  # type: ignore[attr-defined]
            DirectorySnapshot,
            emitter.watch.path,
            recursive=emitter.watch.is_recursive,
            listdir=lister,
        )


class LinkSilencer(logging.Filter):
    """Keeps MkDocs from judging the links that we judge, with their lines, later."""

    def start(self, links: set[tuple[str, str]]) -> None:
        """Each is a page's path, and the path in the link."""
        self._links = links
        PAGES_LOG.addFilter(self)

    def stop(self) -> None:
        PAGES_LOG.removeFilter(self)

    def filter(self, record: logging.LogRecord) -> bool:
        found = ABOUT_A_LINK.match(record.getMessage())
        return not found or found.groups() not in self._links


def forgive_warnings() -> int:
    """Lets the strict build under way end well, and says how many it had counted."""
    forgiven = 0
    for handler in MKDOCS_LOG.handlers:
        if isinstance(handler, CountHandler):
            forgiven += sum(handler.counts.values())
            handler.counts.clear()
    return forgiven


@dataclass(frozen=True)
class Rendering:
    """All that `Page.render` leaves on a page."""

    attributes: dict[str, Any]
    anchor_links: dict[str, dict[str, str]]  # by path, since files are made anew

    @classmethod
    def of(cls, page: Page) -> Self:
        return cls(
            {name: getattr(page, name) for name in SET_BY_RENDER},
            {to.src_uri: found for to, found in (page.links_to_anchors or {}).items()},
        )

    def restore(self, page: Page, files: Files) -> None:
        vars(page).update(self.attributes)
        links = self.anchor_links.items()
        page.links_to_anchors = {files.src_uris[to]: found for to, found in links}


def wrap_render(
    page: Page, wrapper: Callable[[Page, Render, MkDocsConfig, Files], None]
) -> None:
    """No event lets a plugin skip the conversion of a page's Markdown."""
    page.render = functools.partial(wrapper, page, page.render)  # type: ignore[method-assign]


def adjust_environments(
    theme: Theme, adjust: Callable[[jinja2.Environment], None]
) -> None:
    """The `env` event comes too late: by then, templates have been listed and read."""
    plain = theme.get_env

    def get_env() -> jinja2.Environment:
        adjust(env := plain())
        return env

    theme.get_env = get_env  # type: ignore[method-assign]


def wrap_search_parser(
    config: MkDocsConfig,
    wrapper: Callable[[Page, Callable[[], SearchEntries]], SearchEntries],
) -> None:
    """`wrapper` gives a page's entries in Material's index, and may have it parsed."""
    search = config.plugins.get("material/search")
    if not (index := getattr(search, "search_index", None)):
        return
    add_entries = index.add_entry_from_context

    def add(page: Page) -> None:
        start = len(index.entries)

        def parse() -> SearchEntries:
            add_entries(page)
            return index.entries[start:]

        index.entries[start:] = wrapper(page, parse)

    index.add_entry_from_context = add
