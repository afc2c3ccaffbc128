"""Types for the dicts that a lesson returns. Import them under `TYPE_CHECKING`.

`make types` writes this file from the models that validate those dicts. Edit the
models, and not this file.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, Protocol, Required, TypeAlias, TypedDict

if TYPE_CHECKING:
    from pathlib import Path

    import matplotlib.figure
    from torch import Tensor


class Array(Protocol):
    """A tensor, or a NumPy array or number."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    def tolist(self) -> Any: ...


class MovingLabel(TypedDict):
    """Text that follows a function's inputs: a list, and a tensor to pick from it."""

    labels: Sequence[str | float]
    indices: Tensor


Number: TypeAlias = float | Array
Numbers: TypeAlias = Sequence[Number] | Array
Text: TypeAlias = str | Number | MovingLabel
Texts: TypeAlias = Sequence[Text] | Array | MovingLabel


class Metric(TypedDict, total=False):
    label: Required[Text]
    value: Required[Text]
    id: Text
    format: Text
    unit: Text


class SharedModel(TypedDict, total=False):
    name: Required[Text]
    function: Required[Callable[..., Any]]
    file: Required[str | Path]
    url: Required[Text]
    cache: Any


class Input(TypedDict, total=False):
    label: Text
    range: Numbers | None
    step: Number | None
    labels: Texts
    options: Sequence[Any] | Array | None
    vocabulary: Texts | None
    landmarks: Mapping[str, Numbers]
    tokenizer: Any
    model: SharedModel | None
    writes: int | Array


class Source(TypedDict, total=False):
    title: Required[str]
    url: str


class KnownBug(TypedDict, total=False):
    title: Required[str]
    find: Required[str]
    replace: Required[str]
    file: str
    claim: str
    symptom: str
    explain: str
    figure: str
    sources: Sequence[Source | str] | Source | str


class MechanismTensor(TypedDict, total=False):
    values: Any
    tokens: Texts | None
    label: Text | None
    rows: Texts | None
    columns: Texts | None
    role: Literal["query", "key", "value", "hidden", "parameter", "gradient"] | None
    look: Literal["numbers", "shades", "bars", "dials"]
    format: Text
    range: Numbers | None
    shape: Sequence[int | Array] | Array | None
    upright: bool | Array
    splitRows: int | Array | None
    splitColumns: int | Array | None
    xLabel: Text
    yLabel: Text
    equals: Text
    against: Text
    new: Any
    reused: Any
    masked: Any
    dimmed: Any
    lit: Any


class Part(TypedDict, total=False):
    values: Any
    tokens: Texts | None
    label: Text | None
    rows: Texts | None
    columns: Texts | None
    role: Literal["query", "key", "value", "hidden", "parameter", "gradient"] | None
    look: Literal["numbers", "shades", "bars", "dials"]
    format: Text
    range: Numbers | None
    shape: Sequence[int | Array] | Array | None
    upright: bool | Array
    splitRows: int | Array | None
    splitColumns: int | Array | None
    xLabel: Text
    yLabel: Text
    equals: Text
    against: Text
    new: Any
    reused: Any
    masked: Any
    dimmed: Any
    lit: Any
    holds: Texts | None
    gradient: MechanismTensor | Number | Sequence[Any] | str | None


class MechanismArrow(TypedDict, total=False):
    path: Required[Text]
    label: Text
    role: Literal["query", "key", "value", "hidden", "parameter", "gradient"] | None
    weights: Any


class Content(TypedDict, total=False):
    values: Any
    tokens: Texts | None
    label: Text | None
    rows: Texts | None
    columns: Texts | None


class Step(TypedDict, total=False):
    id: Text
    label: Text
    say: Text
    code: Texts
    show: Texts
    hide: Texts
    focus: Texts
    move: Texts
    set: Mapping[str, Content | Number | Sequence[Any] | str]
    equals: Mapping[str, Text]
    arrows: Sequence[MechanismArrow | str]
    new: Text | Texts | Mapping[str, Any]
    reused: Text | Texts | Mapping[str, Any]
    masked: Text | Texts | Mapping[str, Any]
    dimmed: Text | Texts | Mapping[str, Any]
    lit: Text | Texts | Mapping[str, Any]


class MechanismCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    parts: Mapping[str, Part | Number | Sequence[Any] | str]
    layout: Texts
    arrows: Sequence[MechanismArrow | str]
    steps: Sequence[Step]
    inputs: Mapping[str, object]


