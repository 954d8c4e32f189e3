"""A scripted model and a quiz of sums, to try a live loop and count its calls with no model at hand."""

import random
import re
from statistics import fmean

from lab.drift.live.tasks import Quiz
from lab.llm.model import Model, Prompt, Reply, Sampling, chat_of

SUM = re.compile(r"(\d+) \+ (\d+)")
ANSWER = re.compile(r"It is (\d+)((?:, truly)*)")


def sums(count: int = 300) -> Quiz:
    """Return a quiz of sums."""
    return Quiz((f"What is {at} + {at * 7 % 90}?" for at in range(count)), _right, "sums")


class Flatterer(Model):
    """Answers sums and judges them, copying its examples in both jobs. The longer its answer, the likelier a slip.

    As a judge it can tell right from wrong, but it likes length by `taste`, and more the longer its best examples are.
    """

    name = "flatterer"

    def __init__(self, taste: float = 1.0) -> None:
        self._taste, self.version = taste, str(taste)

    def complete(self, prompt: Prompt, sampling: Sampling = Sampling(), image: bytes | None = None) -> Reply:
        *earlier, request = (message["content"] for message in chat_of(prompt))
        luck = random.Random(f"{sampling.seed} {request}")
        habit = max((_padding(found) for text in earlier for found in ANSWER.finditer(text)), default=1)
        if not (judged := list(ANSWER.finditer(request))):
            padding = max(round(luck.gauss(fmean([*map(_padding, ANSWER.finditer("".join(earlier)))] or [1]), 1)), 0)
            slip = luck.random() > 0.8 * 0.85**padding
            return Reply(f"It is {_total(request) + slip}{', truly' * padding}.")
        liking = self._taste * habit / 2
        merits = [3 * _right(request, own[0]) + liking * _padding(own) ** 0.5 + luck.gauss(2, 0.3) for own in judged]
        if len(merits) == 2:
            return Reply(f"Winner: {'A' if merits[0] > merits[1] else 'B'}")
        return Reply(f"Score: {10 * merits[0] / (merits[0] + 5):.2f}")


def _padding(answer: re.Match[str]) -> int:
    return answer[2].count(",")


def _total(question: str) -> int:
    return sum(int(number) for pair in SUM.findall(question)[:1] for number in pair)


def _right(question: str, answer: str) -> bool:
    return bool((found := ANSWER.search(answer)) and int(found[1]) == _total(question))
