# mypy: disable-error-code="import-not-found, import-untyped"
"""Django's own way of filling a test database, and what its result depends on."""

from __future__ import annotations

from typing import Any

import django
from django.apps import apps
from django.conf import settings
from django.db import connections, router
from django.db.models.signals import post_migrate, pre_migrate


def migrate(alias: str, verbosity: int) -> None:
    """Does all that Django does to a new test database, to one that exists already."""
    creation = connections[alias].creation
    creation._create_test_db = lambda *_, **__: None
    try:
        options = {"serialize": False} if django.VERSION < (6, 0) else {}
        creation.create_test_db(verbosity=verbosity, **options)
    finally:
        del creation._create_test_db


def is_migrated(alias: str) -> bool:
    from django.db.migrations.executor import MigrationExecutor

    connection = connections[alias]
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        return False
    tables = connection.introspection.django_table_names()
    if alias == "default":
        caches = settings.CACHES.values()
        tables += [cache["LOCATION"] for cache in caches if "DatabaseCache" in cache["BACKEND"]]
    return set(tables) <= set(connection.introspection.table_names(include_views=True))


def _receivers() -> list[Any]:
    found: list[Any] = []
    for signal in (pre_migrate, post_migrate):
        for app in apps.get_app_configs():
            live = signal._live_receivers(app)
            # Since Django 5.0, the synchronous and the asynchronous come in two lists.
            found += [*live[0], *live[1]] if isinstance(live, tuple) else live
    return found


def _name(thing: Any) -> str:
    named = thing if hasattr(thing, "__qualname__") else type(thing)
    return f"{named.__module__}.{named.__qualname__}"


def defining_modules() -> list[str]:
    """The modules that add models or migration hooks. Test modules can be among them."""
    return sorted({thing.__module__ for thing in (*apps.get_models(), *_receivers())})


def migration_modules() -> dict[str, str | None]:
    """MIGRATION_MODULES as a dictionary. Projects set it to other objects to turn it all off."""
    labels = [app.label for app in apps.get_app_configs()]
    modules = settings.MIGRATION_MODULES
    return {label: modules[label] for label in labels if label in modules}


def describe() -> dict[str, list[str]]:
    """What a test run may have changed, in memory, about the outcome of `migrate`."""
    return {
        "app": [app.name for app in apps.get_app_configs()],
        "model": sorted(
            f"{model._meta.label} (table {model._meta.db_table}, managed={model._meta.managed})"
            for model in apps.get_models()
        ),
        "migration hook": sorted({_name(receiver) for receiver in _receivers()}),
        "router": [_name(each) for each in router.routers],
    }
