"""Matrices as grids of shaded cells, alone or side by side."""

import math
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, model_validator

from layernotes import limits, text
from layernotes.charts import cells
from layernotes.charts.formulas import clauses, fill, least, most, spread, width
from layernotes.charts.matrix import LabelledMatrix
from layernotes.charts.moving import is_live, plain, possible
from layernotes.charts.palette import TINT
from layernotes.charts.scales import Shading, Zoom, extremes, finite
from layernotes.charts.schema import (
    Case,
    Chart,
    Number,
    Panels,
    Table,
)
from layernotes.charts.sizes import HALF_PANEL, LINE, PANEL, TEXT

if TYPE_CHECKING:
    from layernotes.charts.canvas import Canvas, Sheet


WIDEST_CELL = 40
TALLEST_CELL = 24
LONGEST_LABEL = 78
SLANT = 55  # degrees, for column labels that do not fit upright


class Map(LabelledMatrix):
    x_label: str | None = None
    y_label: str | None = None
    scale: str = ""

    @property
    def row_names(self) -> list[str]:
        return self.rows or [str(i) for i in range(len(self.values))]

    @property
    def column_names(self) -> list[str]:
        return self.columns or [str(i) for i in range(len(self.values[0]))]

    def entries(self, categories: list[str]) -> list[float | str]:
        return cells.named(
            self.flat(), [name or "none" for name in categories], "masked"
        )


class HeatmapCase(Case):
    maps: Panels[Map]


class Heatmap(Chart[HeatmapCase]):
    can_be_live = True

    x_label: str = ""
    y_label: str = ""
    range: tuple[Number, Number] | None = None
    categories: Annotated[list[str], Field(max_length=limits.PANELS)] = []

    @model_validator(mode="after")
    def _range_rises(self) -> Self:
        if self.range and not -math.inf < self.range[0] < self.range[1] < math.inf:
            raise ValueError("a range is two finite numbers, the lower first")
        return self

    @model_validator(mode="after")
    def _values_name_categories(self) -> Self:
        if not self.categories:
            return self
        if self.range:
            raise ValueError("a heatmap has `categories` or a `range`, and not both")
        count = len(self.categories)
        for matrix in (matrix for case in self.cases for matrix in case.maps):
            for value in finite(matrix.shown()):
                if not (value.is_integer() and 0 <= value < count):
                    raise ValueError(
                        "with `categories`, a value is the position of one, "
                        f"from 0 to {count - 1}, and not {value:g}"
                    )
        return self

    def coloured(self, case: HeatmapCase) -> list[str]:
        return [name for name in self.categories if name]

    def draw(self, case: HeatmapCase, sheet: "Sheet") -> None:
        last_of = {matrix.scale: matrix for matrix in case.maps}
        zooms = {scale: self._zoom(case, scale) for scale in last_of}
        # Sizes are chosen over all cases, so that nothing jumps as the reader switches.
        maps = [matrix for peer in (case, *self.peers(case)) for matrix in peer.maps]
        count, columns = len(case.maps), max(len(matrix.values[0]) for matrix in maps)
        margin = max(map(_margin, maps))
        narrowest_cell = 11 if count < 4 else 5
        halves = count > 1 and (HALF_PANEL - margin) / columns >= narrowest_cell
        for matrix in case.maps:
            canvas = sheet.panel(HALF_PANEL if halves else PANEL, matrix.label)
            canvas.zoom_notice(zoom := zooms[matrix.scale], "Shades")
            shading = Shading(*self.range) if self.range else Shading.over(zoom.values)
            grid = _Grid(
                canvas, matrix, shading, margin, self.categories, self.colours()
            )
            grid.draw(
                self.x_label if matrix.x_label is None else matrix.x_label,
                self.y_label if matrix.y_label is None else matrix.y_label,
                with_key=matrix is last_of[matrix.scale],
            )

    def _zoom(self, case: HeatmapCase, scale: str) -> Zoom:
        def values(cases: list[HeatmapCase]) -> list[float]:
            maps = (m for each in cases for m in each.maps if m.scale == scale)
            return [value for matrix in maps for value in matrix.shown()]

        if self.categories:
            return Zoom([0, len(self.categories) - 1])
        if self.range:
            return Zoom(list(self.range))
        shared = values(self.peers(case))
        return (
            Zoom(extremes(shared)) if is_live() else Zoom.onto(values([case]), shared)
        )

    def tables(self, case: HeatmapCase) -> list[Table]:
        return [
            Table(
                matrix.label,
                [matrix.y_label or self.y_label, *matrix.column_names],
                self._rows(matrix),
            )
            for matrix in case.maps
        ]

    def _rows(self, matrix: Map) -> list[Any]:
        rows = cells.in_rows(matrix.entries(self.categories), len(matrix.values[0]))
        return cells.headed(matrix.row_names, rows)

    def describe(self, case: HeatmapCase) -> str:
        maps = [
            fill(
                "{} {}, {}",
                matrix.label,
                f"{len(matrix.values)} by {len(matrix.values[0])}",
                cells.tally(matrix.flat(), self.categories)
                if self.categories
                else spread(matrix.shown()),
            )
            for matrix in case.maps
        ]
        return fill("Heatmap: {}.", clauses(maps))


