# mypy: disable-error-code="import-not-found, import-untyped"
"""The test databases of this process, in place of those that Django would create."""

from __future__ import annotations

import copy
from collections.abc import Collection
from typing import Any
from weakref import WeakSet

from django.db import connections
from django.db.backends.signals import connection_created
from django.test.utils import setup_databases as django_setup_databases
from django.test.utils import teardown_databases as django_teardown_databases

from .. import process
from . import aliases
from .sources import Source, find_sources

#: Changes with any DDL but TRUNCATE: a new object gets a row in pg_depend, and an altered one a
#: new version of its row.
_SCHEMA_SUMS = "SELECT (SELECT sum(objid::bigint) FROM pg_catalog.pg_depend)" + "".join(
    f", (SELECT sum(xmin::text::bigint) FROM pg_catalog.{catalog})"
    for catalog in ("pg_attribute", "pg_proc", "pg_trigger", "pg_rewrite", "pg_extension")
)


class LeasedDatabase:
    """A test database, with the Django connections that lead to it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.database = source.lease()
        #: False if Django has not connected since the last reset.
        self.is_used = True
        self._wrappers: WeakSet[Any] = WeakSet()
        self._ended: list[Any] = []
        aliases.point(source.aliases, self.database.variables)
        connection_created.connect(self._note_connection)
        self._migrated_schema = self._schema()

    def _note_connection(self, connection: Any, **_: Any) -> None:
        if connection.alias in self.source.aliases:
            self.is_used = True
            self._wrappers.add(connection)

    def _schema(self) -> Any:
        connection = connections[self.source.aliases[0]]
        connection.ensure_connection()
        with connection.connection.cursor() as cursor:
            cursor.execute(_SCHEMA_SUMS)
            return cursor.fetchone()

    def has_migrated_schema(self) -> bool:
        return not self.is_used or bool(self._schema() == self._migrated_schema)

    def reset(self) -> None:
        aliases.disconnect(self.source.aliases)
        self._forget_connections_of_other_threads()
        self.database.reset(self.source.state)
        self.is_used = False

    def _forget_connections_of_other_threads(self) -> None:
        """The reset ends them, so their threads must connect again.

        A driver may crash if a connection is closed while its thread uses it, so they are closed
        one reset later.
        """
        while self._ended:
            self._ended.pop().close()
        for wrapper in list(self._wrappers):
            if wrapper.connection is not None and not wrapper.in_atomic_block:
                self._ended.append(wrapper.connection)
                wrapper.connection = None

    def release(self) -> None:
        connection_created.disconnect(self._note_connection)
        aliases.disconnect(self.source.aliases)
        # Failures of tests that were rolled back or reset have left nothing here to look at.
        self.database.begin_test()
        self.database.release()


#: By the alias that was migrated.
leased: dict[str, LeasedDatabase] = {}

_original_settings: dict[str, dict[str, Any]] = {}


def lease(sources: list[Source]) -> None:
    from .cases import replace_flush

    for source in sources:
        leased[source.aliases[0]] = LeasedDatabase(source)
    process.export(leased[sources[0].aliases[0]].database.variables)
    replace_flush()


def setup_databases(verbosity: int, interactive: bool, **options: Any) -> Any:
    """Stands in for django.test.utils.setup_databases, which still serves other engines."""
    used: Collection[str] = connections if options.get("aliases") is None else options["aliases"]
    ours = aliases.postgres_aliases()
    groups = aliases.group_aliases(used) if used else []
    for alias in ours:
        _original_settings[alias] = copy.copy(connections[alias].settings_dict)
    # As in Django, "default" comes first: the migrations of any alias may write to it.
    if groups and "default" in ours:
        lease(find_sources(groups, verbosity))
    options["aliases"] = {alias for alias in used if alias not in ours}
    old_config = _set_up_other_engines(verbosity, interactive, options)
    if groups and "default" not in ours:
        lease(find_sources(groups, verbosity))
    if options.get("debug_sql"):
        for alias in connections:
            connections[alias].force_debug_cursor = True
    return old_config


def _set_up_other_engines(verbosity: int, interactive: bool, options: dict[str, Any]) -> Any:
    # Django insists on setting up "default" first, unless told of other dependencies.
    for alias in options["aliases"]:
        test = connections[alias].settings_dict["TEST"]
        wanted = test.get("DEPENDENCIES", ["default"] if alias != "default" else [])
        test["DEPENDENCIES"] = [each for each in wanted if each in options["aliases"]]
    return django_setup_databases(verbosity, interactive, **options)


def teardown_databases(old_config: Any, verbosity: int, **options: Any) -> None:
    while leased:
        leased.popitem()[1].release()
    while _original_settings:
        alias, settings = _original_settings.popitem()
        connections[alias].settings_dict.update(settings)
    django_teardown_databases(old_config, verbosity, **options)
