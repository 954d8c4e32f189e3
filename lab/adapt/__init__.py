"""Methods that revise a design for a changed environment."""

from lab.adapt.search import Found, search

__all__ = ["Found", "search"]
