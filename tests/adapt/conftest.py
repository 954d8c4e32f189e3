import pytest

from lab import physics
from tests.adapt.world import dictated


@pytest.fixture
def dictation(monkeypatch):
    monkeypatch.setattr(physics, "verify", dictated)
