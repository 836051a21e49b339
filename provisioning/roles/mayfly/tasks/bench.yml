---
- name: The result is on the controller
  vars:
    results: "{{ mayfly_results_dir | realpath }}"
    arguments: "{{ mayfly_bench_args if mayfly_bench_args is string else mayfly_bench_args | map('quote') | join(' ') }}"
  block:
    # Were the benchmark to fail, `mayfly report` would take an older result for this run's.
    - name: No earlier result is left
      ansible.builtin.file:
        path: "{{ results }}/{{ inventory_hostname }}.json"
        state: absent
      delegate_to: localhost
      become: false

    - name: The benchmark has a folder
      ansible.builtin.tempfile:
        state: directory
      register: mayfly_bench_dir

    - name: The benchmark has run
      ansible.builtin.command:
        chdir: "{{ mayfly_bench_dir.path }}"
        cmd: >-
          {{ mayfly_program }} bench --json result.json
          {{ '' if mayfly_pg == '' else '--pg ' ~ mayfly_pg | quote }} {{ arguments }}
      changed_when: false

    - name: The result is fetched
      ansible.builtin.fetch:
        src: "{{ mayfly_bench_dir.path }}/result.json"
        dest: "{{ results }}/{{ inventory_hostname }}.json"
        flat: true

    - name: How to compare the hosts
      ansible.builtin.debug:
        msg: mayfly report {{ mayfly_results_dir | quote }}/*.json
      run_once: true # noqa: run-once[task]

  always:
    - name: The benchmark's folder is gone
      ansible.builtin.file:
        path: "{{ mayfly_bench_dir.path }}"
        state: absent
      when: mayfly_bench_dir.path is defined
