# frozen_string_literal: true

# What Bundler loads. It starts no server: that is for `require "mayfly/rails"` in the test helper.
require "mayfly/railtie" if defined?(Rails::Railtie)
