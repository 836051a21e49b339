# frozen_string_literal: true

require "bundler"
require "json"
require "pathname"

module Mayfly
  Error = Class.new(StandardError)

  # Finds or starts the project's server.
  module Server
    class << self
      # Sets DATABASE_URL and the other variables. `fixtures` are for a project with no mayfly.yaml.
      def start(fixtures: [])
        # Without a mayfly.yaml or without the program, DATABASE_URL may lead to a gateway elsewhere.
        return if ENV["MAYFLY_API"] || ENV["MAYFLY_SEEDING"] || (ENV.key?("DATABASE_URL") && !config?)

        attach(config? ? [] : ["--config-before", JSON.generate(fixtures: fixtures)])
      rescue Errno::ENOENT
        return if ENV["DATABASE_URL"]

        raise Error, "mayfly is not on PATH; install it, or set DATABASE_URL to the gateway of one in a container"
      end

      private

      def config?
        Pathname.pwd.ascend do |folder|
          return true if %w[mayfly.yaml mayfly.yml].any? { |name| (folder / name).exist? }
          return false if (folder / ".git").exist?
        end
        false
      end

      # The server lasts as long as this process. Its own group spares it Ctrl-C until the tests have ended.
      def attach(options)
        words = %w[mayfly start --attach --format json] + options
        # What Rails and Bundler have set would make the fixtures differ from those of the started server.
        @child = IO.popen(Bundler.original_env, words, "r+", pgroup: true, unsetenv_others: true)
        line = @child.gets or raise Error, "mayfly did not start; its reason is above"
        JSON.parse(line).each { |name, value| ENV[name] = value }
      end
    end
  end
end
