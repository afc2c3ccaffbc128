"""A panel of matplotlib's artists, in pixels from the top left, growing downwards.

Layout is by arithmetic, with no Figure, Axes or layout engine: a panel takes a few
milliseconds, and comes out the same whatever fonts are installed.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from html import escape
from typing import Any, Literal

from matplotlib.patches import PathPatch
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox

from layernotes import text
from layernotes.charts import formulas, svg
from layernotes.charts.frame import Frame, Point, Rect, Tip, pinned
from layernotes.charts.label import Label
from layernotes.charts.moving import (
    dragged,
    formula,
    listed,
    moves,
    plain,
    possible,
    program,
)
from layernotes.charts.palette import COLOURS, TINT
from layernotes.charts.scales import SHADES, Shading, Zoom
from layernotes.charts.sizes import LINE, PANEL, TEXT

Align = Literal["left", "center", "right"]

HANDLE = 11  # the radius of the ring around a point that can be dragged
LAYERS = [
    *((colour, n / SHADES) for colour in ("blue", "red") for n in range(1, SHADES + 1)),
    ("faint", 0.5),
]


@dataclass
class Sheet:
    """The panels of one case. On the page they wrap like words."""

    panels: list["Canvas | svg.Foreign | svg.Panel"] = field(default_factory=list)

    def panel(self, width: float = PANEL, title: str = "") -> "Canvas":
        self.panels.append(canvas := Canvas(width))
        if title:
            canvas.heading(title)
        return canvas


class Canvas:
    def __init__(self, width: float) -> None:
        self.width = width
        self.bottom = 2.0  # of what has been drawn so far
        self.clip: Rect | None = None
        self.hover: dict[str, Any] = {}
        self._tips: list[list[Tip]] = []
        self._handles = ""
        self._moving: list[dict[str, Any]] = []  # the marks that follow the data
        self._shapes: list[PathPatch] = []
        self._labels: list[Label] = []  # drawn over the shapes
        self._pixels = Affine2D().scale(1, -1)

    def take(self, height: float) -> float:
        """Reserve a band below what is drawn, and return its top."""
        self.bottom += height
        return self.bottom - height

    def text(
        self,
        x: float,
        y: float,
        label: str,
        align: Align = "left",
        colour: str = "muted",
        room: float | None = None,
        **style: Any,
    ) -> None:
        """One line, centred on `y`."""
        if not (label or moves(label)):
            return
        label, size = formulas.one_line(label), style.pop("size", TEXT)
        if room is not None:
            label = formulas.shorten(label, room, size)
        if angle := math.radians(style.get("rotation", 0)):
            x += 0.35 * size * math.sin(angle)
        y += 0.35 * size * math.cos(angle)
        name = self._name(text=label, x=x, y=y, align=align, colour=colour)
        written = Label(
            float(x),
            float(y),
            str(label) or " ",  # an empty one would leave no element
            ha=str(align),
            color=COLOURS[colour],
            size=size,
            rotation_mode="anchor",
            transform=self._pixels,
            gid=name,
            **style,
        )
        self._labels.append(written)

    def heading(self, title: str) -> None:
        y = self.take(LINE + 2) + LINE / 2
        self.text(0, y, title, colour="ink", room=self.width / 1.08, weight="bold")

    def zoom_notice(self, zoom: Zoom, what: str) -> None:
        """Says that a scale is magnified, if it is: it must not pass for its peers'."""
        if zoom.times > 1:
            said = f"{what} magnified ×{text.number(zoom.times)}"
            width, top = text.width(said, TEXT) + 8, self.take(LINE + 2)
            self.rects([(0, top, width, LINE)], "amber", 0.25)
            self.text(width / 2, top + LINE / 2, said, "center", "ink")

    def stray_notice(self, said: str, top: float = -12) -> None:
        """Over the panel's corner. It takes no room, since it is mostly empty."""
        if said or moves(said):
            self.clip = None
            width = formulas.pick(said, formulas.width(said, TEXT) + 8, 0)
            self.rects([(self.width - width, top, width, 14)], "amber", 0.25)
            self.text(self.width - width / 2, top + 7, said, "center", "ink")

    def stroke(
        self,
        lines: Iterable[Sequence[Point]],
        colour: str,
        width: float = 1,
        dashed: bool = False,
    ) -> None:
        style = (0, (3, 2.5)) if dashed else "solid"
        self._path(
            lines, fill=False, ec=COLOURS[colour], lw=width, ls=style, capstyle="round"
        )

    def fill(
        self, shapes: Iterable[Sequence[Point]], colour: str, alpha: float = 1
    ) -> None:
        self._path(shapes, alpha, fc=COLOURS[colour], lw=0)

    def rects(self, rects: Iterable[Rect], colour: str, alpha: float = 1) -> None:
        self.fill(_corners(listed(rects)), colour, alpha)

    def dots(self, points: Iterable[Point], colour: str, size: float = 6) -> None:
        self.stroke(_specks(listed(points)), colour, size)

    def shaded(
        self, rects: list[Rect], values: list[float], shading: Shading, most: float = 1
    ) -> None:
        """One path for each shade, so that thousands of cells stay light."""
        layers = _by_shade(rects, values, shading)
        for (colour, alpha), layer in zip(LAYERS, layers, strict=True):
            self.rects(layer, colour, round(alpha * most, 2))

    def legend(self, entries: Iterable[tuple[str, str, str]]) -> None:
        """Each entry is a label, a colour and a style of line, "box" or "tint"."""
        x, y = self.width, 0.0
        for label, colour, style in entries:
            needs = min(
                self.width, 26 + max(text.width(x, TEXT) for x in possible([label]))
            )
            if x + needs - 6 > self.width:
                x, y = 0, self.take(LINE) + LINE / 2
            if style in ("box", "tint"):
                alpha = TINT if style == "tint" else 1
                self.rects([(x + 3, y - 5, 10, 10)], colour, alpha)
            elif style == "dots":
                self.dots([(x + 8, y)], colour)
            else:
                self.stroke([[(x + 1, y), (x + 13, y)]], colour, 2, style == "dashed")
            self.text(x + 18, y, label, colour="ink", room=self.width - 18)
            x += needs
        self.take(3)

    def key(self, shading: Shading, left: float, width: float, most: float = 1) -> None:
        """The colour bar, with the value at each end."""
        y = self.take(LINE + 3) + 11
        ends = [text.compact(shading.low), text.compact(shading.high)]
        start = left + text.width(ends[0], TEXT) + 4
        room = min(120, left + width - text.width(ends[1], TEXT) - 4 - start)
        steps, span = 16, shading.high - shading.low
        rects = [
            (start + room * i / steps, y - 3, room / steps, 6.0) for i in range(steps)
        ]
        values = [shading.low + span * i / (steps - 1) for i in range(steps)]
        self.rects([(start, y - 3, room, 6)], "grid", 0.45)
        self.shaded(rects, values, shading, most)
        self.text(start - 4, y, ends[0], "right")
        self.text(start + room + 4, y, ends[1])

    def mark(self, rect: Rect, value: str) -> None:
        """What pointing at a place should show."""
        self.marks([_tip(rect, value)])

    def marks(self, tips: list[Tip]) -> None:
        self._tips.append(tips)

    def handle(self, frame: Frame, point: Point, colour: str) -> None:
        """A ring to drag the point by, if it is one of the figure's inputs."""
        if name := dragged(*point):
            x, y = pinned(frame, point)
            self._handles += (
                f'<circle class="ln-handle f-{colour} s-{colour}" r="{HANDLE}" '
                f'cx="{x:.1f}" cy="{y:.1f}" data-mark="{len(self._moving)}" '
                f'data-drag="{escape(name)}"></circle>'
            )
            self._moving.append({"cx": x, "cy": y, "frame": frame})

    def render(self) -> svg.Panel:
        width, height = math.ceil(self.width), math.ceil(self.bottom + 2)
        self._pixels.translate(0, height)
        body = svg.themed([*self._shapes, *self._labels], width, height) + self._handles
        if self._tips:
            self.hover["marks"] = formulas.joined(self._tips)
        hover = self.hover
        if self._moving or moves(hover):
            body += svg.carrier(program(marks=self._moving, hover=hover))
            hover = plain(hover)
        return svg.Panel(width, height, body, hover)

    def _name(self, **properties: Any) -> str | None:
        """If a mark follows the data, an id by which the page finds its element."""
        moving = {name: value for name, value in properties.items() if moves(value)}
        if not moving:
            return None
        self._moving.append(moving)
        return f"{svg.MARK}{len(self._moving) - 1}"

    def _path(
        self, lines: Iterable[Sequence[Point]], alpha: float = 1, **style: Any
    ) -> None:
        lines = listed(lines)
        name = self._name(shapes=lines, opacity=alpha)
        points: list[Point] = []
        codes = []
        for line in filter(None, plain(lines) if name else lines):
            points += line
            codes += [Path.MOVETO] + [Path.LINETO] * (len(line) - 1)
        if not points and not name:
            return
        path = Path(points or [(0, 0)], codes or [Path.MOVETO])
        path.should_simplify = False  # it would drop the dots
        patch = PathPatch(path, transform=self._pixels, joinstyle="round", **style)
        patch.set(alpha=float(alpha), gid=name)
        if self.clip:
            patch.set_clip_box(
                TransformedBbox(Bbox.from_bounds(*self.clip), self._pixels)
            )
        self._shapes.append(patch)


@formula
def _corners(rects: list[Rect]) -> list[list[Point]]:
    return [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for x, y, w, h in rects]


@formula
def _specks(points: list[Point]) -> list[list[Point]]:
    """Lines so short that their round ends make dots."""
    return [[(x, y), (x + 0.1, y)] for x, y in points]


@formula
def _by_shade(
    rects: list[Rect], values: list[float], shading: Shading
) -> list[list[Rect]]:
    """Those of each of `LAYERS`."""
    layers: dict[tuple[str, float], list[Rect]] = {shade: [] for shade in LAYERS}
    for rect, value in zip(rects, values, strict=True):
        if (shade := shading.shade(value)) in layers:
            layers[shade].append(rect)
    return list(layers.values())


@formula
def _tip(rect: Rect, said: str) -> Tip:
    return [*(round(n, 1) for n in rect), said]
