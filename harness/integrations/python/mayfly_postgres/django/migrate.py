# mypy: disable-error-code="import-not-found, import-untyped"
"""The fixture step that migrates the test databases: python -m mayfly_postgres.django.migrate"""

from __future__ import annotations

import json
import os
import sys
from importlib import import_module

import django
from django.conf import settings
from django.db import connections
from django.test.utils import setup_test_environment

from . import aliases, schema
from .plan import VARIABLE, Plan, describe_run


def _load_settings(plan: Plan) -> None:
    if plan.settings_module is None:
        sys.exit("The settings come from settings.configure(), which a new process cannot repeat.")
    sys.path[:], sys.argv[:] = plan.path, plan.argv
    os.environ["DJANGO_SETTINGS_MODULE"] = plan.settings_module
    for module in plan.modules_before_settings:
        import_module(module)
    if "DJANGO_CONFIGURATION" in os.environ:
        import_module("configurations.importer").install()
    for name, value in plan.changed_settings.items():
        setattr(settings, name, value)


def _check_same_project(plan: Plan) -> None:
    for kind, ours in describe_run(plan.groups).items():
        theirs = plan.description[kind]
        if ours != theirs:
            different = min(set(theirs) - set(ours) or set(ours) - set(theirs) or {"order"})
            sys.exit(f"The test run and a new process disagree on a {kind}: {different}")


def main() -> None:
    plan = Plan(**json.loads(os.environ[VARIABLE]))
    _load_settings(plan)
    ours = {alias for group in plan.groups for alias in group}
    for alias in set(settings.DATABASES) - ours:
        # Here an alias of another kind has no test database, so it must not be written to.
        settings.DATABASES[alias]["ENGINE"] = "django.db.backends.dummy"
    for number, group in enumerate(plan.groups):
        aliases.point(group, {**os.environ, "PGDATABASE": group[0]} if number else os.environ)
    django.setup()
    setup_test_environment(debug=False)
    for module in plan.modules_after_setup:
        import_module(module)
    _check_same_project(plan)
    for alias, *_ in plan.groups:
        schema.migrate(alias, verbosity=0)
    connections.close_all()


if __name__ == "__main__":
    main()
