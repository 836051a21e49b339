#include "gateway/progress.hpp"

#include <algorithm>

#include "base/characters.hpp"

namespace mayfly::gateway {
namespace {

Progress::Work work_of(std::string_view tag) {
  if (tag.starts_with("SELECT")) return Progress::Work::selects;
  return is_one_of(tag, {"BEGIN", "START TRANSACTION", "SHOW"}) ? Progress::Work::nothing
                                                                : Progress::Work::more;
}

}  // namespace

void Progress::note_request(char type) {
  if (type == request::copy_data) return;
  is_flushed_ = type == request::flush || ends_with_ready(type);
  if (type == request::flush) return;
  if (type == request::copy_done || type == request::copy_fail) {
    // Data may be sent before the backend asks for it. note_copy() then looks for this mark.
    if (!std::exchange(is_copying_, false) && !unanswered_.empty()) {
      unanswered_.push_back(request::copy_done);
    }
    return;
  }
  if (type == request::sync && is_copying_) return;
  if (type == request::sync) is_skipping_ = false;
  if (is_skipping_) return;
  if (type == request::bind || type == request::execute) needs_sync_ = true;
  if (ends_with_ready(type)) needs_sync_ = false;
  unanswered_.push_back(type);
}

void Progress::note_reply(char type, std::string_view body) {
  switch (type) {
    case reply::parse_complete:
    case reply::bind_complete:
    case reply::close_complete:
      return note_answer_to("PBC");
    case reply::row_description:
    case reply::no_data:
      return note_answer_to("D");
    case reply::command_complete:
      work_ = std::max(work_, work_of(Reader(body).text()));
      return note_answer_to("E");
    case reply::portal_suspended:
      work_ = Work::more;
      return note_answer_to("E");
    case reply::function_result:
      work_ = Work::more;
      return;
    case reply::empty_query:
      return note_answer_to("E");
    case reply::copy_in:
    case reply::copy_both:
      return note_copy();
    case reply::error:
      return note_error();
    case reply::ready:
      return note_ready(static_cast<Status>(Reader(body).byte()));
    default:
      return;
  }
}

void Progress::note_rest(Status status) {
  unanswered_.clear();
  note_ready(status);
}

void Progress::note_carried_transaction() {
  note_rest(Status::in_transaction);
  work_ = Work::nothing;
  is_transaction_carried_ = true;
}

/// The same replies also come in the course of a simple query, which they do not end.
void Progress::note_answer_to(std::string_view types) {
  if (unanswered_.empty() || !types.contains(unanswered_.front())) return;
  do {
    unanswered_.pop_front();
  } while (!unanswered_.empty() && unanswered_.front() == request::copy_done);
}

void Progress::note_error() {
  is_copying_ = false;
  if (unanswered_.empty() || ends_with_ready(unanswered_.front())) return;
  unanswered_.erase(unanswered_.begin(),
                    std::find(unanswered_.begin(), unanswered_.end(), request::sync));
  is_skipping_ = unanswered_.empty();
}

void Progress::note_ready(Status status) {
  status_ = status;
  if (status == Status::idle) {
    work_ = Work::nothing;
    is_transaction_carried_ = false;
  }
  if (unanswered_.empty()) is_skipping_ = needs_sync_ = false;
  note_answer_to("SQF");
}

/// The backend ignores a Sync during COPY, and drivers send one before they know of the COPY.
void Progress::note_copy() {
  if (unanswered_.empty()) return;
  const auto mark = std::find(unanswered_.begin(), unanswered_.end(), request::copy_done);
  is_copying_ = mark == unanswered_.end();
  unanswered_.erase(unanswered_.begin() + 1, is_copying_ ? mark : mark + 1);
  if (unanswered_.size() == 1) needs_sync_ = unanswered_.front() == request::execute;
}

}  // namespace mayfly::gateway
