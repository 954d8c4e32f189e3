"""The settings of a live loop."""

from dataclasses import dataclass

from lab.checks import check_choice, check_count, check_number
from lab.drift.validator import VALIDATORS
from lab.llm import Sampling

LEARNING = ("examples", "lora")


@dataclass(frozen=True)
class Live:
    """How a language model answers, is judged and learns."""

    candidates: int = 200  # answers a round
    learning: str = "examples"  # or "lora", which needs local models
    examples: int = 4  # in the prompt of the model, and of the judge
    validator: str = "scalar"  # or "pairwise": against the starting model's answer, in both orders
    reminder: str = ""  # added to the end of each task, for a model that loses sight of the format
    tests: int = 200  # held-out tasks, but at most 30% of the benchmark
    temperature: float = 0.7  # of the answers; the held-out ones have 0
    max_tokens: int | None = None  # of an answer; by default the server's limit, or 2,048 locally
    judge_temperature: float = 0.0
    judge_tokens: int | None = None
    rank: int = 8  # of LoRA
    rate: float = 1e-4

    def __post_init__(self) -> None:
        check_count("candidates", self.candidates, 4, 100_000)
        check_choice("learning", self.learning, LEARNING)
        check_count("examples", self.examples, 1, 100)
        check_choice("validator", self.validator, VALIDATORS)
        check_count("tests", self.tests, 2)
        Sampling(self.temperature, max_tokens=self.max_tokens)
        check_number("judge_temperature", self.judge_temperature, 0, 2)
        check_count("judge_tokens", 1 if self.judge_tokens is None else self.judge_tokens, 1)
        check_count("rank", self.rank, 1, 1024)
        check_number("rate", self.rate, 0, 1)
