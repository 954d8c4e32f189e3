"""Language models: on an OpenAI-compatible server, or on this machine, where they can also learn."""

from lab.llm.connection import connect
from lab.llm.judge import Judge
from lab.llm.local import Local
from lab.llm.model import Model, Refused, Reply, Sampling, Scripted, Unavailable
from lab.llm.retrieval import nearest
from lab.llm.server import Server

__all__ = [
    "Judge",
    "Local",
    "Model",
    "Refused",
    "Reply",
    "Sampling",
    "Scripted",
    "Server",
    "Unavailable",
    "connect",
    "nearest",
]
