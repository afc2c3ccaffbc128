"""The lessons that every tool in the benchmark builds, and a way to time a command."""

import os
import random
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

sys.path.append(str(Path(__file__).parent.parent))
from support import BIN, REPOSITORY, eventually, fetch

SILENT = {"stderr": subprocess.DEVNULL}
QUIET = {"NO_MKDOCS_2_WARNING": "1", "DISABLE_MKDOCS_2_WARNING": "true"}

LESSON = '''\
"""
Lesson {number}
==========

Two ways to normalise eight features.
"""

import torch
from torch import nn


class Size(nn.Module):
    def forward(self, x):
        return (x.pow(2).mean(-1, keepdim=True) + 1e-6).sqrt()


class Rescale(nn.Module):
    def __init__(self):
        super().__init__()
        self.size = Size()
        self.weight = nn.Parameter(torch.ones(8))

    def forward(self, x):
        return self.weight * x / self.size(x)


# tensorviz: input={number},4,8
class Both(nn.Module):
    def __init__(self):
        super().__init__()
        self.centre = nn.LayerNorm(8, eps=1e-6)
        self.rescale = Rescale()

    def forward(self, x):
        return torch.stack([self.centre(x), self.rescale(x)])


def verify():
    both, x = Both(), torch.randn(3, 8)
    torch.testing.assert_close(both.rescale(x), torch.rms_norm(x, [8], eps=1e-6))
    torch.testing.assert_close(both.centre(x + 2), both.centre(x))
    torch.testing.assert_close(both.rescale(0 * x), 0 * x)
    return ["It is PyTorch's", "Centring removes a shift", "Zero stays zero"]


def experiment():
    base = torch.linspace(-3, 4, 8) + {number} / 100 + {edit} / 7
    cases = []
    for name, x in dict(plain=base, shifted=base + 5, larger=base * 10).items():
        rows = dict(zip(["Input", "Centred", "Rescaled"], [x, *Both()(x)]))
        vectors = [dict(label=key, values=row.tolist()) for key, row in rows.items()]
        metrics = [dict(label=key, value=y.mean().item()) for key, y in rows.items()]
        cases.append(dict(id=name, target="rescale", vectors=vectors, metrics=metrics))
    return dict(kind="vectors", title="Edit {edit}", cases=cases)
'''


def lesson(number, edit=0):
    return LESSON.format(number=number, edit=edit)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, "utf-8")


def environment(folder, code=REPOSITORY / "gen"):
    """`code` is the folder from which layernotes is imported."""
    own = {"LAYERNOTES_CACHE": str(folder / ".cache"), "PYTHONPATH": str(code)}
    return os.environ | QUIET | own


def timed(folder, program, *arguments, **options):
    started = time.perf_counter()
    done = subprocess.run(
        [BIN / program, *arguments],
        cwd=folder,
        env=environment(folder, **options),
        capture_output=True,
    )
    if done.returncode:
        sys.exit(done.stderr.decode())
    return time.perf_counter() - started


def save_to_page(folder, url, file, text):
    """The median wait for a mark, put after `text` in `file`, to show on its page."""
    path, times = folder / "models" / file, []
    source, page = path.read_text("utf-8"), f"{url}lessons/{file[:-3]}/"
    for _ in range(5):
        time.sleep(2 + random.random())  # at any point between two searches for edits
        mark = f"Mark{time.time_ns()} "
        path.write_text(source.replace(text, text + mark, 1), "utf-8")
        saved = time.perf_counter()
        eventually(lambda mark=mark: mark in fetch(page), pause=0.02)
        times.append(time.perf_counter() - saved)
    return median(times)
