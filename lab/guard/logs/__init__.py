"""Reading a loop's log as users and their tools write it."""

from lab.guard.logs.layout import Layout
from lab.guard.logs.log import Log
from lab.guard.logs.reader import column_names, read_log
from lab.guard.logs.sources import SUFFIXES, Upload

__all__ = ["SUFFIXES", "Layout", "Log", "Upload", "column_names", "read_log"]
