"""Draws every case of a figure, or takes the drawings from the cache."""

import importlib.metadata
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel

from layernotes.cache import Cache, code_digest, digest
from layernotes.charts.kinds import read_chart
from layernotes.charts.schema import Case, Chart
from layernotes.charts.svg import Panel
from layernotes.record import FigureData


class Drawings(BaseModel):
    cases: list[list[Panel]]


def draw(data: FigureData, cache: Cache, slot: str) -> list[list[Panel]]:
    """The panels of each case."""
    return cached(data, cache, slot, lambda: draw_chart(read_chart(data)))


def cached(
    subject: object, cache: Cache, slot: str, make: Callable[[], list[list[Panel]]]
) -> list[list[Panel]]:
    key = digest(subject, code_digest("charts/**/*.py", "text.py"), MATPLOTLIB)
    if stored := cache.get("charts", slot, key):
        return Drawings.model_validate(stored).cases
    drawings = Drawings(cases=make())
    cache.put("charts", slot, key, drawings.model_dump())
    return drawings.cases


def draw_chart(chart: Chart[Any]) -> list[list[Panel]]:
    return [draw_case(chart, case) for case in chart.cases]


def draw_case(chart: Chart[Any], case: Case) -> list[Panel]:
    import matplotlib.style

    from layernotes.charts.canvas import Sheet

    with matplotlib.style.context("default"):  # whatever the author's matplotlibrc says
        chart.draw(case, sheet := Sheet())
        return [panel.render() for panel in sheet.panels]


def warm_up() -> None:
    """Load matplotlib while the first lessons are still starting."""
    case = {"vectors": [{"label": "a", "values": [1]}]}
    draw_chart(read_chart({"kind": "vectors", "cases": [case]}))


MATPLOTLIB = importlib.metadata.version("matplotlib")
