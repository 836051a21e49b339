"""A real, throwaway PostgreSQL for pytest and Django.

pytest loads this file in every project, so it imports the rest only when a database is wanted.
"""

from collections.abc import Iterator
from contextlib import contextmanager

__all__ = ["MayflyError", "fresh_database"]


class MayflyError(RuntimeError):
    """mayfly could not be found or started, or refused a request."""


@contextmanager
def fresh_database() -> Iterator[str]:
    """The URL of a database equal to the fixtures. It is given back even if the process dies."""
    from .discovery import project_server

    database = project_server().lease()
    try:
        yield database.url
    finally:
        database.release()
