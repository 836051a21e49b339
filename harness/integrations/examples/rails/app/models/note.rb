# frozen_string_literal: true

class Note < ActiveRecord::Base
end
