"""Django's test databases, from mayfly: TEST_RUNNER = "mayfly_postgres.django.TestRunner"."""

from .runner import TestRunner

__all__ = ["TestRunner"]
