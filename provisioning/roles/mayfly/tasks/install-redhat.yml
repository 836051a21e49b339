---
# Some libraries come from EPEL and CRB, which the host must have enabled.
- name: PostgreSQL and what the build needs are installed
  ansible.builtin.dnf:
    name: >-
      {{ (['postgresql-server', 'postgresql-contrib'] if mayfly_pg == '' else [])
         + mayfly_build_packages | map('extract', mayfly_rpm_names) | list + ['tar'] }}
    install_weak_deps: false

- name: The source is built and installed
  ansible.builtin.include_tasks: build.yml
  vars:
    mayfly_last_build_step: cmake --install .
