"""Physics runs side by side, with a play button and a slider."""

from collections.abc import Sequence
from html import escape
from io import BytesIO
from typing import Any

import ipywidgets as ui

from lab.physics import Rollout, pictures

STRIDE = 2  # frames for each picture while playing


class Player(ui.VBox):
    """`buttons` go beside the slider."""

    def __init__(self, *buttons: ui.Button) -> None:
        self.rollouts: Sequence[Rollout] = []
        self.moment = ui.IntSlider(description="moment", readout=False).add_class("driftlab-moment")
        self.picture = ui.Image(format="png", layout={"max_width": "100%"}).add_class("driftlab-scene")
        self._play = ui.Play(step=STRIDE, interval=STRIDE * 50)
        ui.jslink((self._play, "value"), (self.moment, "value"))
        self.moment.observe(self._redraw, "value")
        super().__init__([self.picture, ui.HBox([self._play, self.moment, *buttons])])

    def show(self, *rollouts: Rollout) -> None:
        """Show how these runs end."""
        self.rollouts = []  # so that moving the slider draws nothing
        self.moment.max = self._play.max = max(1, *(len(rollout.frames) - 1 for rollout in rollouts))
        self.moment.value, self.rollouts = self.moment.max, rollouts
        self._redraw()

    def _redraw(self, *_: Any) -> None:
        if self.rollouts:
            sheet = pictures.side_by_side(self.rollouts, self.moment.value)
            sheet.save(file := BytesIO(), "png", compress_level=1)
            self.picture.value, self.picture.layout.width = file.getvalue(), f"{sheet.width}px"


def panels(texts: Sequence[str], height: int) -> str:
    """Return texts as HTML, each as wide as a run's picture."""
    style = f"width: 440px; max-height: {height}px; overflow: auto; white-space: pre-wrap; line-height: 1.4"
    boxes = "".join(f'<div style="{style}">{escape(text)}</div>' for text in texts)
    return f'<div style="display: flex; gap: 12px; padding: 4px 0">{boxes}</div>'
