fixtures:
  - schema.sql
