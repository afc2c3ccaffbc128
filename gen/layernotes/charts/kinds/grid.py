"""A matrix as HTML, which can follow the length of a text, and hold words."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

from pydantic import Field, model_validator

from layernotes import limits
from layernotes.charts import cells
from layernotes.charts.elements import Element, Html, box, key, notice, shaded, words
from layernotes.charts.formulas import clauses, fill, joined, length, places, spread
from layernotes.charts.matrix import LabelledMatrix
from layernotes.charts.moving import formula, is_live, plain
from layernotes.charts.scales import Shading
from layernotes.charts.schema import (
    Case,
    Chart,
    Format,
    Number,
    Panels,
    Range,
    Table,
    show,
)
from layernotes.charts.svg import Panel

if TYPE_CHECKING:
    from layernotes.charts.canvas import Sheet

Side = Field(min_length=1, max_length=limits.GRID_SIDE)
Cell = tuple[float, str]  # its value, and its word


class Matrix(LabelledMatrix):
    values: Annotated[list[Annotated[list[Number], Side]], Side]
    words: list[list[str]] | None = None

    def layers(self) -> dict[str, Sequence[Sequence[object]] | None]:
        return super().layers() | {"words": self.words}

    @property
    def row_names(self) -> list[str]:
        return self.rows or places(self.values, 0)

    @property
    def column_names(self) -> list[str]:
        return self.columns or places(self.values[0], 0)

    def flat_words(self) -> list[str] | None:
        return joined(self.words) if self.words else None


class GridCase(Case):
    grids: Panels[Matrix]

    def shown(self) -> list[float]:
        return joined([matrix.shown() for matrix in self.grids])


class Grid(Chart[GridCase]):
    can_be_live = True

    x_label: str = ""
    y_label: str = ""
    value_label: str = "value"
    range: Range | None = None
    format: Format = ".2f"

    @model_validator(mode="after")
    def _format_suits(self) -> Self:
        show(0.5, self.format)
        return self

    def draw(self, case: GridCase, sheet: "Sheet") -> None:
        from layernotes.charts.grid_picture import picture

        shared = (value for peer in self.peers(case) for value in peer.shown())
        shading = Shading(*self.range) if self.range else Shading.over(shared)
        parts = [
            box("ln-matrices", *(self._grid(matrix, shading) for matrix in case.grids)),
            key(self.value_label, shading),
            *notice(cells.stray_cells(shading, case.shown())),
        ]
        root = Element(
            "div", {"class": "ln-tokens ln-shaded", "aria-hidden": "true"}, parts
        )
        still = [
            plain((x.label, x.row_names, x.column_names, x.flat(), x.flat_words()))
            for x in case.grids
        ]
        drawn = picture(still, shading, self.x_label, self.y_label, self.value_label)
        file = "" if is_live() else drawn.body
        html = Html().panel(root)
        sheet.panels.append(
            Panel(drawn.width, drawn.height, html, html=True, picture=file)
        )

    def tables(self, case: GridCase) -> list[Table]:
        return [
            Table(x.label, joined([[self.y_label], x.column_names]), self._rows(x))
            for x in case.grids
        ]

    def describe(self, case: GridCase) -> str:
        grids = [
            fill(
                "{} {} by {}, {}",
                matrix.label,
                length(matrix.values),
                length(matrix.values[0]),
                spread(matrix.shown()),
            )
            for matrix in case.grids
        ]
        return fill("Grid: {}.", clauses(grids))

    def _rows(self, matrix: Matrix) -> list[Any]:
        entries = _grid_entries(matrix.flat(), matrix.flat_words(), self.format)
        return cells.headed(matrix.row_names, _beside(entries, matrix.column_names))

    def _grid(self, matrix: Matrix, shading: Shading) -> Element:
        table = _grid_cells(
            matrix.row_names,
            matrix.column_names,
            matrix.flat(),
            matrix.flat_words(),
            self.format,
            shading,
        )
        axes = [f"↓ {self.y_label}"] if self.y_label else []
        axes += [f"→ {self.x_label}"] if self.x_label else []
        return box(
            "",
            box("ln-token-label", words(matrix.label)),
            box("ln-matrix-axes", *map(words, axes)),
            Element("div", {}, table),
        )


@formula
def _beside(entries: list[str], columns: list[str]) -> list[list[Any]]:
    return cells.in_rows(entries, len(columns))


@formula
def _grid_entries(values: list[float], said: list[str] | None, spec: str) -> list[str]:
    numbers = ["masked" if x == cells.MASKED else show(x, spec) for x in values]
    return (
        [f"{a} ({b})" for a, b in zip(said, numbers, strict=True)] if said else numbers
    )


@formula
def _grid_cells(
    rows: list[str],
    columns: list[str],
    values: list[float],
    said: list[str] | None,
    spec: str,
    shading: Shading,
) -> list[Element]:
    entries = _grid_entries(values, said, spec)
    parts = [
        Element("span", {}),
        *(box("ln-matrix-column", x, tag="span") for x in columns),
    ]
    for i, value in enumerate(values):
        row, column = rows[i // len(columns)], columns[i % len(columns)]
        if i % len(columns) == 0:
            parts.append(box("ln-matrix-row", row, tag="span"))
        if value == cells.MASKED:
            parts.append(Element("span", {}))
            continue
        tip = {"data-tip": f"{row}, {column}: {entries[i]}"}
        own = said[i] if said else show(value, spec)
        parts.append(Element("span", tip | shaded(shading.shade(value)), [own]))
    name = "ln-matrix ln-worded" if said else "ln-matrix"
    return [
        Element(
            "div",
            {"class": name, "style": f"--down:{len(rows)};--columns:{len(columns)}"},
            parts,
        )
    ]
