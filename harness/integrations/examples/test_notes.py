# pytest -n 2

import psycopg
import pytest

ADD = "INSERT INTO notes (body) VALUES ('mine') RETURNING id"


@pytest.mark.parametrize("attempt", range(8))
def test_each_test_starts_from_the_fixtures(mayfly_url, attempt):
    with psycopg.connect(mayfly_url) as database:
        assert database.execute(ADD).fetchone() == (2,)


added = []


@pytest.mark.parametrize("attempt", range(4))
def test_a_module_can_share_one_database(mayfly_module_url, attempt):
    with psycopg.connect(mayfly_module_url) as database:
        added.append(database.execute(ADD).fetchone()[0])
    assert added == list(range(2, 2 + len(added)))
