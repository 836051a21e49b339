---
- name: The variables have usable values
  vars:
    names: "{{ [mayfly_databases, mayfly_users] | flatten }}"
    rules:
      mayfly_storage is tmpfs or disk: "{{ mayfly_storage in ['tmpfs', 'disk'] }}"
      mayfly_tmpfs_size is a size with its unit, such as 512M, 2G or 25%: >-
        {{ mayfly_tmpfs_size | string is match('[1-9][0-9]*[mMgG%]$') }}
      mayfly_tmpfs_dir is an absolute path of letters, digits, dashes and underscores: >-
        {{ mayfly_tmpfs_dir is match('(/[A-Za-z0-9_-]+)+$') }}
      mayfly_port is a number from 1024 to 65535: "{{ 1024 <= mayfly_port | int <= 65535 }}"
      mayfly_databases is a list of names, such as [testdb]: >-
        {{ mayfly_databases is sequence and mayfly_databases is not string and mayfly_databases | length > 0 }}
      mayfly_users is a list of names, such as [user1]: >-
        {{ mayfly_users is sequence and mayfly_users is not string and mayfly_users | length > 0 }}
      the names of databases and users are text of 1 to 63 bytes: >-
        {{ names == names | select('string') | list
           and names | map('urlencode') | reject('match', '(%..|[^%]){1,63}$') | list == [] }}
      mayfly_password is text, in quotes if it looks like a number: "{{ mayfly_password is string }}"
      mayfly_fixtures is a list of steps, such as [schema.sql]: >-
        {{ mayfly_fixtures is sequence and mayfly_fixtures is not string and mayfly_fixtures is not mapping }}
      mayfly_settings maps names to values: "{{ mayfly_settings is mapping }}"
    broken: "{{ rules | dict2items | rejectattr('value') | map(attribute='key') | list }}"
  ansible.builtin.assert:
    that: broken == []
    fail_msg: Make sure that {{ broken | join('; and that ') }}.
    quiet: true

- name: The host runs systemd
  ansible.builtin.assert:
    that: ansible_facts.service_mgr == 'systemd'
    fail_msg: The service needs systemd. Without it, run `mayfly start` yourself.
    quiet: true
