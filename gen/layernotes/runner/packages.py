"""The versions of installed packages, which may change while `serve` runs."""

import contextlib
import functools
import importlib.metadata
import site
from pathlib import Path


@functools.cache
def installed(package: str) -> str | None:
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        return importlib.metadata.version(package)
    return None


def last_install() -> float:
    folders = map(Path, [*site.getsitepackages(), site.getusersitepackages()])
    return max(
        (folder.stat().st_mtime for folder in folders if folder.exists()), default=0
    )
