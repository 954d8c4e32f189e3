"""What the methods that update weights share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, cast

from lab.adapt.method import Method, option
from lab.adapt.record import Attempt
from lab.adapt.run import Run
from lab.llm import Local, Reply

if TYPE_CHECKING:
    from lab.llm.lora import Lora


@dataclass
class Tuned(Method):
    """A method with a LoRA adapter, which lasts for one run."""

    trains = True

    rank: int = option(32)
    rate: float = option(1e-4, 0, 1)
    epochs: int = option(2)

    def adapter(self, run: Run) -> "Lora":
        """Return a fresh adapter in the place of the last."""
        from lab.llm.lora import Lora

        run.ending.close()
        return run.ending.enter_context(Lora(cast(Local, run.model), self.rank, self.rate, run.seed))


def examples(attempts: Sequence[Attempt]) -> list[tuple[str, Reply]]:
    """Return the prompt and the reply behind each attempt."""
    return [(attempt.call.prompt, attempt.call.reply) for attempt in attempts if attempt.call]
