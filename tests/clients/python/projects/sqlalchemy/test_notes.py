import app
import pytest


@pytest.mark.parametrize("attempt", range(3))
def test_a_commit_is_undone_under_the_open_pool(attempt):
    assert app.add_note("mine") == 3
    assert app.notes() == ["seeded", "on import", "mine"]


@pytest.fixture(scope="class")
def shared_note():
    app.add_note("shared")


@pytest.mark.usefixtures("shared_note")
class TestWiderFixture:
    @pytest.mark.parametrize("attempt", range(2))
    def test_its_rows_outlast_a_test(self, attempt):
        app.add_note("mine")
        assert app.notes() == ["seeded", "on import", "shared", "mine"]


def test_its_rows_end_with_its_scope():
    assert app.notes() == ["seeded", "on import"]
