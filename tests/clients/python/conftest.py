"""Copies of the example projects, to run as a user would."""

import json
import os
import re
import shlex
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest


class Project:
    def __init__(self, folder):
        self.folder = folder
        self._notes = folder.parent / "notes"
        self.environment = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith(("PYTEST_", "PG", "DATABASE_URL", "MAYFLY_API"))
        }
        self.environment["MAYFLY_TEST_NOTES"] = str(self._notes)
        self.environment["MAYFLY_STATE_DIR"] = str(folder.parent / "state")

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def append(self, name, text):
        with open(self.folder / name, "a") as file:
            file.write(text)

    def start(self, command, folder=".", **variables):
        return subprocess.Popen(
            shlex.split(command),
            cwd=self.folder / folder,
            env={**self.environment, **variables},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def run(self, command, status=0, **options):
        """The command's output. Reading it to the end shows that no child has kept it open."""
        self._notes.write_text("")
        with self.start(command, **options) as process:
            output = process.communicate(timeout=300)[0]
        assert process.returncode == status, output
        return output

    def notes(self):
        """The distinct (port, time of migrating) that the last run's tests saw."""
        return {tuple(line.split(" ", 1)) for line in self._notes.read_text().splitlines()}

    @staticmethod
    def kept(output):
        """The names of the failed tests' databases."""
        return re.findall(r"mayfly: .* kept as (\w+)", output)

    @contextmanager
    def server(self, options):
        with self.start(f"mayfly start --attach --format json {options}") as process:
            yield json.loads(next(line for line in process.stdout if line.startswith("{")))

    def query(self, url, sql):
        return self.run(f"psql -XAtq -v ON_ERROR_STOP=1 -d {url} -c {shlex.quote(sql)}").strip()


def _copy(name, tmp_path):
    shutil.copytree(Path(__file__).parent / "projects" / name, tmp_path / name)
    return Project(tmp_path / name)


@pytest.fixture
def shop(tmp_path):
    return _copy("django", tmp_path)


@pytest.fixture
def notes(tmp_path):
    return _copy("sqlalchemy", tmp_path)


@pytest.fixture
def plain(tmp_path):
    """An empty project."""
    (tmp_path / "plain").mkdir()
    return Project(tmp_path / "plain")


@pytest.fixture
def elsewhere(tmp_path):
    """Starts a server that belongs to no project under test, and returns its variables."""
    (tmp_path / "host" / "server").mkdir(parents=True)
    host = Project(tmp_path / "host" / "server")

    def start(config):
        host.write("mayfly.yaml", config)
        return stack.enter_context(host.server(""))

    with ExitStack() as stack:
        yield start
