"""Finding the texts that are most like a query: by their words, or by an embedding model."""

import math
import re
import threading
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any

from lab.llm.local import pretrained

_BUSY = threading.Lock()  # a tokenizer serves one thread at a time


def nearest(query: str, texts: Sequence[str], count: int, embedder: str | None = None) -> list[str]:
    """Return up to `count` texts, the nearest first. `embedder` is a sentence model's name or folder."""
    if embedder:
        with _BUSY:
            likeness = [float(_embedding(embedder, query) @ _embedding(embedder, text)) for text in texts]
    else:
        likeness = _overlaps(query, texts)
    return [texts[at] for at in sorted(range(len(texts)), key=lambda at: -likeness[at])[:count]]


def _overlaps(query: str, texts: Sequence[str]) -> list[float]:
    """Return the cosines of words weighted by their rarity, up to a common factor."""
    asked, *known = (set(re.findall(r"[^\W\d_]+", text.lower())) for text in (query, *texts))
    rarity = {word: math.log(1 + len(known) / n) ** 2 for word, n in Counter(w for own in known for w in own).items()}
    weights = [[math.fsum(rarity[word] for word in words) for words in (own & asked, own)] for own in known]
    return [shared / math.sqrt(whole or 1) for shared, whole in weights]


@lru_cache(maxsize=4096)
def _embedding(name: str, text: str) -> Any:
    import torch

    tokenizer, network = _encoder(name)
    with torch.no_grad():
        states = network(**tokenizer(text, truncation=True, return_tensors="pt")).last_hidden_state
    return torch.nn.functional.normalize(states[0].float().mean(0), dim=0)


@cache
def _encoder(name: str) -> tuple[Any, Any]:
    return pretrained("AutoTokenizer", name), pretrained("AutoModel", name)
