---
- name: The variables make sense
  ansible.builtin.import_tasks: validate.yml

- name: PostgreSQL and mayfly are installed
  ansible.builtin.import_tasks: install.yml

- name: The tmpfs is mounted
  ansible.builtin.import_tasks: tmpfs.yml

- name: The service runs
  ansible.builtin.import_tasks: service.yml

- name: How to connect
  vars:
    # A password that was given may come from a vault, and stays out of the log.
    password: "{{ (mayfly_password == '') | ternary(mayfly_generated.content | default('') | b64decode | trim, 'PASSWORD') }}"
    host: "{{ (':' in mayfly_client_host) | ternary('[%s]', '%s') | format(mayfly_client_host) }}"
    user: "{{ mayfly_users[0] | urlencode | replace('/', '%2F') }}"
    database: "{{ mayfly_databases[0] | urlencode | replace('/', '%2F') }}"
  ansible.builtin.debug:
    msg:
      - PostgreSQL is ready, on {{ mayfly_storage }}. Every start begins again from the fixtures.
      - psql postgresql://{{ user }}:{{ password }}@{{ host }}:{{ mayfly_client_port }}/{{ database }}
