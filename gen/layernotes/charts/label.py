"""A line of text that matplotlib writes without measuring it."""

import math

from matplotlib.backend_bases import RendererBase
from matplotlib.text import Text


class Label(Text):
    """The browser aligns it by its anchor, so its size in our fonts is of no use.

    Measuring that size would be a third of the time of a chart.
    """

    def draw(self, renderer: RendererBase) -> None:
        x, y = self.get_transform().transform(self.get_position())
        if not math.isfinite(x + y):
            return
        pen = renderer.new_gc()
        pen.set_foreground(self.get_color())
        _, height = renderer.get_canvas_width_height()
        font, angle = self.get_fontproperties(), self.get_rotation()
        renderer.open_group("text", self.get_gid())
        renderer.draw_text(pen, x, height - y, self.get_text(), font, angle, mtext=self)
        renderer.close_group("text")
