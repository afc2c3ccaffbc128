"""What a heatmap's matrix and a grid's have in common."""

from collections.abc import Sequence
from typing import Annotated, Self

from pydantic import Field, model_validator

from layernotes.charts import cells
from layernotes.charts.formulas import joined
from layernotes.charts.schema import Number, Schema, same_length

Side = Field(min_length=1)


class LabelledMatrix(Schema):
    values: Annotated[list[Annotated[list[Number], Side]], Side]
    label: str = ""
    rows: list[str] | None = None
    columns: list[str] | None = None
    mask: list[list[bool]] | None = None

    @model_validator(mode="after")
    def _is_rectangular(self) -> Self:
        layers = self.layers()
        same_length(values=self.values, rows=self.rows, **layers)
        for matrix in (self.values, *layers.values()):
            for row in matrix or ():
                same_length(
                    **{"the first row": self.values[0], "another": row},
                    columns=self.columns,
                )
        return self

    def layers(self) -> dict[str, Sequence[Sequence[object]] | None]:
        """By key, whatever else has an entry for each cell."""
        return {"mask": self.mask}

    def flat(self) -> list[float]:
        """The values along the rows. A masked one is −∞, which counts as masked."""
        values = joined(self.values)
        return cells.masked(values, joined(self.mask)) if self.mask else values

    def shown(self) -> list[float]:
        return cells.unmasked(self.flat())
