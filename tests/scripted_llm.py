"""A chat server on this machine, whose replies a test writes."""

import json
import math
import re
import threading
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def answer_in(body):
    return json.loads(body["messages"][-1]["content"].split("\n")[-1])


def examples_in(body):
    return [json.loads(line) for line in body["messages"][-1]["content"].split("\n")[1:-2]]


def marks(score, *quotations, addresses_marker=False):
    found = {"c1": {"quotations": quotations, "score": score}, "addresses_marker": addresses_marker}
    return json.dumps(found, ensure_ascii=False)


def by_phrase(phrase):
    return lambda text: marks(1, phrase) if phrase in text else marks(0)


def completion(content, chance_of_one=None, **fields):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": fields.pop("finish", "stop")}
    if chance_of_one is not None:
        top = [
            {"token": " 1", "logprob": math.log(chance_of_one)},
            {"token": " 0", "logprob": math.log1p(-chance_of_one)},
        ]
        tokens = re.findall(r" \d|.", content)
        choice["logprobs"] = {
            "content": [{"token": own, "top_logprobs": top * (own in (" 0", " 1"))} for own in tokens]
        }
    return {"choices": [choice], **fields}


class Status(Exception):
    def __init__(self, code, message="", body=None, **headers):
        self.code, self.headers = code, {"retry-after-ms": "1", **headers}
        self.body = body or {"error": {"message": message}}


class ScriptedServer(ThreadingHTTPServer):
    """`script` goes from an answer to a reply's text or whole body. It may raise `Status`, or `EOFError` to hang up.

    `weights` is what it writes when asked anything else. With a `context`, it counts tokens and cuts as Ollama does.
    `bodies` holds the requests for marks, and `checks` the others.
    """

    def __init__(self, script):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.bodies, self.headers = script, [], []
        self.weights, self.context, self.checks = lambda: "first", None, []
        # Replies are kept by the model's name, so each server has its own.
        self.url, self.name = f"http://127.0.0.1:{self.server_port}/v1", f"model-{uuid.uuid4().hex[:8]}"
        self.options = {"llm_url": self.url, "llm_name": self.name}
        self.flags = ["--llm-url", self.url, "--llm-name", self.name]

    @property
    def asked(self):
        return [answer_in(body) for body in self.bodies]

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """A client that has stopped waiting is no fault."""


def tokens_in(text):
    """A Latin word, or any other character, is one token."""
    return len(re.findall(r"[A-Za-z]+|\S", text))


class _Handler(BaseHTTPRequestHandler):
    def reply_to(self, body):
        if len(body["messages"]) == 1 or body["max_tokens"] == 1:
            self.server.checks.append(body)
            reply = f"{self.server.weights()} {body['messages'][0]['content'][:20]}"
        else:
            self.server.bodies.append(body)
            reply = self.server.script(answer_in(body))
        if not isinstance(reply, str):
            return reply
        if self.server.context is None:
            return completion(reply)
        read = min(self.server.context, sum(tokens_in(message["content"]) for message in body["messages"]))
        return completion(reply, usage={"prompt_tokens": read, "completion_tokens": tokens_in(reply)})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.headers.append(self.headers)
        code, headers = 200, {}
        try:
            reply = self.reply_to(body)
        except Status as status:
            code, headers, reply = status.code, status.headers, status.body
        except EOFError:
            return
        if not isinstance(reply, bytes):
            reply = json.dumps(reply).encode()
        self.send_response(code)
        for name, value in {"content-type": "application/json", "content-length": len(reply), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass
