"""Loopback servers that take alerts, and a monitor on a frozen clock."""

import email.policy
import json
import socket
import threading
import tomllib
from contextlib import contextmanager, nullcontext
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from cronledger.config import Config
from cronledger.monitor import history
from cronledger.monitor.loop import Monitor

from support import add_events, at, event


class Request(NamedTuple):
    path: str
    headers: object
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.path, self.headers, body)
        self.server.requests.append(request)
        answer = self.server.answers.get(self.path, (200,))
        status, headers, text = (
            *(given := answer(request) if callable(answer) else answer),
            *({}, "")[len(given) - 1 :],
        )
        if status == 200:
            self.server.taken.append(request)
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(text))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST

    def log_message(self, *arguments):
        pass


class Hooks(ThreadingHTTPServer):
    """`answers` maps a path to (status, headers, body), or to a function of the request that returns that."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.taken, self.answers = [], [], {}

    def handle_error(self, request, client_address):
        """A sender that has been killed, or has given up, is part of some tests."""

    def on(self, path):
        return [request for request in self.requests if request.path == path]

    def alerts(self, path="/ops"):
        return [alert for request in self.on(path) for alert in request.json["alerts"]]

    def channel(self, name, kind="webhook"):
        key = 'routing_key = "R0UTE"\n' if kind == "pagerduty" else ""
        return f'\n[channels.{name}]\ntype = "{kind}"\nurl = "{self.url}/{name}"\n{key}'


@contextmanager
def serving_hooks():
    with Hooks() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


def ran(job, start, count=1, minutes=1, end="run_succeeded", **fields):
    """The events of `count` runs, `minutes` apart, of ten seconds each."""
    events = []
    for number in range(count):
        began = at(start) + timedelta(minutes=minutes * number)
        common = {"job": job, "run_id": f"{job}-{began:%d-%H%M}", **fields}
        events.append({"occurred_at": began, "event": "run_started", **common})
        events.append({"occurred_at": began + timedelta(seconds=10), "event": end, **common})
    return events


class Watch:
    """A store, a config with a webhook called ops, and a monitor that starts afresh for each pass."""

    def __init__(self, store, hooks, folder):
        self.store, self.hooks, self.folder = store, hooks, folder

    def configure(self, text, ops=True):
        document = tomllib.loads(text + (self.hooks.channel("ops") if ops else ""))
        self.config = Config(document, self.folder / "cronledger.toml")

    def log(self, *events, job="nightly"):
        add_events(self.store, *(event(item, job) if isinstance(item, str) else item for item in events))

    def run(self, when, **options):
        """One pass. Returns the alerts that it sent to ops."""
        before = len(self.hooks.alerts())
        Monitor(self.config, **options).run_once(lambda: nullcontext(self.store), at(when))
        return self.hooks.alerts()[before:]

    def told(self, when, **options):
        """The same, each as "kind job tenant status HH:MM"."""
        keys = ("kind", "job", "tenant", "subject", "status")
        return [
            " ".join(filter(None, [*(alert[key] for key in keys), alert["job"] and alert["slot"][11:16]]))
            for alert in self.run(when, **options)
        ]

    def incidents(self, **filters):
        return history.incidents(self.store, closed_too=True, **filters)

    def changes(self, incident):
        events = [row["event"] for row in history.story(self.store, incident["incident"])]
        return [name for name in events if not name.startswith("alert_")]


class Mailbox:
    """Set `answer` to an SMTP reply to have it given to each mail."""

    def __init__(self):
        self.mails, self.answer, self.logins = [], "250 OK", []

    async def handle_DATA(self, server, session, envelope):
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return self.answer

    def authenticate(self, server, session, envelope, mechanism, login):
        self.logins.append((login.login.decode(), login.password.decode()))
        return AuthResult(success=True)


@contextmanager
def serving_mail(**options):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    mailbox = Mailbox()
    mailbox.url = f"smtp://127.0.0.1:{port}"
    server = Controller(
        mailbox, "127.0.0.1", port, authenticator=mailbox.authenticate, ready_timeout=30, **options
    )
    server.start()
    try:
        yield mailbox
    finally:
        server.stop()
