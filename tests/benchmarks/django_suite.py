#!/usr/bin/env python3
"""Whole Django suites: Django's own test databases on a running fsync=off server, against mayfly.

Usage: django_suite.py [commit] [rollback] [--tests N] [--rounds N]

It generates the project. This Python needs Django and psycopg.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import MAYFLY, ROOT, in_turns, print_table, timed

SETTINGS = """
import os
SECRET_KEY = "for tests"
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth", *{apps!r}]
DATABASES = {{"default": {{"ENGINE": "django.db.backends.postgresql", "NAME": "project"}}}}
"""
MODEL = """
class Model{number}(models.Model):
    name = models.CharField(max_length=80, unique=True)
    body = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)
    parent = models.ForeignKey("{parent}", models.CASCADE, null=True, related_name="+")
"""
TEST = """
    def test_{number}(self):
        parent = models.Model0.objects.create(name="parent")
        for row in range(5):
            models.Model1.objects.create(name=f"child {{row}}", parent=parent)
        models.Model1.objects.filter(name="child 0").update(body="changed")
        self.assertEqual(models.Model1.objects.filter(parent=parent, body="").count(), 4)
"""
MODELS_IN_AN_APP = 10

# name: (the tests' base class, models, tests). The second has next to nothing to migrate, so it
# shows what mayfly costs where it has nothing to save.
SUITES = {"commit": ("TransactionTestCase", 200, 100), "rollback": ("TestCase", 10, 2000)}


def generate(folder: Path, base: str, models: int, tests: int) -> None:
    apps = [f"app{number}" for number in range(models // MODELS_IN_AN_APP)]
    (folder / "settings.py").write_text(SETTINGS.format(apps=apps))
    for app in apps:
        (folder / app).mkdir()
        (folder / app / "__init__.py").touch()
        (folder / app / "models.py").write_text(
            "from django.db import models\n"
            + "".join(
                MODEL.format(number=number, parent=f"Model{max(number - 1, 0)}")
                for number in range(MODELS_IN_AN_APP)
            )
        )
        (folder / app / "tests.py").write_text(
            f"from django import test\nfrom . import models\nclass Tests(test.{base}):"
            + "".join(TEST.format(number=number) for number in range(tests // len(apps)))
        )


def measure(name: str, server: dict[str, str], rounds: int, tests: int | None) -> list[str]:
    base, models, usual_tests = SUITES[name]
    tests = tests or usual_tests
    ours = {
        **os.environ,
        "DJANGO_SETTINGS_MODULE": "settings",
        "PATH": f"{Path(MAYFLY).parent}:{os.environ['PATH']}",
        "PYTHONPATH": str(ROOT / "harness" / "integrations" / "python"),
    }
    theirs = {**ours, **{key: value for key, value in server.items() if key.startswith("PG")}}
    django = [sys.executable, "-m", "django"]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        generate(Path(), base, models, tests)
        Path("mayfly.yaml").touch()
        timed([*django, "makemigrations", *map(str, Path().glob("app*"))], theirs)
        runner = "--testrunner=mayfly_postgres.django.TestRunner"
        seconds = in_turns(
            {
                "theirs": partial(timed, [*django, "test", "--noinput"], theirs),
                "ours": partial(timed, [*django, "test", runner], ours),
            },
            rounds,
        )
        os.chdir(ROOT)
    return [
        f"{models} models, {tests} x `{base}`",
        *(f"{value:.2f} s" for value in seconds.values()),
        f"{seconds['theirs'] / seconds['ours']:.2f}x",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", default=list(SUITES))
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--tests", type=int)
    arguments = parser.parse_args()
    # mayfly's server on disk is an ordinary cluster with fsync off, and Django makes the rest.
    command = [MAYFLY, "start", "--attach", "--format", "json", "--storage", "disk"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/") as held:
        assert held.stdout is not None
        server = {key: value for key, value in json.loads(held.stdout.readline()).items() if value}
        rows = [
            measure(name, server, arguments.rounds, arguments.tests) for name in arguments.suites
        ]
    print_table(["Suite", "Django's own", "mayfly", "Ratio"], rows)


if __name__ == "__main__":
    main()
