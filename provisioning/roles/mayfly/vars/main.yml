---
mayfly_account: mayfly
mayfly_config_dir: /etc/mayfly
mayfly_config_file: "{{ mayfly_config_dir }}/fixtures/.service.yaml"
mayfly_install_dir: /var/cache/mayfly-install

mayfly_wildcard: "{{ mayfly_listen in ['*', '0.0.0.0', '::'] }}"
mayfly_on_debian: "{{ ansible_facts.os_family == 'Debian' }}"
mayfly_program: "{{ mayfly_on_debian | ternary('/usr', '/usr/local') }}/bin/mayfly"

mayfly_pack:
  - "{{ ansible_playbook_python }}"
  - "{{ role_path }}/files/pack.py"
  - "{{ mayfly_mirror.from | realpath }}"

mayfly_build_packages: >-
  {{ lookup('ansible.builtin.file', mayfly_source_dir | realpath ~ '/provisioning/build-packages.txt').split() }}

# The RHEL family's name for each line of build-packages.txt.
mayfly_rpm_names:
  cmake: cmake
  doctest-dev: doctest-devel
  g++: gcc-c++
  libboost-dev: boost-devel
  libfmt-dev: fmt-devel
  libpq-dev: libpq-devel
  libxxhash-dev: xxhash-devel
  libyaml-cpp-dev: yaml-cpp-devel
  nettle-dev: nettle-devel
  ninja-build: ninja-build
  nlohmann-json3-dev: json-devel
  pkg-config: pkgconf-pkg-config
  zlib1g-dev: zlib-devel
