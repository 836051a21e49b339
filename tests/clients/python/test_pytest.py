import shutil
import socket
import time
from pathlib import Path

import pytest

PYTEST = "python -m pytest -q -p no:django"
EXAMPLES = Path(__file__).parents[3] / "harness" / "integrations" / "examples"
NOTES = "fixtures:\n  - sql: CREATE TABLE notes (id serial, body text)\n"
SEEDED = NOTES + "  - sql: INSERT INTO notes (body) VALUES ('seeded')\n"
WRITER = """
import os, subprocess, pytest
def psql(url, sql):
    return subprocess.check_output(["psql", "-XAtq", url, "-c", sql], text=True).strip()
@pytest.mark.parametrize("attempt", range(4))
def test_fresh(mayfly_url, attempt):
    assert psql(mayfly_url, "INSERT INTO notes (body) VALUES ('mine') RETURNING id") == "1"
"""
FAILS = """
def test_fails(mayfly_url):
    assert psql(mayfly_url, "INSERT INTO notes (body) VALUES ('evidence')")
"""


def test_the_example_of_the_fixtures(plain):
    pytest.importorskip("psycopg")
    for name in ("mayfly.yaml", "schema.sql", "test_notes.py"):
        shutil.copy(EXAMPLES / name, plain.folder)
    assert "12 passed" in plain.run(f"{PYTEST} -n 2")
    assert "12 passed" in plain.run(f"mayfly run --socket -- {PYTEST}")


@pytest.mark.framework
def test_isolate_resets_under_an_engine_made_at_import(notes):
    assert "6 passed" in notes.run(f"{PYTEST} -n 2")
    assert "6 passed" in notes.run(f"{PYTEST} ../test_notes.py", folder="migrations")


def test_isolate_under_a_wrapper_needs_its_gateway(notes):
    notes.run(f"mayfly run --gateway -- {PYTEST}")
    assert "gateway: true" in notes.run(f"mayfly run -- {PYTEST}", status=4)


def test_isolate_stops_if_the_url_is_replaced(plain):
    plain.write("mayfly.yaml", "")
    plain.write("conftest.py", "import os\nos.environ['DATABASE_URL'] = 'postgresql:///mine'\n")
    plain.write("test_a.py", "def test(): pass\n")
    assert "replaced DATABASE_URL" in plain.run(f"{PYTEST} -o mayfly_isolate=true", status=4)


@pytest.mark.framework
def test_a_gateway_elsewhere_needs_only_its_url(notes, elsewhere):
    url = elsewhere("gateway: true\n" + SEEDED)["DATABASE_URL"]
    (notes.folder / "mayfly.yaml").unlink()
    assert "6 passed" in notes.run(PYTEST, DATABASE_URL=url)
    assert notes.query(url, "SELECT body FROM notes") == "seeded"


def test_without_the_program_asyncpg_alone_reaches_a_gateway(plain, elsewhere):
    pytest.importorskip("asyncpg")
    url = elsewhere("gateway: true\n" + SEEDED)["DATABASE_URL"]
    plain.write("mayfly.yaml", NOTES)
    plain.write(
        "use.py",
        """
import asyncio, sys, asyncpg, mayfly_postgres
sys.modules["psycopg"] = sys.modules["psycopg2"] = None
async def main():
    for _ in range(2):
        with mayfly_postgres.fresh_database() as url:
            connection = await asyncpg.connect(url)
            print(await connection.fetchval("DELETE FROM notes RETURNING body"))
            await connection.close()
asyncio.run(main())
""",
    )
    output = plain.run(f"{shutil.which('python')} use.py", DATABASE_URL=url, PATH="/nonexistent")
    assert output.split() == ["seeded", "seeded"]


