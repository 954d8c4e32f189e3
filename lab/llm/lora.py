"""LoRA updates of a model on this machine. Its own weights never change."""

from collections.abc import Callable, Sequence
from typing import Self

import torch
from torch import Tensor

from lab.checks import needs
from lab.llm.local import DICE, Local
from lab.llm.model import Prompt, Reply

Example = tuple[Prompt, Reply]  # a prompt, and an answer to it
CLIP = (0.2, 0.28)  # how far below and above 1 a token's chance may be taken by one update


class Lora:
    """A fresh adapter on every linear layer. The model answers through it until it is removed."""

    def __init__(self, model: Local, rank: int, rate: float, seed: int = 0) -> None:
        with needs("local"):
            import peft
        if hasattr(model.network, "peft_config"):
            raise ValueError(f"{model.name} has an adapter already; remove that first")
        settings = peft.LoraConfig(r=rank, lora_alpha=rank, target_modules="all-linear")
        with DICE, torch.random.fork_rng():
            torch.manual_seed(seed)
            self._model, self._adapted = model, peft.get_peft_model(model.network, settings)
        self._weights = [weight for weight in model.network.parameters() if weight.requires_grad]
        self._optimizer = torch.optim.AdamW(self._weights, rate, weight_decay=0)
        model.network.activation_checkpointing_enable()
        for layer in model.network.modules():
            if isinstance(layer, torch.nn.Dropout):
                layer.p = 0  # so that a chance changes only with the weights

    def imitate(self, examples: Sequence[Example], epochs: int) -> None:
        """Make the answers likelier, one step for each. The prompts carry no loss."""
        for example in [*examples] * epochs:
            self._step([example], lambda _, logs: -logs.mean())

    def reinforce(self, examples: Sequence[Example], advantages: Sequence[float], epochs: int) -> None:
        """Make each answer likelier or less so by its advantage, with PPO's clipped objective: one step an epoch."""
        before: dict[int, Tensor] = {}

        def loss(at: int, logs: Tensor) -> Tensor:
            ratio = (logs - before.setdefault(at, logs.detach())).exp()
            return -torch.minimum(ratio * advantages[at], ratio.clamp(1 - CLIP[0], 1 + CLIP[1]) * advantages[at]).mean()

        for _ in range(epochs):
            self._step(examples, loss)

    def save(self) -> list[Tensor]:
        """Return a copy of the adapter's weights."""
        return [weight.detach().to("cpu", copy=True) for weight in self._weights]

    def load(self, saved: Sequence[Tensor]) -> None:
        """Go back to saved weights. The optimizer starts afresh."""
        for weight, value in zip(self._weights, saved, strict=True):
            weight.data.copy_(value)
        self._optimizer.state.clear()

    def remove(self) -> None:
        """Leave the model as it was."""
        self._adapted.unload()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.remove()

    def _step(self, examples: Sequence[Example], loss: Callable[[int, Tensor], Tensor]) -> None:
        self._optimizer.zero_grad()
        self._model.network.train()
        try:
            for at, example in enumerate(examples):
                (loss(at, _log_chances(self._model, *example)) / len(examples)).backward()
        finally:
            self._model.network.eval()
        torch.nn.utils.clip_grad_norm_(self._weights, 1)
        self._optimizer.step()


def likelihood(model: Local, prompt: Prompt, reply: Reply) -> float:
    """Return the mean logarithm of the chances that a model gives to an answer's tokens."""
    with torch.no_grad():
        return float(_log_chances(model, prompt, reply).mean())


def _log_chances(model: Local, prompt: Prompt, reply: Reply) -> Tensor:
    answer = model.tokenizer.encode(reply.text, add_special_tokens=False)
    answer += [] if reply.cut else [model.tokenizer.eos_token_id]
    tokens = torch.tensor([model.encode(prompt) + answer], device=model.network.device)
    logits = model.network(tokens[:, :-1], logits_to_keep=len(answer), use_cache=False).logits[0, -len(answer) :]
    return -torch.nn.functional.cross_entropy(logits.float(), tokens[0, -len(answer) :], reduction="none")
