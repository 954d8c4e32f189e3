"""A model behind an OpenAI-compatible server. It needs only plain chat completions."""

import json
import os
import random
import time
from base64 import b64encode
from dataclasses import replace
from itertools import count
from typing import Any
from urllib.parse import urlsplit

from lab.checks import check_count, check_number, printable
from lab.llm.model import Model, Prompt, Refused, Reply, Sampling, Unanswered, Unavailable, chat_of

OPENAI = "https://api.openai.com/v1"
DEADLINE = 600.0
FIRST_WAIT, LONGEST_WAIT = 0.5, 30
TRIES, LIMITED_TRIES = 6, 9  # about 12 s of an outage; over a minute of a rate limit
MOST_BYTES = 20_000_000


class _Passing(Exception):
    """A fault that may be gone at the next try."""

    def __init__(self, cause: str, tries: int = TRIES, wait: float = 0) -> None:
        super().__init__(cause)
        self.tries, self.wait = tries, wait


class Server(Model):
    """The key is `api_key` or OPENAI_API_KEY; a local server needs none. Threads may call it at once."""

    concurrency = 16

    def __init__(
        self, name: str, base_url: str | None = None, *, api_key: str | None = None, deadline: float = DEADLINE
    ) -> None:
        import openai

        check_number("deadline", deadline, 0.001)
        url = urlsplit(base_url := base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI)
        if url.scheme not in ("http", "https") or not url.hostname:
            raise ValueError("the base URL must look like http://localhost:8000/v1")
        check_count("the base URL's port", url.port or 1, 1)
        key = (api_key or os.environ.get("OPENAI_API_KEY") or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise ValueError("the key has a character that no key has; copy it again")
        if base_url == OPENAI and not key:
            raise ValueError(f"give the base URL of the server that has {name!r}, or set OPENAI_API_KEY for OpenAI's")
        self.name, self.deadline = name, deadline
        self._address = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path}"
        # A short word, such as the "EMPTY" that local servers take, is no secret and may be part of any reply.
        self._secrets = [
            own for own in (key, url.password, url.query) if own and len(own) > (15 if own.isalpha() else 7)
        ]
        self._limit = "max_completion_tokens" if url.hostname == urlsplit(OPENAI).hostname else "max_tokens"
        client = openai.OpenAI(base_url=base_url, api_key=key or "none", max_retries=0)
        self._create = client.chat.completions.with_streaming_response.create

    def complete(self, prompt: Prompt, sampling: Sampling = Sampling(), image: bytes | None = None) -> Reply:
        """Ask, and again after a passing fault, all within the deadline."""
        messages: list[Any] = chat_of(prompt)
        if image:
            picture = {"url": f"data:image/png;base64,{b64encode(image).decode()}"}
            content = [{"type": "text", "text": messages[-1]["content"]}, {"type": "image_url", "image_url": picture}]
            messages[-1] = messages[-1] | {"content": content}
        request = {"model": self.name, "messages": messages, "seed": sampling.seed}
        request |= {"temperature": sampling.temperature, "top_p": sampling.top_p}
        request |= {self._limit: sampling.max_tokens} if sampling.max_tokens else {}
        start, tried = time.monotonic(), count(1)
        while True:
            try:
                reply = _reply(self._post(request, start + self.deadline))
                return replace(reply, text=self._discreet(reply.text), seconds=time.monotonic() - start)
            except _Passing as fault:
                tries = next(tried)
                wait = max(
                    min(FIRST_WAIT * 2 ** (tries - 1), LONGEST_WAIT) * random.Random().uniform(0.6, 1), fault.wait
                )
                if tries >= fault.tries or time.monotonic() + wait >= start + self.deadline:
                    raise self._unavailable(f"{fault} (try {tries})", Unanswered) from None
            time.sleep(wait)

    def _post(self, request: dict[str, Any], end: float) -> bytes:
        """Return the body. It is read piece by piece, as a server that sends blanks while it works never times out."""
        import openai

        body, late = bytearray(), f"no reply within the deadline of {self.deadline:g} s"
        try:
            with self._create(**request, timeout=max(end - time.monotonic(), 0.001)) as response:
                for piece in response.iter_bytes():
                    body += piece
                    if len(body) > MOST_BYTES:
                        raise self._unavailable(f"a reply of over {MOST_BYTES // 10**6} MB")
                    if time.monotonic() > end:
                        raise self._unavailable(late, Unanswered)
        except Unavailable:
            raise
        except openai.APIStatusError as error:
            status, said = error.status_code, error.body.get("message") if isinstance(error.body, dict) else None
            cause = f"status {status}: {said or error.body}"
            limited = status == 429 and "insufficient_quota" not in str(error.body)
            if not (limited or status in (408, 409) or status >= 500):
                raise self._unavailable(cause, Refused if status in (400, 413, 422) else Unavailable) from None
            wait = error.response.headers.get("retry-after", "")
            raise _Passing(cause, LIMITED_TRIES if limited else TRIES, int(wait) if wait.isdecimal() else 0) from None
        except Exception as error:  # while the body is read, the errors are those of openai's HTTP library
            raise _Passing(late if time.monotonic() >= end else str(error.__cause__ or error)) from None
        return bytes(body)

    def _unavailable(self, cause: str, kind: type[Unavailable] = Unavailable) -> Unavailable:
        return kind(printable(self._discreet(f"{self._address} cannot serve {self.name!r}: {cause}"))[:600])

    def _discreet(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[key]")
        return text


def _reply(body: bytes) -> Reply:
    try:
        found = json.loads(body)
        choice, usage = found["choices"][0], found.get("usage") or {}
        if choice.get("error") or choice.get("finish_reason") in ("error", "abort"):
            raise ValueError  # a gateway's way of passing on an outage
        if isinstance(content := choice["message"].get("content") or "", list):
            content = "".join(part["text"] for part in content if part["type"] == "text")
        text = content.encode(errors="replace").decode()
        counts = (usage.get(name) for name in ("prompt_tokens", "completion_tokens"))
        read, written = (number if isinstance(number, int) else None for number in counts)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise _Passing(f"its reply is no chat completion: {body.decode(errors='replace').strip()}") from None
    return Reply(text, read, written, cut=choice.get("finish_reason") in ("length", "content_filter"))
