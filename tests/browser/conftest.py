import functools
import os
import shutil
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from publisher import publishing
from support import Project, hosting

pytest.register_assert_rewrite("browser.paper", "browser.playing", "browser.screen")
expect.set_options(timeout=30_000)  # the machine may be busy with a build
# Some scripts load after the page, and until then no key reaches their controls.
CONTROLS_WORK = """() =>
    !document.querySelector(":is(.ln-inputs:enabled, .ln-deal) [disabled]")
    && (!document.querySelector(".ln-mechanical > figcaption")
        || Boolean(customElements.get("ln-mechanism")))"""


@pytest.fixture(scope="module")
def launch():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "Chromium is not installed"
        )
    with sync_playwright() as playwright:
        # With no graphics card, one is imitated, at more cost than drawing without it.
        flags = ["--disable-background-networking", "--disable-gpu"]
        yield functools.partial(
            playwright.chromium.launch, executable_path=chromium, args=flags
        )


@pytest.fixture(scope="module")
def browser(launch):
    return launch()


@pytest.fixture(scope="module")
def window(browser):
    """One for each set of options, since a window costs five times what a tab does."""

    @functools.cache
    def with_options(**options):
        context = browser.new_context(**options)
        context.add_init_script("try { localStorage.clear() } catch {}")
        context.new_page()  # keeps it open
        return context

    return with_options


@pytest.fixture
def visit(window):
    """Opens a page. Any error there, or request to another host, fails the test."""
    pages, trouble = [], []

    def open_page(url, width=1280, height=900, **options):
        pages.append(page := window(**options).new_page())
        page.set_viewport_size({"width": width, "height": height})
        host = "/".join(url.split("/")[:3]) + "/"

        def refuse(route):
            trouble.append(route.request.url)
            route.abort()

        page.route(lambda address: not address.startswith(host), refuse)
        page.on("pageerror", trouble.append)
        page.on(
            "console", lambda said: said.type == "error" and trouble.append(said.text)
        )
        page.goto(url)
        if options.get("java_script_enabled", True):
            page.wait_for_function(CONTROLS_WORK)
        return page

    yield open_page
    found = list(trouble)
    for page in pages:
        page.close()
    assert found == []


@pytest.fixture(scope="module")
def site(course_site):
    with hosting(course_site) as url:
        yield url


@pytest.fixture(scope="module")
def weights():
    """SmolLM2's file, from this machine."""
    from common.smollm2 import typed_text

    model = typed_text()["model"]
    with publishing(model["file"], model["url"]) as publisher:
        yield publisher


def new_project(tmp_path_factory, lessons):
    project = Project(tmp_path_factory.mktemp(lessons))
    project.call("new", ".")
    shutil.rmtree(project.root / "models")
    shutil.copytree(Path(__file__).parent / lessons, project.root / "models")
    return project


def build_as(project, name, **settings):
    settings |= {"INHERIT": "mkdocs.yml", "site_dir": f"site/{name}"}
    project.write({"own.yml": yaml.dump(settings)})
    cache = {"LAYERNOTES_CACHE": str(project.root / "cache")}
    arguments = ["build", "--strict", "--config-file", "own.yml"]
    project.shell("mkdocs", *arguments, env=os.environ | cache)


@pytest.fixture(scope="session")
def small_sites(tmp_path_factory):
    """The lessons in notes/, as they come and with Material's instant navigation."""
    project = new_project(tmp_path_factory, "notes")
    with hosting(project.site) as url:
        for name, features in [("plain", []), ("instant", ["navigation.instant"])]:
            build_as(project, name, site_url=url + name, theme={"features": features})
        yield {name: f"{url}{name}/lessons/mixer/" for name in ("plain", "instant")}


@pytest.fixture
def mixer(small_sites):
    return small_sites["plain"]


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """The lesson in awkward/, with our skin and on Material as it comes."""
    project = new_project(tmp_path_factory, "awkward")
    with hosting(project.site) as url:
        for name, skin in [("skin", True), ("bare", False)]:
            build_as(project, name, plugins=["search", {"layernotes": {"skin": skin}}])
        yield {name: f"{url}{name}/lessons/large/" for name in ("skin", "bare")}


@pytest.fixture(scope="session")
def live_project(tmp_path_factory):
    """The lessons in live/, with instant navigation, and the address of the first."""
    project = new_project(tmp_path_factory, "live")
    with hosting(project.site) as url:
        theme = {"features": ["navigation.instant"]}
        build_as(project, "live", site_url=f"{url}live", theme=theme)
        yield project, f"{url}live/lessons/heat/"
