"""A mayfly elsewhere, of which only the gateway can be reached.

DATABASE_URL may just as well name a developer's own database, so nothing here connects to the
database in the URL. Only a gateway accepts the made-up names that are used instead.
"""

from __future__ import annotations

import secrets
from contextlib import suppress

from . import MayflyError, driver
from .server import Database, NotFoundError, Server, libpq_variables, with_database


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

    def save(self, state: str) -> None:
        self._call("mayfly_save", state)

    def _reset(self, state: str | None, failed_test: str | None) -> str | None:
        kept = None
        if failed_test:
            kept = self._keep(failed_test)
        self._call("mayfly_reset", state)
        return kept

    def _release(self, failed_test: str | None) -> str | None:
        self._connection.close()
        return None

    def _keep(self, failed_test: str) -> str | None:
        return None

    def _call(self, function: str, state: str | None) -> None:
        argument = "'" + state.replace("'", "''") + "'" if state else ""
        try:
            self._connection.execute(f"SELECT {function}({argument})")
        except Exception as error:
            raise MayflyError(str(error).strip()) from None


class Gateway(Server):
    def __init__(self, url: str) -> None:
        self.address = url

    def lease(self, database: str | None = None, state: str | None = None) -> Database:
        named = _NamedDatabase(
            self.address, database or libpq_variables(self.address)["PGDATABASE"]
        )
        try:
            # Some proxies accept any name. Only a gateway also has this function.
            named.reset(state)
        except MayflyError:
            with suppress(MayflyError):
                named.release()
            raise
        return named
