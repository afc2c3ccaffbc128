"""Under `serve`: spares MkDocs the work on pages that have not changed."""

import functools
import logging
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jinja2
import markdown.extensions
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page
from mkdocs.utils import CountHandler

from layernotes.cache import digest

RENDERED = ("content", "toc", "_title_from_render", "present_anchor_ids")
BUILT_IN = {found.name for found in pkgutil.iter_modules(markdown.extensions.__path__)}
READ_FILES = ("pymdownx.b64", "pymdownx.snippets")
KNOWN_PLUGINS = ("layernotes", "search", "material/search")
Render = Callable[[MkDocsConfig, Files], None]


@dataclass(frozen=True)
class Rendered:
    key: str
    attributes: dict[str, Any]
    anchor_links: dict[str, dict[str, str]]  # by path, since files are made anew


class RenderedPages:
    """Each is good until the page's text, the settings or a path changes."""

    def __init__(self) -> None:
        self._pages: dict[str, Rendered] = {}

    def adopt(self, page: Page, config: MkDocsConfig) -> None:
        if all(map(_needs_only_the_text, config.markdown_extensions)):
            page.render = functools.partial(self._render, page, page.render)  # type: ignore[method-assign]

    def _render(
        self, page: Page, render: Render, config: MkDocsConfig, files: Files
    ) -> None:
        path = page.file.src_uri
        settings = [config.markdown_extensions, config.mdx_configs, config.validation]
        paths = [(file.src_uri, file.url, file.inclusion.value) for file in files]
        key = digest(page.markdown, settings, paths)
        if (last := self._pages.get(path)) and last.key == key:
            vars(page).update(last.attributes)
            links = last.anchor_links.items()
            page.links_to_anchors = {files.src_uris[to]: found for to, found in links}
            return
        log = logging.getLogger("mkdocs")
        log.addHandler(complaints := CountHandler())
        try:
            render(config, files)
        finally:
            log.removeHandler(complaints)
        if complaints.get_counts():  # a broken link is reported until it is mended
            return
        self._pages[path] = Rendered(
            key,
            {name: getattr(page, name) for name in RENDERED},
            {to.src_uri: found for to, found in (page.links_to_anchors or {}).items()},
        )


class ThemedPages:
    """Each is good until its own content, the settings or any page's label changes."""

    def __init__(self) -> None:
        self._pages: dict[str, tuple[str, str]] = {}

    def adopt(
        self, env: jinja2.Environment, config: MkDocsConfig, files: Files
    ) -> None:
        if not _is_stock_material(config):
            return
        kept, surroundings = self._pages, _what_every_page_shows(config, files)

        class Template(jinja2.Template):
            def render(self, context: dict[str, Any]) -> str:
                if not (page := context.get("page")):
                    return super().render(context)
                key = digest(surroundings, page.content, str(page.toc), page.edit_url)
                path = page.file.src_uri
                if path not in kept or kept[path][0] != key:
                    kept[path] = key, super().render(context)
                return kept[path][1]

        env.template_class = Template


class SearchEntries:
    """Material's search parses every page's HTML again, in Python."""

    def __init__(self) -> None:
        self._pages: dict[str, tuple[str, list[Any]]] = {}

    def adopt(self, config: MkDocsConfig) -> None:
        search = config.plugins.get("material/search")
        if not (index := getattr(search, "search_index", None)):
            return
        parse = index.add_entry_from_context

        def add(page: Page) -> None:
            key = digest(page.content, page.title, page.url, repr(page.meta))
            last_key, entries = self._pages.get(page.file.src_uri, ("", []))
            if key == last_key:
                index.entries += entries
            else:
                start = len(index.entries)
                parse(page)
                self._pages[page.file.src_uri] = key, index.entries[start:]

        index.add_entry_from_context = add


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
