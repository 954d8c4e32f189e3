"""A scripted OpenAI-compatible server on loopback, and a tiny real network."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def completion(text, finish="stop", usage=True):
    choices = [{"message": {"role": "assistant", "content": text}, "finish_reason": finish}]
    return {"choices": choices} | ({"usage": {"prompt_tokens": 11, "completion_tokens": 7}} if usage else {})


@contextmanager
def serving(script):
    """`script(request)` returns a text, a body, (status, body, headers), or a generator of the body's pieces."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(request := request | {"key": self.headers["Authorization"], "path": self.path})
            answer = script(request)
            status, body, headers = answer if isinstance(answer, tuple) else (200, answer, {})
            body = completion(body) if isinstance(body, str) else body
            with suppress(OSError):
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()
                for piece in [json.dumps(body).encode()] if isinstance(body, dict) else body:
                    self.wfile.write(piece)

        def log_message(self, *_):
            pass

    kind = type("Server", (ThreadingHTTPServer,), {"request_queue_size": 128})
    with kind(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1", requests
        finally:
            server.shutdown()


def save_tiny_model(folder):
    """Write a Llama of random weights that reads words."""
    import torch
    from tokenizers import Tokenizer, models, pre_tokenizers, trainers
    from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel(unk_token="?"))
    words.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    text = "red green blue good bad design beam " + " ".join(map(str, range(40)))
    words.train_from_iterator([text], trainers.WordLevelTrainer(special_tokens=["?", "</s>"], show_progress=False))
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=words, eos_token="</s>", pad_token="</s>")
    tokenizer.chat_template = "{{ messages[0].content }} design"
    sizes = {
        "hidden_size": 32,
        "intermediate_size": 32,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
        "initializer_range": 0.15,
    }
    with torch.random.fork_rng():
        torch.manual_seed(2000)
        config = LlamaConfig(vocab_size=len(tokenizer), eos_token_id=1, pad_token_id=1, bos_token_id=None, **sizes)
        LlamaForCausalLM(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
