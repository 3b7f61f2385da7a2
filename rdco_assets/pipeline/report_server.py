"""Serves the report and tear sheets on loopback, since a browser will not follow a file:// link from the UI."""

import os
import re
import signal
import socket
import subprocess
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rdco_assets.workspace import Workspace

HOST = "127.0.0.1"
# `rdco ui` sets it to the report's address, for the assets' pages.
REPORT_VARIABLE = "RDCO_REPORT_URL"
_PAGE = re.compile(r"/(?:report\.html|trials/(?P<trial>\w[\w-]*))(?:\?.*)?")
_LOCAL_HOST = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?", re.IGNORECASE)


def start(workspace: "Workspace", ui_port: int) -> str:
    """Start a server that ends when this process does, even after an exec, and return its origin."""
    from rdco_assets.workspace import ROOT_VARIABLE  # Slow to import, and the server itself needs none of it.

    try:
        listener = socket.create_server((HOST, ui_port + 1))
    except (OSError, OverflowError):
        listener = socket.create_server((HOST, 0))
    read_end, write_end = os.pipe()
    with listener, os.fdopen(read_end) as lifeline:
        subprocess.Popen(
            [sys.executable, "-m", __name__, str(listener.fileno())],
            env=os.environ | {ROOT_VARIABLE: str(workspace.root)},
            stdin=lifeline,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )
        os.set_inheritable(write_end, True)
        return f"http://{HOST}:{listener.getsockname()[1]}"


class _Server(ThreadingHTTPServer):
    def __init__(self, listener: socket.socket, scratch: Path) -> None:
        super().__init__(listener.getsockname(), _Handler, bind_and_activate=False)
        self.socket, self._page, self._building = listener, scratch / "page.html", threading.Lock()

    def build(self, trial: str | None) -> tuple[HTTPStatus, str, bytes]:
        """One page at a time, and in a process of its own, since a large report takes a gigabyte."""
        command = [sys.executable, "-m", "rdco_assets", "report", f"--output={self._page}"]
        with self._building:
            done = subprocess.run(command + [f"--trial={trial}"] * bool(trial), input=b"", capture_output=True)
            if done.returncode == 0:
                return HTTPStatus.OK, "html", self._page.read_bytes()
        refusal = done.stderr.partition(b"Error: ")[2].strip() if b"Traceback" not in done.stderr else b""
        return HTTPStatus.CONFLICT, "plain", refusal or b"The page could not be built. `rdco report` shows why."


class _Handler(BaseHTTPRequestHandler):
    server: _Server

    def do_GET(self) -> None:
        if not _LOCAL_HOST.fullmatch(self.headers.get("Host", "")):
            self._reply(HTTPStatus.FORBIDDEN, "plain", b"Only 127.0.0.1 and localhost are served.")
        elif page := _PAGE.fullmatch(self.path):
            self._reply(*self.server.build(page["trial"]))
        else:
            self._reply(HTTPStatus.NOT_FOUND, "plain", b"The pages are /report.html and /trials/ID.")

    def _reply(self, status: HTTPStatus, kind: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"text/{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)


def _serve(listener: socket.socket) -> None:
    """Serve until standard input ends, and then stop any page that is being built."""
    with TemporaryDirectory(prefix="rdco-") as scratch:
        threading.Thread(target=_Server(listener, Path(scratch)).serve_forever, daemon=True).start()
        try:
            sys.stdin.read()
        finally:
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
            os.killpg(os.getpid(), signal.SIGTERM)


if __name__ == "__main__":
    _serve(socket.socket(fileno=int(sys.argv[1])))
