"""For pytest-django. Django's runner finds no test here."""

from urllib.request import ProxyHandler, build_opener

import pytest

from .models import Product


@pytest.mark.django_db
@pytest.mark.parametrize("attempt", range(2))
def test_rolled_back(attempt):
    Product.objects.create(name="mine")
    assert Product.objects.count() == 2


@pytest.mark.parametrize("attempt", range(2))
def test_live_server(live_server, attempt):
    with build_opener(ProxyHandler({})).open(f"{live_server}/add") as answer:
        assert answer.read() == b"2"
