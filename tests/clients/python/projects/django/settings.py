TEST_RUNNER = "mayfly_postgres.django.TestRunner"

# Nothing listens in this folder, so a test that used these values would fail.
DEVELOPMENT = {
    "ENGINE": "django.db.backends.postgresql",
    "HOST": "/nonexistent",
    "OPTIONS": {"sslmode": "require"},
}
DATABASES = {
    "default": {**DEVELOPMENT, "NAME": "shop"},
    "replica": {**DEVELOPMENT, "NAME": "shop_replica", "TEST": {"MIRROR": "default"}},
    "audit": {**DEVELOPMENT, "NAME": "audit"},
}
DATABASE_ROUTERS = ["audit.routers.Router"]
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
INSTALLED_APPS = ["django.contrib.contenttypes", "shop", "audit"]
ROOT_URLCONF = "shop.urls"
SECRET_KEY = "for tests"
STATIC_URL = "/static/"
USE_TZ = False
FIRST_PRODUCT = "seeded"
