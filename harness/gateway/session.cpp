#include "gateway/session.hpp"

#include <poll.h>
#include <sys/eventfd.h>

#include <array>

namespace mayfly::gateway {
namespace {

/// A larger message is passed on as it comes, and only its beginning is looked at.
constexpr size_t largest_read_message = 1 << 20;

/// One side is not read while this much waits for the other.
constexpr size_t most_unsent = 256 << 10;

/// A transaction that has been silent for this long was left open, so a reset does not wait for it.
constexpr Seconds longest_silence{0.5};

/// The time for a statement to end once it is cancelled.
constexpr Seconds time_to_cancel{2};

/// How often a session looks at these limits while a reset waits for it.
constexpr Seconds limit_interval{0.02};

bool is_read_whole(char type) {
  return type == reply::ready || type == reply::command_complete || type == reply::error ||
         type == reply::parameter_status;
}

}  // namespace

void Session::run() {
  try {
    relay();
  } catch (const std::exception&) {
    // An error cannot be sent in the middle of another message.
    if (reply_left_ > 0) throw Disconnected();
    throw;
  }
}

void Session::relay() {
  for (;;) {
    if (!link_.is_wanted_out()) {
      reset_.reset();
    } else if (!is_reset_waiting()) {
      reset_ = WaitingReset{link_.reset_count(), {}, false, false};
    }
    while (relay_reply()) {
    }
    while (relay_request()) {
    }
    client_.flush();
    if (Peer* server = link_.server()) server->flush();
    if (is_over()) return;
    if (link_.is_dismissed()) {
      throw ClientError("57P01", "the database {} was dropped or given back",
                        link_.startup().database);
    }
    if (is_reset_waiting() && try_to_yield()) {
      // What the client sent meanwhile goes before the next reset.
      if (client_.input().empty()) client_.receive();
    } else {
      wait();
    }
  }
}

bool Session::relay_reply() {
  Peer* server = link_.server();
  if (server == nullptr || server->input().empty()) return false;
  if (reply_left_ == 0) {
    const auto header = read_header(server->input());
    if (!header) return false;
    if (is_read_whole(header->type) && header->size <= largest_read_message) {
      if (server->input().size() < header->size) return false;
      relay_whole_reply(header->type, server->take(header->size));
      return true;
    }
    if (header->type == reply::error) requests_.abandon_parts();
    link_.progress.note_reply(header->type, "");
    reply_left_ = header->size;
  }
  const std::string_view piece = server->take(reply_left_);
  client_.send(piece);
  reply_left_ -= piece.size();
  link_.progress.set_between_replies(reply_left_ == 0);
  return true;
}

void Session::relay_whole_reply(char type, std::string_view message) {
  Reader reader(message.substr(header_size));
  link_.progress.note_reply(type, reader.rest());
  if (type == reply::error) {
    requests_.abandon_parts();
    const ErrorFields error = read_error(reader.rest());
    const ErrorFields explained = with_explanation(error);
    return client_.send(explained == error ? message : error_message(explained));
  }
  if (type == reply::command_complete) requests_.note_command_tag(reader.text());
  if (type == reply::parameter_status) {
    const std::string_view name = reader.text();
    link_.note_reported(name, reader.text());
  }
  if (type == reply::ready) silence_.lap();
  if (type != reply::ready || !requests_.has_parts()) client_.send(message);
}

/// Says so where the gateway is the cause of the server's error.
ErrorFields Session::with_explanation(ErrorFields error) const {
  explain_missed_call(error);
  const std::string state = error['C'];
  if (state == "57014" && is_reset_waiting() && reset_->has_cancelled) {
    error['M'] = "canceling statement because mayfly_reset or mayfly_save could wait no longer";
  }
  const bool lacks_savepoint_or_portal = state == "3B001" || state == "34000";
  if (lacks_savepoint_or_portal && link_.progress.is_transaction_carried()) {
    error['M'] += ", as mayfly_reset or mayfly_save ran during this transaction";
  }
  return error;
}

/// The header of the client's next message, once all that the gateway reads of it is here.
std::optional<Header> Session::next_request() const {
  const auto header = read_header(client_.input());
  const bool is_here =
      header && client_.input().size() >= std::min(header->size, largest_read_message);
  return is_here ? header : std::nullopt;
}

bool Session::relay_request() {
  if (request_left_ == 0) {
    if (has_said_goodbye_) return false;
    if (requests_.has_parts() && !link_.progress.is_copying()) return requests_.run_next_part();
    const auto header = next_request();
    if (!header || must_hold_requests()) return false;
    const size_t size = std::min(header->size, largest_read_message);
    has_said_goodbye_ = header->type == request::terminate;
    if (has_said_goodbye_ && link_.server() == nullptr) return false;
    const std::string_view body = client_.input().substr(header_size, size - header_size);
    const Requests::Fate fate = has_said_goodbye_
                                    ? Requests::Fate::forward
                                    : requests_.decide(header->type, body, size == header->size);
    if (fate == Requests::Fate::wait) return false;
    drops_request_ = fate == Requests::Fate::drop;
    if (!drops_request_) {
      link_.backend();
      link_.progress.note_request(header->type);
    }
    request_left_ = header->size;
    is_transaction_judged_ = false;
    if (reset_) reset_->has_had_turn = true;
  }
  const std::string_view piece = client_.take(request_left_);
  if (!drops_request_) link_.backend().peer().send(piece);
  request_left_ -= piece.size();
  return !piece.empty();
}

/// False too if the session has been through that reset, and a later one is waiting.
bool Session::is_reset_waiting() const {
  return reset_ && link_.is_wanted_out() && reset_->number == link_.reset_count();
}

/// A client that sends without pause would never come to rest. It may finish its transaction.
bool Session::must_hold_requests() const {
  const Progress& progress = link_.progress;
  if (!is_reset_waiting() || !reset_->has_had_turn) return false;
  if (progress.needs_sync() || progress.is_copying() || progress.is_skipping()) return false;
  return progress.is_answered() ? progress.status() == Status::idle : progress.is_flushed();
}

bool Session::is_over() const {
  const Peer* server = link_.server();
  if (client_.is_broken() || (server != nullptr && server->has_ended())) return true;
  if (!client_.has_ended() && !has_said_goodbye_) return false;
  // What the client sent before it left is still run.
  if (server == nullptr) return true;
  if (server->unsent() > 0) return false;
  return has_said_goodbye_ || !next_request();
}

/// True if the backend was given up.
bool Session::try_to_yield() {
  const Progress& progress = link_.progress;
  const Seconds waited{reset_->waited.seconds()};
  const bool is_late = waited > time_to_finish;
  if (link_.startup().is_replication || waited > time_to_finish + time_to_cancel) {
    throw ClientError("57P01",
                      "terminating connection because mayfly_reset or mayfly_save ran on the "
                      "database {}, and this session could not be carried over",
                      link_.startup().database);
  }
  if (!progress.is_at_rest() || request_left_ > 0 || reply_left_ > 0) {
    if (is_late && !std::exchange(reset_->has_cancelled, true)) link_.cancel();
    return false;
  }
  // A transaction that has only read, at READ COMMITTED, goes on as if another had changed the
  // data.
  bool is_carried =
      progress.status() == Status::idle ||
      (progress.status() == Status::in_transaction && progress.work() == Progress::Work::nothing);
  if (!is_carried && progress.work() == Progress::Work::selects &&
      !std::exchange(is_transaction_judged_, true)) {
    const auto facts = link_.transaction();
    is_carried = facts && !facts->has_written && !facts->holds_more;
  }
  if (!is_carried && !is_late && silence_.seconds() < longest_silence.count()) return false;
  link_.detach(is_carried);
  return true;
}

void Session::wait() {
  Peer* server = link_.server();
  const auto events = [](const Peer& peer, bool is_read) {
    return static_cast<short>((is_read ? POLLIN : 0) | (peer.unsent() > 0 ? POLLOUT : 0));
  };
  // The gateway's own answers are the only ones that can pile up far beyond most_unsent.
  const bool reads_client = !client_.has_ended() && client_.input().size() < largest_read_message &&
                            client_.unsent() < 16 * largest_read_message &&
                            (server == nullptr || server->unsent() < most_unsent);
  std::array<pollfd, 3> polled{
      {{client_.fd(), events(client_, reads_client), 0}, {link_.wake_fd(), POLLIN, 0}, {-1, 0, 0}}};
  if (server != nullptr)
    polled[2] = {server->fd(), events(*server, client_.unsent() < most_unsent), 0};
  poll(polled.data(), polled.size(),
       link_.is_wanted_out() ? poll_milliseconds(limit_interval) : -1);

  if (polled[1].revents != 0) {
    eventfd_t count = 0;
    eventfd_read(link_.wake_fd(), &count);
  }
  if ((polled[2].revents & ~POLLOUT) != 0) server->receive();
  if ((polled[0].revents & ~POLLOUT) == 0) return;
  if (!reads_client) throw Disconnected();
  client_.receive();
}

}  // namespace mayfly::gateway
