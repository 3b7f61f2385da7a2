"""A loopback server that takes Apprise's JSON alerts."""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

from apprise.plugins.custom_json import NotifyJSON


class Inbox(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.received, self.broken_paths = [], set()
        self.on_alert = lambda: None
        self.url = f"json://127.0.0.1:{self.server_port}"

    def take(self):
        taken, self.received = self.received, []
        return taken


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.on_alert()
        broken = self.path in self.server.broken_paths or len(alert["message"]) > NotifyJSON.body_maxlen
        if not broken:
            self.server.received.append(f"{self.path} {alert['title']}: {alert['message']}")
        self.send_response(400 if broken else 200)
        self.end_headers()

    def log_message(self, *arguments):
        pass
