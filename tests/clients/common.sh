# shellcheck shell=bash
# Sourced by each client's script: a scratch project, with build/mayfly on PATH and folders of its own.
# The script's argument, `newest` or `oldest`, chooses the framework's version.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
examples=$root/harness/integrations/examples
work=$(mktemp -d)
chmod 755 "$work"
export PATH=$root/build:$PATH MAYFLY_CACHE_DIR=$work/cache MAYFLY_STATE_DIR=$work/state
unset DATABASE_URL MAYFLY_API
stack=${1:-newest}
[[ $stack == newest || $stack == oldest ]] || { echo "unknown stack: $stack" >&2 && exit 2; }
trap 'mayfly stop --all; rm -rf "$work"' EXIT
mkdir -p "$work/project/.git"
cd "$work/project"
cp "$examples"/{mayfly.yaml,schema.sql} .

failed() {
  cat "$work/log"
  echo "FAILED: $1"
  exit 1
}

# passes WHAT COMMAND...
passes() {
  "${@:2}" >"$work/log" 2>&1 || failed "$1"
  echo "ok: $1"
}

# fails_saying TEXT WHAT COMMAND...
fails_saying() {
  if "${@:3}" >"$work/log" 2>&1 || ! grep -qF -- "$1" "$work/log"; then
    failed "$2"
  fi
  echo "ok: $2"
}

# keeps NOTES WHAT COMMAND...
# COMMAND's test fails on the project's started server, which then has its database with this many notes.
keeps() {
  fails_saying "its database is kept as" "$2 uses the started server" "${@:3}"
  local name
  name=$(grep -om1 'kept as \w*' "$work/log")
  passes "$2 keeps a failed test's database" \
    test "$(mayfly exec -- psql -XAtd "${name##* }" -c 'SELECT count(*) FROM notes')" = "$1"
  mayfly stop
}

# ends_with WHAT COMMAND...
# COMMAND's test writes $MAYFLY_LOG into the file `log-path`, and sends its own process SIGKILL.
ends_with() {
  rm -f log-path
  ("${@:2}" || true) >"$work/log" 2>&1
  # shellcheck disable=SC2016
  timeout 60 sh -c 'test -s log-path && while [ -e "$(cat log-path)" ]; do sleep 0.05; done' || failed "$1"
  echo "ok: the server ends with $1"
}

# elsewhere [--gateway] -- COMMAND...
# Runs COMMAND as if the server were in a container: with DATABASE_URL alone, and no mayfly on PATH.
# Without --gateway, the server stands for a developer's own. It fails if a named database is left,
# and prints the notes in a kept one.
elsewhere() {
  local options=()
  while [[ $1 != -- ]]; do options+=("$1") && shift; done
  mayfly run "${options[@]}" -- bash -s "$root/build" "${@:2}" <<'END'
(unset "${!PG@}" MAYFLY_API; PATH=${PATH//"$1:"/} exec "${@:2}" </dev/null)
status=$?
like() { psql -XAtc "SELECT datname FROM pg_database WHERE datname ~ '$1'"; }
[[ -z $(like __) ]] || { echo "left: $(like __)"; exit 1; }
for kept in $(like ^failed_); do psql -XAtd "$kept" -c "SELECT 'kept notes: ' || count(*) FROM notes"; done
exit $status
END
}
