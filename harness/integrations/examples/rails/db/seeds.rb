# frozen_string_literal: true

Note.create!(body: "seeded")
