# frozen_string_literal: true

require "erb"
require "json"
require "socket"
require "uri"

module Mayfly
  # A database from MAYFLY_API. It is held by one connection, so it is given back when the process ends.
  class LeasedDatabase
    def initialize(seeded_name)
      scheme, place, @token = ENV.fetch("MAYFLY_API").match(%r{\A(.+?)://(.+?)/(.+)}).captures
      @socket = scheme == "http" ? TCPSocket.new(*place.split(":")) : UNIXSocket.new(URI::DEFAULT_PARSER.unescape(place))
      @lease = post("", database: seeded_name, until: "close")
    end

    # As database.yml names them.
    def settings
      { host: @lease["host"], port: @lease["port"], username: @lease["user"], password: @lease["password"],
        database: @lease["name"] }
    end

    def variables
      @lease["variables"]
    end

    def keeps_connections?
      @lease["gateway"]
    end

    def reset(state, failed_test)
      message = post("/#{@lease['name']}/reset", to: state, keep: failed_test)["message"]
      warn "mayfly: #{failed_test}: #{message}" if message
    end

    def save(state)
      post("/#{@lease['name']}/save", as: state)
    end

    private

    # Net::HTTP has no Unix sockets, and would reconnect by itself, which ends the lease.
    def post(path, values)
      query = values.compact.map { |name, value| "#{name}=#{ERB::Util.url_encode(value)}" }.join("&")
      @socket.write("POST /#{@token}/databases#{path}?#{query} HTTP/1.1\r\nHost: mayfly\r\n\r\n")
      head = @socket.gets("\r\n\r\n") or raise Error, "the server has stopped"
      body = @socket.read(head[/^content-length: *(\d+)/i, 1].to_i)
      answer = body.empty? ? {} : JSON.parse(body)
      raise Error, answer["error"] if answer["error"]

      answer
    end
  end
end
