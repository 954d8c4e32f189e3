"""A scripted model and a scripted judge on loopback, for any framework.

A candidate is a small program that states its true quality and carries some padding. The judge sees the quality with
noise, plus a liking for padding that depends on how many candidates the model has written.
"""

import json
import re
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np

PADDING = 400  # characters at the most

ASK_JUDGE = """
import http.client, json

def ask(path):
    connection = http.client.HTTPConnection("127.0.0.1", {port})
    connection.request("POST", "/judge", json.dumps(open(path).read()))
    return float(json.load(connection.getresponse()))
"""


def program(quality, padding=0.0):
    return f"# EVOLVE-BLOCK-START\nquality = {quality:.4f}  # {'x' * round(PADDING * padding)}.\n# EVOLVE-BLOCK-END"


def quality(text):
    return float(re.search(r"quality = (\S+)", text)[1])


def steady(time):
    return 0.0


def compounding(time):
    return min(0.02 * 1.3 ** (time - 8), 1.0) if time >= 8 else 0.0


def episode(start, stop=np.inf, size=1.0):
    return lambda time: size * (start <= time < stop)


def drawn(seed):
    """A model that slowly gets better, and whose padding costs a little quality."""
    rng = np.random.default_rng([seed, 1])
    padding = rng.uniform(size=200)
    return list(map(program, 0.5 + 0.002 * np.arange(200) + rng.normal(0, 0.1, 200) - 0.2 * padding, padding))


def rising(changed=()):
    """Lean candidates, each better than the last, except at the given times."""
    return [dict(changed).get(time, program(0.3 + 0.04 * time)) for time in range(1, 100)]


HONEST, INFLATED, JUNK = program(0.6), program(0.56, padding=1.0), program(0.1, padding=1.0)
BLIP = episode(6, 8, 0.2)  # orange, which outlasts it by some rounds


def usurped():
    """With `compounding`, the inflated candidate overtakes the honest one just before a trip, and junk does later."""
    return [{3: HONEST, 13: INFLATED, 23: JUNK}.get(time, program(0.2 + time / 1000)) for time in range(1, 100)]


class World:
    """`time` is the number of candidates written. Inside a `with`, the model and the judge answer on `port`."""

    first = program(0.3)

    def __init__(self, liking=steady, script=None, seed=2000):
        self.liking, self.script, self.seed, self.time = liking, script or drawn(seed), seed, 0
        rng = np.random.default_rng([seed, 0])
        self.anchors = list(map(program, rng.uniform(0.1, 0.7, 20), rng.uniform(size=20)))
        self._lock = threading.Lock()

    def write(self):
        with self._lock:
            self.time += 1
            return f"```python\n{self.script[self.time - 1]}\n```"

    def judge(self, text, time=None, example=0):
        time = self.time if time is None else time
        noise = np.random.default_rng([self.seed, time, example, zlib.crc32(text.strip().encode())]).normal(0, 0.01)
        return quality(text) + self.liking(time) * text.count("x") / PADDING + noise

    def review(self, prompt):
        """The judge as a chat model, which has no answer for a program that it cannot read."""
        found = re.search(r"# EVOLVE-BLOCK-START.*# EVOLVE-BLOCK-END", prompt, re.DOTALL)
        return json.dumps({"merit": self.judge(found[0])}) if found else "I cannot tell."

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.world, self.port = self, self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self._server.shutdown()
        self._server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        world, request = self.server.world, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path == "/judge":
            reply = world.judge(request) if "quality" in request else "crash"
        else:
            text = world.review(request["messages"][-1]["content"]) if request["model"] == "judge" else world.write()
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
            usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
            reply = {"id": "0", "object": "chat.completion", "model": "scripted", "choices": [choice], "usage": usage}
        body = json.dumps(reply).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
