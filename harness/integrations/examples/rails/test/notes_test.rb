# frozen_string_literal: true

require "test_helper"

class RolledBackTest < ActiveSupport::TestCase
  6.times do |attempt|
    test "test #{attempt} has the seeds, Rails' own fixtures and the stamp" do
      assert_equal ["seeded"], Note.pluck(:body)
      assert_equal ["urgent"], Tag.pluck(:name)
      assert_equal "test", Note.connection.select_value("SELECT value FROM ar_internal_metadata WHERE key = 'environment'")
      Note.delete_all
    end
  end
end

class CommittingTest < ActiveSupport::TestCase
  self.use_transactional_tests = false

  6.times do |attempt|
    test "test #{attempt} starts from the seeds, in both databases" do
      Note.create!(body: "mine")
      Event.create!
      assert_equal [%w[seeded mine], 1], [Note.order(:id).pluck(:body), Event.count]
    end
  end
end
