---
- name: The mount unit's name is known
  ansible.builtin.command: systemd-escape --path --suffix=mount {{ mayfly_tmpfs_dir }}
  register: mayfly_mount
  changed_when: false
  check_mode: false

- name: The mount unit is in place
  ansible.builtin.template:
    src: tmpfs.mount.j2
    dest: /etc/systemd/system/{{ mayfly_mount.stdout }}
    mode: "0644"
  notify: The tmpfs has its new size

- name: The size is applied
  ansible.builtin.meta: flush_handlers
