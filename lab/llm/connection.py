"""From a model's name to the model."""

import os
from pathlib import Path

from lab.llm.local import Local
from lab.llm.model import Model
from lab.llm.server import DEADLINE, Server


def connect(name: str | Model, base_url: str | None = None, *, deadline: float = DEADLINE) -> Model:
    """Return a model on the server at `base_url` or OPENAI_BASE_URL.

    With neither, a folder or a name such as `owner/model` runs on this machine, and any other is OpenAI's.
    """
    if isinstance(name, Model):
        return name
    if not isinstance(name, str):
        raise ValueError(f"a model is a name or a Model, such as Scripted(function), got a {type(name).__name__}")
    served = base_url or os.environ.get("OPENAI_BASE_URL") or not ("/" in name or Path(name).is_dir())
    return Server(name, base_url, deadline=deadline) if served else Local(name)
