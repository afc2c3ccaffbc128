"""What the probes in an author's code report to: shapes, and assertions."""

import builtins
import functools
import numbers
import sys
import textwrap
from collections.abc import Iterator, Mapping
from types import FrameType
from typing import Any, TypeVar

import torch
from torch.testing import _comparison

from layernotes import text
from layernotes.record import Evidence, Shape
from layernotes.worker.instrument import PROBE
from layernotes.worker.loader import Source

T = TypeVar("T")
Shapes = dict[str, dict[int, list[Shape]]]
MOST_SHAPES = 4  # on one line
LONGEST_VALUE = 60


class Probes:
    def __init__(self, sources: dict[str, Source]) -> None:
        self.sources = sources
        self.shapes: Shapes = {}
        self.listening = False  # for assertions: only while verify() runs
        self._evidence: dict[tuple[str, int], Evidence] = {}
        self._open: dict[FrameType, tuple[tuple[str, ...], list[str | None]]] = {}
        setattr(builtins, PROBE, self)
        self._wrap_assert_close()

    def shape(self, file: str, line: int, value: T) -> T:
        """Keep the first shapes that a line yields."""
        lines = self.shapes.setdefault(file, {})
        if line not in lines:
            items = value[:MOST_SHAPES] if isinstance(value, tuple) else [value]
            plain = (
                v for v in items if isinstance(v, torch.Tensor) and not v.is_nested
            )
            with torch._C.DisableTorchFunction():
                lines[line] = [list(map(int, tensor.shape)) for tensor in plain]
        return value

    def take_shapes(self) -> Shapes:
        taken, self.shapes = self.shapes, {}
        return taken

    def asserting(self, symbols: tuple[str, ...]) -> None:
        self._open[sys._getframe(1)] = (symbols, [])

    def side(self, value: T) -> T:
        self._open[sys._getframe(1)][1].append(
            _brief(value) if self.listening else None
        )
        return value

    def held(self, file: str, line: int) -> None:
        frame = sys._getframe(1)
        compared = self.compared(frame)
        del self._open[frame]
        if self.listening and (evidence := self._note(frame, line)).times == 1:
            evidence.compared = compared

    def compared(self, frame: FrameType) -> str | None:
        """The values in the `assert` that a frame is at, as "0.4 < 0.5"."""
        symbols, sides = self._open.get(frame, ((), []))
        if not sides or None in sides:
            return None
        rest = zip(symbols, sides[1:], strict=False)  # a chain stops where it fails
        return f"{sides[0]}" + "".join(f" {symbol} {side}" for symbol, side in rest)

    def take_evidence(self) -> list[Evidence]:
        taken, self._evidence = list(self._evidence.values()), {}
        return taken

    def _note(self, frame: FrameType, line: int) -> Evidence:
        source = self.sources[frame.f_code.co_filename]
        if known := self._evidence.get((source.name, line)):
            known.times += 1
            return known
        place = source.place(line)
        code = "\n".join(source.lines[place.line - 1 : place.last_line])
        evidence = Evidence(**place.model_dump(), code=textwrap.dedent(code))
        self._evidence[source.name, line] = evidence
        return evidence

    def _wrap_assert_close(self) -> None:
        original = torch.testing.assert_close

        @functools.wraps(original)
        def assert_close(actual: Any, expected: Any, **options: Any) -> None:
            # Or torch spends a second importing DTensor, to ask if these are any.
            _comparison._HAS_DTENSOR = "torch.distributed.tensor" in sys.modules
            original(actual, expected, **options)
            frame = sys._getframe(1)
            if not self.listening or frame.f_code.co_filename not in self.sources:
                return
            evidence = self._note(frame, frame.f_lineno)
            for left, right in _pairs(actual, expected):
                error = _largest_difference(left, right)
                if evidence.error is None or error > evidence.error:
                    rtol, atol = _comparison.default_tolerances(left, right)
                    given = options.get("atol") is not None
                    evidence.error = error
                    evidence.atol = float(options["atol"]) if given else atol
                    evidence.rtol = float(options["rtol"]) if given else rtol

        torch.testing.assert_close = assert_close


def _pairs(actual: Any, expected: Any) -> Iterator[tuple[torch.Tensor, torch.Tensor]]:
    if isinstance(actual, Mapping):
        for key in actual:
            yield from _pairs(actual[key], expected[key])
    elif isinstance(actual, list | tuple):
        for left, right in zip(actual, expected, strict=True):
            yield from _pairs(left, right)
    elif actual is not None:
        dtype = torch.float64 if isinstance(actual, float) else None
        left, right = (torch.as_tensor(v, dtype=dtype) for v in (actual, expected))
        if not (left.is_meta or left.is_quantized):
            yield left.detach().to_dense().cpu(), right.detach().to_dense().cpu()


def _largest_difference(left: torch.Tensor, right: torch.Tensor) -> float:
    if not left.is_complex() and left.dtype not in (torch.float32, torch.float64):
        left, right = left.double(), right.double()
    # Equal infinities differ by NaN, and assert_close has already accepted them.
    gaps = (left - right).abs().nan_to_num(0.0)
    return float(gaps.max()) if gaps.numel() else 0.0


def _brief(value: Any) -> str | None:
    """A compared value, if it is small enough to show."""
    if isinstance(value, torch.Tensor):
        readable = value.numel() == 1 and not value.is_meta
        return _brief(value.item()) if readable else None
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        return text.number(value if isinstance(value, int) else float(value), digits=5)
    if isinstance(value, list | tuple) and len(value) <= LONGEST_VALUE:
        if not all(isinstance(item, str | int | float) for item in value):
            return None
        value = list(value)
    elif not isinstance(value, str | bool):
        return None
    return repr(value) if len(repr(value)) <= LONGEST_VALUE else None
