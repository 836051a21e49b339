from alembic import op

revision = "1"
down_revision = None


def upgrade():
    op.execute("CREATE TABLE notes (id serial PRIMARY KEY, body text NOT NULL)")
    op.execute("INSERT INTO notes (body) VALUES ('seeded')")
