"""Under `serve`: spares MkDocs the work on pages that have not changed."""

import functools
import pkgutil
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import jinja2
import markdown.extensions
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page
from mkdocs.utils import CountHandler

from layernotes.cache import digest
from layernotes.plugin import internals

BUILT_IN = {found.name for found in pkgutil.iter_modules(markdown.extensions.__path__)}
READ_FILES = ("pymdownx.b64", "pymdownx.snippets")
KNOWN_PLUGINS = ("layernotes", "search", "material/search")
Key = tuple[object, ...]  # all that a result depends on
T = TypeVar("T")


class PerPage(Generic[T]):
    """One result for each page, which is made again when its key changes."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Key, T]] = {}

    def of(self, page: Page, key: Key, make: Callable[[], T]) -> T:
        path = page.file.src_uri
        if path not in self._kept or self._kept[path][0] != key:
            self._kept[path] = key, make()
        return self._kept[path][1]


class RenderedPages:
    """Each is good until the page's text, the settings or a path changes."""

    def __init__(self) -> None:
        self._pages: dict[str, tuple[Key, internals.Rendering]] = {}
        self._files: Files | None = None
        self._surroundings = ""

    def adopt(self, page: Page, config: MkDocsConfig) -> None:
        if all(map(_needs_only_the_text, config.markdown_extensions)):
            internals.wrap_render(page, self._render)

    def _render(
        self, page: Page, render: internals.Render, config: MkDocsConfig, files: Files
    ) -> None:
        path = page.file.src_uri
        if files is not self._files:  # each build has its own
            paths = [(file.src_uri, file.url, file.inclusion.value) for file in files]
            settings = config.markdown_extensions, config.mdx_configs, config.validation
            self._files, self._surroundings = files, digest(settings, paths)
        key = page.markdown, self._surroundings
        if path in self._pages and self._pages[path][0] == key:
            self._pages[path][1].restore(page, files)
            return
        internals.MKDOCS_LOG.addHandler(complaints := CountHandler())
        try:
            render(config, files)
        finally:
            internals.MKDOCS_LOG.removeHandler(complaints)
        if complaints.get_counts():  # a broken link is reported until it is mended
            return
        self._pages[path] = key, internals.Rendering.of(page)


class ThemedPages:
    """Each is good until its own content, the settings or any page's label changes."""

    def __init__(self) -> None:
        self._pages = PerPage[str]()

    def adopt(
        self, env: jinja2.Environment, config: MkDocsConfig, files: Files
    ) -> None:
        if not _is_stock_material(config):
            return
        kept, surroundings = self._pages, _what_every_page_shows(config, files)

        class Template(jinja2.Template):
            def render(self, context: dict[str, Any]) -> str:
                render = functools.partial(super().render, context)
                if not (page := context.get("page")):
                    return render()
                key = surroundings, page.content, str(page.toc), page.edit_url
                return kept.of(page, key, render)

        env.template_class = Template


class SearchEntries:
    """Material's search parses every page's HTML again, in Python."""

    def __init__(self) -> None:
        self._pages = PerPage[internals.SearchEntries]()

    def adopt(self, config: MkDocsConfig) -> None:
        internals.wrap_search_parser(config, self._entries)

    def _entries(
        self, page: Page, parse: Callable[[], internals.SearchEntries]
    ) -> internals.SearchEntries:
        key = page.content, page.title, page.url, repr(page.meta)
        return self._pages.of(page, key, parse)


def _is_stock_material(config: MkDocsConfig) -> bool:
    """Other templates, or other plugins, may put anything on a page."""
    plugins = (name.partition(" #")[0] for name in config.plugins)
    is_stock = config.theme.name == "material" and not config.theme.custom_dir
    return is_stock and all(name in KNOWN_PLUGINS for name in plugins)


def _what_every_page_shows(config: MkDocsConfig, files: Files) -> str:
    plugins = {name: plugin.config for name, plugin in config.plugins.items()}
    pages = (file.page for file in files if file.page)
    labels = [(page.url, page.title, page.meta) for page in pages]
    return digest(repr([dict(config, plugins=plugins), labels]))


def _needs_only_the_text(extension: Any) -> bool:
    """Another plugin's extension may read files, or collect things as it goes."""
    if not isinstance(extension, str) or extension in READ_FILES:
        return False
    name = extension.removeprefix("markdown.extensions.")
    return name in BUILT_IN or name.startswith("pymdownx.")
