---
# A tmpfs cannot shrink below what it holds, so the service stops first.
- name: The tmpfs has its new size # noqa: command-instead-of-module
  ansible.builtin.shell: |
    set -e
    systemctl daemon-reload
    if systemctl is-active --quiet mayfly; then systemctl stop mayfly; fi
    systemctl reload-or-restart {{ mayfly_mount.stdout | quote }}
  changed_when: true