class Mechanism(TypedDict, total=False):
    kind: Required[Literal["mechanism"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[MechanismCase]]
    startStep: Text
    legend: Mapping[str, Text]
    function: Callable[..., MechanismCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Vector(TypedDict, total=False):
    label: Text
    values: Required[Numbers]


class VectorsCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    vectors: Sequence[Vector]
    inputs: Mapping[str, object]


class Vectors(TypedDict, total=False):
    kind: Required[Literal["vectors"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[VectorsCase]]
    labels: Texts
    oneScale: bool | Array
    range: Numbers | None
    function: Callable[..., VectorsCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Map(TypedDict, total=False):
    values: Required[Sequence[Numbers] | Array]
    label: Text
    rows: Texts | None
    columns: Texts | None
    mask: Sequence[Sequence[bool | Array] | Array] | Array | None
    xLabel: Text | None
    yLabel: Text | None
    scale: Text


class HeatmapCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    maps: Sequence[Map]
    inputs: Mapping[str, object]


class Heatmap(TypedDict, total=False):
    kind: Required[Literal["heatmap"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[HeatmapCase]]
    xLabel: Text
    yLabel: Text
    range: Numbers | None
    categories: Texts
    function: Callable[..., HeatmapCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class MarkedPoint(TypedDict, total=False):
    x: Required[Number]
    y: Required[Number]
    label: Text


class Rule(TypedDict, total=False):
    x: Number | None
    y: Number | None
    label: Text


class Line(TypedDict, total=False):
    label: Text
    y: Required[Numbers]
    x: Numbers | None
    low: Numbers | None
    high: Numbers | None
    style: Literal["solid", "dashed", "dots", "steps", "faint"]


class LinesCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    points: Sequence[MarkedPoint]
    rules: Sequence[Rule]
    lines: Sequence[Line]
    inputs: Mapping[str, object]


class Lines(TypedDict, total=False):
    kind: Required[Literal["lines"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[LinesCase]]
    xLabel: Text
    yLabel: Text
    xScale: Literal["linear", "log"]
    yScale: Literal["linear", "log"]
    xRange: Numbers | None
    yRange: Numbers | None
    equalAxes: bool | Array
    function: Callable[..., LinesCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Group(TypedDict, total=False):
    label: Text
    x: Required[Numbers]
    y: Required[Numbers]
    labels: Texts | None


class ScatterCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    points: Sequence[MarkedPoint]
    rules: Sequence[Rule]
    groups: Sequence[Group]
    inputs: Mapping[str, object]


class Scatter(TypedDict, total=False):
    kind: Required[Literal["scatter"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[ScatterCase]]
    xLabel: Text
    yLabel: Text
    xScale: Literal["linear", "log"]
    yScale: Literal["linear", "log"]
    xRange: Numbers | None
    yRange: Numbers | None
    equalAxes: bool | Array
    function: Callable[..., ScatterCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Sample(TypedDict, total=False):
    label: Text
    values: Numbers | None
    edges: Numbers | None
    counts: Numbers | None


class HistogramCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    points: Sequence[MarkedPoint]
    rules: Sequence[Rule]
    samples: Sequence[Sample]
    inputs: Mapping[str, object]


class Histogram(TypedDict, total=False):
    kind: Required[Literal["histogram"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[HistogramCase]]
    xLabel: Text
    yLabel: Text
    xScale: Literal["linear", "log"]
    yScale: Literal["linear", "log"]
    xRange: Numbers | None
    yRange: Numbers | None
    equalAxes: bool | Array
    bins: int | Array
    function: Callable[..., HistogramCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Series(TypedDict, total=False):
    label: Text
    values: Required[Numbers]


class BarsRule(TypedDict, total=False):
    value: Required[Number]
    label: Text


class BarsCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    categories: Texts
    series: Sequence[Series]
    highlight: Texts | None
    rules: Sequence[BarsRule]
    inputs: Mapping[str, object]


class Bars(TypedDict, total=False):
    kind: Required[Literal["bars"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[BarsCase]]
    valueLabel: Text
    stacked: bool | Array
    scale: Literal["linear", "log"]
    range: Numbers | None
    format: Text
    function: Callable[..., BarsCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Strip(TypedDict, total=False):
    label: Text
    tokens: Required[Texts]
    values: Numbers | None
    groups: Texts | None
    offset: int | Array


class TokensCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    strips: Sequence[Strip]
    inputs: Mapping[str, object]


class Tokens(TypedDict, total=False):
    kind: Required[Literal["tokens"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[TokensCase]]
    valueLabel: Text
    aligned: bool | Array
    range: Numbers | None
    function: Callable[..., TokensCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Matrix(TypedDict, total=False):
    values: Required[Sequence[Numbers] | Array]
    label: Text
    rows: Texts | None
    columns: Texts | None
    mask: Sequence[Sequence[bool | Array] | Array] | Array | None
    words: Sequence[Texts] | Array | MovingLabel | None


class GridCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    grids: Sequence[Matrix]
    inputs: Mapping[str, object]


class Grid(TypedDict, total=False):
    kind: Required[Literal["grid"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[GridCase]]
    xLabel: Text
    yLabel: Text
    valueLabel: Text
    range: Numbers | None
    format: Text
    function: Callable[..., GridCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Stage(TypedDict, total=False):
    label: Required[Text]
    say: Text
    lesson: Text
    group: Text
    tokens: Texts | None
    shares: Numbers | None
    values: Sequence[Numbers] | Array | None
    weights: Sequence[Numbers] | Array | None


class PipelineCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    stages: Sequence[Stage]
    inputs: Mapping[str, object]


class Pipeline(TypedDict, total=False):
    kind: Required[Literal["pipeline"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[PipelineCase]]
    range: Numbers | None
    followsLast: bool | Array
    loop: Text
    function: Callable[..., PipelineCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Level(TypedDict, total=False):
    label: Required[Text]
    group: Text
    bypass: Text


class Piece(TypedDict, total=False):
    level: Required[Text]
    label: Required[Text]
    traits: Texts
    sizes: Texts
    repeats: Sequence[bool | Array] | Array


class Design(TypedDict, total=False):
    label: Required[Text]
    id: Text
    say: Text
    metrics: Sequence[Metric]
    pieces: Required[Sequence[Piece]]


class ComparisonCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    levels: Sequence[Level]
    designs: Sequence[Design]
    pair: Texts | None
    inputs: Mapping[str, object]


class Comparison(TypedDict, total=False):
    kind: Required[Literal["comparison"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[ComparisonCase]]
    links: Mapping[str, Text]
    function: Callable[..., ComparisonCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Arrow(TypedDict, total=False):
    label: Text
    x: Required[Number]
    y: Required[Number]
    origin: Numbers
    style: Literal["solid", "faint"]


class Plane(TypedDict, total=False):
    label: Text
    arrows: Required[Sequence[Arrow]]
    circle: Number | None


class ArrowsCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    planes: Sequence[Plane]
    inputs: Mapping[str, object]


class Arrows(TypedDict, total=False):
    kind: Required[Literal["arrows"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[ArrowsCase]]
    range: Numbers | None
    xLabel: Text
    yLabel: Text
    grid: bool | Array
    function: Callable[..., ArrowsCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class Picture(TypedDict, total=False):
    values: Required[
        Sequence[Numbers] | Array | Sequence[Sequence[Numbers] | Array] | Array
    ]
    label: Text
    overlay: Sequence[Numbers] | Array | None
    scale: Text


class ImageCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    images: Sequence[Picture]
    inputs: Mapping[str, object]


class Image(TypedDict, total=False):
    kind: Required[Literal["image"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[ImageCase]]
    range: Numbers | None
    overlayLabel: Text
    function: Callable[..., ImageCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class TableCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    columns: Texts
    rows: Sequence[Texts] | Array | MovingLabel
    inputs: Mapping[str, object]


class Table(TypedDict, total=False):
    kind: Required[Literal["table"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[TableCase]]
    links: Mapping[str, Text]
    function: Callable[..., TableCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


class OwnFigureCase(TypedDict, total=False):
    id: Text
    label: Text
    note: Text
    metrics: Sequence[Metric]
    target: Text | None
    nextToken: int | Array | None
    figure: matplotlib.figure.Figure
    inputs: Mapping[str, object]


class OwnFigure(TypedDict, total=False):
    kind: Required[Literal["figure"]]
    id: Text
    title: Text
    description: Text
    control: Literal["buttons", "slider"]
    controlLabel: Text
    start: Text
    sharedAxes: bool | Array
    colourOrder: Texts
    cases: Required[Sequence[OwnFigureCase]]
    function: Callable[..., OwnFigureCase | dict[str, Any]]
    inputs: Mapping[str, Input]
    live: bool


Figure: TypeAlias = (
    Mechanism
    | Vectors
    | Heatmap
    | Lines
    | Scatter
    | Histogram
    | Bars
    | Tokens
    | Grid
    | Pipeline
    | Comparison
    | Arrows
    | Image
    | Table
    | OwnFigure
)
