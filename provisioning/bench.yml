---
# ansible-playbook -i INVENTORY provisioning/bench.yml
- name: Every host's benchmark result is gathered
  hosts: all
  tasks:
    - name: PostgreSQL and mayfly are installed
      become: true
      ansible.builtin.import_role:
        name: mayfly
        tasks_from: install

    - name: The benchmark has run
      ansible.builtin.import_role:
        name: mayfly
        tasks_from: bench
