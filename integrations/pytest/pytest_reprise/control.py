"""Requests to the proxy itself."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlsplit

from .errors import RepriseError


@dataclass(frozen=True)
class Control:
    url: str
    token: str | None = field(repr=False)
    # By process, as a test may fork. A thread takes the connection out while it uses it.
    _idle: dict[int, HTTPConnection] = field(default_factory=dict, repr=False, compare=False)

    def close(self) -> None:
        while self._idle:
            self._idle.popitem()[1].close()

    def _exchange(self, connection: HTTPConnection, method: str, path: str, body: bytes | None) -> tuple[int, bytes]:
        try:
            connection.request(method, path, body, {"x-reprise-token": self.token} if self.token else {})
            reply = connection.getresponse()
            text = reply.read()
        except BaseException:
            connection.close()
            raise
        if self._idle.setdefault(os.getpid(), connection) is not connection:
            connection.close()
        return reply.status, text

    def _ask(self, host: str, method: str, path: str, body: bytes | None) -> tuple[int, bytes]:
        if idle := self._idle.pop(os.getpid(), None):
            # The proxy closes a connection that a long test has left idle.
            with suppress(ConnectionError):
                return self._exchange(idle, method, path, body)
        # Unlike urllib, http.client pays no heed to HTTP_PROXY.
        return self._exchange(HTTPConnection(host, timeout=None), method, path, body)

    def send(self, method: str, path: str, body: object = None) -> Any:
        """To the control API."""
        return self.send_to(method, f"/_reprise/{path}", body)

    def send_to(self, method: str, path: str, body: object = None) -> Any:
        host = urlsplit(self.url).netloc
        try:
            given = None if body is None else json.dumps(body).encode()
        except (TypeError, ValueError) as error:
            raise RepriseError(f"Reprise takes only texts, numbers, lists and dicts as options: {error}.") from None
        try:
            status, text = self._ask(host, method, path, given)
            data = json.loads(text)
            if status < 300:
                return data
            message = data["error"]["message"]
        except (OSError, HTTPException) as error:
            message = f"Cannot reach Reprise at {host}: {error}. Is it still running?"
        except (ValueError, LookupError, TypeError):
            message = f"What answers at {host} is not Reprise. Check REPRISE_URL."
        raise RepriseError(message)
