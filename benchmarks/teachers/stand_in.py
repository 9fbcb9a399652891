"""A server on this machine that speaks OpenAI's protocol for chat completions, and answers by a Python function."""

import json
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Entities = list[tuple[str, str]]
Response = tuple[int, Any]
"""A status, and a body that is sent as JSON unless it is a string."""


def completion(content: str | None, finish_reason: str = "stop", refusal: str | None = None) -> Response:
    message = {"role": "assistant", "content": content, "refusal": refusal}
    choice = {"index": 0, "message": message, "finish_reason": finish_reason, "logprobs": None}
    usage = {"prompt_tokens": 300, "completion_tokens": 40, "total_tokens": 340}
    return 200, {
        "id": "1",
        "object": "chat.completion",
        "created": 0,
        "model": "m",
        "choices": [choice],
        "usage": usage,
    }


def failure(status: int, message: str) -> Response:
    return status, {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": None}}


def as_json(entities: Entities) -> str:
    return json.dumps({"entities": [{"text": words, "type": label} for words, label in entities]})


class StandIn(ThreadingHTTPServer):
    """Serves within a `with` block. `fault` may give another response to a request than the right one."""

    request_queue_size = 100

    def __init__(self, find: Callable[[str], Entities], seconds: float = 0) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.find = find
        self.seconds = seconds
        self.fault: Callable[[dict[str, Any]], Response | None] = lambda request: None
        self.requests: list[dict[str, Any]] = []
        self.lock = threading.Lock()
        self.at_once = 0
        self.most_at_once = 0

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def sentences(self) -> list[str]:
        """The lines of all the passages that it was sent."""
        return [line for request in self.requests for line in request["messages"][-1]["content"].split("\n")]

    def respond(self, request: dict[str, Any]) -> Response:
        with self.lock:
            self.requests.append(request)
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        time.sleep(self.seconds)
        with self.lock:
            self.at_once -= 1
            return self.fault(request) or completion(as_json(self.find(request["messages"][-1]["content"])))


class _Handler(BaseHTTPRequestHandler):
    server: StandIn

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status, body = failure(404, "no such path")
        if self.path == "/v1/chat/completions":
            status, body = self.server.respond(request | {"authorization": self.headers["Authorization"]})
        content = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if isinstance(body, str) else "application/json")
        self.send_header("Content-Length", str(len(content)))
        if status == 429:
            self.send_header("Retry-After-Ms", "10")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_: Any) -> None:
        pass
