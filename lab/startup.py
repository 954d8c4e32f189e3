"""Keeping imports quick."""

import sys


def spare_jsonschema() -> None:
    """Keep jsonschema, under Altair and Jupyter, from spending seconds on a grammar for a format that neither uses."""
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
