# mypy: disable-error-code="import-not-found, import-untyped"
"""The pytest plugin. It does nothing in a project without a mayfly.yaml or one of its fixtures."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from mayfly_postgres import MayflyError, fresh_database, process

__all__ = ["MayflyError", "fresh_database", "mayfly_module_url", "mayfly_url"]

# Installed plugins are imported before pytest begins to capture output.
process.error_output = os.dup(2)


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini(
        "mayfly_isolate",
        "Give each worker a database in DATABASE_URL, and reset it after each test",
        type="bool",
        default=False,
    )


def _search_folders(config: pytest.Config) -> list[Path]:
    """An editor may run pytest in any folder, so the tests' own place counts first."""
    here = config.invocation_params.dir
    named = [here / name.partition("::")[0] for name in config.known_args_namespace.file_or_dir]
    return [*(Path(os.path.abspath(path)) for path in named[:1] if os.path.exists(path)), here]


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Sets the variables before conftest.py or pytest-django can import the application."""
    options = early_config.known_args_namespace
    if options.help or options.version or "MAYFLY_SEEDING" in os.environ:
        return
    process.config = process.find_config(_search_folders(early_config))
    isolate = early_config.getini("mayfly_isolate")
    if not (process.config or isolate or os.environ.get("MAYFLY_API")):
        return
    from mayfly_postgres.discovery import project_server

    try:
        server = project_server(["--gateway"] if isolate else [])
        if isolate:
            from .isolation import Isolation

            early_config.pluginmanager.register(Isolation(server), "mayfly_isolate")
    except MayflyError as error:
        raise pytest.UsageError(f"mayfly: {error}") from None


def pytest_sessionstart(session: pytest.Session) -> None:
    process.workers_id = getattr(session.config, "workerinput", {}).get("testrunuid")
    if session.config.pluginmanager.hasplugin("django") and _django_wants_mayfly():
        import django.test.utils

        from mayfly_postgres.django import databases

        # pytest-django looks these up when it needs them. Replacing them, and not its fixture
        # django_db_setup, leaves that free for projects to extend.
        django.test.utils.setup_databases = databases.setup_databases
        django.test.utils.teardown_databases = databases.teardown_databases


def _django_wants_mayfly() -> bool:
    settings = getattr(sys.modules.get("django.conf"), "settings", None)
    if settings is None or not settings.configured:
        return False
    if settings.TEST_RUNNER == "mayfly_postgres.django.TestRunner":
        return True
    discovery = sys.modules.get("mayfly_postgres.discovery")
    return discovery is not None and discovery.known_server() is not None


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed and report.when != "teardown":
        process.failed_tests.append(report.nodeid)


@pytest.fixture
def mayfly_url() -> Iterator[str]:
    """The URL of a database for this test alone."""
    with fresh_database() as url:
        yield url


@pytest.fixture(scope="module")
def mayfly_module_url() -> Iterator[str]:
    """The URL of a database that this module's tests share, in each pytest-xdist worker."""
    with fresh_database() as url:
        yield url
