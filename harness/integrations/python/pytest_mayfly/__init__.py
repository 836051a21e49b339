"""Fixtures that give a test a fresh PostgreSQL database. Run pytest under `mayfly run`."""

import json
import os
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection
from urllib.parse import unquote, urlsplit

import pytest

__all__ = ["MayflyError", "fresh_database", "mayfly_module_url", "mayfly_url"]

# Read once, so a test that clears the environment does not break those after it.
_API = urlsplit(os.environ.get("MAYFLY_API", ""))


class MayflyError(RuntimeError):
    """mayfly could not hand out a database."""


def _connect() -> HTTPConnection:
    if not _API.netloc:
        raise MayflyError("MAYFLY_API is not set; run this as `mayfly run -- pytest`")
    if _API.scheme != "http+unix":
        return HTTPConnection(_API.netloc)
    connection = HTTPConnection("mayfly")
    connection.sock = socket.socket(socket.AF_UNIX)
    connection.sock.connect(unquote(_API.netloc))
    return connection


@contextmanager
def fresh_database() -> Iterator[str]:
    """The URL of a database equal to the fixtures. It is given back even if the process dies."""
    with closing(_connect()) as api:
        api.request("POST", f"{_API.path}/databases?until=close")
        database = json.load(api.getresponse())
        if "error" in database:
            raise MayflyError(database["error"])
        try:
            yield database["url"]
        finally:
            with suppress(OSError):
                api.request("DELETE", f"{_API.path}/databases/{database['name']}")
                api.getresponse().read()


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
