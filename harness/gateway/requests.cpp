#include "gateway/requests.hpp"

#include <utility>

#include "base/characters.hpp"
#include "base/strings.hpp"

namespace mayfly::gateway {
namespace {

template <typename Map>
auto* find_named(Map& map, std::string_view name) {
  const auto found = map.find(name);
  return found == map.end() ? nullptr : &found->second;
}

ErrorFields error_for(const Losses& losses, const std::string& database) {
  std::vector<std::string> lost = losses.others;
  if (losses.transaction) lost.insert(lost.begin(), "its open transaction");
  ErrorFields error = error_fields(
      losses.transaction ? "40000" : "55000",
      fmt::format("mayfly_reset or mayfly_save ran on the database {}, and this session lost {}",
                  database, join(lost, ", ")));
  error['H'] =
      "This statement was not run, and the connection can be used again. End transactions, close "
      "cursors and drop temporary tables before a reset.";
  return error;
}

}  // namespace

Requests::Fate Requests::decide(char type, std::string_view body, bool is_whole) {
  type_ = type;
  if (type == request::sync) is_discarding_ = false;
  if (is_discarding_) return Fate::drop;
  if (link_.progress.is_copying() || link_.progress.is_skipping()) return Fate::forward;
  switch (type) {
    case request::query:
      return on_query(is_whole ? Reader(body).text() : body, is_whole);
    case request::parse:
      return on_parse(body, is_whole);
    case request::bind:
      return on_bind(body, is_whole);
    case request::describe:
      return on_describe(body);
    case request::execute:
      return on_execute(body);
    case request::close:
      return on_close(body);
    case request::function_call:
      return report_losses("").value_or(Fate::forward);
    case request::sync:
    case request::flush:
      // A connection that only resets never needs a backend.
      if (link_.server() != nullptr) return Fate::forward;
      if (type == request::sync) send_ready();
      return Fate::drop;
    default:
      return Fate::forward;
  }
}

bool Requests::run_next_part() {
  if (await_turn()) return false;
  const std::string sql = std::move(parts_.front());
  parts_.pop_front();
  type_ = request::query;
  if (on_query(sql, true) == Fate::forward) {
    link_.backend().peer().send(query_message(sql));
    link_.progress.note_request(request::query);
  }
  return true;
}

Requests::Fate Requests::on_query(std::string_view sql, bool is_whole) {
  const std::vector<std::string> parts = split_at_calls(is_whole ? sql : "");
  if (parts.empty()) {
    if (const Decision decision = on_text(sql)) return *decision;
    link_.statements.erase("");
    return Fate::forward;
  }
  if (const Decision decision = await_turn()) return *decision;
  const std::optional<Call> call = read_call(sql);
  if (call) return run(*call, describe_result({*call}));
  if (parts.size() == 1) return Fate::forward;
  parts_.insert(parts_.begin(), parts.begin(), parts.end());
  return Fate::drop;
}

Requests::Fate Requests::on_parse(std::string_view body, bool is_whole) {
  Reader reader(body);
  const std::string name(reader.text());
  const std::string_view sql = is_whole ? reader.text() : reader.rest();
  if (auto call = read_call(is_whole ? sql : "")) {
    if (const Decision decision = await_turn()) return *decision;
    link_.statements[name] = {{read_parse(body), {}}, std::move(call)};
    return answer(Writer(reply::parse_complete).done());
  }
  if (const Decision decision = on_text(sql)) return *decision;
  link_.statements.erase(name);
  // Some drivers bind the unnamed statement a round trip later, and PostgreSQL does not list it.
  if (name.empty() && is_whole) link_.statements[name] = {{read_parse(body), {}}, {}, true};
  return Fate::forward;
}

Requests::Fate Requests::on_bind(std::string_view body, bool is_whole) {
  Reader reader(body);
  const Bind bind = is_whole ? read_bind(body) : Bind{reader.text(), reader.text(), {}};
  const KnownStatement* statement = find_named(link_.statements, bind.statement);
  if (statement != nullptr && statement->call) {
    if (const Decision decision = await_turn()) return *decision;
    try {
      portals_[std::string(bind.portal)] = bind_call(*statement->call, bind);
    } catch (const ClientError& error) {
      return refuse(error_fields(error.state(), error.what()));
    }
    return answer(Writer(reply::bind_complete).done());
  }
  const std::string_view sql = statement != nullptr ? statement->parse.sql : std::string_view();
  if (const Decision decision = report_losses(sql)) return *decision;
  if (const Decision decision = prepare_again(std::string(bind.statement), false)) return *decision;
  portals_.erase(std::string(bind.portal));
  return Fate::forward;
}

Requests::Fate Requests::on_describe(std::string_view body) {
  Reader reader(body);
  const bool is_portal = reader.byte() == 'P';
  const std::string name(reader.text());
  if (is_portal) {
    const BoundCall* portal = find_named(portals_, name);
    return portal != nullptr ? answer(describe_result(*portal)) : Fate::forward;
  }
  const KnownStatement* statement = find_named(link_.statements, name);
  if (statement == nullptr) return Fate::forward;
  if (statement->call)
    return answer(describe_parameters(*statement) + describe_result({*statement->call}));
  if (!name.empty() && !statement->columns) {
    // An aborted transaction may describe a statement that has no result, but not prepare it.
    if (const Decision decision = await_turn()) return *decision;
    if (link_.progress.status() == Status::failed)
      return answer(describe_parameters(*statement) + Writer(reply::no_data).done());
  }
  return prepare_again(name, false).value_or(Fate::forward);
}

Requests::Fate Requests::on_execute(std::string_view body) {
  const auto portal = portals_.find(Reader(body).text());
  if (portal == portals_.end()) {
    return link_.losses.transaction ? report_losses("").value_or(Fate::forward) : Fate::forward;
  }
  if (const Decision decision = await_turn()) return *decision;
  return run(portals_.extract(portal).mapped().call, "");
}

Requests::Fate Requests::on_close(std::string_view body) {
  Reader reader(body);
  if (reader.byte() == 'P') {
    portals_.erase(std::string(reader.text()));
  } else {
    link_.statements.erase(std::string(reader.text()));
  }
  return link_.server() != nullptr ? Fate::forward : answer(Writer(reply::close_complete).done());
}

/// What a statement's text asks of the gateway before the backend gets it.
Requests::Decision Requests::on_text(std::string_view sql) {
  if (const Decision decision = report_losses(sql)) return decision;
  if (link_.statements.size() > link_.statements.count("")) {
    std::vector<std::string> names = prepared_names(sql);
    const bool as_stub = !names.empty() && verb_of(sql) == Verb::deallocate;
    if (mentions(sql, "pg_prepared_statements")) {
      for (const auto& [name, statement] : link_.statements) {
        if (!name.empty() && !statement.call) names.push_back(name);
      }
    }
    for (const auto& name : names) {
      if (const Decision decision = prepare_again(name, as_stub)) return decision;
    }
  }
  link_.note_text(sql);
  if (auto name = dropped_database(sql)) database_to_drop_ = std::move(*name);
  return std::nullopt;
}

/// The first statement after a loss fails, unless it gives up what was lost anyway.
Requests::Decision Requests::report_losses(std::string_view sql) {
  // Some losses show only when the new backend is set up.
  link_.backend();
  Losses& losses = link_.losses;
  if (!losses.any()) return std::nullopt;
  const Verb verb = verb_of(sql);
  if (verb == Verb::rollback) losses.transaction = false;
  if (verb == Verb::discard) losses.others.clear();
  if (verb == Verb::rollback || !losses.any()) return std::nullopt;
  if (const Decision decision = await_turn()) return decision;
  if (verb == Verb::commit) {
    link_.progress.note_rest(link_.backend().query("ROLLBACK").status);
  }
  return refuse(error_for(std::exchange(losses, {}), link_.startup().database));
}

/// A new backend gets each prepared statement only when it is used, as a driver may hold hundreds.
Requests::Decision Requests::prepare_again(const std::string& name, bool as_stub) {
  const KnownStatement* statement = find_named(link_.statements, name);
  if (statement == nullptr || statement->is_on_backend) return std::nullopt;
  if (const Decision decision = await_turn()) return decision;
  const auto error = link_.prepare_again(name, as_stub);
  return error ? Decision(refuse(*error)) : std::nullopt;
}

/// Replies must keep the order of the requests, so the gateway speaks only after the backend.
Requests::Decision Requests::await_turn() {
  Progress& progress = link_.progress;
  if (progress.is_between_replies() && progress.is_answered()) return std::nullopt;
  if (!progress.is_flushed()) {
    link_.backend().peer().send(Writer(request::flush).done());
    progress.note_request(request::flush);
  }
  return Fate::wait;
}

Requests::Fate Requests::answer(std::string_view messages) {
  if (const Decision decision = await_turn()) return *decision;
  client_.send(messages);
  return Fate::drop;
}

Requests::Fate Requests::run(const Call& call, std::string_view description) {
  if (link_.progress.needs_sync()) {
    if (const auto error = link_.sync(false)) return refuse(*error);
  }
  try {
    const std::string result = run_call(link_, bind_call(call, {}).call);
    client_.send(description);
    client_.send(result);
  } catch (const ClientError& error) {
    if (link_.has_failed()) throw;
    return refuse(error_fields(error.state(), error.what()));
  }
  if (type_ == request::query) send_ready();
  return Fate::drop;
}

/// As after an error of the server's, the transaction is aborted and the rest of the batch ignored.
Requests::Fate Requests::refuse(const ErrorFields& error) {
  if (link_.progress.status() != Status::idle || link_.progress.needs_sync()) link_.sync(true);
  client_.send(error_message(error));
  parts_.clear();
  is_discarding_ = !ends_with_ready(type_);
  if (!is_discarding_) send_ready();
  return Fate::drop;
}

void Requests::send_ready() {
  if (has_parts()) return;
  client_.send(Writer(reply::ready).byte(std::to_underlying(link_.progress.status())).done());
}

void Requests::note_command_tag(std::string_view tag) {
  if (is_one_of(tag, {"SET", "RESET", "DISCARD ALL"})) link_.note_setting_command();
  if (tag == "DEALLOCATE ALL" || tag == "DISCARD ALL") {
    std::erase_if(link_.statements, [](const auto& entry) { return !entry.first.empty(); });
  } else if (tag == "DROP DATABASE" && !database_to_drop_.empty()) {
    // The server did not know of the sessions that have no backend at present.
    link_.directory().end_sessions(database_to_drop_);
  }
}

}  // namespace mayfly::gateway
