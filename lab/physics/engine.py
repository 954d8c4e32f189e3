"""Box2D, imported safely."""

import warnings

with warnings.catch_warnings():  # where warnings are errors, SWIG's would crash the interpreter
    warnings.simplefilter("ignore", DeprecationWarning)
    import Box2D as b2

__all__ = ["b2"]
