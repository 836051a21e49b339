#include "gateway/backend.hpp"

#include "base/strings.hpp"
#include "os/listener.hpp"
#include "probe/libraries/questions.hpp"
#include "probe/libraries/timing_tallies.hpp"

namespace mayfly::gateway {

Backend::Backend(const std::string& socket, std::string_view startup_packet, int owner)
    : peer_(connect_to(socket)), owner_(owner) {
  peer_.send(startup_packet);
  for (char type = 0; type != reply::ready;) {
    const std::string_view message = next_message();
    const std::string_view body = message.substr(header_size);
    type = message.front();
    if (type == reply::error) throw BackendEnded(read_error(body));
    if (type == reply::authentication && Reader(body).int32() != 0) {
      throw ClientError("28000",
                        "the server's Unix socket asks for a password, so the gateway cannot use "
                        "it; undo the change to pg_hba.conf");
    }
    if (type == reply::backend_key) cancel_key_ = body;
    greeting_ += message;
  }
}

std::string_view Backend::next_message() {
  peer_.await_input(header_size, std::nullopt, owner_);
  const Header header = read_header(peer_.input()).value_or(Header{});
  peer_.await_input(header.size, std::nullopt, owner_);
  const std::string_view message = peer_.take(header.size);
  if (header.type == reply::notification) notifications_ += message;
  if (header.type == reply::parameter_status) {
    Reader reader(message.substr(header_size));
    const std::string name(reader.text());
    reported_[name] = reader.text();
  }
  return message;
}

Answer Backend::answer(std::string_view last) {
  Answer answer;
  std::vector<Row> rows;
  for (char type = 0; !last.contains(type);) {
    const std::string_view message = next_message();
    Reader reader(message.substr(header_size));
    type = message.front();
    if (type == reply::data_row) {
      Row& row = rows.emplace_back();
      for (auto left = reader.int16(); left > 0; --left) row.emplace_back(reader.value());
    } else if (type == reply::command_complete) {
      answer.results.push_back(std::exchange(rows, {}));
    } else if (type == reply::row_description) {
      answer.columns = read_column_types(reader.rest());
    } else if (type == probe::answer_type) {
      answer.probe = reader.rest();
    } else if (type == reply::ready) {
      answer.status = static_cast<Status>(reader.byte());
    } else if (type == reply::error) {
      answer.error = read_error(reader.rest());
      if ((*answer.error)['V'] != "ERROR") throw BackendEnded(*answer.error);
    }
  }
  return answer;
}

Answer Backend::query(std::string_view sql) {
  peer_.send(query_message(marked(sql)));
  return answer();
}

void Backend::ask(std::string_view question) {
  peer_.send(query_message(marked(question)));
  peer_.flush();
}

std::optional<std::string> Backend::answer_to(std::string_view question) {
  if (auto said = answer().probe) return said;
  // A question is seen only if it arrives alone. It may have come behind a request that gets no
  // reply, such as a Flush, but now the backend has read everything.
  return query(question).probe;
}

std::string marked(std::string_view sql) {
  return std::string(probe::own_mark).append(sql);
}

void send_cancel(const std::string& socket, std::string_view key) {
  constexpr Seconds limit{5};
  Peer server(connect_to(socket));
  server.send(cancel_packet(key));
  try {
    server.await_input(1, limit);
  } catch (const Disconnected&) {  // NOLINT(bugprone-empty-catch): closing is the server's answer.
  }
}

}  // namespace mayfly::gateway
