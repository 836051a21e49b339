#pragma once

#include <utility>

#include "probe/libraries/timing_messages.hpp"
#include "probe/libraries/timing_statements.hpp"

// Part of the timing library: follows one backend's conversation with its client.

namespace mayfly::probe {

/// A backend works from the moment that one call on its socket succeeds until it makes the next.
/// That time goes to the request in progress: what the client sent up to a Query or Sync message,
/// which the server ends with ReadyForQuery.
class Session {
 public:
  /// Called in the postmaster, whose next child inherits this object.
  void accept(Tallies& tallies, Nanoseconds now) {
    tallies_ = &tallies;
    accepted_at_ = now;
  }

  /// The backend is about to call on its socket, or to end.
  void pause(Nanoseconds now) {
    if (accepted_at_ != 0) spent_ = now - std::exchange(accepted_at_, 0);
    if (working_since_ != 0) spent_ += now - std::exchange(working_since_, 0);
    if (std::exchange(counts_as_busy_, false)) tallies_->in_sessions.leave(now);
    if (stage_ == Stage::encrypted) tally(Work::encrypted).time += std::exchange(spent_, 0);
  }

  /// A call on the socket has succeeded.
  void resume(Nanoseconds now) {
    if (stage_ == Stage::replicating) return;
    working_since_ = now;
    counts_as_busy_ = stage_ != Stage::greeting && !is_own_work();
    if (counts_as_busy_) tallies_->in_sessions.enter(now);
  }

  void received(std::string_view bytes) {
    // The backend reads only once it has used up its input, so it has answered every request. Any
    // that is left was a Sync during COPY, which gets no answer.
    if (is_ready_) first_ = last_;
    is_ready_ = false;
    constexpr char tls_handshake = 0x16;
    if (!std::exchange(has_received_, true) && bytes.front() == tls_handshake) become_encrypted();
    if (stage_ >= Stage::encrypted) return;
    from_client_.read(bytes, has_started_,
                      [this](char type, std::string_view body) { on_client(type, body); });
  }

  /// Called before the bytes go out, so that a request is counted before its client can exit.
  void sending(std::string_view bytes, Nanoseconds now) {
    if (stage_ == Stage::greeting && bytes.size() == 1) {
      // The answer to a request for TLS or GSSAPI encryption.
      if (bytes.front() != 'N') become_encrypted();
    } else if (stage_ < Stage::encrypted) {
      from_server_.read(bytes, true,
                        [&](char type, std::string_view body) { on_server(type, body, now); });
    }
  }

  /// Shows the TRUNCATE or DDL that a function or a DO block ran.
  void created_relation() { created_relation_ = true; }

  void end(Nanoseconds now) {
    pause(now);
    if (stage_ == Stage::greeting || stage_ >= Stage::encrypted) return;
    if (first_ != last_) {
      // The session was ended in the middle of a request.
      ++completed_[static_cast<size_t>(Work::query)];
      finish_request(now);
    }
    tally(is_own_work() ? Work::own : Work::connect).time += spent_;
  }

 private:
  enum class Stage { greeting, logging_in, serving, encrypted, replicating };

  /// DDL statements belong to one migration if no more than this lies between them.
  static constexpr Nanoseconds longest_ddl_pause = 1'000'000'000;
  static constexpr unsigned most_requests_between_ddl = 20;

  static std::string_view take_string(std::string_view& body) {
    const std::string_view text(body.begin(), std::ranges::find(body, '\0'));
    body.remove_prefix(std::min(text.size() + 1, body.size()));
    return text;
  }

  Tally& tally(Work work) { return tallies_->work[static_cast<size_t>(work)]; }
  Statement& request(size_t number) { return requests_[number % requests_.size()]; }

  bool is_own_work() {
    return is_own_ || (stage_ == Stage::serving ? request(first_).is_own : is_reopened_);
  }

  void become_encrypted() {
    stage_ = Stage::encrypted;
    ++tally(Work::encrypted).count;
  }

  void read_start_up_packet(std::string_view body) {
    constexpr char protocol_major = 3;
    if (body.size() < 4 || body[1] != protocol_major) return;
    has_started_ = true;
    stage_ = Stage::logging_in;
    for (body.remove_prefix(4); !body.empty();) {
      const std::string_view name = take_string(body);
      const std::string_view value = take_string(body);
      is_own_ = is_own_ || (name == "application_name" && value == own_application);
      is_reopened_ = is_reopened_ || (name == "user" && value == own_mark);
    }
    if (is_own_work()) return;
    // Only now is it known whose connection the fork was for.
    const Nanoseconds now = monotonic_now();
    tallies_->in_sessions.enter(now - spent_);
    tallies_->in_sessions.leave(monotonic_now());
  }

  Statement statement_of(std::string_view sql) {
    if (is_own_ || sql.starts_with(own_mark)) return {.is_own = true};
    const std::string_view text = StatementShape(sql, shape_).text();
    if (text.empty()) return {};
    const std::uint64_t hash = hash_text(text);
    return {.hash = hash,
            .entry = static_cast<std::uint16_t>(claim_entry(*tallies_, hash, text)),
            .length = static_cast<std::uint16_t>(text.size()),
            .says_truncate = mentions_truncate(sql)};
  }

