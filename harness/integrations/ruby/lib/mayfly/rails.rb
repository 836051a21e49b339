# frozen_string_literal: true

# Require this in the test helper, before config/environment.

require "active_support"
require "mayfly/server"

# Gives each test process its own copy of each of the application's databases.
module Mayfly
  autoload :LeasedDatabase, "mayfly/leased_database"
  autoload :NamedDatabase, "mayfly/named_database"

  # Options that would lead to another server, or demand what a throwaway one does not have.
  ROUTING_OPTIONS = /\A(hostaddr|user|dbname|service|passfile|ssl|gss|krb|require|channel_binding|target_session_attrs)/.freeze

  class << self
    # Puts the databases back to mayfly's fixtures, or the primary one into a saved state.
    def reset(state = nil, failed_test: nil)
      disconnect unless @databases.first.keeps_connections?
      @databases.each_with_index do |database, index|
        kept = database.reset(index.zero? ? state : nil, failed_test)
        warn ["mayfly", failed_test, database_groups.keys[index], kept].compact.join(": ") if kept
      end
      stamp
      forget_rails_fixtures
    end

    # Saves what is committed in the primary database.
    def save(state)
      disconnect unless @databases.first.keeps_connections?
      @databases.first.save(state)
    end

    # The configurations are changed in place, as Rails does for its own workers, since pools hold them.
    def take_databases
      @databases = database_groups.map do |seeded_name, configs|
        database = (ENV["MAYFLY_API"] ? LeasedDatabase : NamedDatabase).new(seeded_name)
        configs.each { |config| repoint(config, database.settings) }
        database
      end
      ENV.update(@databases.first.variables)
      disconnect
      ActiveRecord::Base.establish_connection
      stamp
    end

    private

    # By their names under `databases:`; nil is the main one. A replica goes with the database that it copies.
    def database_groups
      @database_groups ||= begin
        configs = ActiveRecord::Base.configurations.configurations
        replicas, own = configs.select { |c| c.env_name == ::Rails.env && c.adapter.match?(/postg/) }.partition(&:replica?)
        own.to_h do |config|
          copies = replicas.select { |replica| (own.find { |o| o.database == replica.database } || own.first) == config }
          [(config.name unless config == own.first), [config, *copies]]
        end
      end
    end

    def repoint(config, settings)
      kept = config.configuration_hash.reject { |name, _| name.match?(ROUTING_OPTIONS) }
      config.instance_variable_set(:@configuration_hash, kept.merge(settings).freeze)
    end

    def disconnect
      handler = ActiveRecord::Base.connection_handler
      pools = handler.respond_to?(:each_connection_pool) ? handler.connection_pool_list(:all) : handler.all_connection_pools
      pools.each(&:disconnect!)
    end

    # Rails refuses destructive tasks in a database that is stamped with another environment, or with none.
    def stamp
      ActiveRecord::Base.connection_pool.with_connection do |connection|
        next if connection.table_exists?("ar_internal_metadata") &&
                connection.query_value("SELECT value FROM ar_internal_metadata WHERE key = 'environment'") == "test"

        connection.execute(<<~SQL)
          CREATE TABLE IF NOT EXISTS ar_internal_metadata (
            key varchar PRIMARY KEY, value varchar, created_at timestamp(6) NOT NULL, updated_at timestamp(6) NOT NULL);
          INSERT INTO ar_internal_metadata (key, value, created_at, updated_at) VALUES ('environment', 'test', now(), now())
            ON CONFLICT (key) DO UPDATE SET value = 'test'
        SQL
      end
    end

    # Rails inserts test/fixtures once, and remembers that it has.
    def forget_rails_fixtures
      ActiveRecord::FixtureSet.reset_cache
      loaded = :@@already_loaded_fixtures
      ActiveRecord::TestFixtures.class_variable_get(loaded).clear if ActiveRecord::TestFixtures.class_variable_defined?(loaded)
    end
  end

  # In place of creating a worker's database and loading the schema into it.
  module Workers
    def create_and_load_schema(*, **)
      Mayfly.take_databases
    end
  end

  # In place of `db:test:prepare`, which would empty the seeds. Pending migrations are still an error.
  module Schema
    def load_schema_if_pending!
      respond_to?(:check_all_pending!) ? check_all_pending! : check_pending!
    end
  end

  # Resets after each test that Rails does not roll back.
  module TestCase
    def after_teardown
      super
    ensure
      Mayfly.reset(failed_test: ("#{self.class}##{name}" unless passed? || skipped?)) unless use_transactional_tests
    end
  end
end

Mayfly::Server.start(fixtures: [{ command: %w[env RAILS_ENV=test bin/rails db:schema:load] }])

ActiveSupport.on_load(:after_initialize) do
  require "active_record/fixtures"
  require "active_record/test_databases"
  ActiveRecord::TestDatabases.singleton_class.prepend(Mayfly::Workers)
  ActiveRecord::Migration.singleton_class.prepend(Mayfly::Schema)
  Mayfly.take_databases
end
ActiveSupport.on_load(:active_support_test_case) { prepend Mayfly::TestCase }
# The application's server commits for real, on connections of its own.
ActiveSupport.on_load(:action_dispatch_system_test_case) { self.use_transactional_tests = false }
