"""The interface of a running mayfly, whether it is reached over HTTP or through its gateway."""

from __future__ import annotations

import sys
from abc import ABC, abstractmethod
from urllib.parse import quote, unquote, urlsplit

from . import MayflyError, process


class NotFoundError(MayflyError):
    """The server has no such database or saved state."""


def libpq_variables(url: str) -> dict[str, str]:
    """The PG* variables that say the same as a URL."""
    parts = urlsplit(url)
    # urlsplit's hostname is in lower case, which would spoil the folder of a Unix socket.
    host = parts.netloc.rpartition("@")[2]
    if parts.port is not None:
        host = host.rpartition(":")[0]
    return {
        "PGHOST": unquote(host.strip("[]")),
        "PGPORT": str(parts.port or 5432),
        "PGUSER": unquote(parts.username or ""),
        "PGPASSWORD": unquote(parts.password or ""),
        "PGDATABASE": unquote(parts.path[1:]),
    }


def with_database(url: str, name: str) -> str:
    return urlsplit(url)._replace(path="/" + quote(name, safe="")).geturl()


class Database(ABC):
    """A database that this process has to itself."""

    def __init__(self, url: str, variables: dict[str, str], *, has_gateway: bool) -> None:
        self.url = url
        self.variables = variables
        #: Whether connections stay open across a reset.
        self.has_gateway = has_gateway
        self._failures_seen = len(process.failed_tests)

    def begin_test(self) -> None:
        """Says that tests which failed before now did not use this database."""
        self._failures_seen = len(process.failed_tests)

    def reset(self, state: str | None = None) -> None:
        """Goes back to the fixtures, or to a saved state."""
        self._report(self._reset(state, self._take_failure()))

    def release(self) -> None:
        """Gives the database back."""
        self._report(self._release(self._take_failure()))

    @abstractmethod
    def save(self, state: str) -> None:
        """Saves the present state under a name that is valid in the whole server."""

    @abstractmethod
    def _reset(self, state: str | None, failed_test: str | None) -> str | None:
        """Returns how to open the failed test's data, if it was kept."""

    @abstractmethod
    def _release(self, failed_test: str | None) -> str | None:
        """Returns how to open the failed test's data, if it was kept."""

    def _take_failure(self) -> str | None:
        failures = process.failed_tests[self._failures_seen :]
        self.begin_test()
        return failures[-1] if failures else None

    @staticmethod
    def _report(kept: str | None) -> None:
        # The test frameworks show sys.stderr next to the failure.
        if kept:
            print(f"mayfly: {kept}", file=sys.stderr)


class Server(ABC):
    #: What another process passes to `discovery.open_server` to reach the same server.
    address: str

    @abstractmethod
    def lease(self, database: str | None = None, state: str | None = None) -> Database:
        """A copy of the main database or of a further one, as seeded or in a saved state."""
