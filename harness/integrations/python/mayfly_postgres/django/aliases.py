# mypy: disable-error-code="import-not-found, import-untyped"
"""Django's PostgreSQL aliases, and how they are pointed at mayfly's databases."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from django.db import connections
from django.test.utils import get_unique_databases_and_mirrors

#: Options that would lead to another server, or demand what a throwaway one does not have.
_ROUTING_OPTIONS = (
    *("host", "port", "user", "password", "dbname", "database", "service", "passfile"),
    *("ssl", "gss", "krb", "require", "channel_binding", "target_session_attrs", "load_balance"),
)


def postgres_aliases() -> list[str]:
    return [alias for alias in connections if connections[alias].vendor == "postgresql"]


def group_aliases(used: Collection[str]) -> list[list[str]]:
    """The aliases of each test database, in the order in which Django migrates them.

    The first alias of a group is migrated, and the others mirror it. Aliases that no test uses
    join the first group, so that none is left pointing at a developer's database.
    """
    ours = postgres_aliases()
    databases, mirrors = get_unique_databases_and_mirrors({*used, "default"})
    groups = [[alias for alias in group if alias in ours] for _, group in databases.values()]
    groups = [
        group + [mirror for mirror in ours if mirrors.get(mirror) in group]
        for group in groups
        if group
    ]
    if groups:
        groups[0] += [alias for alias in ours if not any(alias in group for group in groups)]
    return groups


def disconnect(aliases: Iterable[str]) -> None:
    for alias in aliases:
        connections[alias].close()
        if connections[alias].settings_dict["OPTIONS"].get("pool"):
            connections[alias].close_pool()


def settings_for(alias: str, variables: Mapping[str, str]) -> dict[str, Any]:
    """An alias's settings, changed to lead to the database that the PG* variables name."""
    settings = connections[alias].settings_dict
    options = settings["OPTIONS"].items()
    return {
        **settings,
        "HOST": variables["PGHOST"],
        "PORT": variables["PGPORT"],
        "USER": variables["PGUSER"],
        "PASSWORD": variables["PGPASSWORD"],
        "NAME": variables["PGDATABASE"],
        "TEST": {**settings["TEST"], "NAME": variables["PGDATABASE"]},
        "OPTIONS": {key: value for key, value in options if not key.startswith(_ROUTING_OPTIONS)},
    }


def point(aliases: Collection[str], variables: Mapping[str, str]) -> None:
    disconnect(aliases)
    for alias in aliases:
        # The connections of all threads share this dictionary, so it is changed in place.
        connections[alias].settings_dict.update(settings_for(alias, variables))
