#include "gateway/link.hpp"

#include <sys/eventfd.h>
#include <sys/socket.h>

#include <algorithm>

#include "base/strings.hpp"
#include "gateway/calls.hpp"

namespace mayfly::gateway {
namespace {

template <typename Item>
std::vector<Item> missing_from(const std::vector<Item>& kept, std::vector<Item> all) {
  std::erase_if(all, [&](const Item& item) { return std::count(kept.begin(), kept.end(), item); });
  return all;
}

}  // namespace

Link::Link(Directory& directory, Startup startup, Peer& client)
    : directory_(directory),
      startup_(std::move(startup)),
      client_(client),
      wake_(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)),
      database_(directory.database(startup_.database)),
      seat_(database_->gate, *this) {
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
  backend_ = database_->standby.take(startup_);
  if (!backend_) {
    try {
      backend_ =
          directory_.connect(startup_.packet_to_reopen(startup_.database), client_.fd(), true);
    } catch (const BackendEnded& refusal) {
      ErrorFields error = refusal.fields();
      error['M'] = "this session cannot go on after mayfly_reset or mayfly_save: " + error['M'];
      throw BackendEnded(error);
    }
  }
  backend_->set_owner(client_.fd());
  for (auto& failure : restore_state(*backend_, std::exchange(state_, {}).value())) {
    losses.others.push_back(std::move(failure));
  }
  for (const auto& [name, value] : backend_->take_reported()) {
    if (std::exchange(reported_[name], value) == value) continue;
    client_.send(Writer(reply::parameter_status).text(name).text(value).done());
  }
  directory_.route_cancels(client_key_, backend_->cancel_key());
}

std::optional<TransactionFacts> Link::transaction() {
  if (progress.status() != Status::in_transaction) return std::nullopt;
  auto facts = read_transaction(backend());
  forget_unnamed();
  if (!facts) progress.note_rest(Status::failed);
  return facts;
}

void Link::detach(bool keeps_transaction) {
  keeps_transaction_ = keeps_transaction;
  pack();
  if (state_ && state_->is_urgent()) {
    seat_.park();
    return unpark();
  }
  release();
  leave_if_detached();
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
  leave_if_detached();
}

void Link::leave_if_detached() {
  if (!backend_) seat_.leave();
  if (failure_) std::rethrow_exception(failure_);
}

void Link::pack() noexcept {
  if (!backend_ || state_) return;
  keep_failure([&] {
    directory_.route_cancels(client_key_, "");
    state_ = take_state();
    client_.send(backend_->take_notifications());
    forget_unnamed();
    for (auto& statement : std::exchange(state_->statements, {})) {
      const std::string name = statement.parse.name;
      statements[name] = {std::move(statement)};
    }
  });
}

SessionState Link::take_state() {
  if (progress.status() == Status::idle) return current_state(false);
  const bool is_kept = keeps_transaction_ && !losses.transaction;
  const auto facts = is_kept ? transaction() : std::nullopt;
  std::optional<SessionState> inside;
  if (facts) inside = current_state(true);
  // Only a commit tells what was set for the session from what was set for the transaction.
  backend_->query(facts && !facts->has_written ? "COMMIT" : "ROLLBACK");
  SessionState state = current_state(false);
  state.begin = facts ? facts->begin : "BEGIN";
  if (inside) {
    state.uncarried = inside->uncarried;
    for (auto& setting : missing_from(state.settings, inside->settings)) {
      // A transaction that has written was rolled back, so only its text can tell.
      const auto told = was_set_locally_.find(to_lower(setting.first));
      const bool is_known = !facts->has_written || told != was_set_locally_.end();
      if (!is_known) {
        state.uncarried.push_back(fmt::format(
            "the setting {} beyond the open transaction (commit before the reset to keep it)",
            setting.first));
      }
      const bool is_local = !facts->has_written || !is_known || told->second;
      (is_local ? state.local_settings : state.settings).push_back(std::move(setting));
    }
    for (const auto& lock : missing_from(state.locks, inside->locks)) {
      state.uncarried.push_back("the advisory lock " + lock.key);
    }
  }
  losses.transaction = !is_kept;
  progress.note_carried_transaction();
  return state;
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
    for (auto& lost : std::exchange(state_->uncarried, {}))
      losses.others.push_back(std::move(lost));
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
