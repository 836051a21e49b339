# frozen_string_literal: true

ActiveRecord::Schema.define(version: 0) do
  create_table(:notes) { |t| t.text :body }
  create_table(:tags) { |t| t.text :name }
end
