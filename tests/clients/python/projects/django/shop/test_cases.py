"""Each kind of Django test case. Those that commit run twice, so one finds the other's traces."""

import os
from concurrent.futures import ThreadPoolExecutor
from urllib.request import ProxyHandler, build_opener

from audit.models import Event
from django.conf import settings
from django.contrib.contenttypes.models import ContentType
from django.db import connection, connections
from django.test import LiveServerTestCase, TestCase, TransactionTestCase

from .models import Product


def query(sql):
    with connection.cursor() as cursor:
        cursor.execute(sql)
        return cursor.fetchone()[0] if cursor.description else None


def names(alias="default"):
    return [product.name for product in Product.objects.using(alias).order_by("id")]


def twice(check):
    return lambda self: check(self), lambda self: check(self)


class RolledBack(TestCase):
    def test_has_what_the_migrations_made(self):
        self.assertEqual(names(), [settings.FIRST_PRODUCT])

    def test_subprocesses_are_led_to_the_test_database(self):
        self.assertEqual(os.environ["PGDATABASE"], connection.settings_dict["NAME"])

    def test_tell_where_it_ran(self):
        """For the tests that run this project: one line for each worker's server and migration."""
        migrated = query("SELECT max(applied)::text FROM django_migrations")
        with open(os.environ.get("MAYFLY_TEST_NOTES", os.devnull), "a") as notes:
            print(connection.settings_dict["PORT"], migrated, file=notes)


class Committed(TransactionTestCase):
    databases = "__all__"
    test_tell_where_it_ran = RolledBack.test_tell_where_it_ran

    def check(self):
        self.assertEqual(names(), [settings.FIRST_PRODUCT])
        self.assertTrue(
            query("SELECT pg_relation_filenode('shop_product') = 'shop_product'::regclass")
        )
        self.assertEqual(Event.objects.create().id, 1)
        Product.objects.create(name="mine")
        self.assertEqual(names("replica")[1:], ["mine"])
        self.assertNotIn("shop_product", connections["audit"].introspection.table_names())
        query("CREATE TABLE made_by_a_test ()")

    test_first, test_second = twice(check)


class WithOptions(TransactionTestCase):
    serialized_rollback = True

    def check(self):
        self.assertEqual(names(), [settings.FIRST_PRODUCT])
        Product.objects.all().delete()
        # Django caches this row, which a reset removes.
        ContentType.objects.all().delete()
        self.assertTrue(
            ContentType.objects.filter(id=ContentType.objects.get_for_model(Product).id)
        )

    test_first, test_second = twice(check)


class WithAThread(TransactionTestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.thread = ThreadPoolExecutor(1)

    @classmethod
    def tearDownClass(cls):
        cls.thread.submit(connections.close_all).result()
        cls.thread.shutdown()
        super().tearDownClass()

    def check(self):
        self.thread.submit(Product.objects.create, name="by the thread").result()
        self.assertEqual(len(names()), 2)

    test_first, test_second = twice(check)


class Live(LiveServerTestCase):
    def check(self):
        with build_opener(ProxyHandler({})).open(f"{self.live_server_url}/add") as answer:
            self.assertEqual(answer.read(), b"2")

    test_first, test_second = twice(check)
