"""A transformers model on this machine."""

import threading
import time
from functools import cached_property
from os import PathLike
from typing import Any

from lab.checks import needs, printable
from lab.llm.model import Model, Prompt, Refused, Reply, Sampling, Unavailable, chat_of

MOST_TOKENS = 2048
DICE = threading.Lock()  # transformers and peft draw from torch's global generator


class Local(Model):
    """A name on Hugging Face's hub, or a folder. It loads when first needed, on the GPU if there is one."""

    def __init__(self, name: str | PathLike[str]) -> None:
        self.name = str(name)

    @cached_property
    def tokenizer(self) -> Any:
        """Its tokenizer, which has a chat template."""
        tokenizer = pretrained("AutoTokenizer", self.name)
        if not tokenizer.chat_template:
            raise Unavailable(f"{self.name} has no chat template; take a model that is tuned on instructions")
        return tokenizer

    @cached_property
    def network(self) -> Any:
        """Its torch module."""
        import torch

        device, dtype = ("cuda", "auto") if torch.cuda.is_available() else ("cpu", torch.float32)
        return pretrained("AutoModelForCausalLM", self.name, dtype=dtype).to(device)

    def encode(self, prompt: Prompt) -> list[int]:
        """Return the tokens of a chat up to where the reply begins."""
        return self.tokenizer.apply_chat_template(chat_of(prompt), add_generation_prompt=True, return_dict=False)

    def complete(self, prompt: Prompt, sampling: Sampling = Sampling(), image: bytes | None = None) -> Reply:
        import torch

        if image:
            raise Unavailable(f"{self.name} runs on this machine, where only text is read; serve a vision model")
        tokens, network = self.encode(prompt), self.network
        window = getattr(network.config.get_text_config(), "max_position_embeddings", 2**31)
        if len(tokens) >= window:
            raise Refused(f"{self.name} reads {window:,} tokens, and the prompt has {len(tokens):,}")
        most, start = min(sampling.max_tokens or MOST_TOKENS, window - len(tokens)), time.monotonic()
        options: dict[str, Any] = {"do_sample": sampling.temperature > 0, "max_new_tokens": most}
        if sampling.temperature:
            options |= {"temperature": float(sampling.temperature), "top_p": sampling.top_p, "top_k": 0}
        read = torch.tensor([tokens], device=network.device)
        with DICE, torch.random.fork_rng(), torch.no_grad():
            torch.manual_seed(sampling.seed)
            written = network.generate(read, attention_mask=torch.ones_like(read), **options)[0, len(tokens) :].tolist()
        text = self.tokenizer.decode(written, skip_special_tokens=True)
        cut = len(written) == most and written[-1] != self.tokenizer.eos_token_id
        return Reply(text, len(tokens), len(written), time.monotonic() - start, cut)


def pretrained(kind: str, name: str, **options: Any) -> Any:
    """Load a model or a tokenizer with one of transformers' classes. No code from its folder is run."""
    with needs("local"):
        import transformers
    transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, kind).from_pretrained(name, trust_remote_code=False, **options)
    except (OSError, ValueError) as error:
        raise Unavailable(f"cannot load the model {name!r}: {printable(error)[:400]}") from None
