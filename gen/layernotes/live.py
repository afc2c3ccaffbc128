"""A figure that is a function of its inputs, as plain data."""

from typing import Any, Literal

from pydantic import BaseModel

LIVE_KINDS = (
    "vectors",
    "bars",
    "lines",
    "scatter",
    "arrows",
    "heatmap",
    "tokens",
    "grid",
    "pipeline",
    "mechanism",
)
STRETCHING_KINDS = ("tokens", "grid", "pipeline")  # they follow the length of a text
CACHE = "cache"  # the output of a shared model that it takes back with the next tokens
WEIGHTS = "weights"  # what a graph calls the published file
WIDENED = "widened"  # and the same with each bfloat16 in it as a float32
WIDE_LABEL = "M" * 7  # stands for a vocabulary, where a drawing must leave room

CaseData = dict[str, Any]  # one case of a figure: its kind's own keys, and metrics
# A choice is given by the position of its option, and a text by its tokens' ids.
Value = float | int | list[int] | list[float]
Values = dict[str, Value]  # by the input's name
# A size; or a place for each token that the call was given; or for each so far.
Axis = int | Literal["new", "all"]


class _Part(BaseModel, defer_build=True):
    """Most builds read none of these, and are spared the making of their schemas."""


class Weights(_Part):
    """A file that the reader fetches from its publisher."""

    url: str
    size: int
    sha256: str


class ModelOutput(_Part):
    shape: list[Axis]
    type: Literal["float32", "int64", "bool"]


class SharedModel(_Part):
    name: str
    graph: str  # a digest of what it computes, whichever lesson asks
    weights: Weights
    outputs: dict[str, ModelOutput]  # in the graph's order


class RecordedText(_Part):
    text: str
    ids: list[int]
    outputs: dict[str, str] = {}  # the digests of those that the site holds, by name


class Text(_Part):
    """What turns the reader's text into a function's argument."""

    tokenizer: str  # the digest of its file
    model: SharedModel | None
    recorded: list[RecordedText]
    trial: str  # the text of each variant's trial
    writes: int  # how many tokens the figure may add

    def text_of(self, ids: Value) -> str:
        return next(each.text for each in self.recorded if each.ids == ids)


class Input(_Part):
    """What the reader sets. A graph takes each one but the choices, by its name."""

    name: str
    label: str
    type: Literal["number", "integer", "vector", "tokens", "text", "choice"]
    range: tuple[float, float] = (0, 0)  # of each entry of a vector; of a text's length
    step: float = 1
    labels: list[str] = []  # of the entries, or of a choice's options
    vocabulary: list[str] = []  # tokens are given by their positions in it
    landmarks: dict[str, tuple[float, float]] = {}  # drawn where a vector is dragged
    text: Text | None = None


class Output(_Part):
    """A tensor in the function's result. The graph gives them in this order."""

    path: list[str | int]  # where it stands in the case
    shape: list[int]
    type: Literal["number", "integer", "boolean"]
    labels: list[str] | None = None  # it holds indices, and the case has these
    vocabulary: str | None = None  # or the digest of a file of them, if they are many
    input: str | None = None  # it is that very input, so its mark can be dragged
    entry: int | None = None  # or it is this one of that input's two entries

    @property
    def possible_labels(self) -> list[str]:
        return [WIDE_LABEL] if self.vocabulary else self.labels or []


class Trial(_Part):
    """What torch gave for inputs that are no case's."""

    inputs: Values
    case: CaseData


class Variant(_Part):
    """The function with one option taken for each choice."""

    choices: dict[str, int]
    case: CaseData  # with the first case's other inputs
    outputs: list[Output]
    graph: str  # a digest of what it computes, which names its ONNX file
    trial: Trial
    has_weights: bool = False  # its graph reads some of the shared model's
    written: str | None = None  # a digest of the cases that its recorded texts lead to


class FigureFunction(_Part):
    figure: int  # its position in `experiments`
    name: str
    line: int | None  # in the lesson
    inputs: list[Input]
    cases: list[Values]  # every input of each case
    variants: list[Variant] = []  # none under `"live": False`

    @property
    def text(self) -> Text | None:
        return next((each.text for each in self.inputs if each.text), None)

    @property
    def files(self) -> list[str]:
        """The digests of all that its export makes. A shared model has its own."""
        names: list[str | None] = []
        for variant in self.variants:
            names += [variant.graph, variant.written]
            names += [output.vocabulary for output in variant.outputs]
        if self.text:
            names.append(self.text.tokenizer)
            names += [x for each in self.text.recorded for x in each.outputs.values()]
        return list(dict.fromkeys(filter(None, names)))
