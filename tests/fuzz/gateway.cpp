#include "fuzz.hpp"
#include "gateway/authentication.hpp"
#include "gateway/calls.hpp"
#include "postgres/verifier.hpp"

namespace mayfly {
namespace {

using namespace gateway;

void read_statement(std::string_view sql) {
  for (const auto& part : split_at_calls(sql)) require(sql.contains(part.substr(0, 1)));
  if (const auto call = read_call(sql)) {
    describe_parameters({{}, call});
    describe_result(bind_call(*call, {}));
  }
  verb_of(sql);
  dropped_database(sql);
  set_statements(sql);
  for (const auto& name : prepared_names(sql)) prepared_body(sql, name);
}

/// Reads one message as the gateway would, from either side.
void read_message(char type, std::string_view body, Progress& progress) {
  if (type == request::parse)
    require(read_parse(read_parse(body).message().substr(header_size)).sql == read_parse(body).sql);
  if (type == request::bind) read_bind(body);
  if (type == reply::row_description) read_column_types(body);
  if (type == reply::error) error_message(read_error(body));
  if (body.size() % 2 == 0) {
    progress.note_request(type);
  } else {
    progress.note_reply(type, body);
  }
}

}  // namespace

void fuzz(std::string_view input) {
  if (input.empty()) return;
  std::string_view rest = input.substr(1);
  switch (input.front() % 4) {
    case 0: {
      const Startup startup = read_startup(rest);
      if (startup.kind != Startup::Kind::session) return;
      // The server must see the user whose password was checked.
      require(read_startup(startup.packet_to_reopen().substr(4)).user == startup.user);
      return;
    }
    case 1: {
      ScramExchange exchange(postgres::quick_verifier("unguessed", "salt"));
      const size_t cut = rest.find('\n');
      const std::string challenge = exchange.challenge(rest.substr(0, cut));
      const std::string start = "c=biws," + challenge.substr(0, challenge.find(','));
      require(!exchange.verdict(start + std::string(rest.substr(cut + 1))));
      return;
    }
    case 2:
      return read_statement(rest);
    default:
      Progress progress;
      while (const auto header = read_header(rest)) {
        read_message(header->type, Reader(rest).bytes(header->size).substr(header_size), progress);
        rest.remove_prefix(header->size);
      }
  }
}

}  // namespace mayfly
