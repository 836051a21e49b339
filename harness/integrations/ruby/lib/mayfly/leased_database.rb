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
      @socket = scheme == "http" ? TCPSocket.new(*place.split(":")) : UNIXSocket.new(URI.decode_www_form_component(place))
      @lease = post("", database: seeded_name, until: "close")
      @path = "/#{ERB::Util.url_encode(@lease['name'])}"
    rescue SystemCallError => e
      raise Error, "mayfly does not answer (#{e.message}). If MAYFLY_API is left from a server that has stopped, unset it."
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

    # Returns how to open the failed test's data, if it was kept.
    def reset(state, failed_test)
      post("#{@path}/reset", to: state, keep: failed_test)["message"]
    end

    def save(state)
      post("#{@path}/save", as: state)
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
