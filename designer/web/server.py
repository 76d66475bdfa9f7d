"""The HTTP server of `nestwise serve`: waitress, set up so that waiting holds nobody else up."""

import socket
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from queue import LifoQueue
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import BaseWSGIServer, create_server
from waitress.utilities import Error

from designer import limits
from designer.web.disk import full_disk
from designer.web.turns import STEP_ASIDE

OPEN_SOCKETS = 250


class Seats:
    """A request needs a seat, and its database connection, to run.

    One that waits for its turn gives the seat up, and so costs only a sleeping thread.
    """

    def __init__(self, application: WSGIApplication) -> None:
        self._application = application
        self._free: LifoQueue[BaseDatabaseWrapper] = LifoQueue()
        for _ in range(limits.REQUESTS_AT_ONCE):
            connection = connections.create_connection(DEFAULT_DB_ALIAS)
            connection.inc_thread_sharing()
            self._free.put(connection)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        environ[STEP_ASIDE] = self._stepped_aside
        self._sit()
        try:
            return self._application(environ, start_response)
        finally:
            self._stand()

    @contextmanager
    def _stepped_aside(self) -> Iterator[None]:
        self._stand()
        try:
            yield
        finally:
            self._sit()
            # Django does this only when a request starts.
            connections[DEFAULT_DB_ALIAS].close_if_unusable_or_obsolete()

    def _sit(self) -> None:
        connections[DEFAULT_DB_ALIAS] = self._free.get()

    def _stand(self) -> None:
        self._free.put(connections[DEFAULT_DB_ALIAS])
        del connections[DEFAULT_DB_ALIAS]


class _NoRoom(Error):
    code, reason = 507, "Insufficient Storage"

    def to_response(self, ident: str | None = None) -> Any:
        headers = [("Content-Type", "text/plain; charset=utf-8")]
        return f"{self.code} {self.reason}", headers, self.body.encode()


class _Upload(OverflowableBuffer):
    """On a full disk it drops the rest, as a browser reads no answer until it has sent all."""

    fault: str | None = None

    def append(self, s: bytes) -> None:
        try:
            if not self.fault:
                super().append(s)
        except OSError as error:
            if not (fault := full_disk(error)):
                raise
            self.fault = fault
            with suppress(OSError):
                self.close()
            self.buf = None


class _Parser(HTTPRequestParser):
    def parse_header(self, header_plus: bytes) -> None:
        super().parse_header(header_plus)
        if self.body_rcv is not None:
            self.body_rcv.buf = _Upload(self.adj.inbuf_overflow)

    def received(self, data: bytes) -> int:
        consumed = super().received(data)
        upload = self.body_rcv.buf if self.completed and self.body_rcv is not None else None
        if isinstance(upload, _Upload) and upload.fault:
            self.error = _NoRoom(upload.fault)
        return consumed


class _Channel(HTTPChannel):
    parser_class = _Parser

    def check_client_disconnected(self) -> bool:  # type: ignore[override]
        """Waitress's own way, reading ahead, would also drop a save whose page has just closed."""
        try:
            return self.socket is None or not self.socket.recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)


def listen(application: WSGIApplication, host: str, port: int) -> Any:
    """The server, ready to `run`."""
    options: dict[str, Any] = {
        "threads": limits.REQUESTS_AT_ONCE + limits.REQUESTS_WAITING,
        "connection_limit": OPEN_SOCKETS,
        # Past the app's own limit, so that a near miss gets its message; the rest is never read.
        "max_request_body_size": 2 * limits.IMPORT_UPLOAD_BYTES,
        # A page is in memory already, and must not need room on a disk to be sent.
        "outbuf_overflow": sys.maxsize,
    }
    if settings.TRUSTED_PROXY:
        options["trusted_proxy"] = settings.TRUSTED_PROXY
        options["trusted_proxy_headers"] = "x-forwarded-for x-forwarded-proto"
    sockets: dict[int, Any] = {}
    server = create_server(Seats(application), sockets, host=host, port=port, ident="", **options)
    for listener in sockets.values():
        if isinstance(listener, BaseWSGIServer):
            listener.channel_class = _Channel
    return server
