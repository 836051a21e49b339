# frozen_string_literal: true

require "test_helper"
require "net/http"

class AddTest < ActionDispatch::SystemTestCase
  driven_by :rack_test

  4.times do |attempt|
    test "a live server starts test #{attempt} from the seeds" do
      Capybara.server = :puma, { Silent: true }
      server = Capybara::Server.new(Rails.application).boot
      assert_match(/note \d+/, Net::HTTP.get(server.host, "/add", server.port))
      assert_equal %w[seeded posted], Note.order(:id).pluck(:body)
    end
  end
end
