---
- name: The installed packages are known
  ansible.builtin.command: dpkg-query --show --showformat '${db:Status-Status} ${Package}\n'
  register: mayfly_dpkg
  changed_when: false
  check_mode: false

- name: PostgreSQL and mayfly are installed from packages
  vars:
    # Installing PostgreSQL would otherwise start a cluster of its own, on the service's port.
    no_cluster: /etc/postgresql-common/createcluster.d/mayfly.conf
    installed: "{{ mayfly_dpkg.stdout | regex_findall('^installed (.+)$', multiline=true) }}"
    wanted: >-
      {{ (['postgresql'] if mayfly_pg == '' and installed | select('match', 'postgresql-[0-9]+$') | list == [] else [])
         + (mayfly_build_packages + ['dpkg-dev', 'file'] if mayfly_deb == '' else []) }}
    missing: "{{ wanted | difference(installed) }}"
  block:
    - name: No cluster comes with the packages
      ansible.builtin.lineinfile:
        path: "{{ no_cluster }}"
        line: create_main_cluster = false
        create: true
        mode: "0644"
      changed_when: false

    - name: The missing packages are installed
      ansible.builtin.apt:
        name: "{{ missing }}"
        install_recommends: false
        update_cache: true
        lock_timeout: 300
      when: missing != []

    - name: The source is built into a package
      ansible.builtin.include_tasks: build.yml
      vars:
        mayfly_last_build_step: cpack -G DEB && mv mayfly?*.deb mayfly.deb
      when: mayfly_deb == ''

    - name: The given package is on the host
      ansible.builtin.copy:
        src: "{{ mayfly_deb | realpath }}"
        dest: "{{ mayfly_install_dir }}/mayfly.deb"
        mode: "0644"
      when: mayfly_deb != ''

    # The apt module would pass over another build that has the same version.
    - name: The package is installed
      vars:
        package: "{{ (mayfly_deb == '') | ternary('source/build/mayfly.deb', 'mayfly.deb') }}"
      ansible.builtin.shell:
        chdir: "{{ mayfly_install_dir }}"
        cmd: |
          set -e
          test -e {{ mayfly_program }} && sha256sum {{ package }} | cmp -s - installed.sha256 && exit
          apt-get -q update || true
          apt-get -qy -o DPkg::Lock::Timeout=300 --no-install-recommends --reinstall --allow-downgrades \
            install ./{{ package }}
          sha256sum {{ package }} >installed.sha256
      environment:
        DEBIAN_FRONTEND: noninteractive
      register: mayfly_installation
      changed_when: mayfly_installation.stdout != ''

  always:
    - name: Later installations make their cluster as usual
      ansible.builtin.file:
        path: "{{ no_cluster }}"
        state: absent
      changed_when: false
