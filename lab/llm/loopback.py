"""A scripted OpenAI-compatible server on this machine, for tests and benchmarks."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Request = dict[str, Any]  # its body, with its `path` and its `key`


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


def completion(text: str | None, finish: str = "stop", usage: bool = True) -> dict[str, Any]:
    """Return the body of a reply, with made-up counts."""
    choices = [{"message": {"role": "assistant", "content": text}, "finish_reason": finish}]
    return {"choices": choices, **({"usage": {"prompt_tokens": 11, "completion_tokens": 7}} if usage else {})}


@contextmanager
def serving(script: Callable[[Request], Any]) -> Iterator[tuple[str, list[Request]]]:
    """Yield a base URL and the requests so far.

    The script returns a text, a body, the pieces of one, or a tuple of a status, any of these and headers.
    """
    requests: list[Request] = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request := request | {"key": self.headers["Authorization"], "path": self.path})
            answer = script(request)
            status, body, headers = answer if isinstance(answer, tuple) else (200, answer, {})
            body = completion(body) if isinstance(body, str) else body
            with suppress(OSError):  # the client may have left
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                for piece in [json.dumps(body).encode()] if isinstance(body, dict) else body:
                    self.wfile.write(piece)

        def log_message(self, *_: Any) -> None:
            pass

    with _Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()
