# frozen_string_literal: true

require "active_record"

ActiveRecord::Base.establish_connection(url: ENV.fetch("DATABASE_URL"), pool: 4)

# Active Record prepares its statements, and sets the time zone and more as it connects.
class Note < ActiveRecord::Base; end

def expect(value, expected)
  raise "got #{value.inspect}, not #{expected.inspect}" unless value == expected
end

pool = ActiveRecord::Base.connection_pool
others = Array.new(3) { pool.checkout }
others.each do |connection|
  connection.execute("SET app.tenant = 'kept'")
  pool.checkin(connection)
end
Note.connection.execute("SET app.tenant = 'kept'")

90.times do |round|
  Array.new(2) { pool.checkout }.each do |connection|
    row = connection.select_rows("SELECT count(*), current_setting('app.tenant'), current_database() FROM notes")
    expect(row, [[1, "kept", "test"]])
    pool.checkin(connection)
  end
  expect(Note.find(1).body, "seeded")
  expect(Note.create!(body: "new").id, 2)
  expect(Note.connection.select_value("SHOW app.tenant"), "kept")
  Note.connection.rename_column(:notes, :body, :changed) if (round % 3).zero?
  Note.connection.execute("SELECT mayfly_reset()")
end
