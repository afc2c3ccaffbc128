"""The versions of installed packages, which may change while `serve` runs."""

import contextlib
import functools
import importlib.metadata
import re
import site
from pathlib import Path


@functools.cache
def installed(package: str) -> str | None:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        found = importlib.metadata.distribution(package)
        # `found.version` parses the package's whole README on the way.
        stated = re.search(r"^Version: (.+)", found.read_text("METADATA") or "", re.M)
        return stated[1] if stated else found.version
    return None


def last_install() -> float:
    folders = map(Path, [*site.getsitepackages(), site.getusersitepackages()])
    return max(
        (folder.stat().st_mtime for folder in folders if folder.exists()), default=0
    )