  void on_client(char type, std::string_view body) {
    switch (type) {
      case '\0':
        read_start_up_packet(body);
        break;
      case 'P': {  // Parse
        const std::string_view name = take_string(body);
        join_request(prepared_.set(name, statement_of(take_string(body))));
        break;
      }
      case 'B':  // Bind: the portal, then the statement.
        take_string(body);
        execute(prepared_.get(take_string(body)));
        break;
      case 'Q':  // Query
        execute(statement_of(take_string(body)));
        [[fallthrough]];
      case 'S':  // Sync
      case 'F':  // FunctionCall
        request(++last_) = {};
        break;
      default:
        break;
    }
  }

  void execute(const Statement& statement) {
    if (Tally* counted = statement.find(*tallies_)) ++counted->count;
    join_request(statement);
  }

  /// A request is known by its longest statement, which passes over a BEGIN sent along with it.
  void join_request(const Statement& statement) {
    if (statement.length >= request(last_).length) request(last_) = statement;
  }

  void on_server(char type, std::string_view body, Nanoseconds now) {
    is_ready_ = type == 'Z';
    if (type == 'C') {  // CommandComplete
      ++completed_[static_cast<size_t>(work_of_tag(take_string(body)))];
    } else if (type == 'E') {  // ErrorResponse
      ++completed_[static_cast<size_t>(Work::query)];
    } else if (type == 'W') {  // CopyBothResponse
      stage_ = Stage::replicating;
    } else if (is_ready_ && stage_ == Stage::logging_in) {
      Tally& connecting = tally(is_own_work() ? Work::own : Work::connect);
      connecting.time += std::exchange(spent_, 0);
      ++connecting.count;
      stage_ = Stage::serving;
    } else if (is_ready_) {
      finish_request(now);
      if (body == "I") transaction_ = Work::commit;
    }
  }

  /// Counts the request's statements, and returns the kind that gets its time.
  Work count_statements(const Statement& statement) {
    auto counts = std::exchange(completed_, {});
    auto& queries = counts[static_cast<size_t>(Work::query)];
    const Work inner = statement.says_truncate ? Work::truncate : Work::ddl;
    if (created_relation_ && queries > 0 && counts[static_cast<size_t>(Work::truncate)] == 0 &&
        counts[static_cast<size_t>(Work::ddl)] == 0) {
      --queries;
      ++counts[static_cast<size_t>(inner)];
    }
    Work work = Work::query;
    for (size_t kind = 0; kind < counts.size(); ++kind) {
      if (counts[kind] == 0) continue;
      work = static_cast<Work>(kind);
      tally(work).count += counts[kind];
    }
    // The files that TRUNCATE and DDL replace are deleted only as the transaction ends.
    if (work == Work::commit) return transaction_;
    if (work != Work::query) transaction_ = work;
    return work;
  }

  void finish_request(Nanoseconds now) {
    const Statement statement = request(first_);
    const Work work = is_own_work() ? Work::own : count_statements(statement);
    const Nanoseconds spent = std::exchange(spent_, 0);
    tally(work).time += spent;
    if (Tally* counted = statement.find(*tallies_)) counted->time += spent;
    if (work == Work::ddl) {
      const Nanoseconds pause = now - std::min(now, last_ddl_at_ + spent);
      if (pause < longest_ddl_pause && requests_since_ddl_ <= most_requests_between_ddl) {
        tallies_->ddl_pauses += pause;
      }
      last_ddl_at_ = now;
    }
    requests_since_ddl_ = work == Work::ddl ? 0 : requests_since_ddl_ + 1;
    completed_ = {};
    created_relation_ = false;
    if (first_ != last_) ++first_;
  }

  // Every member starts as zero, so that the library's file holds none of this.
  Tallies* tallies_ = nullptr;
  Stage stage_ = Stage::greeting;
  bool has_received_ = false;
  bool has_started_ = false;
  bool is_own_ = false;
  bool is_reopened_ = false;
  bool is_ready_ = false;
  bool counts_as_busy_ = false;
  bool created_relation_ = false;
  Work transaction_ = Work::commit;
  Nanoseconds accepted_at_ = 0;
  Nanoseconds working_since_ = 0;
  Nanoseconds spent_ = 0;
  Nanoseconds last_ddl_at_ = 0;
  unsigned requests_since_ddl_ = 0;
  std::array<std::uint32_t, static_cast<size_t>(Work::connect)> completed_{};
  size_t first_ = 0;  ///< The number of the request that the server is working on.
  size_t last_ = 0;   ///< The number of the request that the client is still sending.
  MessageReader<32> from_server_;
  MessageReader<longest_statement> from_client_;
  std::array<char, longest_statement> shape_{};
  /// The server reads 8 kB at a time, which cannot hold more requests than this.
  std::array<Statement, 2048> requests_{};
  PreparedStatements prepared_;
};

}  // namespace mayfly::probe
