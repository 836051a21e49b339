#!/bin/sh
# mayfly run -- sh notes.sh
set -eu

for attempt in 1 2 3; do
  lease=$(curl -sS --fail-with-body -X POST "$MAYFLY_API/databases")
  id=$(psql -XAtq "$(printf %s "$lease" | jq -r .url)" \
    -c "INSERT INTO notes (body) VALUES ('mine') RETURNING id")
  curl -sS --fail-with-body -X DELETE "$MAYFLY_API/databases/$(printf %s "$lease" | jq -r .name)"
  [ "$id" = 2 ]
  echo "test $attempt started from the fixtures"
done
