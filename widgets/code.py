"""Settings as Python text, in a box with a copy button."""

from dataclasses import fields, is_dataclass
from typing import Any

import anywidget
import traitlets


def as_code(value: Any) -> str:
    """Return an expression that rebuilds a setting, leaving out what is at its default."""
    if is_dataclass(value):
        changed = (field.name for field in fields(value) if getattr(value, field.name) != field.default)
        return f"{type(value).__name__}({', '.join(f'{name}={as_code(getattr(value, name))}' for name in changed)})"
    if isinstance(value, tuple):
        return f"[{', '.join(map(as_code, value))}]"
    if callable(value):
        name = getattr(value, "__name__", "")
        return name if name.isidentifier() else "your_function"
    return repr(value) if isinstance(value, str) else str(value)


class CodeBox(anywidget.AnyWidget):
    """Shows text, and copies it on a click."""

    _esm = """
    export default {
      render({ model, el }) {
        const button = el.appendChild(document.createElement("button"));
        const text = el.appendChild(document.createElement("pre"));
        button.className = "jupyter-button";
        text.style.cssText = "white-space: pre-wrap; margin: 6px 2px; color: var(--jp-content-font-color1)";
        const show = () => {
          text.textContent = model.get("code");
          button.textContent = "Copy as code";
        };
        button.onclick = () => {
          getSelection().selectAllChildren(text);
          button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl+C";
        };
        model.on("change:code", show);
        show();
      },
    };
    """
    code = traitlets.Unicode().tag(sync=True)
