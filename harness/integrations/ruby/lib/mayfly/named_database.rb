# frozen_string_literal: true

require "erb"
require "pg"
require "securerandom"

module Mayfly
  # A database at the gateway of a mayfly elsewhere. DATABASE_URL may just as well be a developer's own
  # server. That has no such name, so it gets an error and no harm.
  class NamedDatabase
    GATEWAY = ENV.fetch("DATABASE_URL").freeze

    # Runs a function of the gateway.
    def self.call(database, function, *arguments)
      connection = PG.connect(GATEWAY, dbname: database)
      connection.exec_params("SELECT #{function}", arguments).getvalue(0, 0)
    rescue PG::Error => e
      raise Error, "through DATABASE_URL, which must lead to a mayfly's gateway: #{e.message}"
    ensure
      connection&.close
    end

    # Minitest runs the tests from an at_exit hook, so only a finalizer is sure to come after them.
    def self.finalizer(name)
      owner = Process.pid
      proc { call("postgres", "mayfly_drop($1)", name) if Process.pid == owner }
    end

    def initialize(seeded_name)
      @place = PG::Connection.conninfo_parse(GATEWAY).to_h { |item| [item[:keyword], item[:val]] }
      @name = "#{seeded_name || @place['dbname']}__rb#{SecureRandom.hex(6)}"
      reset(nil, nil)
      ObjectSpace.define_finalizer(self, self.class.finalizer(@name))
    end

    def settings
      { host: @place["host"], port: @place["port"], username: @place["user"], password: @place["password"], database: @name }
    end

    def variables
      { "DATABASE_URL" => GATEWAY.sub(%r{\A(\w+://[^/?]*)[^?]*}) { "#{Regexp.last_match(1)}/#{ERB::Util.url_encode(@name)}" } }
    end

    def keeps_connections?
      true
    end

    def reset(state, failed_test)
      unless failed_test
        self.class.call(@name, "mayfly_reset($1)", state)
        return
      end
      kept = self.class.call(@name, "mayfly_keep($1, $2)", failed_test, state)
      "its database is kept as #{kept}; open it with `psql \"${DATABASE_URL%/*}/#{kept}\"`"
    end

    def save(state)
      self.class.call(@name, "mayfly_save($1)", state)
    end
  end
end
