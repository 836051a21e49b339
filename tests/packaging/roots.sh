# shellcheck shell=bash
# What the scripts that try build/packages/ in new Debian roots share.
# shellcheck source=tests/provisioning/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../provisioning/common.sh"
packages=${MAYFLY_PACKAGES:-$root/build/packages}
[[ -d $packages ]] || fail "there is no $packages; run provisioning/package first"

# new_root SUITE [MMDEBSTRAP_OPTION...]: makes $system, with Debian's essential packages, the user
# `ann`, and mayfly's packages in /packages. build/roots/ keeps the archive for the next run.
new_root() {
  local archive
  archive=$root/build/roots/$(printf %s "$*" | tr -c 'a-z0-9' -).tar
  if [[ ! -f $archive ]]; then
    mkdir -p "${archive%/*}"
    quietly mmdebstrap --variant=essential --include=mount --dpkgopt=force-unsafe-io "${@:2}" \
      "$1" "$work/root.tar"
    mv "$work/root.tar" "$archive"
  fi
  system=$(mktemp -d "$work/$1.XXXXXX")
  tar --extract --numeric-owner --file "$archive" --directory "$system"
  mkdir -p "$system"/{packages,home/ann}
  find "$packages" -type f ! -name '*-oci*' -exec cp --target-directory "$system/packages" {} +
  echo 'ann:x:1000:1000::/home/ann:/bin/bash' >>"$system/etc/passwd"
  echo 'ann:*:20000:0:99999:7:::' >>"$system/etc/shadow"
  chown 1000:1000 "$system/home/ann"
  cp /etc/{hosts,resolv.conf} "$system/etc"
}
