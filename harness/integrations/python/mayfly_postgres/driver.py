# mypy: disable-error-code="import-not-found, import-untyped"
"""A connection through whichever PostgreSQL driver the project has."""

from __future__ import annotations

from collections.abc import Coroutine
from importlib import import_module
from importlib.util import find_spec
from typing import Any, Protocol

from . import MayflyError
from .server import libpq_variables

_CONNECT_SECONDS = 5


class Connection(Protocol):
    def select(self, sql: str) -> Any:
        """The one value that a statement returns."""

    def close(self) -> None: ...


class _Libpq:
    def __init__(self, driver: str, variables: dict[str, str]) -> None:
        self._connection = import_module(driver).connect(
            host=variables["PGHOST"] or None,
            port=variables["PGPORT"],
            user=variables["PGUSER"] or None,
            password=variables["PGPASSWORD"] or None,
            dbname=variables["PGDATABASE"],
            connect_timeout=_CONNECT_SECONDS,
        )
        self._connection.autocommit = True

    def select(self, sql: str) -> Any:
        with self._connection.cursor() as cursor:
            cursor.execute(sql)
            return cursor.fetchone()[0]

    def close(self) -> None:
        self._connection.close()


class _Asyncpg:
    def __init__(self, variables: dict[str, str]) -> None:
        import asyncio

        import asyncpg

        self._loop = asyncio.new_event_loop()
        try:
            self._connection = self._wait_for(
                asyncpg.connect(
                    host=variables["PGHOST"] or None,
                    port=int(variables["PGPORT"]),
                    user=variables["PGUSER"] or None,
                    password=variables["PGPASSWORD"] or None,
                    database=variables["PGDATABASE"],
                    timeout=_CONNECT_SECONDS,
                )
            )
        except Exception:
            self._loop.close()
            raise

    def select(self, sql: str) -> Any:
        return self._wait_for(self._connection.fetchval(sql))

    def close(self) -> None:
        self._wait_for(self._connection.close())
        self._loop.close()

    def _wait_for(self, work: Coroutine[Any, Any, Any]) -> Any:
        from concurrent.futures import ThreadPoolExecutor

        # The caller may be an async test, and a thread can run only one event loop.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self._loop.run_until_complete, work).result()


def connect(url: str) -> Connection:
    """A connection in autocommit mode. Errors are those of the driver."""
    for driver in ("psycopg", "psycopg2"):
        if find_spec(driver):
            return _Libpq(driver, libpq_variables(url))
    if find_spec("asyncpg"):
        return _Asyncpg(libpq_variables(url))
    raise MayflyError("install psycopg, psycopg2 or asyncpg to use a gateway")
