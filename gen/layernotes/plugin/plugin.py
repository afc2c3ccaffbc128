"""Runs the lessons before MkDocs starts, and hands it their pages."""

import functools
import logging
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from jinja2 import Environment
from mkdocs.config.config_options import ExtraScriptValue
from mkdocs.config.defaults import MkDocsConfig
from mkdocs.exceptions import PluginError
from mkdocs.plugins import CombinedEvent, event_priority
from mkdocs.structure.files import Files
from mkdocs.structure.pages import Page
from mkdocs_gen_files.editor import FilesEditor
from mkdocs_gen_files.plugin import GenFilesPlugin

from layernotes.course.course import Course
from layernotes.faults import Fault, report
from layernotes.pages.page import fill
from layernotes.plugin import (
    finding,
    front_matter,
    internals,
    preview,
    templates,
    theme,
)
from layernotes.plugin.dead_links import LinkChecker
from layernotes.plugin.settings import Settings
from layernotes.site import own_pages, search, statics
from layernotes.site.builder import RUNNING_AGAIN, Builder
from layernotes.site.manifest import write_manifest
from layernotes.site.navigation import with_lessons
from layernotes.site.site import Site
from layernotes.site.store import StoredPage
from layernotes.text import count

if TYPE_CHECKING:
    from mkdocs.livereload import LiveReloadServer

    from layernotes.plugin.live import Session

log = logging.getLogger("mkdocs.plugins.layernotes")
WHAT_A_LESSON_IS = "A lesson defines verify() or experiment(), or has a .md beside it."


