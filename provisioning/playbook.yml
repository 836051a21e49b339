---
# ansible-playbook -i INVENTORY provisioning/playbook.yml
- name: A seeded PostgreSQL runs as a service
  hosts: all
  become: true
  roles:
    - mayfly
