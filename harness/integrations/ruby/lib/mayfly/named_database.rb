# frozen_string_literal: true

require "pg"
require "securerandom"

module Mayfly
  # A database at the gateway of a mayfly elsewhere. DATABASE_URL may just as well be a developer's own
  # server. That has no such name, so it gets an error and no harm.
  class NamedDatabase
    def initialize(seeded_name)
      @place = PG::Connection.conninfo_parse(ENV.fetch("DATABASE_URL")).to_h { |item| [item[:keyword].to_sym, item[:val]] }.compact
      @place[:dbname] = "#{seeded_name || @place[:dbname]}__#{SecureRandom.hex(6)}"
      # It stays open, since a gateway that is short of room reclaims unused databases.
      @connection = PG.connect(@place)
      reset(nil, nil)
    rescue PG::Error => e
      raise Error, "DATABASE_URL must lead to a mayfly's gateway: #{e.message}"
    end

    def settings
      { host: @place[:host], port: @place[:port], username: @place[:user], password: @place[:password],
        database: @place[:dbname] }
    end

    def variables
      {}
    end

    def keeps_connections?
      true
    end

    def reset(state, _failed_test)
      @connection.exec("SELECT mayfly_reset(#{state && @connection.escape_literal(state)})")
    end

    def save(state)
      @connection.exec("SELECT mayfly_save(#{@connection.escape_literal(state)})")
    end
  end
end
