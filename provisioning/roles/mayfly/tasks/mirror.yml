---
# Makes the folder mayfly_mirror.to hold the entries of mayfly_mirror.from. Unlike the copy module,
# it sends all the files at once, and drops those that are gone from the controller.
- name: The controller's files are hashed
  ansible.builtin.command:
    argv: "{{ mayfly_pack + ['/dev/null'] + mayfly_mirror.entries }}"
  delegate_to: localhost
  become: false
  check_mode: false
  changed_when: false
  register: mayfly_packed

- name: The host's copy is looked up
  ansible.builtin.stat:
    path: "{{ mayfly_mirror.to }}/.{{ mayfly_packed.stdout }}"
  register: mayfly_mirror_stamp

- name: The host's copy is replaced
  when: not mayfly_mirror_stamp.stat.exists and not ansible_check_mode
  block:
    - name: The archive has a place
      ansible.builtin.tempfile:
        suffix: .tar
      delegate_to: localhost
      become: false
      register: mayfly_archive

    - name: The controller's files are packed
      ansible.builtin.command:
        argv: "{{ mayfly_pack + [mayfly_archive.path] + mayfly_mirror.entries }}"
      delegate_to: localhost
      become: false
      changed_when: true

    - name: The folder is empty
      ansible.builtin.file:
        path: "{{ mayfly_mirror.to }}"
        state: "{{ item }}"
        group: "{{ mayfly_mirror.group }}"
        mode: "0750"
      loop: [absent, directory]

    - name: The files are unpacked
      ansible.builtin.unarchive:
        src: "{{ mayfly_archive.path }}"
        dest: "{{ mayfly_mirror.to }}"
        extra_opts: [--touch]

    - name: The copy is marked complete
      ansible.builtin.file:
        path: "{{ mayfly_mirror.to }}/.{{ mayfly_packed.stdout }}"
        state: touch
        mode: "0644"

  always:
    - name: The archive is gone
      ansible.builtin.file:
        path: "{{ mayfly_archive.path }}"
        state: absent
      delegate_to: localhost
      become: false
      when: mayfly_archive.path is defined
