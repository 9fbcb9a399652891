import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from lexitag.errors import LexitagError
from lexitag.pipeline.workspace.delta_releases import jars_for
from lexitag.pipeline.workspace.jars import local_jars


@pytest.mark.spark
def test_jars_are_asked_for_through_the_proxy(tmp_path, monkeypatch):
    """The proxy asks for a password, and then lets nothing through."""
    logins = []

    class Proxy(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            login = self.headers["Proxy-Authorization"]
            logins.append(login and base64.b64decode(login.split()[1]))
            self.send_response(403 if login else 407)
            self.send_header("Proxy-Authenticate", 'Basic realm="test"')
            self.send_header("Content-Length", "0")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        for name in ("https_proxy", "no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("HTTPS_PROXY", f"http://ada:se%20cret@127.0.0.1:{proxy.server_port}")
        monkeypatch.setenv("LEXITAG_JARS", str(tmp_path / "jars"))
        monkeypatch.setenv("MAVEN_OPTS", f"-Dmaven.repo.local={tmp_path / 'maven'}")
        with pytest.raises(LexitagError, match="could not be fetched") as refusal:
            local_jars(jars_for("3.5.3", "2.12")[1:])
        proxy.shutdown()
    assert logins[-1] == b"ada:se cret"
    assert "cret" not in str(refusal.value)
