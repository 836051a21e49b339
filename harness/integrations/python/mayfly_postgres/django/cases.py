# mypy: disable-error-code="import-not-found, import-untyped"
"""Makes TransactionTestCase and LiveServerTestCase end with a reset in place of TRUNCATE."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import Any

from django.db import connections
from django.test import TestCase, TransactionTestCase

from .. import process
from .databases import leased

#: Tells unittest to leave the frames of this file out of tracebacks, as it does its own.
__unittest = True

#: The aliases that the present test leaves to Django's flush. Tables or functions were made
#: outside of any test, say in setUpClass, and a reset would remove them before the next.
_flushed: set[str] = set()

_last_class: type | None = None

#: How unittest and pytest end a test that has not failed.
_NOT_FAILURES = {"SkipTest", "Skipped", "XFailed", "KeyboardInterrupt"}


def _wrap(name: str, wrapper: Callable[..., Any]) -> None:
    """Routes a method through wrapper(original, ...). Its kind differs between versions."""
    member = inspect.getattr_static(TransactionTestCase, name)
    original = getattr(member, "__func__", member)

    @functools.wraps(original)
    def wrapped(*arguments: Any, **options: Any) -> Any:
        __tracebackhide__ = True
        return wrapper(original, *arguments, **options)

    setattr(TransactionTestCase, name, wrapped if member is original else type(member)(wrapped))


def _begin(test: Any) -> None:
    _flushed.clear()
    for alias in leased.keys() & set(test._databases_names(include_mirrors=False)):
        connection = connections[alias]
        leased[alias].database.begin_test()
        if connection.in_atomic_block or not leased[alias].has_migrated_schema():
            _flushed.add(alias)
            if test.serialized_rollback and not hasattr(connection, "_test_serialized_contents"):
                connection._test_serialized_contents = connection.creation.serialize_db_to_string()


def _fixture_setup(original: Callable[..., None], test: Any) -> None:
    _begin(test)
    original(test)


def _call_set_up(original: Callable[..., None], test: Any) -> None:
    __tracebackhide__ = True
    global _last_class
    # Django 5.2 prepares a class's first test inside setUpClass, before the rest of that has run.
    if type(test) is not _last_class and not isinstance(test, TestCase):
        _begin(test)
    _last_class = type(test)
    _call_part(original, test)


def _call_part(original: Callable[..., None], test: Any, *arguments: Any) -> None:
    __tracebackhide__ = True
    try:
        original(test, *arguments)
    except BaseException as error:
        is_expected = test._outcome and test._outcome.expecting_failure
        if type(error).__name__ not in _NOT_FAILURES and not is_expected:
            process.failed_tests.append(test.id())
        raise
    # A failed subtest raises nothing.
    if test._outcome and not test._outcome.success:
        process.failed_tests.append(test.id())


def _reset_sequences(original: Callable[..., None], *arguments: Any) -> None:
    # After a reset they are as migrated. Setting them to 1 would collide with the migrated rows.
    alias = arguments[-1]
    if alias not in leased or leased[alias].is_used:
        original(*arguments)


def _fixture_teardown(original: Callable[..., None], test: Any) -> None:
    used = test._databases_names(include_mirrors=False)
    left = [alias for alias in used if alias not in leased or alias in _flushed]
    for alias in set(used) - set(left):
        leased[alias].reset()
        vars(connections[alias]).pop("_test_serialized_contents", None)
    # These caches hold rows. A flush clears them by way of the post_migrate signal.
    for app, model in (("contenttypes", "ContentType"), ("sites", "Site")):
        if module := sys.modules.get(f"django.contrib.{app}.models"):
            getattr(module, model).objects.clear_cache()
    test._databases_names = lambda **_: left
    try:
        original(test)
    finally:
        del test._databases_names


@functools.cache
def replace_flush() -> None:
    _wrap("_fixture_setup", _fixture_setup)
    _wrap("_reset_sequences", _reset_sequences)
    _wrap("_callSetUp", _call_set_up)
    _wrap("_callTestMethod", _call_part)
    _wrap("_fixture_teardown", _fixture_teardown)
