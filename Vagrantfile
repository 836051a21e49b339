# frozen_string_literal: true

# A machine with mayfly as a service. docs/vagrant.md describes it and its settings.
require "yaml"

settings_file = "provisioning/vagrant.yml"
machine = { "box" => "debian/bookworm64", "cpus" => 2, "memory" => 2048, "host_port" => 15_432 }

read_yaml = lambda do |name|
  path = File.expand_path(name, __dir__)
  (YAML.safe_load(File.read(path, mode: "r:bom|utf-8"), filename: name, aliases: true) if File.exist?(path)) || {}
end
settings = read_yaml.call(settings_file)
abort "#{settings_file}: expected lines of `key: value`" unless settings.is_a?(Hash)
role_keys = read_yaml.call("provisioning/roles/mayfly/defaults/main.yml").keys
(settings.keys - machine.keys - role_keys).each do |key|
  abort "#{settings_file}: unknown key '#{key}'; the keys are #{(machine.keys + role_keys).join(', ')}"
end
machine.merge!(settings.slice(*machine.keys))

# The server listens on `listen` in the guest, and the host reaches it through its own loopback.
serve = lambda do |vm, listen:, **forwarding|
  vm.network "forwarded_port", id: "postgresql", guest: settings.fetch("mayfly_port", 5432),
                               host_ip: "127.0.0.1", host: machine["host_port"], **forwarding
  vm.provision "mayfly", type: "ansible_local" do |ansible|
    ansible.playbook = "provisioning/playbook.yml"
    ansible.install = false
    ansible.compatibility_mode = "2.0"
    ansible.extra_vars = { mayfly_gateway: true, mayfly_listen: listen, mayfly_client_host: "127.0.0.1",
                           mayfly_client_port: machine["host_port"] }
    ansible.raw_arguments = ["--extra-vars=@#{settings_file}"] unless settings.empty?
  end
end

Vagrant.configure("2") do |config|
  config.vm.box = machine["box"]
  config.vm.hostname = "mayfly"

  # Windows seldom has rsync; there VirtualBox shares the folder itself.
  if Vagrant::Util::Which.which("rsync")
    config.vm.synced_folder ".", "/vagrant", type: "rsync", rsync__exclude: [".git", "/build*/**"],
                                             rsync__args: %w[--archive --delete --copy-links --include=/build*/*.deb
                                                             --include=/build/packages/ --include=/build/packages/*.deb]
    config.trigger.before :provision, name: "Sync the folder, which `vagrant provision` omits" do |trigger|
      trigger.ruby { |env, _machine| env.cli("rsync") }
    end
  else
    config.vm.synced_folder ".", "/vagrant"
  end

  # Vagrant's own installer would fetch all of Ansible's collections, and on Ubuntu add a PPA.
  config.vm.provision "ansible", type: "shell", inline: <<~SHELL
    command -v ansible-playbook >/dev/null || bash /vagrant/provisioning/install-packages ansible-core 2>&1
  SHELL

  # A port that NAT forwards cannot reach the guest's loopback.
  serve.call(config.vm, listen: "0.0.0.0")

  config.vm.provider "virtualbox" do |virtualbox|
    virtualbox.cpus = machine["cpus"]
    virtualbox.memory = machine["memory"]
  end

  config.vm.provider "libvirt" do |libvirt, override|
    libvirt.cpus = machine["cpus"]
    libvirt.memory = machine["memory"]
    # libvirt forwards through SSH, which can, and its guests have an address that others can reach.
    serve.call(override.vm, listen: "127.0.0.1", guest_ip: "127.0.0.1")
  end
end
