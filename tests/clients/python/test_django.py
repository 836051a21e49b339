import pytest

RUNNER = "python manage.py test shop.test_cases"
PYTEST = "python -m pytest -q"
QUICK = "python manage.py test shop.test_cases.RolledBack"
UNCACHED = "migrating without the cache"


def migration(project):
    """When the one server that all workers shared was migrated."""
    ((_, time),) = project.notes()
    return time


@pytest.mark.framework
def test_the_runner_migrates_once_until_a_migration_is_added(shop):
    assert UNCACHED not in shop.run(RUNNER)
    first = migration(shop)
    shop.append("shop/test_cases.py", "# An edit.\n")
    assert "Ran 12 tests" in shop.run(f"{RUNNER} --parallel 2")
    assert migration(shop) == first

    shop.write(
        "shop/migrations/0002_more.py",
        "from django.db import migrations\n"
        "class Migration(migrations.Migration):\n"
        "    dependencies = [('shop', '0001_initial')]\n",
    )
    shop.run(f"{RUNNER}.Committed")
    assert migration(shop) != first


@pytest.mark.framework
def test_pytest_django_migrates_once_for_all_workers_and_runs(shop):
    output = shop.run(f"{PYTEST} -n 2")
    assert "16 passed" in output and UNCACHED not in output
    first = migration(shop)
    shop.run(f"{PYTEST} --create-db")
    assert migration(shop) == first


def test_workers_may_be_spawned_and_django_may_pool_connections(shop):
    if pytest.importorskip("django").VERSION < (5, 1):
        pytest.skip("Django has no pool")
    shop.append("settings.py", "import multiprocessing as m\nm.set_start_method('spawn', True)\n")
    shop.append("settings.py", "DEVELOPMENT['OPTIONS']['pool'] = {'min_size': 1, 'max_size': 4}\n")
    shop.run(f"{RUNNER} --parallel 2")


@pytest.mark.framework
def test_what_the_run_changed_in_memory_is_migrated_and_class_set_up_is_kept(shop):
    shop.write(
        "runner.py",
        """
from django.conf import settings
from mayfly_postgres.django import TestRunner
class Runner(TestRunner):
    def __init__(self, **options):
        settings.FIRST_PRODUCT = "set by the runner"
        super().__init__(**options)
""",
    )
    shop.append("settings.py", "INSTALLED_APPS += ['extra']\nTEST_RUNNER = 'runner.Runner'\n")
    shop.append("settings.py", "DATABASES['light'] = {'ENGINE': 'django.db.backends.sqlite3'}\n")
    (shop.folder / "extra").mkdir()
    shop.write("extra/__init__.py", "")
    shop.write("extra/models.py", "")
    shop.write(
        "extra/tests.py",
        """
from django.db import models
from django.test import TransactionTestCase
from shop.test_cases import names, query, twice

class OnlyInTests(models.Model):
    pass

class A(TransactionTestCase):
    databases = {"default", "light"}
    reset_sequences = True
    def check(self):
        self.assertEqual(names(), ["set by the runner"])
        self.assertEqual(OnlyInTests.objects.create().id, 1)
        OnlyInTests.objects.using("light").create()
        self.assertEqual(OnlyInTests.objects.using("light").count(), 1)
    test_first, test_second = twice(check)

class B(TransactionTestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        query("CREATE TABLE for_the_class ()")
    @classmethod
    def tearDownClass(cls):
        query("DROP TABLE for_the_class")
        super().tearDownClass()
    def check(self):
        query("DELETE FROM for_the_class")
        OnlyInTests.objects.create()
        self.assertEqual(OnlyInTests.objects.count(), 1)
    test_first, test_second = twice(check)
""",
    )
    # Only PostgreSQL gets the seed, as the migration does not pass `using`.
    shop.write(
        "audit/routers.py",
        "class Router:\n"
        "    def allow_migrate(self, alias, app_label, **hints):\n"
        "        return alias == 'default' or app_label == 'extra'\n",
    )
    output = shop.run("python manage.py test extra.tests")
    assert "Ran 4 tests" in output and UNCACHED not in output


def test_a_hook_that_a_new_process_would_miss_is_run_without_the_cache(shop):
    shop.write(
        "conftest.py",
        """
from django.db.models.signals import post_migrate
def rename(**_):
    from shop.models import Product
    Product.objects.update(name="by the hook")
def pytest_configure():
    post_migrate.connect(rename)
""",
    )
    shop.write(
        "test_hook.py",
        "from shop.test_cases import names\n"
        "def test(transactional_db): assert names() == ['by the hook']\n"
        "test_again = test\n",
    )
    output = shop.run(f"{PYTEST} test_hook.py")
    assert "conftest.rename" in output and UNCACHED in output


def test_settings_see_the_variables_of_mayfly_yaml(shop):
    shop.write("mayfly.yaml", "env:\n  FIRST: from the file\n  ENGINE: postgresql\n")
    shop.append(
        "settings.py",
        "import os\n"
        "FIRST_PRODUCT = os.environ.get('FIRST')\n"
        "if 'ENGINE' not in os.environ:\n"
        "    DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3'}}\n",
    )
    assert UNCACHED not in shop.run(QUICK.replace("manage", "../manage"), folder="shop")
    shop.write("mayfly.yaml", "")
    assert "no database in DATABASES is PostgreSQL (found sqlite)" in shop.run(QUICK, status=1)


def test_a_broken_migration_shows_its_error(shop):
    shop.append("shop/migrations/0001_initial.py", "raise RuntimeError('broken on purpose')\n")
    assert "broken on purpose" in shop.run(QUICK, status=1)


@pytest.mark.framework
def test_workers_migrate_once_on_a_server_that_they_are_given(shop):
    output = shop.run(f"mayfly run --socket -- {PYTEST} -n 2")
    assert output.count(UNCACHED) == 1
    migration(shop)


def test_a_gateway_elsewhere_needs_only_its_url(shop, elsewhere):
    server = elsewhere("gateway: true")
    (shop.folder / "mayfly.yaml").unlink()
    shop.run(f"{RUNNER} --parallel 2", DATABASE_URL=server["DATABASE_URL"])
    assert {port for port, _ in shop.notes()} == {server["PGPORT"]}
    assert shop.query(server["DATABASE_URL"], "SELECT to_regclass('shop_product')") == ""


@pytest.mark.framework
def test_a_failed_tests_database_is_kept(shop):
    shop.write(
        "shop/test_failure.py",
        """
from django.test import TransactionTestCase
from .test_cases import Product, names
class Failure(TransactionTestCase):
    def test_a_fails(self):
        Product.objects.create(name="evidence")
        self.fail()
    def test_b_is_skipped(self):
        self.skipTest("")
    def test_c_passes(self):
        self.assertEqual(names(), ["seeded"])
""",
    )
    with shop.server("") as server:
        api = server["MAYFLY_API"]
        output = shop.run("python manage.py test shop.test_failure", status=1, MAYFLY_API=api)
        (name,) = shop.kept(output)
        url = server["DATABASE_URL"].rpartition("/")[0] + "/" + name
        assert shop.query(url, "SELECT name FROM shop_product WHERE id > 1") == "evidence"
