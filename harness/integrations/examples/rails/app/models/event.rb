# frozen_string_literal: true

class Event < ActiveRecord::Base
  establish_connection :events
end
