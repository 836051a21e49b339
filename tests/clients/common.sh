# shellcheck shell=bash
# Sourced by each client's script: a scratch project, with build/mayfly on PATH and folders of its own.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
examples=$root/harness/integrations/examples
work=$(mktemp -d)
chmod 755 "$work"
export PATH=$root/build:$PATH MAYFLY_CACHE_DIR=$work/cache MAYFLY_STATE_DIR=$work/state
unset DATABASE_URL MAYFLY_API
trap 'mayfly stop --all; rm -rf "$work"' EXIT
mkdir -p "$work/project/.git"
cd "$work/project"
cp "$examples"/{mayfly.yaml,schema.sql} .

# passes WHAT COMMAND...
passes() {
  "${@:2}" >"$work/log" 2>&1 || { cat "$work/log" && echo "FAILED: $1" && exit 1; }
  echo "ok: $1"
}

# fails_saying TEXT WHAT COMMAND...
fails_saying() {
  if "${@:3}" >"$work/log" 2>&1 || ! grep -qF -- "$1" "$work/log"; then
    cat "$work/log" && echo "FAILED: $2" && exit 1
  fi
  echo "ok: $2"
}

# elsewhere [--gateway] -- COMMAND...
# Runs COMMAND as if the server were in a container: with DATABASE_URL alone, and no mayfly on PATH.
# Without --gateway, the server stands for a developer's own.
elsewhere() {
  local options=()
  while [[ $1 != -- ]]; do options+=("$1") && shift; done
  # shellcheck disable=SC2016
  mayfly run "${options[@]}" -- bash -c \
    'unset "${!PG@}" MAYFLY_API; DATABASE_URL+=?sslmode=disable PATH=${PATH//"$0:"/} exec "$@"' "$root/build" "${@:2}"
}