def _margin(matrix: Map) -> float:
    if not matrix.rows and len(matrix.values) == 1:
        return 0
    return 5 + min(
        LONGEST_LABEL,
        max(text.width(name, TEXT) for name in possible(matrix.row_names)),
    )


class _Grid:
    def __init__(
        self,
        canvas: "Canvas",
        matrix: Map,
        shading: Shading,
        margin: float,
        categories: list[str],
        colours: dict[str, str],
    ) -> None:
        self.canvas, self.matrix, self.shading = canvas, matrix, shading
        self.left, self.categories, self.colours = margin, categories, colours
        self.rows, self.columns = len(matrix.values), len(matrix.values[0])
        self.wide = min(WIDEST_CELL, (canvas.width - margin - 1) / self.columns)
        roomy = max(
            self.wide, 13 if matrix.rows or self.rows < 5 else 0, 80 / self.rows
        )
        self.tall = min(TALLEST_CELL, roomy, 430 / self.rows)

    def draw(self, x_title: str, y_title: str, with_key: bool) -> None:
        canvas, across = self.canvas, self.wide * self.columns
        if y_title:
            canvas.text(
                0, canvas.take(LINE) + LINE / 2, f"↓ {y_title}", room=canvas.width
            )
        top = canvas.take(self.tall * self.rows)
        printed = self._cells(top)
        if _margin(self.matrix):
            for i, name in _thinned(self.matrix.row_names, self.tall, TEXT + 1):
                canvas.text(
                    self.left - 4,
                    top + (i + 0.5) * self.tall,
                    name,
                    "right",
                    room=LONGEST_LABEL,
                )
        self._column_labels()
        if x_title:
            y = canvas.take(LINE - 2) + LINE / 2 - 2
            canvas.text(
                self.left + across / 2,
                y,
                x_title,
                "center",
                room=canvas.width - self.left,
            )
        if with_key and not (printed or self.categories):
            canvas.key(self.shading, self.left, canvas.width - self.left)
        if canvas.width == PANEL:  # give back the room that a narrow map leaves
            words = max(text.width(t, TEXT) * 1.1 for t in (self.matrix.label, y_title))
            canvas.width = min(PANEL, max(self.left + max(across + 1, 200), words + 12))
        if with_key and self.categories:
            canvas.legend(self._legend())
        if is_live():
            canvas.stray_notice(cells.stray_cells(self.shading, self.matrix.shown()))

    def _cells(self, top: float) -> bool:
        """Draws them, and says whether their values fit inside."""
        canvas, values = self.canvas, self.matrix.flat()
        gap = 1 if min(self.wide, self.tall) > 9 else 0
        lattice = cells.Lattice(self.left, top, self.wide, self.tall, gap, self.columns)
        canvas.rects(tiles := cells.tiles(lattice, values), "grid", 0.45)
        for position, name in enumerate(self.categories):
            if name:
                own = cells.tiles_of(lattice, values, position)
                canvas.rects(own, self.colours[name], TINT)
        if not self.categories:
            canvas.shaded(tiles, cells.unmasked(values), self.shading)
        if gap:
            canvas.stroke(cells.slashes(lattice, values), "faint", 0.8)
        entries = cells.spelt(self.matrix.entries(self.categories))
        canvas.hover["grid"] = {
            "cell": [round(n, 2) for n in (self.left, top, self.wide, self.tall)],
            "rows": self.matrix.row_names,
            "columns": self.matrix.column_names,
            "values": cells.in_rows(entries, self.columns),
        }
        if not (labels := self._labels(values)):
            return False
        inks = (
            ["ink"] * len(values)
            if self.categories
            else cells.inks(values, self.shading)
        )
        for position, (label, ink) in enumerate(zip(labels, inks, strict=True)):
            x, y, w, h = lattice.rect(position)
            canvas.text(x + w / 2, y + h / 2, label, "center", ink, size=TEXT - 1)
        return True

    def _labels(self, values: list[float]) -> list[str]:
        """What the cells say, or nothing. A live map keeps to its first choice."""
        if self.categories:
            signs = self._signs()
            return cells.spelt(cells.named(values, signs, "")) if signs else []
        if self.tall <= TEXT + 1:
            return []
        labels = cells.cell_figures(values, self.wide - 2)
        return [] if cells.NO_ROOM in plain(labels) else labels

    def _signs(self) -> list[str]:
        """So that colour is not the only sign: names, initials or numbers."""
        names = self.categories
        initials = [name[:1].upper() for name in names]
        numbers = [str(i) if name else "" for i, name in enumerate(names)]
        for signs in (names, initials, numbers) if self.tall > TEXT + 1 else ():
            differ = len(set(signs)) == len(set(names)) or signs is numbers
            if differ and all(cells.fits(sign, self.wide - 2) for sign in signs):
                return signs
        return []

    def _legend(self) -> list[tuple[str, str, str]]:
        pairs = zip(self._signs() or self.categories, self.categories, strict=True)
        return [
            (name if sign == name else f"{sign}: {name}", self.colours[name], "tint")
            for sign, name in pairs
            if name
        ]

    def _column_labels(self) -> None:
        canvas, names = self.canvas, self.matrix.column_names
        known = possible(names)
        longest = min(LONGEST_LABEL, max(text.width(name, TEXT) for name in known))
        are_numbers = all(name.strip().isdigit() for name in known)
        if longest < self.wide + 1 or are_numbers:
            y = canvas.take(LINE) + LINE / 2
            gap = min(longest / 2, 8) if are_numbers else 0
            for j, name in _thinned(names, self.wide, longest + gap):
                half, middle = width(name, TEXT) / 2, self.left + (j + 0.5) * self.wide
                x = least([most([half, middle]), canvas.width - half])
                canvas.text(x, y, name, "center")
            return
        reach = longest * math.cos(math.radians(SLANT))
        slant = SLANT if self.wide > 15 and self.left + self.wide / 2 > reach else 90
        y = canvas.take(longest * math.sin(math.radians(slant)) + 8) + 4
        for j, name in _thinned(names, self.wide, TEXT):
            x = self.left + (j + 0.5) * self.wide
            canvas.text(x, y, name, "right", room=LONGEST_LABEL, rotation=slant)


def _thinned(names: list[str], pitch: float, needed: float) -> list[tuple[int, str]]:
    """Every label, or every second, fifth or tenth: as many as have room."""
    strides = (n * 10**power for power in range(7) for n in (1, 2, 5))
    stride = next(n for n in strides if n * pitch >= needed - 1)
    return list(enumerate(names))[::stride]
