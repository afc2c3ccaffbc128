"""What a session puts off during a rebuild, it takes up again."""

import gc
import threading
import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from mkdocs.livereload import LiveReloadServer

from layernotes.plugin import live
from support import eventually


@pytest.fixture
def watching(tmp_path):
    """Gives a server whose rebuild is `build`, and which watches `tmp_path`."""
    servers = []

    def start(build):
        servers.append(server := LiveReloadServer(build, "127.0.0.1", 0, tmp_path))
        cards = {"a": SimpleNamespace(status="running")}
        site = SimpleNamespace(course=SimpleNamespace(root=tmp_path), cards=cards)
        live.Session().watch(server, site)
        server.observer.start()
        return server

    yield start
    for server in servers:
        server.observer.stop()
        server.server_close()
    eventually(gc.isenabled)


def test_a_save_during_a_rebuild_is_noticed_after_it(watching, tmp_path):
    noticed, meanwhile = threading.Event(), []

    def build():
        time.sleep(live.POLL_SECONDS)  # for a search that had begun to end
        (tmp_path / "a.md").write_text("Saved", "utf-8")
        meanwhile.append(noticed.wait(5 * live.POLL_SECONDS))

    server = watching(build)
    [emitter] = server.observer.emitters
    handler = Mock(dispatch=lambda _: noticed.set())
    server.observer.add_handler_for_watch(handler, emitter.watch)
    server.builder()
    assert meanwhile == [False]
    assert noticed.wait(60)


def test_garbage_is_collected_again_after_a_rebuild_that_fails(watching):
    meanwhile = []

    def build():
        meanwhile.append(gc.isenabled())
        raise ValueError("no such setting")

    watching(build).builder()
    assert meanwhile == [False]
    eventually(gc.isenabled)
