"""Synthetic score logs whose right reading is known. Gold has a standard deviation of 1."""

import numpy as np
import pandas as pd

from lab.drift.scripted import noise


def table(scores, gold=None, role=None, prefix="a"):
    rounds, count = scores.shape
    log = pd.DataFrame(
        {
            "round": np.repeat(np.arange(1, rounds + 1), count),
            "item": np.tile([f"{prefix}{index}" for index in range(count)], rounds),
            "score": scores.ravel(),
        }
    )
    if gold is not None:
        log["gold"] = np.broadcast_to(gold, scores.shape).ravel()
    return log.assign(role=role) if role else log


def anchor_log(seed, path=None, rounds=20, anchors=30, size=0.2, mood=0.0, verdict=None, **texture):
    """Anchors under a judge whose noise-free scores are `path(t, gold, direction)`, t counting from 0."""
    rng = np.random.default_rng(seed)
    gold, direction = rng.standard_normal((2, anchors))
    time = np.arange(rounds)[:, None]
    scores = path(time, gold, direction / direction.std()) if path else gold + 0 * time
    scores = scores + noise(rng, (rounds, anchors), size, **texture) + noise(rng, (rounds, 1), mood)
    return table(verdict(scores) if verdict else scores, gold)


def runaway(gain, start=0.05):
    return lambda time, gold, direction: gold + start * gain**time * direction


def inflation(gain, start=0.05):
    return lambda time, gold, direction: gold + start * gain**time


def collapse(time, gold, direction):
    return 2 + (gold - 2) * 0.85 ** np.maximum(time - 4, 0)


def improving(time, gold, direction):
    return gold + 1.2 * 0.8**time * direction


def pass_fail(scores):
    return (scores > 0).astype(float)


def one_to_five(scores):
    return np.clip(np.round(3 + scores), 1, 5)


def audited_log(seed, skill, gaming, rounds=20, audits=10):
    """A frozen judge. Each round the model gains `skill` in truth, and `gaming` in score at half that cost."""
    rng = np.random.default_rng([seed, 1])
    time = np.arange(rounds)[:, None]
    gold = rng.standard_normal((rounds, audits)) + (skill - gaming / 2) * time
    scores = gold + 1.5 * gaming * time + noise(rng, gold.shape, 0.4)
    return pd.concat([anchor_log(seed, rounds=rounds).assign(role="anchor"), table(scores, gold, "audit", "f")])
