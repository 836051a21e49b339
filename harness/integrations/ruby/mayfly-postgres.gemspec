# frozen_string_literal: true

Gem::Specification.new do |spec|
  spec.name = "mayfly-postgres"
  spec.version = "0.3.0"
  spec.summary = "A real, seeded, throwaway PostgreSQL for Rails tests, from mayfly"
  spec.authors = ["The mayfly maintainers"]
  spec.files = Dir.glob("lib/**/*.rb", base: __dir__)
  spec.required_ruby_version = ">= 2.7"
  spec.metadata["rubygems_mfa_required"] = "true"
end
