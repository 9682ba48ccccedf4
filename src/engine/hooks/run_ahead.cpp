#include <algorithm>

#include "hooks/monitored_session.h"

// The part of MonitoredSession that lets an accelerator run ahead of the hooks.
//
// Before any hook that can't wait is called, the loop catches up. If it then finds that a step
// failed, it goes back to that step, which changed nothing, and runs it again while it waits. So a
// failure is reported by the same code, and leaves the same state, as on the CPU.

namespace tenterhook {

bool MonitoredSession::has_prompt_hook_due() const {
  return std::any_of(hooks_.begin(), hooks_.end(), [this](const HookState& state) {
    return is_due(state.due, pacer_.now()) && !state.hook->can_wait();
  });
}

void MonitoredSession::run_ahead() {
  prepare_standing_plan();
  session_->start(*standing_plan_);
  backlog_->add(standing_plan_, divergence_flag_, batch_rows_);
  ++steps_run_;
}

bool MonitoredSession::settle_backlog() {
  const int64_t given = backlog_->steps();
  const int64_t rows_loaded = batch_rows_;
  const int64_t completed = backlog_->wait();
  steps_run_ -= given;
  for (int64_t step = 0; step < completed; ++step) {
    batch_rows_ = backlog_->rows(step);
    deliver_late(backlog_->scalars(step));
  }
  late_global_step_.reset();
  batch_rows_ = rows_loaded;
  backlog_->clear();
  update_earliest_due();
  if (completed == given) return true;
  backlog_.reset();
  if (diverged_) session_->assign(diverged_, Tensor::scalar(DType::kBool, 0));
  return false;
}

void MonitoredSession::deliver_late(const double* scalars) {
  late_global_step_ = static_cast<int64_t>(scalars[0]);
  std::copy_n(scalars + 1, has_loss_ ? watched_.size() : 0, watched_.begin());
  for (HookState& state : hooks_) {
    state.is_active = state.hook->can_wait() && is_due(state.due, pacer_.now());
  }
  ++steps_run_;
  for (HookState& state : hooks_) {
    if (!state.is_active) continue;
    state.hook->after_run(*this, {*standing_plan_, 0, 0});
    state.due = state.hook->next_due(*this);
  }
}

bool MonitoredSession::catch_up() {
  if (!is_behind() || settle_backlog()) return true;
  rewind_source();
  return false;
}

}  // namespace tenterhook
