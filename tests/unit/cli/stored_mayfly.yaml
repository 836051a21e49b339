# Every key of version 0.1. Later versions must read this file as it stands.
storage: disk
tmpfs_dir: /mnt/ram
disk_dir: scratch
durable: true
database: shop
user: app
password: "007"
no_superuser: yes
pg: 16
settings:
  work_mem: 8MB
  jit: off
locale: C
initdb_args: [--data-checksums]
port: 5544
listen: 0.0.0.0
socket: false
env:
  DB: "{url}"
cache_dir: .cache
cache_limit: 500MB
cache_max_age: 15m
no_cache: false
keep_on_failure: true
json: result.json
fixtures:
  - schema.sql
  - sql: CREATE ROLE reporting
  - path: rows
    exclude: ["*.yml"]
    literal: true
  - csv: cities.txt
    table: city
    columns: [id, ~, name]
    header: false
    delimiter: "|"
    null: NULL
    escapes: true
    encoding: latin1
    decimal: comma
    date_order: dmy
  - command: [alembic, upgrade, head]
    inputs: [alembic/]
