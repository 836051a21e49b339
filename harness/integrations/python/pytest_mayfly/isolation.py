"""mayfly_isolate: one database for this process, in which each test's changes are undone."""

from __future__ import annotations

import os
import secrets
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from mayfly_postgres import MayflyError, process
from mayfly_postgres.server import Server


class Isolation:
    """What imports and fixtures of a wider scope wrote must outlast a test, so it is saved."""

    def __init__(self, server: Server) -> None:
        self._database = server.lease()
        if not self._database.has_gateway:
            self._database.release()
            raise MayflyError(
                "mayfly_isolate needs the gateway, which keeps connections open across a reset. "
                "Add `gateway: true` to mayfly.yaml, or pass --gateway to mayfly."
            )
        process.export(self._database.variables)
        self._prefix = f"pytest_{secrets.token_hex(6)}"
        #: For each saved state, oldest first, the fixtures whose work it added.
        self._states: list[set[Any]] = []
        self._unsaved: set[Any] = set()
        self._live: set[Any] = set()

    def _state(self) -> str:
        return f"{self._prefix}_{len(self._states)}"

    def _save(self, fixtures: set[Any]) -> None:
        self._states.append(fixtures)
        self._database.save(self._state())

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_setup(self) -> None:
        if not self._states:
            if os.environ.get("DATABASE_URL") != self._database.variables["DATABASE_URL"]:
                pytest.exit(
                    "mayfly: something replaced DATABASE_URL after mayfly_isolate had set it, so "
                    "the tests would use another database. Look at conftest.py, pytest-env and "
                    "load_dotenv(override=True).",
                    pytest.ExitCode.USAGE_ERROR,
                )
            self._save(set())

    def pytest_fixture_setup(self, fixturedef: Any) -> None:
        if fixturedef.scope != "function":
            self._live.add(fixturedef)
            self._unsaved.add(fixturedef)

    def pytest_fixture_post_finalizer(self, fixturedef: Any) -> None:
        self._live.discard(fixturedef)

    @pytest.fixture(autouse=True)
    def _mayfly_isolate(self) -> Iterator[None]:
        """A plugin's autouse fixture runs after all wider fixtures, and around the test's own."""
        if self._unsaved:
            self._save(self._unsaved)
            self._unsaved = set()
        self._database.begin_test()
        yield
        self._database.reset(self._state())

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_teardown(self, nextitem: pytest.Item | None) -> Generator[None, Any, None]:
        """Undoes the work of wider fixtures that have just ended."""
        yield
        depth = len(self._states)
        while len(self._states) > 1 and not self._states[-1] & self._live:
            self._states.pop()
        if nextitem is not None and len(self._states) < depth:
            self._database.reset(self._state())

    def pytest_unconfigure(self) -> None:
        self._database.begin_test()
        self._database.release()
