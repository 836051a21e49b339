"""Decides which mayfly the tests use, and starts one if there is none."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path

from . import MayflyError, child, process
from .api import Api
from .gateway import Gateway
from .server import Server

#: Equals MAYFLY_API while that is a server which this run started for itself.
_PRIVATE = "MAYFLY_PRIVATE_API"

_found: Server | MayflyError | None = None


def open_server(address: str) -> Server:
    return Api(address) if address.startswith("http") else Gateway(address)


def is_private(server: Server) -> bool:
    return os.environ.get(_PRIVATE) == server.address


def _gateway() -> Server:
    url = os.environ.get("DATABASE_URL", "")
    if not url.startswith("postgres"):
        raise MayflyError("DATABASE_URL does not name a mayfly's gateway")
    gateway = Gateway(url)
    try:
        gateway.lease().release()
    except (MayflyError, ValueError) as error:
        raise MayflyError(f"DATABASE_URL does not lead to a mayfly's gateway ({error})") from None
    return gateway


def choose(start: Callable[[], Server]) -> Server:
    """The server that is named by the environment, or that `start` provides."""
    if address := os.environ.get("MAYFLY_API"):
        return Api(address)
    reasons = []
    # A project with a mayfly.yaml has its own server, so DATABASE_URL is left alone if it starts.
    for way in (start, _gateway) if process.config else (_gateway, start):
        try:
            return way()
        except MayflyError as error:
            reasons.append(str(error))
    raise MayflyError("there is no database for the tests:\n- " + "\n- ".join(reasons))


def known_server() -> Server | None:
    return _found if isinstance(_found, Server) else None


def project_server(options: Sequence[str] = ()) -> Server:
    """The server with the project's fixtures. The first call finds or starts it."""

    def start() -> Server:
        variables = child.attach(options)
        address = str(variables["MAYFLY_API"])
        process.export({**variables, _PRIVATE: None if variables.get("MAYFLY_SERVER") else address})
        return Api(address)

    global _found
    if _found is None:
        process.config = process.config or process.find_config([Path.cwd()])
        try:
            _found = choose(start)
        except MayflyError as error:
            _found = error
    if isinstance(_found, MayflyError):
        raise MayflyError(*_found.args)
    return _found
