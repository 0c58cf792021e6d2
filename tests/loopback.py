"""An OpenAI-compatible endpoint on a free loopback port, whose every response a test can script."""

import json
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Raw:
    """A response as it goes on the wire. `body` may be an iterator of pieces; None hangs up at once."""

    status: int = 200
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Asked:
    body: dict
    headers: dict
    path: str = ""

    @property
    def model(self):
        return self.body["model"]

    @property
    def prompt(self):
        return self.body["messages"][-1]["content"]


def completion(content, finish="stop", usage=(100, 10), **message):
    body = {"choices": [{"message": {"role": "assistant", "content": content, **message}, "finish_reason": finish}]}
    return Raw(200, body | ({"usage": {"prompt_tokens": usage[0], "completion_tokens": usage[1]}} if usage else {}))


def error(status, message, headers=None, **fields):
    return Raw(status, {"error": {"message": message, **fields}}, headers or {})


def chunk(content=None, finish=None, **delta):
    return {"choices": [{"delta": {"content": content, **delta}, "finish_reason": finish}]}


def events(pieces):
    lines = (piece if isinstance(piece, str) else f"data: {json.dumps(piece)}\n\n" for piece in pieces)
    return Raw(200, lines, {"Content-Type": "text/event-stream"})


class Endpoint(ThreadingHTTPServer):
    """`answer` takes an `Asked`, and gives the reply's text or a `Raw`."""

    request_queue_size = 256

    def __init__(self, answer, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.asked, self.models = answer, [], {"data": []}
        self.routes = ["/v1/chat/completions"]
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}/v1"
        self.bot_url = self.url.replace("/v1", "/bot")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        self._send(Raw(200, self.server.models))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        asked = Asked(body, {name.lower(): value for name, value in self.headers.items()}, self.path)
        self.server.asked.append(asked)
        is_served = self.path in self.server.routes or self.path.startswith("/bot")
        response = self.server.answer(asked) if is_served else Raw(404, "Not Found")
        if isinstance(response, str) and body.get("stream"):
            response = events([*map(chunk, response.splitlines(True)), chunk(finish="stop"), "data: [DONE]\n\n"])
        self._send(completion(response) if isinstance(response, str) else response)

    def _send(self, raw):
        if raw.body is None:
            return
        body = json.dumps(raw.body) if isinstance(raw.body, dict | list) else raw.body
        with suppress(OSError):
            self.send_response(raw.status)
            for name, value in ({"Content-Type": "application/json"} | raw.headers).items():
                self.send_header(name, value)
            self.end_headers()
            for piece in [body] if isinstance(body, str) else body:
                self.wfile.write(piece.encode())
