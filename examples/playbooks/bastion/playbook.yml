- name: Set up the bastion
  hosts: all
  gather_facts: false
  become: true
  vars:
    banner_file: /etc/motd.d/50-banner
  tasks:
    - name: Wait for a new machine to boot
      ansible.builtin.wait_for_connection:
        timeout: 300

    - name: Write the login banner
      ansible.builtin.template:
        src: banner.j2
        dest: "{{ banner_file }}"
        mode: "0644"
