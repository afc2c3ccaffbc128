"""matplotlib's SVG, made small, the same on every run, and ready for either theme."""

import io
import re
import xml.etree.ElementTree as ET
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape

from layernotes.charts.palette import COLOURS
from layernotes.charts.sizes import TEXT

if TYPE_CHECKING:
    from matplotlib.artist import Artist

SETTINGS: Any = {"svg.fonttype": "none", "svg.hashsalt": "layernotes"}
NO_METADATA = dict.fromkeys(["Date", "Creator", "Format", "Type"])
ROLES = {colour: role for role, colour in COLOURS.items()}
MARK = "mark-"  # starts the id of an artist that moves
DROPPED_STYLES = {"font-family", "stroke-dashoffset", "white-space"}


@dataclass(frozen=True)
class Panel:
    """SVG elements, or HTML that wraps by itself and has its `picture` for a file."""

    width: int
    height: int
    body: str
    hover: dict[str, Any] = field(default_factory=dict)
    foreign: bool = False
    html: bool = False  # the body is HTML, in which the kind has escaped all text
    picture: str = ""  # an HTML panel as SVG elements, of this width and height
    steps: list[str] = field(default_factory=list)  # its picture at each, if it has any

    def render(self) -> "Panel":
        """A finished panel stands in a sheet as it is."""
        return self


@dataclass(frozen=True)
class Foreign:
    """An author's own matplotlib figure, already SVG."""

    document: str

    def render(self) -> Panel:
        root = ET.fromstring(self.document)
        width, height = (round(float(n)) for n in root.attrib["viewBox"].split()[2:])
        return Panel(width, height, self.document, foreign=True)


def themed(artists: list["Artist"], width: int, height: int) -> str:
    """The drawing's elements. Each has its light colour, and a class to override it."""
    elements = _leaves(ET.fromstring(_document(artists, width, height)))
    return "".join(ET.tostring(element, encoding="unicode") for element in elements)


def carrier(program: str, in_html: bool = False) -> str:
    """An empty element that holds a live drawing's program."""
    tag, quoted = "span" if in_html else "g", escape(program, {"'": "&#39;"})
    return f"<{tag} data-program='{quoted}'></{tag}>"


def with_own_ids(panel: Panel, prefix: str) -> Panel:
    """Ready to share a page with other panels."""
    body = re.sub(
        r'(<clipPath id="| clip-path="url\(#)', rf"\g<1>{prefix}-", panel.body
    )
    return replace(panel, body=body)


def _document(artists: list["Artist"], width: int, height: int) -> str:
    import matplotlib
    from matplotlib.backends.backend_svg import RendererSVG

    buffer = io.StringIO()
    with matplotlib.rc_context(SETTINGS):
        renderer = RendererSVG(width, height, buffer, metadata=NO_METADATA)
        for artist in artists:
            artist.draw(renderer)
        renderer.finalize()
    return buffer.getvalue()


def _leaves(parent: ET.Element) -> Iterator[ET.Element]:
    for child in parent:
        tag = child.tag.partition("}")[2]
        if tag in ("path", "text", "rect"):
            yield _restyle(child, tag)
        elif tag == "clipPath":
            clip = ET.Element(tag, id=child.attrib["id"])
            clip.extend(_leaves(child))
            yield clip
        elif tag in ("g", "defs"):
            for leaf in _leaves(child):
                if (name := child.get("id", "")).startswith(MARK):
                    leaf.set("data-mark", name.removeprefix(MARK))
                yield leaf


def _restyle(original: ET.Element, tag: str) -> ET.Element:
    given = dict(original.attrib)
    styles = (pair.split(": ") for pair in given.pop("style", "").split("; ") if pair)
    given |= {name: value for name, value in styles if name not in DROPPED_STYLES}
    element = ET.Element(tag)
    element.text = original.text if tag == "text" else None
    classes = []
    for name, value in given.items():
        if name in ("d", "x", "y", "width", "height", "transform"):
            value = re.sub(r"-?\d+\.\d+", lambda n: f"{round(float(n[0]), 1):g}", value)
            value = re.sub(r"\s*([MLz])\s*", r"\1", value).strip()
        if value in ROLES:
            classes.append(f"{name[0]}-{ROLES[value]}")
        if name == "font-size":  # relative, so that the page can set it for each width
            value = f"{float(value.removesuffix('px')) / TEXT:.2g}em"
        if value not in ("1em", "start") and not value.startswith("rotate(-0 "):
            element.set(name, value)
    if classes:
        element.set("class", " ".join(classes))
    return element
