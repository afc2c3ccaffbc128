"""A label is written where matplotlib's own text would be, with no font opened."""

import math

import pytest
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import IdentityTransform

from layernotes.charts import svg
from layernotes.charts.label import Label


def written(kind, x=30, **style):
    style |= {"rotation_mode": "anchor", "transform": IdentityTransform()}
    artist = kind(x, 20, "gy < $2", parse_math=False, **style)
    artist.set_figure(Figure(dpi=72))
    return svg.themed([artist], 100, 50)


@pytest.mark.parametrize("rotation", [0, 55, 90])
@pytest.mark.parametrize("align", ["left", "center", "right"])
def test_it_equals_measured_text(align, rotation, monkeypatch):
    style = {"ha": align, "rotation": rotation, "weight": "bold", "color": "#123456"}
    measured = written(Text, **style)
    monkeypatch.setattr(RendererSVG, "get_text_width_height_descent", None)
    assert "gy &lt; $2" in measured
    assert written(Label, **style) == measured


@pytest.mark.parametrize("x", [math.nan, math.inf])
@pytest.mark.filterwarnings("ignore:invalid value")
def test_one_with_no_place_is_left_out(x):
    assert written(Label, x) == ""
