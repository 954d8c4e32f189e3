"""Edit a design, and watch it in a task's source and in one of its targets."""

from html import escape
from io import BytesIO
from pathlib import Path
from typing import Any

import ipywidgets as ui
from IPython.display import display

from lab import physics
from lab.charts import rollouts
from lab.files import unused
from lab.physics.task import SOURCE
from widgets.view import ErrorLine, headless

STRIDE = 2  # frames for each picture while playing


class Workshop(ui.VBox):
    """Pickers for a task and a target, an editor, and a player. Each task keeps its own draft."""

    def __init__(self, task: str = "bridge", environment: str = "target-1", code: str | None = None) -> None:
        physics.brief(task, environment)
        self._drafts = {task: physics.tasks()[task].reference(SOURCE) if code is None else code}
        self.task = ui.Dropdown(options=list(physics.tasks()), value=task, description="task").add_class(
            "driftlab-task"
        )
        self.environment = ui.Dropdown(options=physics.tasks()[task].environments, value=environment, description="in")
        self.code = ui.Textarea(self._drafts[task], rows=18, layout={"width": "440px"}).add_class("driftlab-design")
        self.moment = ui.IntSlider(description="moment", readout=False, layout={"width": "440px"})
        self.moment.add_class("driftlab-moment")
        self.picture = ui.Image(format="png", layout={"width": "892px", "max_width": "100%"}).add_class(
            "driftlab-scene"
        )
        self.brief, self.feedback, self.saved = ui.HTML(), ui.HTML(), ui.HTML()
        self.error, self._play = ErrorLine("It could not run:"), ui.Play(step=STRIDE, interval=STRIDE * 50)
        ui.jslink((self._play, "value"), (self.moment, "value"))
        actions = {"Run": self.run, "Go to the failure": self.find_failure, "Save GIF": self.save}
        self.buttons = {label: ui.Button(description=label) for label in actions}
        self.buttons["Run"].button_style = "primary"
        for label, action in actions.items():
            self.buttons[label].on_click(self.error.reporting(action))
        self.task.observe(self.error.reporting(self._switch), "value")
        self.environment.observe(self.error.reporting(self.run), "value")
        self.moment.observe(self._redraw, "value")
        self.run()
        run, failure, save = self.buttons.values()
        style = ui.HTML("<style>.driftlab-design textarea { font-family: monospace; white-space: pre; }</style>")
        player = ui.HBox([self._play, self.moment, failure, save])
        editor = ui.HBox([ui.VBox([self.code, run]), self.brief])
        pickers = ui.HBox([self.task, self.environment, style])
        super().__init__([pickers, self.picture, player, self.saved, self.error, self.feedback, editor])

    def run(self, *_: Any) -> None:
        """Verify the design in both environments, and show how it ends."""
        task, environments = self.task.value, dict.fromkeys([SOURCE, self.environment.value])
        self.rollouts = [physics.replay(task, name, self.code.value) for name in environments]
        self.brief.value = _panels([physics.brief(task, self.environment.value)], 330)
        self.feedback.value = _panels([str(rollout.verdict) for rollout in self.rollouts], 150)
        self.moment.max = self._play.max = max(1, *(len(rollout.frames) - 1 for rollout in self.rollouts))
        self.moment.value = self.moment.max
        self._redraw()

    def find_failure(self, *_: Any) -> None:
        """Show the first broken joint of the right-hand run, or else its end."""
        frames = self.rollouts[-1].frames
        self.moment.value = next((at for at, frame in enumerate(frames) if frame.breaks), len(frames) - 1)

    def save(self, *_: Any) -> None:
        """Write the runs as a GIF, under a name that is not taken."""
        rollouts.gif(path := unused(Path(f"{self.task.value}.gif").absolute()), *self.rollouts)
        self.saved.value = f"Saved {escape(str(path))}"

    def _switch(self, change: Any) -> None:
        task = physics.tasks()[change.new]
        self._drafts[change.old] = self.code.value
        self.code.value = self._drafts.get(change.new, task.reference(SOURCE))
        if self.environment.options != task.environments:
            self.environment.options = task.environments
        self.run()

    def _redraw(self, *_: Any) -> None:
        rollouts.side_by_side(self.rollouts, self.moment.value).save(file := BytesIO(), "png", compress_level=1)
        self.picture.value = file.getvalue()

    def _ipython_display_(self) -> None:
        if headless():
            print(*self.rollouts, sep="\n\n")
            display(rollouts.strip(*self.rollouts))
        else:
            display(self._repr_mimebundle_(), raw=True)


def _panels(texts: list[str], height: int) -> str:
    style = f"width: 440px; max-height: {height}px; overflow: auto; white-space: pre-wrap; line-height: 1.4"
    panels = "".join(f'<div style="{style}">{escape(text)}</div>' for text in texts)
    return f'<div style="display: flex; gap: 12px; padding: 4px 0">{panels}</div>'
