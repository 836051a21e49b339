#include "gateway/wire.hpp"

#include "base/characters.hpp"
#include "base/strings.hpp"
#include "probe/libraries/timing_tallies.hpp"

namespace mayfly::gateway {
namespace {

constexpr std::uint32_t cancel_code = 80877102;
constexpr std::uint32_t tls_code = 80877103;
constexpr std::uint32_t gss_code = 80877104;
constexpr std::uint32_t null_length = 0xffffffff;

/// PostgreSQL cuts the names of roles and databases to this many bytes.
constexpr size_t longest_name = 63;

ClientError malformed() {
  return {"08P01", "the gateway got a malformed message"};
}

/// PostgreSQL takes any unambiguous beginning of a Boolean word.
bool means_false(std::string_view value) {
  const std::string word = to_lower(value);
  return std::string_view("false").starts_with(word) ||
         is_one_of(word, {"n", "no", "of", "off", "0"});
}

std::string finish_packet(Writer& writer, const Startup& startup) {
  writer.text("user").text(startup.user).text("database").text(startup.database);
  for (const auto& [key, value] : startup.parameters) writer.text(key).text(value);
  return writer.byte('\0').done();
}

}  // namespace

std::string_view Reader::bytes(size_t count) {
  if (count > rest_.size()) throw malformed();
  const std::string_view taken = rest_.substr(0, count);
  rest_.remove_prefix(count);
  return taken;
}

std::uint16_t Reader::int16() {
  const std::string_view pair = bytes(2);
  return static_cast<std::uint16_t>(static_cast<unsigned char>(pair[0]) << 8 |
                                    static_cast<unsigned char>(pair[1]));
}

std::uint32_t Reader::int32() {
  const std::uint32_t high = int16();
  return high << 16 | int16();
}

std::string_view Reader::text() {
  const std::string_view taken = bytes(rest_.find('\0'));
  rest_.remove_prefix(1);
  return taken;
}

std::optional<std::string_view> Reader::value() {
  const std::uint32_t length = int32();
  if (length == null_length) return std::nullopt;
  return bytes(length);
}

Writer& Writer::bytes(std::string_view bytes) {
  body_ += bytes;
  return *this;
}

Writer& Writer::int16(size_t number) {
  return byte(static_cast<char>(number >> 8)).byte(static_cast<char>(number));
}

Writer& Writer::int32(size_t number) {
  return int16(number >> 16).int16(number);
}

std::string Writer::done() const {
  Writer whole(0);
  if (type_ != 0) whole.byte(type_);
  return std::move(whole.int32(body_.size() + 4).bytes(body_).body_);
}

std::optional<Header> read_header(std::string_view input) {
  if (input.size() < header_size) return std::nullopt;
  const std::uint32_t length = Reader(input.substr(1)).int32();
  if (length < 4 || length > INT32_MAX) throw malformed();
  return Header{input.front(), size_t{length} + 1};
}

ErrorFields read_error(std::string_view body) {
  ErrorFields fields;
  Reader reader(body);
  while (const char letter = reader.byte()) fields[letter] = reader.text();
  return fields;
}

ErrorFields error_fields(std::string_view state, std::string_view message) {
  return {{'S', "ERROR"}, {'V', "ERROR"}, {'C', std::string(state)}, {'M', std::string(message)}};
}

std::string error_message(const ErrorFields& fields) {
  Writer writer(reply::error);
  for (const auto& [letter, text] : fields)
    writer.byte(letter).text(text.substr(0, text.find('\0')));
  return writer.byte('\0').done();
}

std::string fatal_message(const ClientError& error) {
  ErrorFields fields = error_fields(error.state(), error.what());
  fields['S'] = fields['V'] = "FATAL";
  return error_message(fields);
}

std::string Startup::packet() const {
  return finish_packet(Writer(0).int32(version), *this);
}

std::string Startup::packet_to_reopen() const {
  return finish_packet(Writer(0).int32(version).text("user").text(probe::own_mark), *this);
}

Startup read_startup(std::string_view body) {
  Reader reader(body);
  Startup startup{.version = reader.int32()};
  if (startup.version == tls_code || startup.version == gss_code) {
    return {.kind = Startup::Kind::encryption};
  }
  if (startup.version == cancel_code) {
    return {.kind = Startup::Kind::cancel, .cancel_key = std::string(reader.rest())};
  }
  if (startup.version >> 16 != 3) {
    throw ClientError("0A000", "unsupported frontend protocol {}.{}: the gateway supports 3",
                      startup.version >> 16, startup.version & 0xffff);
  }
  bool is_physical = false;
  for (std::string_view key = reader.text(); !key.empty(); key = reader.text()) {
    const std::string_view value = reader.text();
    if (key == "user" || key == "database") {
      (key == "user" ? startup.user : startup.uncut_database) = value;
      continue;
    }
    if (key == "replication") {
      startup.is_replication = !means_false(value);
      is_physical = startup.is_replication && value != "database";
    }
    startup.parameters.emplace_back(key, value);
  }
  if (startup.user.empty()) {
    throw ClientError("28000", "no PostgreSQL user name specified in startup packet");
  }
  if (startup.uncut_database.empty()) startup.uncut_database = startup.user;
  if (is_physical) startup.uncut_database.clear();
  startup.user = startup.user.substr(0, longest_name);
  startup.database = startup.uncut_database.substr(0, longest_name);
  return startup;
}

std::string cancel_packet(std::string_view key) {
  return Writer(0).int32(cancel_code).bytes(key).done();
}

std::string Parse::message() const {
  Writer writer(request::parse);
  writer.text(name).text(sql).int16(types.size());
  for (const std::uint32_t type : types) writer.int32(type);
  return writer.done();
}

Parse read_parse(std::string_view body) {
  Reader reader(body);
  Parse parse{std::string(reader.text()), std::string(reader.text()), {}};
  for (auto left = reader.int16(); left > 0; --left) parse.types.push_back(reader.int32());
  return parse;
}

Bind read_bind(std::string_view body) {
  Reader reader(body);
  Bind bind{reader.text(), reader.text(), {}};
  reader.bytes(2 * size_t{reader.int16()});
  for (auto left = reader.int16(); left > 0; --left) bind.parameters.push_back(reader.value());
  bind.wants_binary = reader.int16() > 0 && reader.int16() == 1;
  return bind;
}

std::vector<std::uint32_t> read_column_types(std::string_view body) {
  Reader reader(body);
  std::vector<std::uint32_t> types;
  for (auto left = reader.int16(); left > 0; --left) {
    reader.text();
    reader.bytes(6);  // The table and the column's number.
    types.push_back(reader.int32());
    reader.bytes(8);  // The size, modifier and format.
  }
  return types;
}

std::string query_message(std::string_view sql) {
  return Writer(request::query).text(sql).done();
}

std::string statement_messages(std::string_view sql, const std::vector<std::string>& parameters) {
  Writer bind(request::bind);
  bind.text("").text("").int16(0).int16(parameters.size());
  for (const auto& parameter : parameters) bind.value(parameter);
  return Parse{.sql = std::string(sql)}.message() + bind.int16(0).done() +
         Writer(request::execute).text("").int32(0).done() + Writer(request::sync).done();
}

}  // namespace mayfly::gateway
