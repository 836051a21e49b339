"""A mayfly on this machine, reached through $MAYFLY_API."""

from __future__ import annotations

import json
import socket
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import quote, unquote, urlencode, urlsplit

from . import MayflyError
from .server import Database, NotFoundError, Server


class _UnreachableError(MayflyError):
    pass


class _Connection(HTTPConnection):
    def __init__(self, address: str) -> None:
        self._address = urlsplit(address)
        self._is_unix = self._address.scheme == "http+unix"
        super().__init__("mayfly" if self._is_unix else self._address.netloc)

    def connect(self) -> None:
        if self._is_unix:
            self.sock = socket.socket(socket.AF_UNIX)
            self.sock.connect(unquote(self._address.netloc))
        else:
            super().connect()

    def ask(self, method: str, path: str, query: dict[str, str | None]) -> Any:
        given = urlencode({key: value for key, value in query.items() if value}, quote_via=quote)
        try:
            self.request(method, self._address.path + path + (given and f"?{given}"))
            response = self.getresponse()
            answer = json.loads(response.read() or "{}")
        except (OSError, HTTPException, ValueError) as error:
            self.close()
            raise _UnreachableError(
                f"mayfly does not answer at {unquote(self._address.netloc)} ({error}). If "
                "MAYFLY_API is left from a server that has stopped, unset it."
            ) from None
        if response.status >= 400:
            kind = NotFoundError if response.status == 404 else MayflyError
            raise kind(answer.get("error", response.reason))
        return answer


class _Lease(Database):
    """It ends when its HTTP connection closes, so a process that dies leaks nothing."""

    def __init__(self, connection: _Connection, lease: dict[str, Any]) -> None:
        super().__init__(lease["url"], lease["variables"], has_gateway=lease["gateway"])
        self._connection = connection
        self._path = f"/databases/{quote(lease['name'], safe='')}"

    def save(self, state: str) -> None:
        self._connection.ask("POST", f"{self._path}/save", {"as": state})

    def _reset(self, state: str | None, failed_test: str | None) -> str | None:
        query = {"to": state, "keep": failed_test}
        kept: str | None = self._connection.ask("POST", f"{self._path}/reset", query).get("message")
        return kept

    def _release(self, failed_test: str | None) -> str | None:
        kept: str | None = None
        with closing(self._connection), suppress(_UnreachableError):
            kept = self._connection.ask("DELETE", self._path, {"keep": failed_test}).get("message")
        return kept


class Api(Server):
    def __init__(self, address: str) -> None:
        self.address = address

    def lease(self, database: str | None = None, state: str | None = None) -> Database:
        connection = _Connection(self.address)
        try:
            query = {"until": "close", "database": database, "from": state}
            return _Lease(connection, connection.ask("POST", "/databases", query))
        except MayflyError:
            connection.close()
            raise
