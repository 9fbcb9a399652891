"""Serves the page on loopback, to nobody but the holder of its token."""

import logging
import secrets
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import waitress
from flask import Flask, Response, jsonify, request
from pydantic import BaseModel, StrictInt

from lexitag.data.text.labels import Span
from lexitag.errors import LexitagError, write_fault
from lexitag.review.checking import Checking
from lexitag.review.page.desk import Desk

_LOOPBACK = "127.0.0.1"
_LARGEST_REQUEST = 1 << 20
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class _FromTab(BaseModel):
    tab: str


class _OnSentence(_FromTab):
    key: str


class _Answer(_OnSentence):
    label: list[tuple[StrictInt, StrictInt, str]] | None


def serve(checking: Checking, port: int, announce: Callable[[str], None]) -> None:
    """Serve until Ctrl-C. `announce` gets the page's address once it is ready. Port 0 means any free one."""
    token = secrets.token_urlsafe(24)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # it warns whenever a request has to wait
    with closing(Desk(checking)) as desk:
        app = application(desk, token)
        try:
            server = waitress.create_server(app, host=_LOOPBACK, port=port, max_request_body_size=_LARGEST_REQUEST)
        except OSError as error:
            raise LexitagError(f"port {port} cannot be used: {error.strerror}. Leave out --port.") from error
        with closing(server), suppress(KeyboardInterrupt):
            checking.upcoming(1)  # puts all the sentences in order, which takes a while
            announce(f"http://{_LOOPBACK}:{server.effective_port}/?token={token}")
            server.run()


def application(desk: Desk, token: str) -> Flask:
    app = Flask(__name__)

    @app.before_request
    def refuse_strangers() -> Response | None:
        is_local = request.host.partition(":")[0] in (_LOOPBACK, "localhost")
        is_own_page = request.origin in (None, f"http://{request.host}")
        has_token = secrets.compare_digest(request.args.get("token", "").encode(), token.encode())
        is_public = request.endpoint == "static"  # the page's own code, which holds no text of the user's
        if is_local and is_own_page and (has_token or is_public):
            return None
        return _refusal("Open the whole address that `lexitag check` printed. It changes at each start.", 403)

    @app.after_request
    def add_headers(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response

    @app.errorhandler(ValueError)
    def refuse_request(error: ValueError) -> Response:
        return _refusal(str(error), 400)

    @app.errorhandler(OSError)
    @app.errorhandler(LexitagError)
    def report_fault(error: Exception) -> Response:
        return _refusal((isinstance(error, OSError) and write_fault(error)) or str(error), 500)

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.post("/deal")
    def deal() -> dict[str, Any]:
        return desk.deal(_FromTab.model_validate(request.json).tab)

    @app.post("/answer")
    def answer() -> Response:
        sent = _Answer.model_validate(request.json)
        spans = None if sent.label is None else [Span(*each) for each in sent.label]
        return jsonify(desk.answer(sent.tab, sent.key, spans))

    @app.post("/undo")
    def undo() -> Response:
        sent = _OnSentence.model_validate(request.json)
        return jsonify(desk.undo(sent.tab, sent.key))

    @app.post("/leave")
    def leave() -> Response:
        desk.leave(_FromTab.model_validate(request.json).tab)
        return jsonify(None)

    @app.post("/score")
    def score() -> Response:
        return jsonify(desk.score())

    return app


def _refusal(message: str, status: int) -> Response:
    return Response(message, status, mimetype="text/plain")
