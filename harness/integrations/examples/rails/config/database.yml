test:
  primary:
    adapter: postgresql
    database: notes_test
  events:
    adapter: postgresql
    database: events
