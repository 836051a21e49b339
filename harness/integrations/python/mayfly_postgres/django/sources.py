# mypy: disable-error-code="import-not-found, import-untyped"
"""Gets a server that has the migrated databases, for test databases to be copied from."""

from __future__ import annotations

import json
import os
import secrets
import sys
from contextlib import closing
from typing import NamedTuple

from django.db import connections

from .. import MayflyError, child, discovery, driver, process
from ..api import Api
from ..server import Database, NotFoundError, Server, with_database
from . import aliases, schema
from .plan import VARIABLE, Plan, make_plan


class Source(NamedTuple):
    """Where the test database of some aliases comes from."""

    aliases: list[str]
    address: str
    database: str | None
    state: str | None

    def lease(self) -> Database:
        return discovery.open_server(self.address).lease(self.database, self.state)


def _start_migrated(plan: Plan) -> Server:
    words = [sys.executable, "-m", "mayfly_postgres.django.migrate", plan.digest()]
    addition = {
        "databases": {alias: None for alias, *_ in plan.groups[1:]},
        "fixtures": [{"command": words}],
    }
    os.environ[VARIABLE] = plan.encode()
    try:
        return Api(str(child.attach(["--config-after", json.dumps(addition)])["MAYFLY_API"]))
    finally:
        del os.environ[VARIABLE]


def _seeded(server: Server, groups: list[list[str]]) -> list[Source]:
    return [
        Source(group, server.address, group[0] if number else None, None)
        for number, group in enumerate(groups)
    ]


def _open(source: Source) -> tuple[Source, Database]:
    """Points the aliases at a copy of their database, or at an empty one if the server has none."""
    is_missing = False
    try:
        database = source.lease()
    except NotFoundError:
        is_missing, source = True, source._replace(database=None)
        database = source.lease()
    aliases.point(source.aliases, database.variables)
    if is_missing:
        with connections[source.aliases[0]].cursor() as cursor:
            cursor.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
    return source, database


def _is_saved(source: Source) -> bool:
    try:
        source.lease().release()
    except NotFoundError:
        return False
    return True


def _migrate_here(server: Server, plan: Plan, verbosity: int) -> list[Source]:
    """Completes what the server's fixtures lack, and saves that for the rest of this run."""
    sources, databases = zip(*map(_open, _seeded(server, plan.groups)))
    if not all(schema.is_migrated(alias) for alias, *_ in plan.groups):
        name = f"django_{(process.workers_id or secrets.token_hex(6))[:12]}_{plan.digest()}"
        sources = tuple(each._replace(state=f"{name}_{n}") for n, each in enumerate(sources))
        # One worker migrates while the others wait. The lock is taken in the database `postgres`,
        # as a lock belongs to a database and each worker has its own.
        with closing(driver.connect(with_database(databases[0].url, "postgres"))) as lock:
            lock.select(f"SELECT pg_advisory_lock(hashtext('{name}'))")
            if not _is_saved(sources[-1]):
                process.say("migrating without the cache; mayfly's docs/python.md says when")
                for alias, *_ in plan.groups:
                    schema.migrate(alias, verbosity)
                for source, database in zip(sources, databases):
                    aliases.disconnect(source.aliases)
                    database.save(source.state)
    for source, database in zip(sources, databases):
        aliases.disconnect(source.aliases)
        database.release()
    return list(sources)


def find_sources(groups: list[list[str]], verbosity: int) -> list[Source]:
    plan = make_plan(groups)
    is_migrated = False

    def start() -> Server:
        nonlocal is_migrated
        try:
            server = _start_migrated(plan)
        except MayflyError:
            # This process may have what the migrations need. If not, it shows Django's own error.
            return discovery.known_server() or Api(str(child.attach()["MAYFLY_API"]))
        is_migrated = True
        return server

    server = discovery.known_server() or discovery.choose(start)
    # A server that was started only to have the variables early cannot take a cached step later.
    if discovery.is_private(server):
        server = start()
    return _seeded(server, groups) if is_migrated else _migrate_here(server, plan, verbosity)
