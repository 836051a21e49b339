# mypy: disable-error-code="import-not-found, import-untyped, misc"
"""The test runner for `manage.py test`."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from django.db import connections
from django.db.backends.base.creation import BaseDatabaseCreation
from django.test.runner import DiscoverRunner, ParallelTestSuite

from .. import MayflyError, child, discovery, process
from . import aliases, databases
from .sources import Source

#: Tells the workers of --parallel, which may be spawned and not forked, what to lease.
_SOURCES = "MAYFLY_DJANGO_SOURCES"

#: A forked worker's copies of its parent's leases, which it must neither use nor close.
_inherited: list[databases.LeasedDatabase] = []


def _init_worker(*arguments: Any) -> None:
    sources = [Source(*each) for each in json.loads(os.environ[_SOURCES])]
    _inherited.extend(databases.leased.values())
    databases.leased.clear()
    clone_settings = BaseDatabaseCreation.get_test_db_clone_settings

    # Django asks this once it is set up in the worker, and before it uses a database.
    def leased_settings(creation: Any, suffix: str) -> Any:
        if creation.connection.vendor != "postgresql":
            return clone_settings(creation, suffix)
        if sources and not databases.leased:
            databases.lease(sources)
        # A spawned worker restores the parent's settings for each alias just before it asks.
        alias = creation.connection.alias
        for each in databases.leased.values():
            if alias in each.source.aliases:
                return aliases.settings_for(alias, each.database.variables)
        return creation.connection.settings_dict

    BaseDatabaseCreation.get_test_db_clone_settings = leased_settings
    ParallelTestSuite.init_worker(*arguments)


class _ParallelSuite(ParallelTestSuite):
    init_worker = _init_worker

    def run(self, result: Any) -> Any:
        ours = aliases.postgres_aliases()
        aliases.disconnect(ours)
        # A reset brings the migrations' rows back, so there is no serialized copy to hand on.
        self.serialized_aliases = set(getattr(self, "serialized_aliases", ())) - set(ours)
        os.environ[_SOURCES] = json.dumps([each.source for each in databases.leased.values()])
        return super().run(result)


def _own_command() -> list[str]:
    if "pydevd" in sys.modules:
        # The debuggers of PyCharm and VS Code put themselves back into a command that is executed.
        from django.utils.autoreload import get_child_arguments

        return list(map(str, get_child_arguments()))
    words = Path("/proc/self/cmdline").read_bytes().split(b"\0")[1:-1]
    return [sys.executable, *map(os.fsdecode, words)]


def _start_before_tests_are_imported() -> None:
    process.config = process.find_config([Path.cwd(), Path(sys.argv[0]).absolute().parent])
    child.resume_after_exec()
    if process.config and not os.environ.get("MAYFLY_API"):
        discovery.project_server()
        # Django read the settings before it knew of this runner. Aliases can be changed
        # afterwards, but `env:` variables and a choice of engine need a new start.
        needs_variables = "MAYFLY_TEMPLATES" in os.environ or not aliases.postgres_aliases()
        if needs_variables and "MAYFLY_API" in os.environ:
            sys.stdout.flush()
            child.execute(_own_command())
    if not aliases.postgres_aliases():
        engines = ", ".join(sorted({connections[alias].vendor for alias in connections}))
        raise MayflyError(
            f"no database in DATABASES is PostgreSQL (found {engines}). If the settings choose by "
            "a variable, set it under `env:` in mayfly.yaml."
        )


class TestRunner(DiscoverRunner):
    """Django's runner, with PostgreSQL test databases that come from mayfly."""

    parallel_test_suite = _ParallelSuite

    def setup_test_environment(self, **options: Any) -> None:
        try:
            _start_before_tests_are_imported()
        except MayflyError as error:
            raise CommandError(f"mayfly: {error}") from None
        super().setup_test_environment(**options)

    def setup_databases(self, **options: Any) -> Any:
        try:
            return databases.setup_databases(
                self.verbosity,
                self.interactive,
                keepdb=self.keepdb,
                debug_sql=self.debug_sql,
                parallel=self.parallel,
                **options,
            )
        except MayflyError as error:
            raise CommandError(f"mayfly: {error}") from None

    def teardown_databases(self, old_config: Any, **_: Any) -> None:
        databases.teardown_databases(
            old_config, self.verbosity, parallel=self.parallel, keepdb=self.keepdb
        )
