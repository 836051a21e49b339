---
- name: The host can take mayfly
  ansible.builtin.assert:
    that: mayfly_on_debian or (ansible_facts.os_family == 'RedHat' and mayfly_deb == '')
    fail_msg: >-
      This host runs {{ ansible_facts.distribution }}. The role serves the Debian family and, with
      mayfly_deb empty, the RHEL family.
    quiet: true

- name: The package exists
  ansible.builtin.assert:
    that: mayfly_deb == '' or mayfly_deb | realpath is file
    fail_msg: >-
      mayfly_deb: there is no file {{ mayfly_deb | realpath }}. Make one with
      `provisioning/package deb`, or leave mayfly_deb empty to build the source.
    quiet: true

- name: The installation has a folder
  ansible.builtin.file:
    path: "{{ mayfly_install_dir }}"
    state: directory
    mode: "0755"

- name: The distribution's part is installed
  ansible.builtin.include_tasks: install-{{ ansible_facts.os_family | lower }}.yml
