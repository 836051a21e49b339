---
# Paths on the controller are absolute, or relative to the folder that ansible-playbook runs in.

# A package on the controller, from `provisioning/package deb`. Without one, the host builds the source.
mayfly_deb: ""
mayfly_source_dir: "{{ role_path }}/../../.."

# Empty to install the distribution's PostgreSQL. Else the major version or the bin folder of one
# that the host has already.
mayfly_pg: ""

# Where the data lives: tmpfs or disk. Either way, every start begins again from the fixtures.
mayfly_storage: tmpfs
mayfly_tmpfs_dir: /mnt/ram
mayfly_tmpfs_size: 512M

# The first database gets the fixtures, and the first user owns everything. Further databases are
# empty; further users are members of the first.
mayfly_databases: [testdb]
mayfly_users: [user1]
mayfly_superuser: true
# For all the users. Empty for one that is generated once and kept on the host.
mayfly_password: ""

# Steps as under `fixtures:` in mayfly.yaml. Their paths are relative to mayfly_fixtures_dir, a
# folder on the controller that is copied whole.
mayfly_fixtures: []
mayfly_fixtures_dir: "{{ mayfly_source_dir }}/fixtures"
# Server settings, as under `settings:` in mayfly.yaml.
mayfly_settings: {}

# Whether the port is the gateway's, with named databases and resets. The Vagrantfile turns it on.
mayfly_gateway: false
mayfly_listen: 127.0.0.1
mayfly_port: 5432
# How long a start may take, loading the fixtures included.
mayfly_start_timeout: 30min

# The address in the closing message, for a client that comes through a forwarded port.
mayfly_client_host: "{{ mayfly_wildcard | ternary(ansible_host | default(inventory_hostname), mayfly_listen.split(',')[0]) }}"
mayfly_client_port: "{{ mayfly_port }}"

# For bench.yml: the options of `mayfly bench`, and the controller's folder that gets HOST.json.
mayfly_bench_args: []
mayfly_results_dir: results
