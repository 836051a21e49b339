"""An application whose engine, and so whose pool, is made when it is imported."""

import os
from importlib.util import find_spec

from sqlalchemy import create_engine, text

DRIVER = "psycopg" if find_spec("psycopg") else "psycopg2"
URL = os.environ.get("APP_DATABASE_URL") or os.environ["DATABASE_URL"]
engine = create_engine(URL.replace("://", f"+{DRIVER}://", 1))


def add_note(body):
    with engine.begin() as connection:
        insert = text("INSERT INTO notes (body) VALUES (:body) RETURNING id")
        return connection.execute(insert, {"body": body}).scalar()


def notes():
    with engine.begin() as connection:
        return [row[0] for row in connection.execute(text("SELECT body FROM notes ORDER BY id"))]
