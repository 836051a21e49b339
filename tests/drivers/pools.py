"""Usage: pools.py psycopg|asyncpg|sqlalchemy"""

import asyncio
import os
import sys
from contextlib import ExitStack

import asyncpg
import psycopg_pool
import sqlalchemy

URL = os.environ["DATABASE_URL"]
ROUNDS = 90
LOOK = "SELECT count(*), current_setting('app.tenant'), current_database() FROM notes"
ADD = "INSERT INTO notes (body) VALUES ({}) RETURNING id"
CHANGE = "ALTER TABLE notes RENAME body TO changed"


def with_psycopg():
    """The reset is sent in a transaction, as psycopg does by default, or in a pipeline."""
    with psycopg_pool.ConnectionPool(URL, min_size=3) as pool, ExitStack() as stack:
        connections = [stack.enter_context(pool.connection()) for _ in range(3)]
        for connection in connections:
            connection.execute("SET app.tenant = 'kept'")
            connection.commit()
        for number in range(ROUNDS):
            for index, connection in enumerate(connections):
                row = connection.execute(LOOK, prepare=True, binary=True).fetchone()
                assert row == (index + 1, "kept", "test")
                row = connection.execute(ADD.format("%s"), ["new"], prepare=True).fetchone()
                assert row == (index + 2,)
                connection.commit()
            if number % 3 == 0:
                connections[0].execute(CHANGE)
                connections[0].commit()
            caller = connections[number // 3 % 3]
            with caller.pipeline() if number % 2 else ExitStack():
                caller.execute("SELECT mayfly_reset()", prepare=True)
            caller.commit()


async def with_asyncpg():
    """Its pool runs RESET ALL and UNLISTEN on a connection that is given back, so they are held."""
    async with asyncpg.create_pool(URL, min_size=4, max_size=4) as pool:
        connections = [await pool.acquire() for _ in range(3)]
        heard = asyncio.Queue()
        await connections[0].add_listener("news", lambda *notice: heard.put_nowait(notice[-1]))
        for connection in connections:
            await connection.execute("SET app.tenant = 'kept'")
        try:
            for number in range(ROUNDS):
                for index, connection in enumerate(connections):
                    assert tuple(await connection.fetchrow(LOOK)) == (index + 1, "kept", "test")
                    assert await connection.fetchval(ADD.format("$1"), "new") == index + 2
                if number % 3 == 0:
                    await pool.execute(CHANGE)
                assert await pool.fetchval("SELECT mayfly_reset($1)", None) == "test"
                await pool.execute(f"NOTIFY news, '{number}'")
                assert await asyncio.wait_for(heard.get(), 60) == str(number)
            await connections[0].execute("UNLISTEN news")
        finally:
            pool.terminate()


def with_sqlalchemy():
    """One connection is always in a transaction that has read, as a Session is that stays open."""
    engine = sqlalchemy.create_engine(URL, pool_size=3, max_overflow=1, future=True)
    with ExitStack() as stack:
        for _ in range(3):
            stack.enter_context(engine.begin()).exec_driver_sql("SET app.tenant = 'kept'")
    with engine.connect() as reader:
        for number in range(ROUNDS):
            assert tuple(reader.exec_driver_sql(LOOK).one()) == (1, "kept", "test")
            for index in range(3):
                with engine.begin() as connection:
                    row = connection.exec_driver_sql(LOOK).one()
                    assert tuple(row) == (index + 1, "kept", "test")
                    added = connection.execute(sqlalchemy.text(ADD.format(":body")), {"body": "a"})
                    assert added.scalar() == index + 2
            if number % 3 == 0:
                with engine.begin() as connection:
                    connection.exec_driver_sql("CREATE TABLE extra ()")
            with engine.begin() as connection:
                connection.execute(sqlalchemy.select(sqlalchemy.func.mayfly_reset()))


{
    "psycopg": with_psycopg,
    "asyncpg": lambda: asyncio.run(with_asyncpg()),
    "sqlalchemy": with_sqlalchemy,
}[sys.argv[1]]()