def test_a_developers_own_database_is_never_used(plain, elsewhere):
    own = elsewhere(SEEDED + "settings:\n  log_connections: on\n")["DATABASE_URL"]
    plain.write("test_a.py", "import os\ndef test(): print('ran on', os.environ['DATABASE_URL'])\n")
    command = f"{shutil.which('python')} -m pytest -qs -p no:django -o mayfly_isolate=true"
    output = plain.run(command, status=4, DATABASE_URL=own, PATH="/nonexistent")
    assert "does not lead to a mayfly's gateway" in output and "ran on" not in output
    output = plain.run(command, DATABASE_URL=own)
    assert "ran on" in output and own.rpartition("/")[0] not in output
    databases = "SELECT string_agg(datname, ' ' ORDER BY 1) FROM pg_database WHERE datname ~ '__'"
    assert plain.query(own, databases) == ""


def test_with_a_mayfly_yaml_the_inherited_url_is_not_even_contacted(plain):
    plain.write("mayfly.yaml", NOTES)
    plain.write("test_a.py", WRITER)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        plain.run(PYTEST, DATABASE_URL=f"postgresql://me@127.0.0.1:{listener.getsockname()[1]}/own")
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


@pytest.mark.framework
def test_a_project_that_does_not_use_it_is_left_alone(plain):
    plain.write(
        "test_a.py",
        """
import os, sys
def test():
    assert os.environ["DATABASE_URL"] == "postgresql:///mine" and "PGHOST" not in os.environ
    assert {name for name in sys.modules if "mayfly" in name} == {
        "pytest_mayfly", "mayfly_postgres", "mayfly_postgres.process"}
""",
    )
    assert "mayfly" not in plain.run("python -m pytest -q", DATABASE_URL="postgresql:///mine")


def test_the_started_server_is_used_and_a_failed_tests_database_is_kept_there(plain):
    plain.write("mayfly.yaml", NOTES)
    plain.write("test_a.py", WRITER + FAILS)
    plain.run("mayfly start --format none")
    try:
        (name,) = plain.kept(plain.run(f"{PYTEST} -n 2", status=1))
        assert "evidence" in plain.run(f"mayfly exec -- psql -X -d {name} -c 'TABLE notes'")
    finally:
        plain.run("mayfly stop")


def test_the_server_ends_when_pytest_is_killed(plain):
    plain.write("mayfly.yaml", "")
    plain.write(
        "test_a.py",
        "import os, sys\n"
        "def test():\n"
        "    print(os.environ['PGPORT'], flush=True)\n"
        "    os.fork() and os.kill(os.getpid(), 9)\n"
        "    sys.stdin.read()\n"
        "    os._exit(0)\n",
    )
    with plain.start(f"{PYTEST} -s") as process:
        port = int(next(line for line in process.stdout if line.strip().isdigit()))
        assert process.wait() == -9
        for _ in range(600):
            with socket.socket() as client:
                if client.connect_ex(("127.0.0.1", port)) != 0:
                    return
            time.sleep(0.1)
        pytest.fail("the server still listens")


def test_errors_name_the_cause(plain):
    plain.write("test_a.py", WRITER)
    plain.write("mayfly.yaml", "fixtures: [missing.sql]\n")
    assert "missing.sql" in plain.run(PYTEST, status=4)
    gone = f"http+unix://{str(plain.folder / 'gone').replace('/', '%2F')}/token"
    assert "unset it" in plain.run(PYTEST, status=1, MAYFLY_API=gone)


def test_a_failed_tests_database_is_kept_on_a_gateway_and_the_others_are_dropped(plain, elsewhere):
    url = elsewhere("gateway: true\n" + NOTES)["DATABASE_URL"]
    plain.write("test_a.py", WRITER + FAILS)
    (name,) = plain.kept(plain.run(PYTEST, status=1, DATABASE_URL=url))
    assert plain.query(f"{url.rpartition('/')[0]}/{name}", "SELECT body FROM notes") == "evidence"
    assert plain.query(url, "SELECT datname FROM pg_database WHERE datname ~ '__py'") == ""


def test_keep_on_failure_keeps_a_private_servers_data(plain):
    plain.write(
        "mayfly.yaml", NOTES + f"keep_on_failure: true\nstorage: disk\ndisk_dir: {plain.folder}\n"
    )
    plain.write("test_a.py", WRITER + FAILS)
    output = plain.run(PYTEST, status=1)
    assert output.count(plain.kept(output)[0]) > 1, output
