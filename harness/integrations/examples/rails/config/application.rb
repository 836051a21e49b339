# frozen_string_literal: true

require "rails"
require "active_record/railtie"
require "action_controller/railtie"
require "rails/test_unit/railtie"
require "mayfly-postgres" # As Bundler.require would.

# A whole application in one file.
class Notes < Rails::Application
  config.root = File.expand_path("..", __dir__)
  config.load_defaults Rails::VERSION::STRING.to_f
  config.eager_load = false
  config.logger = Logger.new(nil)
  routes.append { get "/add", to: ->(_) { [200, {}, ["note #{Note.create!(body: 'posted').id}"]] } }
end
