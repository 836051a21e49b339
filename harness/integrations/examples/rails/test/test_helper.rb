# frozen_string_literal: true

ENV["RAILS_ENV"] ||= "test"
require "mayfly/rails"
require_relative "../config/environment"
require "rails/test_help"

ActiveSupport::TestCase.parallelize(workers: 2)
ActiveSupport::TestCase.fixtures(:all)
