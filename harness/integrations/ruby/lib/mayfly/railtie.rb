# frozen_string_literal: true

module Mayfly
  # Under `mayfly run`, keeps `db:test:prepare` from replacing the seeded database with an empty one.
  class Railtie < ::Rails::Railtie
    rake_tasks do
      next if !ENV["MAYFLY_API"] || ENV["MAYFLY_SEEDING"]

      Rake::Task.tasks.each { |task| task.clear if task.name.match?(/\Adb:test:(prepare|load|purge)/) }
    end
  end
end