class LayernotesPlugin(GenFilesPlugin):
    config: Settings
    config_class = Settings
    supports_multiple_instances = True
    flags: ClassVar[dict[str, Any]] = {}  # from the command line, over mkdocs.yml

    def __init__(self) -> None:
        self.builder: Builder | None = None
        self.session: Session | None = None
        self._silencer = internals.LinkSilencer()

    def on_startup(self, *, command: str, dirty: bool) -> None:
        """With this method, MkDocs keeps one instance for the whole of `serve`."""
        self.session = None
        if command == "serve":
            from layernotes.plugin.live import Session  # a build needs no server

            self.session = Session()

    @event_priority(50)  # before the search plugin, which loads templates
    def on_config(self, config: MkDocsConfig) -> None:
        self.config.update(self.flags)
        if statics.STYLESHEET not in config.extra_css:
            internals.adjust_environments(config.theme, templates.quicken)
            finding.add_templates(config, self.config.search)
            config.extra_css.insert(0, statics.STYLESHEET)
            config.extra_javascript.append(script := ExtraScriptValue(statics.SCRIPT))
            script.type = "module"
            config.markdown_extensions += theme.missing_extensions(
                config.markdown_extensions
            )
        if self.config.skin:
            config.extra_css.insert(1, statics.SKIN)

    def on_pre_build(self, config: MkDocsConfig) -> None:
        """MkDocs empties the site after this, so a failure here leaves it whole."""
        try:
            self.site = self._build(config)
        except Fault as fault:
            raise PluginError(f"\n{fault}") from None
        if not self.site.lessons:
            log.warning(
                f"There are no lessons in {self.config.path()}. {WHAT_A_LESSON_IS}"
            )
        for warning in self.site.warnings:
            log.log(logging.INFO if warning.is_notice else logging.WARNING, warning)
        if self.site.problems:
            log.error(report(self.site.problems))
        self._stored = {stored.page.path: stored for stored in self.site.pages}
        self._own_blocks: dict[str, list[str]] = {}
        if self.session:
            self.session.search.adopt(config)
            self.session.folders.set_aside(self.site, Path(config.site_dir))

    def on_files(self, files: Files, config: MkDocsConfig) -> Files:
        if self.session:
            self.session.folders.put_back(Path(config.site_dir))
        files = super().on_files(files, config)
        root, addresses = self.site.course.root, self.site.addresses
        self.remove_sources(files)
        if not config.nav:
            config.nav = theme.default_nav(files)
        self._generated = tempfile.TemporaryDirectory(prefix="layernotes-")
        with FilesEditor(files, config, self._generated.name) as editor:
            for path, stored in self._stored.items():
                if own := files.get_file_from_path(path):
                    raise PluginError(
                        f"{own.abs_src_path} is in a lesson's place. Set `prefix:`."
                    )
                with editor.open(path, "w") as page:
                    page.write(stored.page.markdown)
                for target, name in stored.page.pictures.items():
                    with (
                        editor.open(target, "wb") as copy,
                        (root / name).open("rb") as original,
                    ):
                        shutil.copyfileobj(original, copy)
        files = editor.files
        for path, source in self._sources_in_repository(config).items():
            files.src_uris[path].edit_uri = source
        self._silencer.start(
            {
                (path, x.path)
                for path, own in self._stored.items()
                for x in own.page.links
            }
        )
        config.nav = with_lessons(config.nav, addresses.prefix, self.site.navigation())
        return files

    def on_page_markdown(
        self, markdown: str, *, page: Page, config: MkDocsConfig, **_: Any
    ) -> str:
        path = page.file.src_uri
        if self.session:
            self.session.pages.adopt(page, config)
        if not page.file.generated_by and own_pages.asks_for_something(markdown):
            filled = own_pages.filled_in(self.site, path, markdown)
            front_matter_lines = page.file.content_string.count("\n") - markdown.count(
                "\n"
            )
            for warning in filled.warnings:
                log.warning(
                    replace(warning, line=(warning.line or 0) + front_matter_lines)
                )
            markdown, self._own_blocks[path] = filled.markdown, filled.blocks
        return markdown

    def on_env(self, env: Environment, *, config: MkDocsConfig, files: Files) -> None:
        self._files = files
        if self.session:
            self.session.themed.adopt(env, config, files)
            self.session.note_pages(files)

    @event_priority(100)  # before plugins that minify or check the HTML
    def on_post_page(self, output: str, *, page: Page, config: MkDocsConfig) -> str:
        path = page.file.src_uri
        content = self._stored.get(path) or self._own_blocks.get(path)
        finish = functools.partial(self._finished, output, content)
        if self.session:
            key = output, content, self.config.skin
            return self.session.finished.of(page, key, finish)
        return finish()

    @event_priority(-50)  # after the search plugin, and before any that copy its index
    def _enrich_search(self, config: MkDocsConfig) -> None:
        search.enrich(Path(config.site_dir), self.site, finding.has_our_search(config))

    @event_priority(-100)
    def _finish(self, config: MkDocsConfig) -> None:
        kept = self.session.folders.names if self.session else ()
        self.site.write_assets(Path(config.site_dir), bool(self.session), kept)
        self._report_dead_links(config)
        if self.session:
            self.session.folders.note_written(self.site, self._files)
        else:
            write_manifest(Path(config.site_dir))
            self.on_shutdown()
        super().on_post_build(config)
        self._generated.cleanup()
        if self.session and (forgiven := internals.forgive_warnings()):
            log.info(f"A strict build would fail, on {count(forgiven, 'warning')}.")

    on_post_build = CombinedEvent(_enrich_search, _finish)

    @event_priority(-100)  # after plugins that expect the server's own `builder`
    def on_serve(self, server: "LiveReloadServer", **_: Any) -> None:
        if self.session:
            self.session.watch(server, self.site)

    def on_build_error(self, *, error: Exception) -> None:
        if not self.session:
            self.on_shutdown()

    def on_shutdown(self) -> None:
        self._silencer.stop()
        if self.builder:
            self.builder.close()
            self.builder = None

    def read_course(self, config: MkDocsConfig) -> Course:
        return front_matter.checked(self.config.course(), config.theme)

    def remove_sources(self, files: Files) -> None:
        """Lessons that live in docs_dir are not pages as they are."""
        models = self.config.path()
        for file in list(files):
            if file.abs_src_path and Path(file.abs_src_path).is_relative_to(models):
                files.remove(file)

    def _build(self, config: MkDocsConfig) -> Site:
        options = self.config.run_options()
        if not self.builder or self.builder.runner.options != options:
            self.on_shutdown()
            self.builder = Builder(options)
        addresses = self.config.addresses(config)
        read, host = functools.partial(self.read_course, config), theme.host(config)
        if self.session:
            return self.session.build(self.builder, read, addresses, host)
        site = self.builder.build(read(), addresses, host)
        if site.problems:  # a notice may well explain one of them
            raise Fault(*site.course.notices, *site.problems)
        return site

    def _finished(self, html: str, content: StoredPage | list[str] | None) -> str:
        """`content` is one of our pages, or the blocks of one of the author's."""
        is_outdated = False
        if isinstance(content, StoredPage):
            html = theme.mend_tables(fill(html, content.blocks()))
            is_outdated = content.page.card.status == RUNNING_AGAIN
        elif content:
            html = fill(html, content)
        if self.session:
            html = preview.dressed(html, is_outdated)
        return theme.mend(html) if self.config.skin else html

    def _report_dead_links(self, config: MkDocsConfig) -> None:
        is_alone = self.config.path().is_file()
        folder, known = (
            Path(config.site_dir),
            self.session.anchors if self.session else {},
        )
        checker = LinkChecker(self.site, self._files, folder, is_alone, known)
        for problem in checker.problems():
            log.log(config.validation.links.not_found, problem)

    def _sources_in_repository(self, config: MkDocsConfig) -> dict[str, str]:
        """Where a page's edit link leads, from docs_dir."""
        return {
            self.site.addresses.page(lesson.name): Path(
                os.path.relpath((lesson.sidecar or lesson).path, config.docs_dir)
            ).as_posix()
            for lesson in self.site.course.lessons
        }
