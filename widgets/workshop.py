"""Edit a design, and watch it in a task's source and in one of its targets."""

from html import escape
from pathlib import Path
from typing import Any

import ipywidgets as ui

from lab import physics
from lab.files import unused
from lab.physics import pictures
from lab.physics.task import SOURCE
from widgets.player import Player, panels
from widgets.view import ErrorLine, View


class Workshop(View):
    """Pickers for a task and a target, an editor, and a player. Each task keeps its own draft."""

    def __init__(self, task: str = "bridge", environment: str = "target-1", code: str | None = None) -> None:
        physics.brief(task, environment)
        self._drafts = {task: physics.tasks()[task].reference(SOURCE) if code is None else code}
        self.task = ui.Dropdown(options=list(physics.tasks()), value=task, description="task").add_class(
            "driftlab-task"
        )
        self.environment = ui.Dropdown(options=physics.tasks()[task].environments, value=environment, description="in")
        self.code = ui.Textarea(self._drafts[task], rows=18, layout={"width": "440px"}).add_class("driftlab-design")
        self.brief, self.feedback, self.saved = ui.HTML(), ui.HTML(), ui.HTML()
        self.error = ErrorLine("It could not run:")
        actions = {"Run": self.run, "Go to the failure": self.find_failure, "Save GIF": self.save}
        self.buttons = {label: ui.Button(description=label) for label in actions}
        self.buttons["Run"].button_style = "primary"
        for label, action in actions.items():
            self.buttons[label].on_click(self.error.reporting(action))
        self.task.observe(self.error.reporting(self._switch), "value")
        self.environment.observe(self.error.reporting(self.run), "value")
        run, failure, save = self.buttons.values()
        self.player = Player(failure, save)
        self.run()
        style = ui.HTML("<style>.driftlab-design textarea { font-family: monospace; white-space: pre; }</style>")
        editor = ui.HBox([ui.VBox([self.code, run]), self.brief])
        pickers = ui.HBox([self.task, self.environment, style])
        super().__init__([pickers, self.player, self.saved, self.error, self.feedback, editor])

    def run(self, *_: Any) -> None:
        """Verify the design in both environments, and show how it ends."""
        task, environments = self.task.value, dict.fromkeys([SOURCE, self.environment.value])
        self.rollouts = [physics.replay(task, name, self.code.value) for name in environments]
        self.brief.value = panels([physics.brief(task, self.environment.value)], 330)
        self.feedback.value = panels([str(rollout.verdict) for rollout in self.rollouts], 150)
        self.player.show(*self.rollouts)

    def find_failure(self, *_: Any) -> None:
        """Show the first broken joint of the right-hand run, or else its end."""
        frames = self.rollouts[-1].frames
        self.player.moment.value = next((at for at, frame in enumerate(frames) if frame.breaks), len(frames) - 1)

    def save(self, *_: Any) -> None:
        """Write the runs as a GIF, under a name that is not taken."""
        pictures.gif(path := unused(Path(f"{self.task.value}.gif").absolute()), *self.rollouts)
        self.saved.value = f"Saved {escape(str(path))}"

    def _switch(self, change: Any) -> None:
        task = physics.tasks()[change.new]
        self._drafts[change.old] = self.code.value
        self.code.value = self._drafts.get(change.new, task.reference(SOURCE))
        if self.environment.options != task.environments:
            self.environment.options = task.environments
        self.run()

    def stills(self) -> list[Any]:
        return [*map(str, self.rollouts), pictures.strip(*self.rollouts)]
