# shellcheck shell=bash
# What the scripts here and in tests/packaging share. All that they make is in $work.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export LC_ALL=C.UTF-8 VAGRANT_CHECKPOINT_DISABLE=1
passed=0 failed=0

step() { printf '== %3d s: %s\n' "$SECONDS" "$*"; }

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# expect WHAT EXPECTED ACTUAL
expect() {
  [[ $3 == "$2" ]] || fail "$1: expected '$2', got '$3'"
  echo "ok: $1"
  passed=$((passed + 1))
}

# succeeds COMMAND...: prints yes or no.
succeeds() { if "$@" >/dev/null 2>&1; then echo yes; else echo no; fi; }

# quietly COMMAND...: keeps the output in $work/log, and shows it if the command fails.
quietly() {
  "$@" >"$work/log" 2>&1 </dev/null && return
  tail -n 60 "$work/log" | cut -c -3000 >&2
  fail "$*"
}

# eventually COMMAND...: tries for about a minute.
eventually() {
  for _ in {1..300}; do
    "$@" >/dev/null 2>&1 && return
    sleep 0.2
  done
  fail "still failing: $*"
}

summary() { echo "$passed passed, $failed failed"; }

# begin PACKAGE...: as make_work, for a script that needs root.
begin() {
  ((EUID == 0)) || fail "this needs root, to make namespaces; run it with sudo"
  make_work "$@"
}

# make_work PACKAGE...: installs the packages and makes $work, which goes when the script ends.
make_work() {
  "$root/provisioning/install-packages" "$@"
  work=$(mktemp -d /var/tmp/provisioning-test.XXXXXX)
  export work
  chmod 755 "$work"
  trap clean_up EXIT
}

clean_up() {
  if [[ -d ${cgroup:-} ]]; then
    # After a signal, the container may still be running.
    echo 1 >"$cgroup/cgroup.kill" || true
    eventually find "$cgroup" -depth -type d -delete
  fi
  rm -rf --one-file-system "$work"
}

# make_deb [DEB]: makes $work/mayfly.deb, from DEB or else from the checkout.
make_deb() {
  if [[ -n ${1:-} ]]; then
    cp "$1" "$work/mayfly.deb"
    return
  fi
  quietly "$root/provisioning/install-packages" dpkg-dev file
  quietly xargs -a "$root/provisioning/build-packages.txt" "$root/provisioning/install-packages"
  # With Debian's own tools, as in a guest. Leaving out the optimiser saves minutes.
  local build=$root/build/older
  PATH=/usr/bin:/bin quietly cmake -S "$root" -B "$build" -G Ninja -DMAYFLY_OLDER_TOOLS=ON \
    -DMAYFLY_TESTS=OFF -DCMAKE_BUILD_TYPE=None
  PATH=/usr/bin:/bin quietly cmake --build "$build" --parallel "$(nproc)"
  PATH=/usr/bin:/bin quietly cpack -G DEB --config "$build/CPackConfig.cmake" -B "$work/cpack"
  mv "$work"/cpack/mayfly*.deb "$work/mayfly.deb"
}

# make_system SUITE INSTALLED AVAILABLE...: makes $work/system, a Debian with systemd, SSH and the
# sudoer `vagrant`. INSTALLED is a list with commas. AVAILABLE and what $work/mayfly.deb depends on
# go into a repository inside it, so that apt works with no network.
make_system() {
  local suite=$1 installed=$2 system=$work/system
  shift 2
  [[ ! -f $work/mayfly.deb ]] || set -- "$@" "$(dpkg-deb --field "$work/mayfly.deb" Depends)"
  cat >"$work/download" <<'HOOK'
mkdir -p /srv/packages/partial
apt-get -q -o Dir::Cache::archives=/srv/packages --download-only --no-install-recommends -y satisfy "$@"
HOOK
  quietly unshare --mount mmdebstrap --variant=apt --dpkgopt=force-unsafe-io \
    --include="systemd-sysv,dbus,openssh-server,sudo,python3,$installed" \
    --customize-hook="chroot \"\$1\" sh -es -- ${*@Q} <${work@Q}/download" "$suite" "$system"
  (cd "$system/srv/packages" && dpkg-scanpackages . >Packages 2>/dev/null)
  echo 'deb [trusted=yes] file:/srv/packages ./' >"$system/etc/apt/sources.list"
  : >"$system/etc/resolv.conf"
  echo '127.0.0.1 localhost' >"$system/etc/hosts"
  echo localhost >"$system/etc/hostname"
  chroot "$system" useradd --create-home --shell /bin/bash --password '*' vagrant
  echo 'vagrant ALL=(ALL) NOPASSWD: ALL' >"$system/etc/sudoers.d/vagrant"
  mkdir "$system/home/vagrant/.ssh"
}

# isolated FUNCTION: runs it with a network that leads nowhere and a /run of its own. Every process
# that it starts ends with it.
isolated() {
  unshare --net --mount --pid --uts --ipc --cgroup --fork --kill-child --mount-proc bash -c "
    set -euo pipefail
    $(declare -p root passed failed && declare -f)
    SECONDS=$SECONDS
    ip link set lo up
    mount -t sysfs sysfs /sys
    mount -t tmpfs -o mode=755 tmpfs /run
    mount --bind /dev/null /etc/resolv.conf 2>/dev/null || true
    $1"
}

# inside USER COMMAND: runs it in the root $system, in the user's home, with a login's environment.
# The root has this machine's network, for installs, and every process in it ends with the command.
inside() {
  # shellcheck disable=SC2016
  unshare --mount --pid --ipc --uts --fork --kill-child bash -ec '
    mount --bind "$0" "$0"
    cd "$0"
    mount -t proc proc proc
    mount -t sysfs -o ro sysfs sys
    mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
    mount -t tmpfs tmpfs dev/shm
    # Unlike chroot, this leaves user namespaces usable.
    pivot_root . mnt
    umount --lazy /mnt
    env -i /sbin/runuser --login "$1" --command "$2"
    exit' "$system" "$@" </dev/null
}

# query URL SQL
query() { PGCONNECT_TIMEOUT=30 psql -X -w -A -t -q -d "$1" -c "$2"; }

# The URL that the role printed last.
printed_url() { grep -o 'postgresql://[^" ]*' "$work/log" | tail -n 1; }

# Makes $work/checkout, with what `vagrant up` needs and none of the user's settings.
copy_checkout() {
  mkdir "$work/checkout"
  cp -r "$root"/{Vagrantfile,provisioning} "$work/checkout"
  rm -f "$work/checkout/provisioning/vagrant.yml"
}
