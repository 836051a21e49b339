# mypy: disable-error-code="import-not-found, import-untyped"
"""What a new process must be told to migrate as this one would.

mayfly caches that process's work by the files and variables that it reads, and by its words. What
the test run has changed only in memory is in neither, so it goes into the plan, and the plan's
digest into the words.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
import tempfile
from dataclasses import asdict, dataclass
from typing import Any

from django.conf import global_settings, settings
from django.db import connections

from . import schema

VARIABLE = "MAYFLY_DJANGO_PLAN"

#: The new process gets these right by itself.
_SET_ELSEWHERE = {"ALLOWED_HOSTS", "DATABASES", "DEBUG", "EMAIL_BACKEND", "SETTINGS_MODULE"}


@dataclass
class Plan:
    #: The aliases of each database. The first database is mayfly's main one.
    groups: list[list[str]]
    settings_module: str | None
    changed_settings: dict[str, Any]
    #: Settings files look for "test" in sys.argv, and for pytest in sys.modules.
    argv: list[str]
    modules_before_settings: list[str]
    modules_after_setup: list[str]
    path: list[str]
    description: dict[str, list[str]]

    def encode(self) -> str:
        return json.dumps(asdict(self), sort_keys=True)

    def digest(self) -> str:
        # Editors add folders of their own to sys.path. The modules found there count as files.
        keyed = {**asdict(self), "path": None}
        return hashlib.sha256(json.dumps(keyed, sort_keys=True).encode()).hexdigest()[:16]


def _changed_settings() -> dict[str, Any]:
    """The settings that a runner or conftest.py has replaced with plain values."""
    module = sys.modules.get(settings.SETTINGS_MODULE or "")
    changed = {}
    for name in set(filter(str.isupper, dir(settings))) - _SET_ELSEWHERE:
        value = getattr(settings._wrapped, name)
        if value is getattr(module, name, getattr(global_settings, name, None)):
            continue
        try:
            text = json.dumps(value, sort_keys=True)
        except (TypeError, ValueError):
            continue
        # A temporary folder has a new name in each run, so nothing lasting can depend on it.
        if tempfile.gettempdir() + os.sep not in text:
            changed[name] = value
    changed["MIGRATION_MODULES"] = schema.migration_modules()
    return changed


def make_plan(groups: list[list[str]]) -> Plan:
    is_pytest = "_pytest.config" in sys.modules and sys.argv[1:2] != ["test"]
    return Plan(
        groups=groups,
        settings_module=settings.SETTINGS_MODULE,
        changed_settings=_changed_settings(),
        argv=["pytest"] if is_pytest else ["manage.py", "test"],
        modules_before_settings=["pytest"] if is_pytest else [],
        modules_after_setup=schema.defining_modules(),
        path=sys.path,
        description=describe_run(groups),
    )


def describe_run(groups: list[list[str]]) -> dict[str, list[str]]:
    options = {alias: connections[alias].settings_dict["TEST"] for alias, *_ in groups}
    unmigrated = [alias for alias, test in options.items() if test.get("MIGRATE") is False]
    return {**schema.describe(), "alias without migrations": unmigrated}
