env:
  APP_DATABASE_URL: "{url}"
fixtures:
  - command: [python, -m, alembic, upgrade, head]
