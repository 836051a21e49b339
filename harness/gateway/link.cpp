#include "gateway/link.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/strings.hpp"
#include "gateway/calls.hpp"
#include "probe/libraries/questions.hpp"

namespace mayfly::gateway {
namespace {

template <typename Item>
std::vector<Item> missing_from(const std::vector<Item>& kept, std::vector<Item> all) {
  std::erase_if(all, [&](const Item& item) { return std::count(kept.begin(), kept.end(), item); });
  return all;
}

template <typename Item>
void append(std::vector<Item>& list, std::vector<Item> more) {
  std::ranges::move(more, std::back_inserter(list));
}

}  // namespace

Link::Link(Directory& directory, Startup startup, Peer& client)
    : directory_(directory),
      startup_(std::move(startup)),
      client_(client),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      gate_(directory.gate(startup_.database)),
      seat_(*gate_, *this) {
  if (!wake_) throw_errno("cannot take another connection");
  with_client_errors("3D000", [&] { directory_.databases().open(startup_.uncut_database); });
  // If an earlier database of this name was dropped just now, that does not concern this session.
  is_dismissed_ = false;
  seat_.enter();
  backend_ = directory_.connect(startup_.packet(), client_.fd(), false);
  client_.send(backend_->greeting());
  reported_ = backend_->take_reported();
  client_key_ = backend_->cancel_key();
  directory_.route_cancels(client_key_, client_key_);
}

Link::~Link() {
  directory_.route_cancels(client_key_, "");
}

Backend& Link::backend() {
  if (!backend_) {
    client_.flush();
    seat_.enter();
    if (is_dismissed_) throw Disconnected();
    connect_again();
  }
  return *backend_;
}

void Link::connect_again() {
  try {
    backend_ = directory_.connect(startup_.packet_to_reopen(), client_.fd(), true);
  } catch (const BackendEnded& refusal) {
    ErrorFields error = refusal.fields();
    error['M'] = "this session cannot go on after mayfly_reset or mayfly_save: " + error['M'];
    throw BackendEnded(error);
  }
  forgot_at_ = 0;
  restore(std::exchange(state_, {}).value());
  directory_.route_cancels(client_key_, backend_->cancel_key());
}

void Link::restore(const SessionState& state) {
  append(losses.others, restore_state(*backend_, state));
  has_carried_locals_ = !state.local_settings.empty();
  for (const auto& [name, value] : backend_->take_reported()) {
    if (std::exchange(reported_[name], value) == value) continue;
    client_.send(Writer(reply::parameter_status).text(name).text(value).done());
  }
}

std::optional<TransactionFacts> Link::transaction() {
  if (progress.status() != Status::in_transaction) return std::nullopt;
  auto facts = read_transaction(backend(), progress.work() == Progress::Work::nothing);
  forget_unnamed();
  if (!facts) progress.note_rest(Status::failed);
  return facts;
}

void Link::detach(bool keeps_transaction) {
  keeps_transaction_ = keeps_transaction;
  seat_.park();
  unpark();
}

void Link::lend(bool keeps_transaction, const std::function<void()>& work) {
  if (!backend_) return work();
  keeps_transaction_ = keeps_transaction;
  seat_.park();
  try {
    work();
  } catch (...) {
    unpark();
    throw;
  }
  unpark();
}

void Link::unpark() {
  seat_.unpark();
  if (!backend_) seat_.leave();
  if (failure_) std::rethrow_exception(failure_);
}

void Link::end_transaction() noexcept {
  if (!backend_) return;
  directory_.route_cancels(client_key_, "");
  if (progress.status() != Status::idle) keep_failure([&] { ended_ = take_transaction(); });
}

/// Ends it, and returns what brings the backend, or one with its state, into a transaction like it.
SessionState Link::take_transaction() {
  const bool is_kept = keeps_transaction_ && !losses.transaction;
  const bool is_bare = progress.work() == Progress::Work::nothing &&
                       !(progress.is_transaction_carried() && has_carried_locals_);
  const auto facts = is_kept ? transaction() : std::nullopt;
  std::optional<SessionState> inside;
  if (facts && !is_bare) inside = current_state(true);
  // Only a commit tells what was set for the session from what was set for the transaction.
  backend_->query(facts && !facts->has_written ? "COMMIT" : "ROLLBACK");
  forget_unnamed();
  SessionState ended{.begin = facts ? facts->begin : "BEGIN"};
  if (inside) {
    const SessionState after = current_state(false);
    append(losses.others, missing_from(after.uncarried, inside->uncarried));
    for (auto& setting : missing_from(after.settings, inside->settings)) {
      // A transaction that has written was rolled back, so only its text can tell.
      const auto told = was_set_locally_.find(to_lower(setting.first));
      const bool is_known = !facts->has_written || told != was_set_locally_.end();
      if (!is_known) {
        losses.others.push_back(fmt::format(
            "the setting {} beyond the open transaction (commit before the reset to keep it)",
            setting.first));
      }
      const bool is_local = !facts->has_written || !is_known || told->second;
      (is_local ? ended.local_settings : ended.settings).push_back(std::move(setting));
    }
    for (const auto& lock : missing_from(after.locks, inside->locks)) {
      losses.others.push_back("the advisory lock " + lock.key);
    }
  }
  losses.transaction = !is_kept;
  progress.note_carried_transaction();
  return ended;
}

void Link::begin_forgetting() noexcept {
  if (!backend_ || backend_->peer().sent() == forgot_at_) return;
  keep_failure([&] {
    backend_->ask(probe::forget_question);
    forget_unnamed();
  });
}

pid_t Link::finish_forgetting() noexcept {
  pid_t pid = 0;
  if (!backend_) return pid;
  keep_failure([&] {
    if (backend_->peer().sent() != forgot_at_ && !backend_->answer_to(probe::forget_question))
      return;
    forgot_at_ = backend_->peer().sent();
    pid = backend_->pid();
  });
  return pid;
}

void Link::resume() noexcept {
  keep_failure([&] {
    restore(std::exchange(ended_, {}).value_or(SessionState{}));
    client_.send(backend_->take_notifications());
    directory_.route_cancels(client_key_, backend_->cancel_key());
  });
}

void Link::pack() noexcept {
  if (!backend_) return;
  keep_failure([&] {
    state_ = current_state(false);
    if (auto ended = std::exchange(ended_, {})) {
      append(state_->settings, std::move(ended->settings));
      state_->begin = std::move(ended->begin);
      state_->local_settings = std::move(ended->local_settings);
    }
    client_.send(backend_->take_notifications());
    forget_unnamed();
    for (auto& statement : std::exchange(state_->statements, {})) {
      const std::string name = statement.parse.name;
      statements[name] = {std::move(statement)};
    }
  });
}

SessionState Link::current_state(bool is_in_transaction) {
  KnownSettings* known = known_settings_ && !is_in_transaction ? &*known_settings_ : nullptr;
  auto state = read_state(*backend_, is_in_transaction, known);
  if (!known_settings_) known_settings_.emplace();
  if (!state) {
    throw ClientError("57P01",
                      "mayfly_reset could not read this session's state, so it was ended; connect "
                      "again");
  }
  return std::move(*state);
}

void Link::release() noexcept {
  if (!backend_) return;
  keep_failure([&] {
    release_locks(*backend_, state_.value());
    // Others may have committed a NOTIFY since this session was packed.
    if (!state_->channels.empty()) backend_->query("");
    client_.send(backend_->take_notifications());
    append(losses.others, std::exchange(state_->uncarried, {}));
    backend_->peer().send(Writer(request::terminate).done());
    backend_->peer().flush();
    backend_.reset();
  });
}

void Link::unpack() noexcept {
  if (!failure_ && state_ && state_->is_urgent()) keep_failure([&] { connect_again(); });
}

void Link::keep_failure(const std::function<void()>& step) noexcept {
  try {
    step();
  } catch (const std::exception&) {
    failure_ = std::current_exception();
    backend_.reset();
    state_.reset();
  }
}

void Link::wake(bool for_good) {
  if (for_good) is_dismissed_ = true;
  eventfd_write(wake_.get(), 1);
}

void Link::disconnect() {
  shutdown(client_.fd(), SHUT_RDWR);
}

std::optional<ErrorFields> Link::prepare_again(const std::string& name, bool as_stub) {
  Backend& present = backend();
  KnownStatement& statement = statements.at(name);
  // No Sync follows, as that would commit the statements before this one in a pipeline.
  present.peer().send((as_stub ? Parse{.name = name} : statement.parse).message() +
                      Writer(request::describe).byte('S').text(name).done() +
                      Writer(request::flush).done());
  Answer answer = present.answer("TnE");
  if (!answer.error && !as_stub && statement.columns && statement.columns != answer.columns) {
    present.peer().send(Writer(request::close).byte('S').text(name).done());
    // PostgreSQL's own error for this case, on which drivers prepare the statement anew.
    answer.error = error_fields("0A000", "cached plan must not change result type");
    (*answer.error)['R'] = "RevalidateCachedQuery";
    (*answer.error)['D'] = "mayfly_reset undid a change to a table that the statement reads.";
  }
  if (answer.error) {
    sync(true);
  } else if (name.empty()) {
    statement.is_on_backend = true;
  } else {
    statements.erase(name);
  }
  return answer.error;
}

std::optional<ErrorFields> Link::sync(bool as_failure) {
  Backend& present = backend();
  if (as_failure)
    present.peer().send(Parse{"mayfly", marked("mayfly_refused_a_statement"), {}}.message());
  present.peer().send(Writer(request::sync).done());
  Answer answer = present.answer();
  progress.note_rest(answer.status);
  client_.send(present.take_notifications());
  return std::move(answer.error);
}

/// A simple query of the gateway's has replaced it.
void Link::forget_unnamed() {
  const auto unnamed = statements.find("");
  if (unnamed != statements.end()) unnamed->second.is_on_backend = false;
}

void Link::note_text(std::string_view sql) {
  for (const auto& [name, is_local] : set_statements(sql)) {
    note_setting_command();
    was_set_locally_[name] = is_local;
  }
}

void Link::note_reported(std::string_view name, std::string_view value) {
  reported_[std::string(name)] = value;
}

}  // namespace mayfly::gateway
