---
- name: The service has an account
  ansible.builtin.user:
    name: "{{ mayfly_account }}"
    system: true
    home: /var/lib/mayfly
    create_home: false
    shell: /usr/sbin/nologin

- name: The configuration has a folder
  ansible.builtin.file:
    path: "{{ mayfly_config_dir }}"
    state: directory
    group: "{{ mayfly_account }}"
    mode: "0750"

- name: There is a generated password
  when: mayfly_password == ''
  block:
    - name: The password is generated once
      ansible.builtin.copy:
        content: "{{ lookup('ansible.builtin.password', '/dev/null', length=24, chars=['ascii_letters', 'digits']) }}\n"
        dest: "{{ mayfly_config_dir }}/password"
        force: false
        mode: "0600"
      diff: false

    - name: The password is read back
      ansible.builtin.slurp:
        src: "{{ mayfly_config_dir }}/password"
      register: mayfly_generated
      ignore_errors: "{{ ansible_check_mode }}"

- name: The fixtures are on the host
  ansible.builtin.include_tasks: mirror.yml
  vars:
    mayfly_mirror:
      from: "{{ mayfly_fixtures_dir }}"
      entries: ["*"]
      to: "{{ mayfly_config_dir }}/fixtures"
      group: "{{ mayfly_account }}"
  when: mayfly_fixtures != []

- name: The fixtures have a folder
  ansible.builtin.file:
    path: "{{ mayfly_config_dir }}/fixtures"
    state: directory
    group: "{{ mayfly_account }}"
    mode: "0750"

- name: The installed program is known
  ansible.builtin.stat:
    path: "{{ mayfly_program }}"
  register: mayfly_binary

# mayfly reads a fixture's path relative to this file. It names the program's and the fixtures'
# hashes, so that a change to either restarts the service even after a run that was cut short.
- name: The configuration is in place
  ansible.builtin.template:
    src: mayfly.yaml.j2
    dest: "{{ mayfly_config_file }}"
    group: "{{ mayfly_account }}"
    mode: "0640"
  diff: false
  register: mayfly_config

- name: The service unit is in place
  ansible.builtin.template:
    src: mayfly.service.j2
    dest: /etc/systemd/system/mayfly.service
    mode: "0644"
  register: mayfly_unit

- name: The service runs as configured
  when: not (ansible_check_mode and mayfly_unit.changed)
  block:
    - name: The service is running, and starts at boot
      ansible.builtin.systemd:
        name: mayfly
        daemon_reload: true
        enabled: true
        state: "{{ (mayfly_config.changed or mayfly_unit.changed) | ternary('restarted', 'started') }}"

  rescue:
    - name: The service's log is read
      ansible.builtin.shell: |
        journalctl --sync
        journalctl --output=cat --lines=30 _SYSTEMD_INVOCATION_ID="$(systemctl show --value --property=InvocationID mayfly)"
      register: mayfly_log
      changed_when: false

    - name: The service did not start
      vars:
        hint: >-
          `journalctl -u mayfly` on the host has the whole log. The role's variables set mayfly's
          options, such as mayfly_port for --port and mayfly_tmpfs_size for room.
      ansible.builtin.fail:
        msg: "{{ mayfly_log.stdout_lines + [hint] }}"
