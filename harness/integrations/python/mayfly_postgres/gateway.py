"""A mayfly elsewhere, of which only the gateway can be reached.

DATABASE_URL may just as well name a developer's own database, so nothing here connects to the
database in the URL. Only a gateway accepts the made-up names that are used instead.
"""

from __future__ import annotations

import secrets
from contextlib import closing, suppress

from . import MayflyError, driver
from .server import Database, NotFoundError, Server, libpq_variables, with_database


def _call(connection: driver.Connection, function: str, *arguments: str | None) -> str:
    texts = ("'" + text.replace("'", "''") + "'" for text in arguments if text)
    try:
        return str(connection.select(f"SELECT {function}({', '.join(texts)})"))
    except Exception as error:
        raise MayflyError(str(error).strip()) from None


class _NamedDatabase(Database):
    def __init__(self, gateway_url: str, seeded_name: str) -> None:
        self._name = f"{seeded_name}__py{secrets.token_hex(6)}"
        url = with_database(gateway_url, self._name)
        super().__init__(url, {**libpq_variables(url), "DATABASE_URL": url}, has_gateway=True)
        try:
            # It stays open, since a gateway that is short of room reclaims unused databases.
            self._connection = driver.connect(url)
        except Exception as error:
            raise NotFoundError(str(error).strip()) from None
        try:
            # Some proxies accept any name. Only a gateway also has this function.
            self.reset()
        except MayflyError:
            self._connection.close()
            raise

    def save(self, state: str) -> None:
        _call(self._connection, "mayfly_save", state)

    def _reset(self, state: str | None, failed_test: str | None) -> str | None:
        if failed_test is None:
            _call(self._connection, "mayfly_reset", state)
            return None
        name = _call(self._connection, "mayfly_keep", failed_test, state)
        return f'its database is kept as {name}; open it with `psql "${{DATABASE_URL%/*}}/{name}"`'

    def _release(self, failed_test: str | None) -> str | None:
        with closing(self._connection):
            kept = self._reset(None, failed_test) if failed_test else None
        # If this fails, the gateway reclaims the database when it needs the room.
        with (
            suppress(Exception),
            closing(driver.connect(with_database(self.url, "postgres"))) as other,
        ):
            _call(other, "mayfly_drop", self._name)
        return kept


class Gateway(Server):
    def __init__(self, url: str) -> None:
        self.address = url

    def lease(self, database: str | None = None, state: str | None = None) -> Database:
        seeded_name = database or libpq_variables(self.address)["PGDATABASE"]
        named = _NamedDatabase(self.address, seeded_name)
        if state:
            try:
                named.reset(state)
            except MayflyError as error:
                named.release()
                raise NotFoundError(*error.args) from None
        return named
