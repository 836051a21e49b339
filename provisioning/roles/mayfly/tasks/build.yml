---
# Builds the source, then runs mayfly_last_build_step in the build folder.
- name: The source is on the host
  ansible.builtin.include_tasks: mirror.yml
  vars:
    mayfly_mirror:
      from: "{{ mayfly_source_dir }}"
      entries: [CMakeLists.txt, harness, provisioning/packaging]
      to: "{{ mayfly_install_dir }}/source"
      group: root

- name: The source is built (a few minutes)
  vars:
    # A compiler may take 1 GB.
    jobs: "{{ [[ansible_facts.processor_nproc, (ansible_facts.memtotal_mb / 900) | int] | min, 1] | max }}"
  ansible.builtin.shell:
    chdir: "{{ mayfly_install_dir }}/source"
    cmd: |
      set -e
      cmake -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DMAYFLY_TESTS=OFF -DMAYFLY_OLDER_TOOLS=ON
      cd build
      cmake --build . --parallel {{ jobs }}
      {{ mayfly_last_build_step }} && touch complete
    creates: build/complete
  when: not ansible_check_mode
