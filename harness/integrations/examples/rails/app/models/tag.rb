# frozen_string_literal: true

class Tag < ActiveRecord::Base
end
