"""Where things are in the site, and how one page links to another."""

import functools
import posixpath
from dataclasses import dataclass
from urllib.parse import quote, urlsplit

INDEX_NAMES = ("index", "README")  # MkDocs takes these for their folder's own page


@dataclass(frozen=True)
class Addresses:
    prefix: str = "lessons"
    directory_urls: bool = True
    index_pages: bool = False  # rope/index.md for rope.md, at the same URL
    mirror: str = ""  # serves models' weights, under their publishers' paths
    on_github: str = ""  # owner/name/blob/branch, if that holds the site

    def folder(self, name: str) -> str:
        """Where a lesson's record and charts go."""
        return posixpath.join(self.prefix, name)

    def page(self, name: str) -> str:
        is_index = self.index_pages or posixpath.basename(name) in INDEX_NAMES
        return self.folder(name) + ("/index.md" if is_index else ".md")

    def href(self, page: str, target: str) -> str:
        """A link for HTML, from a Markdown page to another page or a file."""
        return _link(posixpath.dirname(self._url(page)), self._url(target))

    def weights(self, url: str) -> str:
        """Where a reader fetches a model's published file."""
        return self.mirror.rstrip("/") + urlsplit(url).path if self.mirror else url

    def in_colab(self, notebook: str) -> str:
        """Colab opens a notebook from a GitHub repository, and from no site."""
        path = quote(f"{self.on_github}/{notebook}")
        return self.on_github and f"https://colab.research.google.com/github/{path}"

    def _url(self, path: str) -> str:
        if not path.endswith(".md"):
            return path
        folder, stem = posixpath.split(path.removesuffix(".md"))
        if stem in INDEX_NAMES:
            return posixpath.join(folder, "" if self.directory_urls else "index.html")
        return posixpath.join(folder, stem) + ("/" if self.directory_urls else ".html")


@functools.lru_cache(maxsize=4096)
def _link(start: str, end: str) -> str:
    link = posixpath.relpath(f"/{end}", f"/{start}")
    is_folder = not end or end.endswith("/")
    return quote(f"{link}/" if is_folder else link)
